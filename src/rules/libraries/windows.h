// The rules about frameworks that hold only on Windows.
#pragma once

#include <optional>

#include "rules/libraries/load_group.h"

namespace whygpu {

/// Takes the loads that have a cause peculiar to Windows out of `loads`.
Findings take_windows_faults(const Facts& facts, const Framework& framework, LoadGroup& loads);
/// Adds what a Windows user should know to the findings about failed loads.
void add_windows_notes(const Facts& facts, const Framework& framework, Findings& findings);
/// For loads that `framework.path_change` mends: why their folders are not searched.
Finding off_windows_path(const Facts& facts, const Framework& framework, const LoadGroup& loads);
/// NVIDIA's DLLs that load from where someone copied them, ahead of any toolkit.
std::optional<Finding> stray_dlls(const Facts& facts, const Framework& framework);

Fix move_aside_fix(const Facts& facts, const LoadGroup& loads);
/// Whether the search of one of these leaves PATH out.
bool ignores_path(const Facts& facts, const LoadGroup& loads);

}  // namespace whygpu
