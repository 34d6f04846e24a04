#include "cli/file_kind.h"

#include <re2/re2.h>

#include "base/path.h"
#include "cli/input.h"
#include "inspect/names.h"
#include "snapshot/snapshot.h"

namespace whygpu {

FileKind kind_of_file(const std::string& name) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(typed_path(name), error)) {
    return FileKind::other;
  }
  if (is_script_name(name)) {
    return lower(name).ends_with(".py") ? FileKind::script : FileKind::notebook;
  }
  static const RE2 kRequirements(
      R"((?i).*(?:requirements|constraints).*\.(?:txt|in)|pyproject\.toml|(?:uv|poetry)\.lock|pylock\b.*\.toml)");
  if (RE2::FullMatch(path::name(name), kRequirements)) {
    return FileKind::requirements;
  }
  std::ifstream stream(typed_path(name), std::ios::binary);
  std::string start(std::size_t{1} << 16, '\0');
  stream.read(start.data(), static_cast<std::streamsize>(start.size()));
  start.resize(static_cast<std::size_t>(stream.gcount()));

  const bool has_zeros = std::erase(start, '\0') > 0;
  if (start.starts_with("\177ELF") || (has_zeros && start.starts_with("MZ"))) {
    return FileKind::program;
  }
  // Text in a library's place, such as a linker script or a failed download, is a fault that `check` names.
  const Strings endings = words(lower(path::name(name)), ".");
  if (first_where(endings, [](const std::string& one) { return has(words("so dll exe pyd"), one); }) &&
      endings.back() != "log" && endings.back() != "txt") {
    return FileKind::other;
  }
  // PowerShell's `>` writes UTF-16, which reads as ASCII without its zeros and its mark.
  if (has_zeros && !start.starts_with("\xFF\xFE") && !start.starts_with("\xFE\xFF")) {
    return FileKind::other;
  }
  start = trim(start, " \t\r\n\xFF\xFE\xEF\xBB\xBF");
  // A post that holds a snapshot is for `explain` and `--from` alike, and a report in JSON is for neither.
  if (contains(start, '"' + std::string(kSnapshotFormat) + '"')) {
    return start.starts_with('{') ? FileKind::snapshot : FileKind::other;
  }
  return start.empty() || start.starts_with("#!") || contains(start, "\"verdict\"") ? FileKind::other : FileKind::log;
}

}  // namespace whygpu
