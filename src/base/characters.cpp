#include "base/characters.h"

#include <array>
#include <filesystem>

namespace whygpu {

bool Character::steers_terminal() const {
  const auto within = [this](char32_t first, char32_t last) { return code >= first && code <= last; };
  const bool control = code < ' ' || within(0x7F, 0x9F);
  const bool direction = code == 0x61C || within(0x200E, 0x200F) || within(0x202A, 0x202E) || within(0x2066, 0x206F);
  const bool separator = within(0x2028, 0x2029);
  return !valid || control || direction || separator;
}

Character first_character(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  const Character byte{.code = lead, .valid = size == 0};
  if (size < 2 || size > 4 || size > text.size()) {
    return byte;
  }
  char32_t code = lead & (0x7FU >> size);
  for (const char next : text.substr(1, size - 1)) {
    if ((next & 0xC0) != 0x80) {
      return byte;
    }
    code = code << 6U | static_cast<char32_t>(next & 0x3F);
  }
  constexpr std::array<char32_t, 3> kLeastOfSize{0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xD800 && code <= 0xDFFF;
  return code < kLeastOfSize.at(size - 2) || code > 0x10FFFF || surrogate ? byte : Character{code, size};
}

bool can_steer_terminal(std::string_view text) {
  while (!text.empty()) {
    const Character character = first_character(text);
    if (character.steers_terminal()) {
      return true;
    }
    text.remove_prefix(character.size);
  }
  return false;
}

std::string from_utf16(std::string_view bytes, std::endian order) {
  const std::size_t high = order == std::endian::little ? 1 : 0;
  std::u16string units;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    const auto unit = static_cast<char16_t>(static_cast<unsigned char>(bytes[at + high]) << 8U |
                                            static_cast<unsigned char>(bytes[at + 1 - high]));
    units += (unit & 0xF800U) == 0xD800U ? u'?' : unit;
  }
  // The one converter of the standard library that is not deprecated.
  const std::u8string text = std::filesystem::path(units).u8string();
  return {text.begin(), text.end()};
}

}  // namespace whygpu
