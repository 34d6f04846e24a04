#include "repair/fingerprint.h"

#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "system/files.h"
#include "system/system.h"

namespace whygpu {
namespace {

constexpr std::size_t kDigestedBytes = 4 << 20;

/// Empty for a folder, a pipe or a device.
std::string hash_of(const std::string& file, const files::Stamp& stamp) {
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  const auto add = [&state](std::string_view bytes) {
    return XXH3_128bits_update(&state, bytes.data(), bytes.size()) == XXH_OK;
  };
  if (stamp.regular) {
    files::read_blocks(file, add);
  } else if (const auto target = open_system()->link(file)) {
    add(*target);
  } else {
    return "";
  }
  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return fmt::format("{}{:016x}{:016x}", stamp.regular ? "" : "link ", hash.high64, hash.low64);
}

std::uint64_t digest_of_start(const std::string& file, const files::Stamp& stamp) {
  std::uint64_t digest = 0xcbf29ce484222325;
  std::size_t left = kDigestedBytes;
  const auto add = [&](std::string_view bytes) {
    for (const char byte : bytes.substr(0, left)) {
      digest = (digest ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
    }
    left -= std::min(left, bytes.size());
    return left > 0;
  };
  stamp.regular ? files::read_blocks(file, add) : static_cast<void>(add(open_system()->link(file).or_empty()));
  return digest;
}

}  // namespace

Fingerprint Fingerprint::of(const std::string& file) {
  const files::Stamp stamp = files::stamp(file).value_or(files::Stamp());
  return {stamp.size, stamp.modified, hash_of(file, stamp)};
}

bool Fingerprint::matches(const std::string& file) const {
  const auto now = files::stamp(file);
  if (!now || now->folder || now->size != size) {
    return false;
  }
  if (!hash.empty()) {
    return hash == hash_of(file, *now);
  }
  // Only the time vouches for the bytes that the digest does not cover.
  const bool covered = digest && size <= kDigestedBytes;
  return (covered || now->modified == modified) && (!digest || digest == digest_of_start(file, *now));
}

bool have_same_bytes(const std::string& one, const std::string& other) {
  const Fingerprint first = Fingerprint::of(one);
  return !first.hash.empty() && first.matches(other);
}

}  // namespace whygpu
