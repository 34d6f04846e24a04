#include "base/windows_path.h"

#include "base/path.h"

namespace whygpu {
namespace {

std::string flaw_of_path_entry(const std::string& entry, const Process& process) {
  if (contains(entry, "\"")) {
    return "has quotation marks";
  }
  if (entry.starts_with(' ')) {
    return "starts with a space";
  }
  if (entry.ends_with(' ')) {
    return "ends with a space";
  }
  return expand_variables(entry, process) == entry ? "" : "has a %VARIABLE% that was never filled in";
}

}  // namespace

std::string expand_variables(std::string_view text, const Process& process) {
  std::string result;
  while (true) {
    const std::size_t first = text.find('%');
    const std::size_t second = first == std::string_view::npos ? first : text.find('%', first + 1);
    if (second == std::string_view::npos) {
      return result.append(text);
    }
    const auto value = process.variable(std::string(text.substr(first + 1, second - first - 1)));
    result.append(text.substr(0, value ? first : second)).append(value.value_or(""));
    text.remove_prefix(value ? second + 1 : second);
  }
}

std::string absolute_windows_path(const std::string& written, const std::string& working_folder) {
  const std::string path = replace_all(written, "/", "\\");
  if (path.starts_with('\\') && !path::is_windows(path)) {
    return path::normal(working_folder.substr(0, 2) + path);
  }
  return path::normal(path::join(working_folder, path));
}

std::string windows_folder(const Process& process) { return process.variable("SystemRoot").value_or(R"(C:\Windows)"); }

bool is_packaged_app(std::string_view executable) { return contains(lower(executable), R"(\windowsapps\)"); }

std::vector<PathEntry> path_entries(std::string_view value, const Process& process) {
  std::vector<PathEntry> entries;
  for (const std::string& written : words(value, ";")) {
    const std::string meant = expand_variables(trim(replace_all(written, "\"", "")), process);
    if (!meant.empty()) {
      entries.push_back(
          {written, absolute_windows_path(meant, process.working_folder), flaw_of_path_entry(written, process)});
    }
  }
  return entries;
}

}  // namespace whygpu
