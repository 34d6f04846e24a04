#pragma once

#include <vector>

#include "cuda/installation.h"
#include "system/system.h"

namespace whygpu {

/// Where else to look, beyond the machine's usual folders and the process's variables.
struct InstallationHints {
  Strings package_folders;
  Strings conda_prefixes;
  bool unpacked_archives = true;  ///< Folders such as ~/Downloads/cudnn-8.9 and C:\tools\cuda.
  /// The folders that the user has tried to put on the search path, which this process may not have.
  Strings path_folders;
};

/// Each installation once, however many links lead to it: those of the hints first, then toolkits, then other folders.
std::vector<Installation> find_installations(System& system, const Process& process, const InstallationHints& hints);

}  // namespace whygpu
