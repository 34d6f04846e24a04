// What the report on a text adds to the findings: the lines that matter, and those that do not.
#pragma once

#include <string>

#include "facts/log.h"
#include "report/output.h"
#include "rules/finding.h"

namespace whygpu {

std::string log_lines_text(const Log& log, const Findings& findings, const Style& style);
Json log_json(const Log& log);

}  // namespace whygpu
