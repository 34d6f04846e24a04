// Paths and PATH as a process on Windows reads them.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/process.h"

namespace whygpu {

/// Replaces each %NAME% that the process has a variable for.
std::string expand_variables(std::string_view text, const Process& process);
/// A path as the user may write it: relative, from the root of the current drive, or with "/".
std::string absolute_windows_path(const std::string& written, const std::string& working_folder);
/// C:\Windows on most machines.
std::string windows_folder(const Process& process);
/// Whether the program comes from the Microsoft Store.
bool is_packaged_app(std::string_view executable);

/// One entry of PATH. cmd forgives some flaws when it looks for a program; the search for a DLL forgives none.
struct PathEntry {
  std::string written;
  std::string folder;  ///< What its writer meant, as an absolute path.
  std::string flaw;    ///< Why the loader does not look there, to follow "the entry": "has quotation marks".
};

std::vector<PathEntry> path_entries(std::string_view value, const Process& process);

}  // namespace whygpu
