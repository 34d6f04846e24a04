#pragma once

#include <string>

#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

enum class Verdict { ok, problem, unrelated, unknown };

/// The phrase of `Diagnosis::unchecked` that a test computation takes away.
constexpr std::string_view kComputationUnchecked =
    "a real computation, and your own code. If the GPU is listed but stays idle, look at whether the program moves its "
    "model and data there";

struct Diagnosis {
  Verdict verdict = Verdict::ok;
  /// The answer, in one sentence.
  std::string summary;
  /// The one to fix first comes first.
  Findings findings;
  /// What was not looked at, each a phrase to follow "not checked:".
  Strings unchecked;
};

/// Runs every rule, and ranks what they find. The fixes are not yet worded.
Diagnosis judge(const Facts& facts);

}  // namespace whygpu
