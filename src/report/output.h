#pragma once

#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

namespace whygpu {

using Json = nlohmann::ordered_json;

constexpr int kJsonSchema = 1;

/// Indented, with a final line break, and in ASCII, which no code page spoils. Bytes that are not UTF-8 become U+FFFD.
/// No address in it has credentials.
std::string json_text(const Json& value);
/// With a field `html` too. Its texts have lost their credentials one by one; a search of the whole could cut a tag.
std::string json_text(const Json& value, const std::string& html);

/// Text from a path, variable or log, without the credentials of its addresses. Control and direction characters, and
/// bytes that are not UTF-8, are spelled out, so that it cannot steer a terminal.
std::string printable(std::string_view text);

/// Colours text, or leaves it alone. Either way it is made printable.
class Style {
 public:
  explicit Style(bool colour = false) : colour_(colour) {}

  std::string bold(std::string_view text) const { return paint("1", text); }
  std::string dim(std::string_view text) const { return paint("2", text); }
  std::string red(std::string_view text) const { return paint("1;31", text); }
  std::string green(std::string_view text) const { return paint("32", text); }
  std::string yellow(std::string_view text) const { return paint("1;33", text); }
  std::string cyan(std::string_view text) const { return paint("36", text); }

 private:
  std::string paint(std::string_view code, std::string_view text) const;

  bool colour_;
};

}  // namespace whygpu
