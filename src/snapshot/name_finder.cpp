#include "snapshot/name_finder.h"

#include "base/characters.h"
#include "base/text.h"

namespace whygpu {
namespace {

bool is_one_of(std::string_view letters, char letter) { return letters.find(letter) != std::string_view::npos; }
bool is_ascii_digit(char letter) { return letter >= '0' && letter <= '9'; }
bool is_small_letter(char letter) { return letter >= 'a' && letter <= 'z'; }
bool is_capital_letter(char letter) { return letter >= 'A' && letter <= 'Z'; }
bool is_ascii_letter(char letter) { return is_small_letter(letter) || is_capital_letter(letter); }

/// %2F, \x2f or \u002f at the start of the text.
std::optional<Character> escape_at(std::string_view text) {
  for (const auto& [mark, digits] : {std::pair<std::string_view, std::size_t>{"%", 2}, {"\\x", 2}, {"\\u", 4}}) {
    if (text.starts_with(mark) && text.size() >= mark.size() + digits) {
      const auto code = to_integer(text.substr(mark.size(), digits), 16);
      return code >= 0 ? std::optional(Character{static_cast<char32_t>(*code), mark.size() + digits}) : std::nullopt;
    }
  }
  return std::nullopt;
}

Character unescaped_character(std::string_view text) {
  const auto first = escape_at(text);
  if (!first || first->code > 0xFF) {
    return first ? *first : first_character(text);
  }
  // Each byte of a character has an escape of its own.
  std::string bytes;
  for (auto next = first; next && next->size == first->size && bytes.size() < 4;
       next = escape_at(text.substr(bytes.size() * first->size))) {
    bytes += static_cast<char>(next->code);
  }
  const Character whole = first_character(bytes);
  return {whole.code, whole.size * first->size};
}

/// For the Latin, Greek and Cyrillic alphabets. Where capitals and small letters alternate, each pair becomes one.
char32_t without_case(char32_t code) {
  const auto within = [code](char32_t first, char32_t last) { return code >= first && code <= last; };
  if (within('A', 'Z') || within(0xC0, 0xDE) || within(0x391, 0x3AB) || within(0x410, 0x42F)) {
    return code + 0x20;
  }
  if (within(0x139, 0x148) || within(0x179, 0x17E)) {
    return (code - 1) | 1U;
  }
  if (within(0x100, 0x177) || within(0x1E00, 0x1EFF)) {
    return code | 1U;
  }
  return within(0x400, 0x40F) ? code + 0x50 : code;
}

/// The next letter of a name. What lies between two words is one space: a report may have been wrapped there, and a
/// shell writes O'Neil as O''Neil or O'\''Neil.
Character name_letter(std::string_view text) {
  constexpr std::size_t kLongestGap = 24;
  std::size_t gap = 0;
  while (gap < std::min(text.size(), kLongestGap)) {
    const bool quoted = text.substr(gap).starts_with("\\'") || text.substr(gap).starts_with("\\ ");
    const Character next = quoted ? Character{' ', 2} : unescaped_character(text.substr(gap));
    if (next.code > 0x7F || !is_one_of(" \n._-+'", static_cast<char>(next.code))) {
      return gap > 0 ? Character{' ', gap} : Character{without_case(next.code), next.size};
    }
    gap += next.size;
  }
  return {' ', gap};
}

/// The character before that place, which may have been written as an escape; a space at the start.
char character_before(std::string_view text, std::size_t at) {
  for (const std::size_t size : {3U, 4U, 6U}) {
    if (const auto escape = at >= size ? escape_at(text.substr(at - size)) : std::nullopt;
        escape && escape->size == size) {
      return escape->code < 0x7F && !is_ascii_letter(static_cast<char>(escape->code)) ? static_cast<char>(escape->code)
                                                                                      : '?';
    }
  }
  return at == 0 ? ' ' : text[at - 1];
}

bool is_word_edge(char before, char after) {
  return !(is_ascii_letter(before) && is_ascii_letter(after)) || (is_small_letter(before) && is_capital_letter(after));
}

bool ends_component(std::string_view rest) {
  const bool full_stop = rest.starts_with('.') && (rest.size() == 1 || is_one_of(" \n", rest[1]));
  const char32_t next = rest.empty() || rest.starts_with('\\') ? U'/' : unescaped_character(rest).code;
  return full_stop || (next < 0x7F && is_one_of("/\\:;,)\"'` \t\r\n", static_cast<char>(next)));
}

bool is_below(std::string_view text, std::size_t at, const std::string& folder) {
  constexpr std::size_t kLongestSeparator = 8;
  const std::size_t size = std::min(at, folder.size() + kLongestSeparator);
  const std::string before = replace_all(replace_all(lower(text.substr(at - size, size)), "%2f", "/"), "%5c", "/");
  const std::size_t end = before.find_last_not_of("/\\") + 1;
  return before.ends_with('~') || (end < before.size() && before.substr(0, end).ends_with(lower(folder)));
}

bool counts_there(const NameFinder::Name& name, std::string_view text, std::size_t at, std::size_t end) {
  using enum NameFinder::Reach;
  if (!name.spelling.empty() && text.substr(at, end - at) != name.spelling) {
    return false;
  }
  const char before = character_before(text, at);
  if (name.reach <= component) {
    return ends_component(text.substr(end)) &&
           (name.reach == home ? is_below(text, at, name.folder_above) : at == 0 || is_one_of("/\\:;", before));
  }
  const bool starts = is_word_edge(before, text[at]) && !(is_ascii_digit(before) && is_ascii_digit(text[at]));
  const bool ends = end == text.size() || is_word_edge(text[end - 1], text[end]);
  return name.reach == anywhere || (starts && (ends || name.reach == word_start));
}

}  // namespace

void NameFinder::add(std::string_view text, const Name& name) {
  std::size_t node = 0;
  while (!text.empty()) {
    const Character letter = name_letter(text);
    node = next_.try_emplace({node, letter.code}, next_.size() + 1).first->second;
    text.remove_prefix(letter.size);
  }
  const auto [first, last] = names_.equal_range(node);
  const bool is_known = std::any_of(first, last, [&name](const auto& known) {
    return known.second.reach >= name.reach && known.second.folder_above == name.folder_above &&
           known.second.spelling == name.spelling;
  });
  if (node != 0 && !is_known) {
    names_.emplace(node, name);
  }
}

std::optional<NameFinder::Found> NameFinder::find_at(std::string_view text, std::size_t at) const {
  std::optional<Found> found;
  std::size_t node = 0;
  for (std::size_t end = at; end < text.size();) {
    const Character letter = name_letter(text.substr(end));
    const auto next = next_.find({node, letter.code});
    if (next == next_.end()) {
      break;
    }
    node = next->second;
    end += letter.size;
    const auto [first, last] = names_.equal_range(node);
    const auto name =
        std::find_if(first, last, [&](const auto& one) { return counts_there(one.second, text, at, end); });
    if (name != last) {
      found = {&name->second, end - at};
    }
  }
  while (found && at + found->size < text.size() && is_ascii_digit(text[at + found->size])) {
    ++found->size;
  }
  return found;
}

}  // namespace whygpu
