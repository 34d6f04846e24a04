#pragma once

#include <initializer_list>
#include <string>

#include "installations/installations.h"
#include "system/visited_folders.h"

namespace whygpu {

/// Gathers the files of installations. A folder goes to the first installation that asks for it, by whatever path.
class InstallationFiles {
 public:
  explicit InstallationFiles(System& system) : system_(system), windows_(system.os() == Os::windows) {}

  /// The libraries in one folder, and its stubs. Returns the names in it.
  Strings take_libraries(Installation& installation, const std::string& folder);
  /// The layout that a toolkit, a conda environment, a wheel and an unpacked archive share.
  void take_tree(Installation& installation, const std::string& root);
  /// What a Linux distribution's packages spread over /usr.
  void take_distribution(Installation& installation);

 private:
  void take_driver_libraries(Installation& installation, const std::string& folder);
  void take_dlls(Installation& installation, const std::string& folder, int depth = 2);
  std::string first_file(const std::string& root, std::initializer_list<const char*> names);

  System& system_;
  bool windows_;
  VisitedFolders folders_;
};

}  // namespace whygpu
