#pragma once

#include <string>
#include <string_view>

#include "rules/judge.h"

namespace whygpu {

/// The text report, given without colour, for a bug tracker. All that comes from a machine or a log is inside fences.
std::string diagnosis_markdown(const Diagnosis& diagnosis, const Facts& facts, const std::string& text,
                               std::string_view version);

/// As a block of code that nothing in the text can end.
std::string fenced(const std::string& text);

}  // namespace whygpu
