#pragma once

#include <string>
#include <vector>

// toml++ 3.3 asserts some things of its input before it refuses it, such as that a key follows "[". In a release build
// it has the compiler assume them. Neither may happen.
#pragma push_macro("NDEBUG")
#undef NDEBUG
#define TOML_ASSERT(condition) static_cast<void>(0)
#include <toml++/toml.h>
#pragma pop_macro("NDEBUG")

namespace whygpu {

using TomlView = toml::node_view<const toml::node>;

/// For a user's file. Each byte of another letter becomes "?": toml++ 3.3 runs off its tables for some letters outside
/// a string, and its columns would not be bytes. Throws toml::parse_error.
toml::table parse_as_ascii(std::string_view file);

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
