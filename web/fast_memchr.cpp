// Emscripten's memchr looks at four bytes at a time, and each byte of a log passes through it more than once.

#ifdef __wasm_simd128__

#include <wasm_simd128.h>
#include <bit>
#include <cstddef>

extern "C" void* memchr(const void* start, int wanted, std::size_t size) {
  const auto byte = static_cast<unsigned char>(wanted);
  auto* at = static_cast<unsigned char*>(const_cast<void*>(start));
  for (; size >= sizeof(v128_t); at += sizeof(v128_t), size -= sizeof(v128_t)) {
    if (const unsigned equal = wasm_i8x16_bitmask(wasm_i8x16_eq(wasm_v128_load(at), wasm_u8x16_splat(byte)))) {
      return at + std::countr_zero(equal);
    }
  }
  for (; size > 0; ++at, --size) {
    if (*at == byte) {
      return at;
    }
  }
  return nullptr;
}

#endif
