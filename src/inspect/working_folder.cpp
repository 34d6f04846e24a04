#include "inspect/working_folder.h"

#include "base/path.h"
#include "base/windows_path.h"

namespace whygpu {
namespace {

void drop_entries(Process& process, const std::string& name, std::string_view separators, auto is_dropped) {
  for (auto& [key, value] : process.variables) {
    if (process.windows ? lower(key) == lower(name) : key == name) {
      Strings entries = words(value, separators);
      std::erase_if(entries, is_dropped);
      value = join(entries, process.list_separator());
    }
  }
}

}  // namespace

bool is_anchored(std::string_view entry, const Process& process) {
  if (process.windows) {
    // "C:lib" starts at the working folder of that drive.
    return entry.starts_with("\\\\") || (path::is_windows(entry) && entry.find_first_of("\\/") == 2);
  }
  return entry.starts_with('/');
}

Process away_from_working_folder(Process process) {
  const auto is_relative = [&process](const std::string& entry) { return !is_anchored(entry, process); };
  // A bare name is looked for on the search path.
  const auto is_relative_file = [&](const std::string& entry) { return contains(entry, "/") && is_relative(entry); };
  const auto is_relative_folder = [&](const std::string& entry) {
    const std::string first = entry.substr(0, entry.find('/'));
    return is_relative(entry) && first != "$ORIGIN" && first != "${ORIGIN}";
  };
  drop_entries(process, "PATH", process.list_separator(), is_relative);
  if (!process.windows) {
    drop_entries(process, "LD_LIBRARY_PATH", ":;", is_relative_folder);
    drop_entries(process, "LD_PRELOAD", ": ", is_relative_file);
    drop_entries(process, "LD_AUDIT", ":", is_relative_file);
  }
  process.working_folder = process.windows ? path::join(windows_folder(process), "System32") : "/";
  if (process.found_through_working_folder) {
    process.executable.clear();
  }
  return process;
}

bool is_on_anchored_path(const std::string& file, const Process& process) {
  const Strings entries = words(process.variable_or_empty("PATH"), process.list_separator());
  return std::ranges::any_of(entries, [&](const std::string& written) {
    // Windows's shells take quotation marks around an entry.
    const std::string entry = trim(written, process.windows ? "\"" : "");
    return is_anchored(entry, process) && path::same(entry, path::parent(file));
  });
}

}  // namespace whygpu
