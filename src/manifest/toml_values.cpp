#include "manifest/toml_values.h"

#include <algorithm>

#include "base/text.h"

namespace whygpu {
namespace {

/// The parser limits how deep values are nested, but recurses through a dotted key of any length.
void refuse_deep_keys(const std::string& text) {
  constexpr int kMostDots = 500;
  toml::source_index line = 1;
  int dots = 0;
  for (const char letter : text) {
    if (letter == '.' && ++dots > kMostDots) {
      throw toml::parse_error("a key has too many parts", toml::source_position{line, 1});
    }
    dots = letter == '\n' || letter == '=' || letter == ',' ? 0 : dots;
    line += letter == '\n' ? 1 : 0;
  }
}

}  // namespace

toml::table parse_as_ascii(std::string_view file) {
  std::string text(without_byte_order_mark(file));
  refuse_deep_keys(text);
  std::ranges::replace_if(
      text, [](char byte) { return (byte & 0x80) != 0; }, '?');
  return toml::parse(text);
}

}  // namespace whygpu
