#pragma once

#include <string>
#include <string_view>

#include <re2/re2.h>

namespace whygpu {

/// Paths and logs hold any bytes, and in RE2's usual mode one that is not valid UTF-8 would end a match.
class BytePattern : public RE2 {
 public:
  explicit BytePattern(const std::string& pattern) : RE2(pattern, RE2::Latin1) {}

  bool starts(std::string_view text) const {
    return Match({text.data(), text.size()}, 0, text.size(), ANCHOR_START, nullptr, 0);
  }
};

}  // namespace whygpu
