// Limits that several readers share. docs/limits.md lists them all.
#pragma once

#include <cstddef>
#include <string>

namespace whygpu {

/// "FILE is larger than 4 MB, the most that whygpu reads of such a file".
std::string too_large(const std::string& file, std::size_t limit);

}  // namespace whygpu
