#pragma once

#include "facts/facts.h"
#include "rules/judge.h"

namespace whygpu {

/// The fix in words and commands for this shell and package manager: its alternatives, the best first.
std::vector<Advice> advice_for(const Facts& facts, const Fix& fix);

/// Judges the facts, and words each finding's fixes.
Diagnosis diagnose(const Facts& facts);

}  // namespace whygpu
