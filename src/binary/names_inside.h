#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/text.h"
#include "binary/byte_reader.h"

namespace whygpu {

/// Letters, digits, "._-+", and the "%" of a format such as "libcudnn_ops.so.%d".
bool is_file_name_character(char character);

/// The strings in a section that start with `prefix` and could be file names. Nothing for a section of over
/// 256 MB, since some of its names would be taken for all. Throws MalformedBinary.
std::optional<Strings> read_names_inside(const ByteReader& reader, std::uint64_t offset, std::uint64_t size,
                                         std::string_view prefix);

}  // namespace whygpu
