#pragma once

#include <string>
#include <vector>

#include <toml++/toml.h>

namespace whygpu {

using TomlView = toml::node_view<const toml::node>;

inline std::string text_at(TomlView value) { return value.value_or(std::string()); }

/// Those of a list, or the one value that stands in its place.
inline std::vector<TomlView> items_of(TomlView value) {
  std::vector<TomlView> items;
  if (const toml::array* list = value.as_array()) {
    for (const toml::node& item : *list) {
      items.emplace_back(item);
    }
  } else if (value) {
    items.push_back(value);
  }
  return items;
}

inline std::vector<std::pair<std::string, TomlView>> entries_of(TomlView value) {
  std::vector<std::pair<std::string, TomlView>> entries;
  if (const toml::table* table = value.as_table()) {
    for (const auto& [key, item] : *table) {
      entries.emplace_back(key.str(), TomlView(item));
    }
  }
  return entries;
}

}  // namespace whygpu
