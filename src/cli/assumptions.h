// The system and Python that `versions` and `check -r` answer for.
#pragma once

#include <string>

#include "facts/facts.h"
#include "report/output.h"
#include "solve/solve.h"

namespace whygpu {

/// As the flags were typed. Empty for this machine's.
struct AssumedSystem {
  std::string os;
  std::string arch;
  std::string python;
  std::string glibc;
};

/// Lays what the flags assume over what was found. The facts lose a Python that is not the target's.
Target assumed_target(const AssumedSystem& assumed, Facts& facts);

/// Throws InputError, which starts with `what`.
Version typed_version(const std::string& text, const std::string& what);

/// What to do when no build gets past that constraint. Empty if there is nothing to add to the obstacle.
std::string step_past(Constraint constraint, bool is_pinned);

std::string target_text(const Target& target);
Json target_json(const Target& target);

}  // namespace whygpu
