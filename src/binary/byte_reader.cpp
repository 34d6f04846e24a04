#include "binary/byte_reader.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace whygpu {
namespace {

[[noreturn]] void throw_past_end(std::uint64_t offset) {
  throw MalformedBinary("refers to data past its end, at offset " + std::to_string(offset));
}

void read_or_throw(const ByteSource& source, std::uint64_t offset, std::span<char> into) {
  if (!source.read(offset, into)) {
    throw MalformedBinary("cannot be read at offset " + std::to_string(offset));
  }
}

}  // namespace

std::string NameBudget::take(std::string name) {
  const std::size_t cost = name.size() + sizeof(std::string);
  if (cost > left_) {
    throw PastLimit("has too many names");
  }
  left_ -= cost;
  return name;
}

std::uint64_t number_in(std::string_view record, std::size_t offset, std::size_t width, bool big_endian) {
  if (offset > record.size() || width > record.size() - offset) {
    throw MalformedBinary("has a record that is too short for its fields");
  }
  const char* const field = record.data() + offset;
  std::uint64_t value = 0;
  if (std::endian::native == std::endian::little && !big_endian && record.size() - offset >= sizeof value &&
      width > 0) {
    // One load in place of a loop: symbol tables are read a field at a time.
    std::memcpy(&value, field, sizeof value);
    return value & ~std::uint64_t{0} >> (64 - 8 * std::min(width, sizeof value));
  }
  for (std::size_t at = 0; at < width; ++at) {
    value = value << 8 | static_cast<unsigned char>(field[big_endian ? at : width - 1 - at]);
  }
  return value;
}

std::string_view ByteReader::rest_of_page(std::uint64_t offset) {
  if (offset >= size_) {
    throw_past_end(offset);
  }
  const std::uint64_t index = offset / kPageSize;
  const std::size_t filled = std::min<std::uint64_t>(kPageSize, size_ - index * kPageSize);
  std::unique_ptr<Page>& slot = slots_[index % kSlots];
  if (!slot || slot->index != index) {
    auto page = std::make_unique_for_overwrite<Page>();
    page->index = index;
    read_or_throw(source_, index * kPageSize, {page->bytes.data(), filled});
    slot = std::move(page);
  }
  const auto in_page = static_cast<std::size_t>(offset % kPageSize);
  return {slot->bytes.data() + in_page, filled - in_page};
}

std::uint64_t ByteReader::number(std::uint64_t offset, std::size_t width) {
  const std::string_view rest = rest_of_page(offset);
  return rest.size() >= width ? number_in(rest, 0, width, big_endian_)
                              : number_in(bytes(offset, width), 0, width, big_endian_);
}

std::string ByteReader::text(std::uint64_t offset, std::size_t limit) {
  std::string result;
  while (result.size() <= limit) {
    const std::string_view rest = rest_of_page(offset + result.size());
    const std::size_t end = rest.find('\0');
    result += rest.substr(0, end);
    if (end != std::string_view::npos && result.size() <= limit) {
      return result;
    }
  }
  throw PastLimit("has a string that is too long, at offset " + std::to_string(offset));
}

bool ByteReader::has_text(std::uint64_t offset, std::string_view wanted) {
  while (!wanted.empty()) {
    const std::string_view piece = rest_of_page(offset).substr(0, wanted.size());
    if (!wanted.starts_with(piece)) {
      return false;
    }
    wanted.remove_prefix(piece.size());
    offset += piece.size();
  }
  return rest_of_page(offset).front() == '\0';
}

std::string ByteReader::bytes(std::uint64_t offset, std::uint64_t count) const {
  if (!holds(offset, count)) {
    throw_past_end(offset);
  }
  if (count > kLargestRead) {
    throw PastLimit("has a table of " + std::to_string(count) + " bytes, at offset " + std::to_string(offset));
  }
  std::string result(count, '\0');
  read_or_throw(source_, offset, result);
  return result;
}

}  // namespace whygpu
