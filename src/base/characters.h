#pragma once

#include <bit>
#include <cstddef>
#include <string>
#include <string_view>

namespace whygpu {

struct Character {
  char32_t code = 0;
  std::size_t size = 1;  ///< In bytes.
  /// False for a byte that is no part of valid UTF-8. `code` is then that byte.
  bool valid = true;

  /// Whether a terminal would obey it, or reorder or break the line for it, and not just show it.
  bool steers_terminal() const;
};

/// The text must not be empty.
Character first_character(std::string_view text);
bool can_steer_terminal(std::string_view text);

/// As UTF-8. Each half of a surrogate pair becomes "?", so the bytes may be cut after any unit.
std::string from_utf16(std::string_view bytes, std::endian order = std::endian::little);

}  // namespace whygpu
