// The file of `run --report`. It replaces nothing but an earlier one. Both functions return why they failed, or
// nothing.
#pragma once

#include <string>

namespace whygpu {

/// Leaves the file as it is.
std::string try_run_report(const std::string& path);

std::string write_run_report(const std::string& path, const std::string& text);

}  // namespace whygpu
