// Tells whether a file's bytes are still those that a repair put there.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace whygpu {

struct Fingerprint {
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  /// XXH3-128 of all its bytes, or of a link's target. Empty in a journal of schema 1.
  std::string hash;
  /// What schema 1 may have instead: the 64-bit FNV-1a of the first 4 MiB.
  std::optional<std::uint64_t> digest;

  static Fingerprint of(const std::string& file);
  /// False for a file that is gone, or that may differ. Its time alone does not matter, since copying changes that.
  bool matches(const std::string& file) const;
};

bool have_same_bytes(const std::string& one, const std::string& other);

}  // namespace whygpu
