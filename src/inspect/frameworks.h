#pragma once

#include <string>
#include <vector>

#include "facts/facts.h"
#include "facts/framework_names.h"
#include "loader/loader.h"

namespace whygpu {

/// The frameworks in `facts.python`: those that are `asked` for, installed or not, or else all that it has.
/// `started` is the process before any import.
std::vector<Framework> inspect_frameworks(System& system, const Facts& facts, const Strings& asked,
                                          const Loader& started);

/// The native program or library that is the executable of `facts.process`.
Framework inspect_program(System& system, const Facts& facts, const Loader& started);

}  // namespace whygpu
