#include "base/text.h"

#include <charconv>

namespace whygpu {

namespace {

Strings pieces_between(std::string_view text, std::string_view separators, bool with_empty) {
  Strings pieces;
  while (true) {
    const std::size_t end = separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators);
    if (const std::string_view piece = text.substr(0, end); with_empty || !piece.empty()) {
      pieces.emplace_back(piece);
    }
    if (end == std::string_view::npos) {
      return pieces;
    }
    text.remove_prefix(end + 1);
  }
}

}  // namespace

Strings split(std::string_view text, std::string_view separators) { return pieces_between(text, separators, true); }

Strings words(std::string_view text, std::string_view separators) { return pieces_between(text, separators, false); }

std::string_view without_byte_order_mark(std::string_view text) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
}

Strings lines(std::string_view text) { return words(without_byte_order_mark(text), "\r\n"); }

std::string join(const Strings& pieces, std::string_view separator) {
  std::string text;
  for (const std::string& piece : pieces) {
    text.append(&piece == pieces.data() ? "" : separator).append(piece);
  }
  return text;
}

std::string list_in_words(const Strings& items, std::size_t most) {
  if (items.size() < 2) {
    return join(items, "");
  }
  const bool all = items.size() <= most;
  Strings shown = items;
  shown.resize(all ? items.size() - 1 : most);
  return join(shown, ", ") + " and " + (all ? items.back() : std::to_string(items.size() - most) + " more");
}

std::string trim(std::string_view text, std::string_view unwanted) {
  const std::size_t first = text.find_first_not_of(unwanted);
  if (first == std::string_view::npos) {
    return "";
  }
  return std::string(text.substr(first, text.find_last_not_of(unwanted) - first + 1));
}

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') {
      letter = static_cast<char>(letter - 'A' + 'a');
    }
  }
  return result;
}

std::string replace_all(std::string text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    result.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  return done == 0 ? std::move(text) : result.append(text, done);
}

std::optional<std::int64_t> to_integer(std::string_view text, int base) {
  std::int64_t number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, base);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<std::string> value_of(std::string_view text, std::string_view key, char separator) {
  for (const std::string& line : lines(text)) {
    const std::size_t at = line.find(separator);
    if (at != std::string::npos && trim(line.substr(0, at)) == key) {
      return trim(line.substr(at + 1));
    }
  }
  return std::nullopt;
}

}  // namespace whygpu
