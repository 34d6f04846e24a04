#pragma once

#include <optional>

#include "diagnose/finding.h"
#include "facts/framework.h"

namespace whygpu {

/// A file or folder of the user's that is imported in place of the framework.
std::optional<Finding> diagnose_local_module(const Framework& framework);

}  // namespace whygpu
