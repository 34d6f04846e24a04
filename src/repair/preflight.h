// What can be refused before anything is downloaded.
#pragma once

#include "repair/plan.h"

namespace whygpu {

/// Throws RepairError if the plan's files will not fit, or cannot all be moved. Unlike planning, it reads the list of
/// every package that is to go, which takes too long for `check`.
void require_feasible(System& system, const Facts& facts, const Plan& plan);

}  // namespace whygpu
