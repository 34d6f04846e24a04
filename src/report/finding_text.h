// The parts of a finding, as a terminal shows them. Each ends in a line break.
#pragma once

#include <string>
#include <string_view>

#include "report/output.h"
#include "rules/finding.h"

namespace whygpu {

constexpr std::size_t kLineWidth = 100;

/// "in place of line 3 of requirements.txt, write:"
std::string edit_in_words(const LineEdit& edit);
std::string labelled(std::string_view label, std::string_view text, const Style& style);
std::string fix_text(std::string_view label, const Advice& fix, const Style& style);
/// With an empty line ahead of it.
std::string finding_head(const Finding& finding, const Style& style);
std::string finding_text(const Finding& finding, const Style& style);

}  // namespace whygpu
