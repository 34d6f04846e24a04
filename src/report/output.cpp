#include "report/output.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/characters.h"
#include "secrets/credentials.h"

namespace whygpu {
namespace {

void hide_credentials_in(Json& value) {
  if (value.is_string()) {
    value = without_credentials(value.get_ref<const std::string&>());
  } else if (value.is_structured()) {
    for (Json& part : value) {
      hide_credentials_in(part);
    }
  }
}

std::string dumped_json(const Json& value) { return value.dump(2, ' ', true, Json::error_handler_t::replace) + "\n"; }

}  // namespace

std::string json_text(const Json& value) {
  Json shown = value;
  hide_credentials_in(shown);
  return dumped_json(shown);
}

std::string json_text(const Json& value, const std::string& html) {
  Json shown = value;
  hide_credentials_in(shown);
  shown["html"] = html;
  return dumped_json(shown);
}

std::string printable(std::string_view text) {
  const std::string shown = without_credentials(text);
  std::string result;
  for (std::string_view rest = shown; !rest.empty();) {
    const Character character = first_character(rest);
    const auto code = static_cast<std::uint32_t>(character.code);
    if (!character.steers_terminal()) {
      result += rest.substr(0, character.size);
    } else {
      result += code > 0xFF ? fmt::format("\\u{:04x}", code) : fmt::format("\\x{:02x}", code);
    }
    rest.remove_prefix(character.size);
  }
  return result;
}

std::string Style::paint(std::string_view code, std::string_view text) const {
  return colour_ ? fmt::format("\x1b[{}m{}\x1b[0m", code, printable(text)) : printable(text);
}

}  // namespace whygpu
