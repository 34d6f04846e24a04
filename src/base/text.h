#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whygpu {

using Strings = std::vector<std::string>;

/// Every piece, the empty ones too, between any of the separators.
Strings split(std::string_view text, std::string_view separators);
/// The pieces that are not empty.
Strings words(std::string_view text, std::string_view separators = " \t\r\n");
std::string_view without_byte_order_mark(std::string_view text);
/// The lines that are not empty, whether they end in LF or CRLF, less a leading byte order mark.
Strings lines(std::string_view text);
std::string join(const Strings& pieces, std::string_view separator);
/// "a", "a and b", "a, b and c"; past `most` items, "a, b and 3 more".
std::string list_in_words(const Strings& items, std::size_t most = 4);
std::string trim(std::string_view text, std::string_view unwanted = " \t\r\n");
/// ASCII letters only.
std::string lower(std::string_view text);
std::string replace_all(std::string text, std::string_view from, std::string_view to);
/// Nothing unless the whole text is a number.
std::optional<std::int64_t> to_integer(std::string_view text, int base = 10);
/// The trimmed value of the first line that reads `key <separator> value`.
std::optional<std::string> value_of(std::string_view text, std::string_view key, char separator);

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

template <class Range, class Item>
bool has(const Range& items, const Item& item) {
  return std::find(std::begin(items), std::end(items), item) != std::end(items);
}

/// The first item that passes the test, or null.
template <class Range, class Test>
auto first_where(Range& items, Test test) -> decltype(&*std::begin(items)) {
  const auto found = std::find_if(std::begin(items), std::end(items), test);
  return found == std::end(items) ? nullptr : &*found;
}

inline void add_once(Strings& items, const std::string& item) {
  if (!has(items, item)) {
    items.push_back(item);
  }
}

template <class Item>
void append(std::vector<Item>& items, const std::vector<Item>& more) {
  items.insert(items.end(), more.begin(), more.end());
}

}  // namespace whygpu
