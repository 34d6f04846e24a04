#pragma once

#include <string>
#include <string_view>

#include "rules/judge.h"

namespace whygpu {

/// The text report, given without colour, for a bug tracker. All that comes from a machine or a log is inside fences.
std::string diagnosis_markdown(const Diagnosis& diagnosis, const Facts& facts, const std::string& text,
                               std::string_view version);

}  // namespace whygpu
