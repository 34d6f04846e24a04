#include "manifest/toml_places.h"

namespace whygpu {

TomlPlaces::TomlPlaces(const std::string& text) : text_(text) {
  for (std::size_t end = text.find('\n'); end != std::string::npos; end = text.find('\n', end + 1)) {
    line_starts_.push_back(end + 1);
  }
}

std::size_t TomlPlaces::offset(const toml::source_position& position) const {
  if (position.line == 0 || position.line > line_starts_.size()) {
    return text_.size();
  }
  return std::min(line_starts_[position.line - 1] + position.column - 1, text_.size());
}

Place TomlPlaces::of(const toml::source_region& region) const {
  return {.line = region.begin.line, .begin = offset(region.begin), .end = offset(region.end)};
}

bool TomlPlaces::is_inline(TomlView value) const {
  if (value.is_array()) {
    return !value[0].is_table() || is_inline(value[0]);
  }
  return value && (!value.is_table() || value.as_table()->is_inline());
}

Opening TomlPlaces::in_place_of(TomlView table) const {
  if (is_inline(table) || table.as_table()->empty()) {
    return {of(table)};
  }
  // Under a header of its own, only the keys are written anew.
  Opening keys{.place = {.begin = text_.size()}, .as_lines = true};
  for (const auto& [key, value] : *table.as_table()) {
    keys.place.begin = std::min(keys.place.begin, of(key.source()).begin);
    keys.place.end = std::max({keys.place.end, keys.place.begin, of(TomlView(value)).end});
  }
  return keys;
}

std::optional<Opening> TomlPlaces::in_list(TomlView list, const std::string& key) const {
  if (!list || (list.is_array() && !is_inline(list))) {
    return Opening{at(text_.size()), "\n[[" + key + "]]\n", "\n", true};
  }
  const Place place = of(list);
  if (!list.is_array()) {
    return is_inline(list) ? std::optional(Opening{at(place.begin), "[", ", ", false, at(place.end)}) : std::nullopt;
  }
  if (!list[0]) {
    return Opening{at(place.begin + 1)};
  }
  const Place first = of(list[0]);
  const std::size_t line_start = line_starts_[first.line - 1];
  return Opening{at(first.begin), "",
                 first.line == place.line ? ", " : ",\n" + std::string(first.begin - line_start, ' ')};
}

std::optional<Opening> TomlPlaces::in_table(TomlView table, const std::string& key) const {
  if (!table) {
    return Opening{at(text_.size()), "\n[" + key + "]\n", "\n"};
  }
  if (!table.is_table()) {
    return std::nullopt;
  }
  const Place place = of(table);
  if (is_inline(table)) {
    return table.as_table()->empty() ? std::nullopt : std::optional(Opening{at(place.begin + 1), " ", ","});
  }
  for (const auto& [name, value] : *table.as_table()) {
    if (const Place sibling = of(name.source()); is_inline(TomlView(value))) {
      // Such as "sources." in "sources.torch = ...".
      const std::size_t line_start = line_starts_[sibling.line - 1];
      return Opening{at(line_start), text_.substr(line_start, sibling.begin - line_start), "\n"};
    }
  }
  // Only the headers of its own tables may have named it so far.
  const std::size_t header = text_.find("[" + key + "]");
  return header == std::string::npos ? in_table({}, key)
                                     : Opening{at(std::min(text_.find('\n', header), text_.size())), "\n"};
}

}  // namespace whygpu
