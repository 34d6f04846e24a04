#include "packaging/python_source.h"

#include <algorithm>
#include <array>

namespace whygpu {
namespace {

struct LogicalLine {
  std::size_t indent = 0;
  std::string text;
  bool opens_block = false;
};

bool is_name_letter(char letter) {
  return (letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9') ||
         letter == '_';
}

std::string_view first_word(std::string_view text) {
  return text.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(text, is_name_letter) - text.begin()));
}

bool starts_block(std::string_view text) {
  constexpr std::array kWords{"if",  "elif",  "else",  "try", "except", "finally",
                              "def", "async", "class", "for", "while",  "with"};
  return has(kWords, first_word(text));
}

/// One that is not closed ends with its line, unless it has three quotation marks.
std::size_t end_of_string(std::string_view source, std::size_t start) {
  const std::string triple(3, source[start]);
  const std::string_view mark = source.substr(start, source.substr(start).starts_with(triple) ? 3 : 1);
  for (std::size_t at = start + mark.size(); at < source.size(); at += source[at] == '\\' ? 2U : 1U) {
    if (source.substr(at).starts_with(mark)) {
      return at + mark.size();
    }
    if (source[at] == '\n' && mark.size() == 1) {
      return at;
    }
  }
  return source.size();
}

/// What follows a colon on the line of a block's head counts as indented below it.
std::vector<LogicalLine> logical_lines(std::string_view source) {
  std::vector<LogicalLine> found;
  LogicalLine line;
  const auto finish = [&](std::size_t next_indent) {
    if (!line.text.empty()) {
      found.push_back(std::move(line));
    }
    line = {.indent = next_indent};
  };
  int depth = 0;
  for (std::size_t at = 0; at < source.size();) {
    const char letter = source[at];
    std::size_t next = at + 1;
    if (letter == '#') {
      next = std::min(source.find('\n', at), source.size());
    } else if (letter == '"' || letter == '\'') {
      next = end_of_string(source, at);
      line.text += source.substr(at, next - at);
    } else if (letter == '\\') {
      next = std::min(source.find('\n', at), source.size()) + 1;
    } else if (depth == 0 && (letter == '\n' || letter == ';')) {
      finish(letter == ';' ? line.indent : 0);
    } else if (depth == 0 && letter == ':' && starts_block(line.text)) {
      line.opens_block = true;
      finish(line.indent + 1);
    } else if (!contains(" \t\r\n", {&letter, 1})) {
      depth = std::max(
          0, depth + static_cast<int>(contains("([{", {&letter, 1})) - static_cast<int>(contains(")]}", {&letter, 1})));
      line.text += letter;
    } else if (line.text.empty()) {
      ++line.indent;
    } else {
      line.text += ' ';
    }
    at = next;
  }
  finish(0);
  return found;
}

/// Whether a handler of the `try` at this line raises.
bool raises_again(const std::vector<LogicalLine>& source, std::size_t start) {
  constexpr std::size_t kMostLines = 2000;
  bool in_handler = false;
  for (std::size_t at = start + 1; at < std::min(source.size(), start + kMostLines); ++at) {
    const std::string_view word = first_word(source[at].text);
    if (source[at].indent <= source[start].indent) {
      in_handler = source[at].indent == source[start].indent && word == "except";
      if (!in_handler) {
        return false;
      }
    } else if (in_handler && word == "raise") {
      return true;
    }
  }
  return false;
}

Guard guard_of_block(const std::vector<LogicalLine>& source, std::size_t at) {
  const std::string& head = source[at].text;
  const std::string_view word = first_word(head);
  if (word == "try") {
    return raises_again(source, at) ? Guard::none : Guard::handler;
  }
  if (word == "with") {
    return contains(head, "suppress") ? Guard::handler : Guard::none;
  }
  if (word == "def" || word == "async" || contains(head, "TYPE_CHECKING")) {
    return Guard::function;
  }
  return word == "class" || word == "for" ? Guard::none : Guard::condition;
}

/// "a" of "a as b".
Strings names_before_as(std::string_view list) {
  Strings names;
  for (const std::string& item : words(list, ",()")) {
    if (const Strings parts = words(item); !parts.empty() && parts.front() != "*") {
      names.push_back(parts.front());
    }
  }
  return names;
}

}  // namespace

std::vector<Statement> statements_in(std::string_view source) {
  const std::vector<LogicalLine> found = logical_lines(without_byte_order_mark(source));
  std::vector<Statement> statements;
  std::vector<std::pair<std::size_t, Guard>> blocks;
  for (std::size_t at = 0; at < found.size(); ++at) {
    const LogicalLine& line = found[at];
    while (!blocks.empty() && blocks.back().first >= line.indent) {
      blocks.pop_back();
    }
    const Guard guard = blocks.empty() ? Guard::none : blocks.back().second;
    if (const std::size_t quote = line.text.starts_with('r') ? 1 : 0; line.text.find_first_of("'\"") != quote) {
      statements.push_back({line.text, guard});
    }
    if (line.opens_block) {
      blocks.emplace_back(line.indent, std::max(guard, guard_of_block(found, at)));
    }
  }
  return statements;
}

Strings modules_imported_by(const Statement& statement, const std::string& package) {
  constexpr std::string_view kImport = " import";
  const std::string_view text = statement.text;
  const std::string_view word = first_word(text);
  if (word == "import") {
    return names_before_as(text.substr(word.size()));
  }
  const std::size_t middle =
      word == "from" ? std::min(text.find(" import "), text.find(" import(")) : std::string_view::npos;
  if (middle == std::string_view::npos) {
    return {};
  }
  const std::string from = trim(text.substr(word.size(), middle - word.size()));
  const std::size_t dots = std::min(from.find_first_not_of('.'), from.size());
  Strings parts = dots > 0 ? words(package, ".") : Strings();
  if (dots > parts.size()) {
    return {};
  }
  parts.resize(dots > 0 ? parts.size() + 1 - dots : 0);
  append(parts, words(from, "."));
  Strings modules = {join(parts, ".")};
  for (const std::string& name : names_before_as(text.substr(middle + kImport.size()))) {
    modules.push_back(modules.front() + "." + name);
  }
  return modules;
}

}  // namespace whygpu
