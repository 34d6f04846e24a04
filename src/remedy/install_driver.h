// The driver is installed and mended with the distribution's own packages.
#pragma once

#include <optional>

#include "facts/machine.h"
#include "rules/finding.h"

namespace whygpu {

constexpr std::string_view kDriverDownloads = "https://www.nvidia.com/drivers";

Advice driver_install_fix(const Machine& machine, const std::optional<Version>& at_least = std::nullopt);
Advice driver_library_fix(const Machine& machine);
Advice module_rebuild_fix(const Machine& machine);
/// Empty where the distribution's command is not known.
Strings boot_image_commands(const Machine& machine);

}  // namespace whygpu
