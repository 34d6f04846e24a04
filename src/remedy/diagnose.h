#pragma once

#include "facts/facts.h"
#include "rules/judge.h"

namespace whygpu {

/// Judges the facts, and words each finding's fixes.
Diagnosis diagnose(const Facts& facts);

}  // namespace whygpu
