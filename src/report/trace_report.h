#pragma once

#include <string>

#include "base/trace.h"
#include "report/output.h"

namespace whygpu {

/// The answer, then each library under the file that first needed it, then where each failed one was looked for.
std::string trace_text(const std::string& file, const Trace& trace, const Style& style);
std::string trace_json(const std::string& file, const Trace& trace);

/// Whether the load is sure to fail, and not merely beyond prediction.
bool surely_fails(const Trace& trace);

}  // namespace whygpu
