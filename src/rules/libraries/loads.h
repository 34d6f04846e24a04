// The parts of the rule that says why a load failed.
#pragma once

#include "rules/libraries/load_group.h"

namespace whygpu {

/// For the loads that were played on the model, with the disk searched for copies.
Findings judge_searched_loads(const Facts& facts, const Framework& framework);

// A text shows that a load failed, and seldom why. These give candidates, the likeliest first by what else it tells.

Findings judge_reported_loads(const Facts& facts, const Framework& framework);
/// NVIDIA's libraries were not found. They may be absent, of another version, or out of the program's reach.
/// `loads` is empty where the text does not name them.
Findings rank_absent_libraries(const Facts& facts, const Framework& framework, const LoadGroup& loads,
                               const Quote& line);
Findings rank_failed_import(const Facts& facts, const Framework& framework);
Finding vc_runtime_finding(const Quote& line);

}  // namespace whygpu
