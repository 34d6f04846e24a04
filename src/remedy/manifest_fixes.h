// The fixes of a file that is not installed yet: other lines, in place of commands.
#pragma once

#include <optional>
#include <vector>

#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

/// Nothing for a fix that is not about packages, which is worded as for any machine. Empty for one that would change
/// nothing.
std::optional<std::vector<Advice>> manifest_fixes(const Facts& facts, const Fix& fix);

}  // namespace whygpu
