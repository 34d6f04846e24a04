// Where a value stands in a TOML file, and where one more could be written in the way that the file writes the others.
#pragma once

#include <optional>

#include "facts/manifest.h"
#include "manifest/toml_values.h"

namespace whygpu {

class TomlPlaces {
 public:
  explicit TomlPlaces(const std::string& text);

  Place of(const toml::source_region& region) const;
  Place of(TomlView value) const { return of(value.node()->source()); }
  /// Whether it is written in one piece, and not as headers or dotted keys.
  bool is_inline(TomlView value) const;

  /// For a table that takes the place of this one.
  Opening in_place_of(TomlView table) const;
  /// For one more table or string in the list `key`, such as "tool.uv.index", which may be absent or a single value.
  std::optional<Opening> in_list(TomlView list, const std::string& key) const;
  /// For one more "name = value" in the table `key`, which may be absent.
  std::optional<Opening> in_table(TomlView table, const std::string& key) const;

 private:
  std::size_t offset(const toml::source_position& position) const;
  static Place at(std::size_t offset) { return {.begin = offset, .end = offset}; }

  const std::string& text_;
  std::vector<std::size_t> line_starts_{0};
};

}  // namespace whygpu
