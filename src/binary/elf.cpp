#include "binary/elf.h"

#include "binary/elf_file.h"
#include "binary/fat_binary.h"
#include "binary/names_inside.h"

namespace whygpu {
namespace {

using elf::Segment;
using elf::Tag;

std::string elf_machine_name(elf::File& file) {
  const int number = file.reader().u16(18);
  switch (number) {
    case 3:
      return "i686";
    case 21:
      return file.big_endian() ? "ppc64" : "ppc64le";
    case 22:
      return "s390x";
    case 40:
      return "arm";
    case 62:
      return "x86_64";
    case 183:
      return "aarch64";
    case 243:
      return "riscv64";
    default:
      return "processor " + std::to_string(number);
  }
}

void read_elf_header(elf::File& file, Binary& binary) {
  constexpr int kExecutable = 2;
  constexpr int kShared = 3;
  constexpr int kGnuAbi = 3;
  ByteReader& reader = file.reader();
  binary.bits = static_cast<int>(file.word_size()) * 8;
  binary.machine = elf_machine_name(file);
  const int type = reader.u16(16);
  if (type != kShared) {
    binary.kind = type == kExecutable ? Binary::Kind::program : Binary::Kind::other;
  }
  if (reader.u8(6) != 1 || reader.u32(20) != 1) {
    throw MalformedBinary("has an invalid ELF header");
  }
  if (reader.u8(7) != 0 && reader.u8(7) != kGnuAbi) {
    throw MalformedBinary("is for another operating system");
  }
}

/// The loader maps a segment without looking at the file's size, and the process dies of SIGBUS when it reads there.
void note_if_cut_short(std::uint64_t has, std::uint64_t offset, std::uint64_t size, Binary& binary) {
  if (offset + size < offset) {
    throw MalformedBinary("has a segment of an impossible size");
  }
  if (size > 0 && offset + size > has) {
    binary.damage = Damage::cut_short;
    binary.damage_detail =
        "is cut short: it has " + std::to_string(has) + " of at least " + std::to_string(offset + size) + " bytes";
  }
}

void read_elf_segments(elf::File& file, Binary& binary) {
  const std::uint64_t size = file.reader().size();
  const elf::Range headers = file.segment_headers();
  note_if_cut_short(size, headers.offset, headers.size, binary);
  for (const Segment& segment : file.segments()) {
    if (segment.kind == Segment::Kind::load) {
      note_if_cut_short(size, segment.in_file.offset, segment.in_file.size, binary);
    }
  }
  if (const Segment* interpreter = file.segment(Segment::Kind::interpreter)) {
    binary.interpreter = file.reader().text(interpreter->in_file.offset, elf::File::kLongestPath);
  }
  binary.has_dynamic_section = file.segment(Segment::Kind::dynamic) != nullptr;
}

void read_elf_dynamic_section(elf::File& file, Binary& binary) {
  constexpr std::uint64_t kNoDefaultFolders = 0x800;
  constexpr std::uint64_t kPositionIndependentProgram = 0x8000000;
  constexpr std::size_t kLongestRunPath = 1 << 20;  // Bazel writes tens of kilobytes.
  const auto text_of = [&file](Tag tag, std::size_t limit) {
    const auto index = file.value(tag);
    return index ? std::optional(file.string(*index, limit)) : std::nullopt;
  };
  const std::uint64_t flags = file.value(Tag::flags_1).value_or(0);
  binary.no_default_folders = (flags & kNoDefaultFolders) != 0;
  if ((flags & kPositionIndependentProgram) != 0) {
    binary.kind = Binary::Kind::program;
  }
  binary.soname = text_of(Tag::soname, elf::File::kLongestPath).value_or("");
  binary.rpath = text_of(Tag::rpath, kLongestRunPath);
  binary.runpath = text_of(Tag::runpath, kLongestRunPath);
  NameBudget budget;
  for (const std::uint64_t index : file.values(Tag::needed)) {
    binary.needed.push_back(budget.take(file.string(index, elf::File::kLongestPath)));
  }
}

void read_elf_versions(elf::File& file, Binary& binary) {
  for (elf::SymbolVersion& version : file.defined_versions()) {
    binary.version_definitions.push_back(std::move(version.name));
  }
  for (elf::SymbolVersion& version : file.needed_versions()) {
    if (binary.version_needs.empty() || binary.version_needs.back().library != version.library) {
      binary.version_needs.push_back({.library = version.library});
    }
    if (!version.weak) {
      binary.version_needs.back().versions.push_back(std::move(version.name));
    }
  }
}

/// Says what a file is instead, where people are known to end up with such a file.
Binary describe_non_elf(std::string_view start) {
  const Damage damage = start.size() < elf::File::kHeaderSize ? Damage::too_short : Damage::wrong_format;
  if (start.empty()) {
    return {damage, "is empty"};
  }
  if (start.starts_with(elf::File::kMagic)) {
    return {damage, "is cut short: it has only " + std::to_string(start.size()) + " bytes"};
  }
  if (start.starts_with("MZ")) {
    return {damage, "is a Windows binary, not an ELF file"};
  }
  if (start.starts_with("#!")) {
    return {damage, "is a script, not an ELF file"};
  }
  if (start.starts_with("version https://git-lfs")) {
    return {damage, "is a Git LFS pointer, not an ELF file"};
  }
  return {damage, "is not an ELF file"};
}

/// What `read` makes of a section, which is empty if the file has none of that name.
template <class Value, class Read>
std::optional<Value> from_elf_section(const ByteSource& source, std::string_view name, Read read,
                                      const std::optional<Value>& without_sections = {}) {
  try {
    elf::File file(source);
    if (!file.has_sections()) {
      return file.claims_sections() ? std::nullopt : without_sections;
    }
    const elf::Range section = file.section(name).value_or(elf::Range());
    return read(file.reader(), section.offset, section.size);
  } catch (const MalformedBinary&) {
    return std::nullopt;
  }
}

}  // namespace

std::optional<Binary> read_elf(const ByteSource& source) {
  Binary binary;
  try {
    const std::string start =
        ByteReader(source).bytes(0, std::min<std::uint64_t>(source.size(), elf::File::kHeaderSize));
    if (start.size() < elf::File::kHeaderSize || !start.starts_with(elf::File::kMagic)) {
      return describe_non_elf(start);
    }
    elf::File file(source);
    read_elf_header(file, binary);
    read_elf_segments(file, binary);
    read_elf_dynamic_section(file, binary);
    read_elf_versions(file, binary);
  } catch (const PastLimit&) {
    if (binary.damage == Damage::none) {
      return std::nullopt;
    }
  } catch (const MalformedBinary& error) {
    if (binary.damage == Damage::none) {
      binary.damage = Damage::malformed;
      binary.damage_detail = error.what();
    }
  }
  return binary;
}

std::optional<GpuCode> read_elf_gpu_code(const ByteSource& source) {
  // Nothing is concluded from finding no GPU code, so a file that never had sections is no gap.
  return from_elf_section<GpuCode>(source, ".nv_fatbin", read_fat_binary, GpuCode());
}

std::optional<Strings> read_elf_names(const ByteSource& source, std::string_view prefix) {
  return from_elf_section<Strings>(source, ".rodata",
                                   [prefix](const ByteReader& reader, std::uint64_t offset, std::uint64_t size) {
                                     return read_names_inside(reader, offset, size, prefix);
                                   });
}

}  // namespace whygpu
