#include "binary/names_inside.h"

#include <set>

namespace whygpu {
namespace {

constexpr std::size_t kLongestFileName = 255;

/// The names that start in `block` at `from` or later.
std::vector<std::string_view> names_in_block(std::string_view block, std::size_t from, std::string_view prefix) {
  std::vector<std::string_view> names;
  for (std::size_t at = block.find(prefix, from); at < block.size();) {
    std::size_t end = at + prefix.size();
    while (end < block.size() && is_file_name_character(block[end])) {
      ++end;
    }
    const bool whole = (at == 0 || !is_file_name_character(block[at - 1])) && end < block.size() && block[end] == '\0';
    if (whole && end > at && end - at <= kLongestFileName) {
      names.push_back(block.substr(at, end - at));
    }
    at = block.find(prefix, std::max(end, at + 1));
  }
  return names;
}

}  // namespace

bool is_file_name_character(char character) {
  return (character >= 'a' && character <= 'z') || (character >= 'A' && character <= 'Z') ||
         (character >= '0' && character <= '9') || contains("._-+%", {&character, 1});
}

std::optional<Strings> read_names_inside(const ByteReader& reader, std::uint64_t offset, std::uint64_t size,
                                         std::string_view prefix) {
  constexpr std::uint64_t kMostSearched = 256 << 20;
  constexpr std::uint64_t kBlock = 64 << 10;
  constexpr std::size_t kMostNames = 10000;
  if (size > kMostSearched) {
    return std::nullopt;
  }
  Strings names;
  std::set<std::string> seen;
  for (std::uint64_t at = 0; at < size; at += kBlock) {
    // Blocks overlap, so that each name lies whole in one of them, with the character before it.
    const std::uint64_t before = at == 0 ? 0 : 1;
    const std::uint64_t length = std::min(kBlock + kLongestFileName + 1, size - at);
    const std::string block = reader.bytes(offset + at - before, before + length);
    for (const std::string_view name : names_in_block(block, before, prefix)) {
      if (seen.emplace(name).second) {
        names.emplace_back(name);
      }
    }
    if (names.size() > kMostNames) {
      throw PastLimit("has too many names");
    }
  }
  return names;
}

}  // namespace whygpu
