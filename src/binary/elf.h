// What whygpu reads from ELF files of either word size and byte order. None of these throws on a damaged file.
#pragma once

#include <optional>
#include <string_view>

#include "base/gpu_code.h"
#include "binary/binary.h"
#include "binary/byte_reader.h"
#include "binary/glibc_files.h"

namespace whygpu {

/// The summary says whether the bytes are damaged. Nothing if they are past a limit.
std::optional<Binary> read_elf(const ByteSource& source);

/// Nothing if the file is too damaged to tell.
std::optional<GpuCode> read_elf_gpu_code(const ByteSource& source);

/// `read_names_inside` for its constants. Nothing if the file is too damaged to tell.
std::optional<Strings> read_elf_names(const ByteSource& source, std::string_view prefix);

/// Nothing unless the file is glibc's ld.so.
std::optional<GlibcBuild> read_glibc_build(const ByteSource& source);

}  // namespace whygpu
