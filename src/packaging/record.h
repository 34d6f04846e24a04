// RECORD: the list of the files that a package has installed.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whygpu {

struct RecordedFile {
  std::string path;  ///< As written: mostly relative to site-packages, and with "/".
  std::optional<std::uint64_t> size;
};

std::vector<RecordedFile> parse_record(std::string_view text);

}  // namespace whygpu
