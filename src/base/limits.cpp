#include "base/limits.h"

namespace whygpu {

std::string too_large(const std::string& file, std::size_t limit) {
  const std::string size = limit >= 1 << 20 ? std::to_string(limit >> 20) + " MB" : std::to_string(limit) + " bytes";
  return file + " is larger than " + size + ", the most that whygpu reads of such a file";
}

}  // namespace whygpu
