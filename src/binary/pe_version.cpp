// Resources form a tree of three levels: type, name and language. Its offsets count from its root.
#include "binary/pe_version.h"

#include <optional>

#include "base/characters.h"

namespace whygpu {
namespace {

/// Where the first entry of a node leads or, given an id, the entry with that id.
std::optional<std::uint64_t> resource_child(ByteReader& reader, std::uint64_t root, std::uint64_t node,
                                            std::optional<std::uint32_t> id) {
  constexpr std::uint32_t kOffsetBits = 0x7FFFFFFF;
  const std::uint64_t count = std::uint64_t{reader.u16(node + 12)} + reader.u16(node + 14);
  for (std::uint64_t entry = node + 16; entry < node + 16 + count * 8; entry += 8) {
    if (!id || reader.u32(entry) == *id) {
      return root + (reader.u32(entry + 4) & kOffsetBits);
    }
  }
  return std::nullopt;
}

/// The block's bytes; empty if there is none.
std::string version_resource(PeFile& file) {
  constexpr std::uint32_t kVersionType = 16;
  constexpr std::uint32_t kLargestBlock = 0xFFFF;
  const std::uint64_t address = file.address_of(PeFile::Directory::resources);
  if (address == 0) {
    return "";
  }
  ByteReader& reader = file.reader();
  const std::uint64_t root = file.offset_of(address);
  const auto names = resource_child(reader, root, root, kVersionType);
  const auto languages = names ? resource_child(reader, root, *names, std::nullopt) : std::nullopt;
  const auto leaf = languages ? resource_child(reader, root, *languages, std::nullopt) : std::nullopt;
  return leaf ? reader.bytes(file.offset_of(reader.u32(*leaf)), std::min(reader.u32(*leaf + 4), kLargestBlock)) : "";
}

/// Each string is a record of its length, its value's length, its type, its key and, at the next multiple of four, its
/// value, in UTF-16.
std::string version_string(const std::string& block, std::string_view key) {
  std::string wide_key;
  for (const char letter : std::string(key) + '\0') {
    wide_key += {letter, '\0'};
  }
  const std::size_t found = block.find(wide_key);
  if (found == std::string::npos || found < 6) {
    return "";
  }
  const std::size_t end = std::min<std::size_t>(block.size(), found - 6 + number_in(block, found - 6, 2));
  const std::size_t start = std::min(end, (found + wide_key.size() + 3) / 4 * 4);
  const std::string value = from_utf16(block.substr(start, end - start));
  return value.substr(0, value.find('\0'));
}

}  // namespace

void read_pe_version(PeFile& file, Binary& binary) {
  constexpr std::size_t kFixedPart = 40;
  constexpr std::uint32_t kFixedPartSignature = 0xFEEF04BD;
  const std::string block = version_resource(file);
  if (block.empty() || number_in(block, kFixedPart, 4) != kFixedPartSignature) {
    return;
  }
  Strings fields;
  for (const std::size_t offset : {10U, 8U, 14U, 12U}) {  // Two little-endian words, each with its first field on top.
    fields.push_back(std::to_string(number_in(block, kFixedPart + offset, 2)));
  }
  binary.file_version = join(fields, ".");
  binary.product = version_string(block, "ProductName");
}

}  // namespace whygpu
