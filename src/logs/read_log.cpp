#include "logs/read_log.h"

#include <iterator>

#include <nlohmann/json.hpp>

#include "base/characters.h"
#include "base/input_error.h"
#include "base/json_limits.h"
#include "logs/extract.h"
#include "logs/line_prefix.h"
#include "logs/scanner.h"

namespace whygpu {
namespace {

/// A stream in blocks of UTF-8.
class TextBlocks {
 public:
  TextBlocks(std::istream& stream, LogReader also) : stream_(stream), also_(std::move(also)) {}

  /// Empty at the end.
  std::string_view next() {
    block_.resize(std::size_t{64} * 1024);
    stream_.read(block_.data(), static_cast<std::streamsize>(block_.size()));
    if (stream_.bad()) {
      throw InputError(InputError::Kind::unreadable, "the input could not be read");
    }
    block_.resize(static_cast<std::size_t>(stream_.gcount()));
    if (!std::exchange(started_, true) && (block_.starts_with("\xFF\xFE") || block_.starts_with("\xFE\xFF"))) {
      utf16_order_ = block_[0] == '\xFF' ? std::endian::little : std::endian::big;
    }
    if (utf16_order_) {
      block_ = from_utf16(block_, *utf16_order_);
    }
    if (also_) {
      also_(block_);
    }
    return block_;
  }

 private:
  std::istream& stream_;
  LogReader also_;
  std::string block_;
  bool started_ = false;
  std::optional<std::endian> utf16_order_;
};

/// A log may hold a few control codes, and a run of zeros where a crash cut it. Random bytes are one in ten.
bool looks_binary(std::string_view start) {
  const auto controls = std::count_if(start.begin(), start.end(), [](char byte) {
    return byte > 0 && byte < ' ' && !contains("\b\t\n\f\r\x1b", {&byte, 1});
  });
  const auto zeros = std::count(start.begin(), start.end(), '\0');
  const auto others = static_cast<std::ptrdiff_t>(start.size()) - zeros;
  return zeros > 0 && controls * 25 >= others;
}

bool looks_like_notebook(std::string_view start) {
  const std::size_t first = start.find_first_not_of(" \t\r\n\xEF\xBB\xBF");
  return first != std::string_view::npos && start[first] == '{' &&
         (contains(start, "\"cell_type\"") || contains(start, "\"nbformat\""));
}

/// A notebook writes a text as one string or as a list of lines.
void feed_notebook_text(const nlohmann::json& holder, const char* key, std::string_view separator, Scanner& scanner) {
  if (!holder.contains(key)) {
    return;
  }
  bool line_open = false;
  for (const auto& piece : holder[key]) {
    if (piece.is_string()) {
      const std::string line = piece.get<std::string>() + std::string(separator);
      scanner.feed(line);
      line_open = !line.ends_with('\n');
    }
  }
  scanner.feed(line_open ? "\n" : "");
}

bool feed_notebook(const std::string& text, Scanner& scanner) {
  if (!json_within_limits(text)) {
    return false;
  }
  const auto notebook = nlohmann::json::parse(text, nullptr, false);
  if (!notebook.contains("cells")) {
    return false;
  }
  int number = 0;
  for (const auto& cell : notebook["cells"]) {
    scanner.start_cell(++number);
    feed_notebook_text(cell, "source", "", scanner);
    if (!cell.contains("outputs")) {
      continue;
    }
    for (const auto& output : cell["outputs"]) {
      feed_notebook_text(output, "text", "", scanner);
      feed_notebook_text(output, "traceback", "\n", scanner);
      if (output.contains("data")) {
        feed_notebook_text(output["data"], "text/plain", "", scanner);
      }
    }
  }
  return true;
}

}  // namespace

Facts read_log(std::istream& stream, const LogReader& also) {
  // A larger notebook is read as the plain text that it is, which loses only the numbers of its cells.
  constexpr std::size_t kLargestNotebook = std::size_t{12} * 1024 * 1024;
  TextBlocks blocks(stream, also);
  std::string start(blocks.next());
  if (looks_binary(start)) {
    throw InputError(InputError::Kind::invalid,
                     "the input is not text. If it is a screenshot, copy the text from the terminal instead; if it is "
                     "an archive, unpack it first");
  }
  Scanner scanner;
  const bool notebook = looks_like_notebook(start);
  for (std::size_t size = 0; notebook && size < start.size() && start.size() < kLargestNotebook;) {
    size = start.size();
    start += blocks.next();
  }
  if (!notebook || !feed_notebook(start, scanner)) {
    // What is pasted fits in the first block, and a longer log has not been wrapped.
    scanner.feed(without_line_prefixes(start));
    for (std::string_view block = blocks.next(); !block.empty(); block = blocks.next()) {
      scanner.feed(block);
    }
  }
  std::vector<Sighting> sightings = scanner.finish();
  if (scanner.blank()) {
    throw InputError(InputError::Kind::invalid, "the input is empty: give it the whole output of the program");
  }
  return extract_facts(std::move(sightings));
}

Facts read_log(std::string_view text) {
  Scanner scanner;
  scanner.feed(without_line_prefixes(text));
  return extract_facts(scanner.finish());
}

}  // namespace whygpu
