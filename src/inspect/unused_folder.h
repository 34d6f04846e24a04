#pragma once

#include <optional>
#include <string>

#include "system/system.h"

namespace whygpu {

/// A name for a new environment that nothing has in the folder where the user types commands: `wanted`, or else
/// "gpu-env", "gpu-env-2" and so on. Nothing if that folder cannot be looked into.
std::optional<std::string> unused_folder_name(System& system, const std::string& wanted);

}  // namespace whygpu
