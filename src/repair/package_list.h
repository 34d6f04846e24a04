// The file in which pip or conda lists what a package has installed: NAME-VERSION.dist-info/RECORD, or a file of
// conda-meta. A package is installed while its list is there.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspect/python_packages.h"

namespace whygpu {

struct PackageList {
  std::string file;
  std::string stem;  ///< "numpy-2.1.0.dist-info", "cudnn-8.2.1-0.json"
  std::string name;
  std::string version;
  bool conda = false;

  /// Nothing unless the path is that of a list. It reads no file.
  static std::optional<PackageList> at(const std::string& path);
  /// The file that holds its requirements.
  std::string metadata() const;
  std::string label() const { return name + " " + version; }
};

/// Those among these paths.
std::vector<PackageList> package_lists_among(const Strings& paths);
/// Those that are installed in conda-meta, and in each site-packages that holds one of these paths.
std::vector<PackageList> package_lists_beside(const std::string& home, const Strings& paths);

struct PackageContents {
  Strings files;  ///< Absolute.
  std::vector<Requirement> needs;
};

PackageContents read_package(System& system, const PackageList& list);

}  // namespace whygpu
