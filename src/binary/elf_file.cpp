#include "binary/elf_file.h"

#include "base/text.h"

namespace whygpu::elf {
namespace {

// Far above any real file, and low enough that a made-up one cannot take long.
constexpr std::size_t kMostDynamicEntries = 1 << 16;
constexpr std::size_t kMostVersions = 4096;
constexpr std::size_t kLongestVersionName = 1024;

}  // namespace

File::File(const ByteSource& source) : reader_(source) {
  if (reader_.u32(0) != number_in(kMagic, 0, 4)) {
    throw MalformedBinary("is not an ELF file");
  }
  const int word_class = reader_.u8(4);
  const int byte_order = reader_.u8(5);
  if (word_class < 1 || word_class > 2 || byte_order < 1 || byte_order > 2) {
    throw MalformedBinary("has an invalid ELF header");
  }
  word_size_ = word_class == 1 ? 4 : 8;
  big_endian_ = byte_order == 2;
  reader_.set_big_endian(big_endian_);
}

Range File::segment_headers() {
  const std::uint64_t size = reader_.u16(late_field(54));
  const std::uint64_t count = reader_.u16(late_field(56));
  if (count > 0 && size != segment_header_size()) {
    throw MalformedBinary("has program headers of the wrong size");
  }
  return {word(24 + word_size_), count * size};
}

const std::vector<Segment>& File::segments() {
  if (!segments_) {
    const Range headers = segment_headers();
    std::vector<Segment> found;
    for (std::uint64_t at = headers.offset; at - headers.offset < headers.size; at += segment_header_size()) {
      found.push_back({.kind = static_cast<Segment::Kind>(reader_.u32(at)),
                       .address = word(at + 2 * word_size_),
                       .in_file = {word(at + word_size_), word(at + 4 * word_size_)},
                       .writable = (reader_.u32(at + (word_size_ == 8 ? 4 : 24)) & 2) != 0});
    }
    segments_ = std::move(found);
  }
  return *segments_;
}

const Segment* File::segment(Segment::Kind kind) {
  return first_where(segments(), [kind](const Segment& one) { return one.kind == kind && one.in_file.size > 0; });
}

bool File::claims_sections() { return reader_.u16(late_field(60)) != 0; }

bool File::has_sections() {
  const std::uint64_t count = reader_.u16(late_field(60));
  const std::uint64_t size = reader_.u16(late_field(58));
  // Any other size could spread the headers over four gigabytes.
  return count > 0 && size == 16 + 6 * word_size_ && reader_.holds(word(24 + 2 * word_size_), count * size);
}

std::optional<Range> File::section(std::string_view name) {
  if (!has_sections()) {
    return std::nullopt;
  }
  const std::uint64_t first = word(24 + 2 * word_size_);
  const std::uint64_t size = reader_.u16(late_field(58));
  const std::uint64_t count = reader_.u16(late_field(60));
  const auto range_of = [&](std::uint64_t index) {
    const std::uint64_t at = first + index * size + 8;
    return Range{word(at + 2 * word_size_), word(at + 3 * word_size_)};
  };
  const Range name_table = range_of(reader_.u16(late_field(62)));
  const std::string names = reader_.bytes(name_table.offset, name_table.size);
  const std::string wanted = std::string(name) + '\0';
  for (std::uint64_t index = 0; index < count; ++index) {
    const std::size_t start = reader_.u32(first + index * size);
    if (start < names.size() && names.compare(start, wanted.size(), wanted) == 0) {
      const Range found = range_of(index);
      if (!reader_.holds(found.offset, found.size)) {
        throw MalformedBinary("has a section that lies past its end");
      }
      return found;
    }
  }
  return std::nullopt;
}

std::uint64_t File::offset_of(std::uint64_t address) {
  for (const Segment& one : segments()) {
    if (one.kind == Segment::Kind::load && address >= one.address && address - one.address < one.in_file.size) {
      return one.in_file.offset + (address - one.address);
    }
  }
  throw MalformedBinary("refers to an address that none of its segments holds");
}

const std::vector<File::Entry>& File::dynamic_entries() {
  if (!entries_) {
    std::vector<Entry> found;
    if (const Segment* dynamic = segment(Segment::Kind::dynamic)) {
      for (std::uint64_t at = offset_of(dynamic->address); Tag{word(at)} != Tag::end; at += 2 * word_size_) {
        if (found.size() == kMostDynamicEntries) {
          throw PastLimit("has too long a dynamic section");
        }
        found.push_back({Tag{word(at)}, word(at + word_size_)});
      }
    }
    entries_ = std::move(found);
  }
  return *entries_;
}

std::vector<std::uint64_t> File::values(Tag tag) {
  std::vector<std::uint64_t> found;
  for (const Entry& entry : dynamic_entries()) {
    if (entry.tag == tag) {
      found.push_back(entry.value);
    }
  }
  return found;
}

std::optional<std::uint64_t> File::value(Tag tag) {
  const std::vector<std::uint64_t> found = values(tag);
  return found.empty() ? std::nullopt : std::optional(found.back());
}

std::optional<std::uint64_t> File::table(Tag tag) {
  const auto address = value(tag);
  return address ? std::optional(offset_of(*address)) : std::nullopt;
}

std::uint64_t File::string_table() {
  if (!strings_) {
    strings_ = table(Tag::strings);
  }
  if (!strings_) {
    throw MalformedBinary("has no string table");
  }
  return *strings_;
}

std::vector<std::uint64_t> File::chain(std::optional<std::uint64_t> first, std::uint64_t link) {
  std::vector<std::uint64_t> records;
  for (std::optional<std::uint64_t> at = first; at;) {
    if (records.size() == kMostVersions) {
      throw PastLimit("has too many symbol versions");
    }
    records.push_back(*at);
    const std::uint32_t distance = reader_.u32(*at + link);
    at = distance == 0 ? std::nullopt : std::optional(*at + distance);
  }
  return records;
}

std::vector<SymbolVersion> File::defined_versions() {
  std::vector<SymbolVersion> versions;
  for (const std::uint64_t at : chain(table(Tag::version_definitions), 16)) {
    versions.push_back(
        {.name = string(reader_.u32(at + reader_.u32(at + 12)), kLongestVersionName), .index = reader_.u16(at + 4)});
  }
  return versions;
}

std::vector<SymbolVersion> File::needed_versions() {
  constexpr std::uint16_t kWeak = 2;
  std::vector<SymbolVersion> versions;
  for (const std::uint64_t group : chain(table(Tag::version_needs), 12)) {
    const std::string library = string(reader_.u32(group + 4), kLongestPath);
    for (const std::uint64_t at : chain(group + reader_.u32(group + 8), 12)) {
      versions.push_back({.name = string(reader_.u32(at + 8), kLongestVersionName),
                          .library = library,
                          .index = reader_.u16(at + 6),
                          .weak = (reader_.u16(at + 4) & kWeak) != 0});
    }
    if (versions.size() > kMostVersions) {
      throw PastLimit("has too many symbol versions");
    }
  }
  return versions;
}

}  // namespace whygpu::elf
