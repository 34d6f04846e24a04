#pragma once

#include <cstdint>

#include "base/gpu_code.h"
#include "binary/byte_reader.h"

namespace whygpu {

/// Reads the section in which nvcc stores GPU code: .nv_fatbin, or .nv_fatb in a DLL. Throws MalformedBinary.
GpuCode read_fat_binary(const ByteReader& reader, std::uint64_t offset, std::uint64_t size);

}  // namespace whygpu
