// The structure of an ELF file, for the readers behind elf.h.
//
// A loader sees a file as segments to map. One of them, the dynamic section, is a list of tags that give the
// *addresses* of the string, symbol and version tables. Addresses are not offsets: patchelf, which most wheels go
// through, moves tables to the end of the file. Sections matter only to tools, and a file loads without them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "binary/byte_reader.h"

namespace whygpu::elf {

enum class Tag : std::uint64_t {
  end = 0,
  needed = 1,
  plt_relocations_size = 2,
  hash = 4,
  strings = 5,
  symbols = 6,
  rela = 7,
  rela_size = 8,
  soname = 14,
  rpath = 15,
  rel = 17,
  rel_size = 18,
  plt_relocations_kind = 20,
  plt_relocations = 23,
  bind_now = 24,
  runpath = 29,
  flags = 30,
  gnu_hash = 0x6ffffef5,
  symbol_versions = 0x6ffffff0,
  rela_relative_count = 0x6ffffff9,
  rel_relative_count = 0x6ffffffa,
  flags_1 = 0x6ffffffb,
  version_definitions = 0x6ffffffc,
  version_needs = 0x6ffffffe,
};

struct Range {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct Segment {
  enum class Kind : std::uint32_t { load = 1, dynamic = 2, interpreter = 3 };

  Kind kind = Kind::load;
  std::uint64_t address = 0;
  Range in_file;
  bool writable = false;
};

/// A symbol version that a file defines or, if `library` is set, wants from that library.
struct SymbolVersion {
  std::string name;
  std::string library;
  std::uint16_t index = 0;  ///< What the file's symbols call it.
  bool weak = false;
};

/// Every method may throw MalformedBinary.
class File {
 public:
  static constexpr std::string_view kMagic = "\177ELF";
  static constexpr std::size_t kHeaderSize = 64;
  static constexpr std::size_t kLongestPath = 4096;

  /// Reads only the word size and byte order. The source must outlive it.
  explicit File(const ByteSource& source);

  ByteReader& reader() { return reader_; }
  bool big_endian() const { return big_endian_; }
  /// The bytes in an address: 4 or 8.
  std::size_t word_size() const { return word_size_; }
  std::uint64_t word(std::uint64_t offset) { return reader_.number(offset, word_size_); }

  Range segment_headers();
  const std::vector<Segment>& segments();
  const Segment* segment(Segment::Kind kind);
  /// Whether the section headers are there; they lie at the very end of the file.
  bool has_sections();
  /// False for a file that was made or stripped without them, as opposed to one that has lost them.
  bool claims_sections();
  std::optional<Range> section(std::string_view name);

  std::vector<std::uint64_t> values(Tag tag);
  /// Of a repeated tag the last counts, as it does for the loader.
  std::optional<std::uint64_t> value(Tag tag);
  /// The file offset of the table whose address a tag gives.
  std::optional<std::uint64_t> table(Tag tag);
  /// An entry of the dynamic string table.
  std::string string(std::uint64_t index, std::size_t limit) { return reader_.text(string_table() + index, limit); }
  bool has_string(std::uint64_t index, std::string_view text) { return reader_.has_text(string_table() + index, text); }

  std::vector<SymbolVersion> defined_versions();
  std::vector<SymbolVersion> needed_versions();

 private:
  struct Entry {
    Tag tag;
    std::uint64_t value;
  };

  /// The offset of a header field that follows the three addresses, given its offset in a 64-bit file.
  std::uint64_t late_field(std::uint64_t offset) const { return offset - 3 * (8 - word_size_); }
  std::uint64_t segment_header_size() const { return 8 + 6 * word_size_; }
  const std::vector<Entry>& dynamic_entries();
  std::uint64_t string_table();
  std::uint64_t offset_of(std::uint64_t address);
  /// The offsets of a chain of records, in each of which the field at `link` gives the distance to the next.
  std::vector<std::uint64_t> chain(std::optional<std::uint64_t> first, std::uint64_t link);

  ByteReader reader_;
  std::size_t word_size_ = 8;
  bool big_endian_ = false;
  std::optional<std::vector<Segment>> segments_;
  std::optional<std::vector<Entry>> entries_;
  std::optional<std::uint64_t> strings_;
};

}  // namespace whygpu::elf
