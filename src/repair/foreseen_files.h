#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "repair/package_list.h"

namespace whygpu {

/// The environment as it will be once the newer changes are taken back, so that an undo is planned whole before its
/// first step.
class ForeseenFiles {
 public:
  /// Where the bytes lie now that will be at this path. Empty if nothing will be there.
  std::string source_of(const std::string& path) const;
  /// Whether the path, or a folder above it, will have been moved away.
  bool is_moved_away(const std::string& path) const;
  /// As `package_lists_beside`.
  std::vector<PackageList> package_lists(const std::string& home, const Strings& paths) const;
  PackageContents read(const PackageList& list) const;

  void take_out(const std::string& file);
  void move_away(const std::string& path);
  void put_back(const std::string& file, const std::string& saved_copy);

 private:
  std::map<std::string, std::string> sources_;
  std::set<std::string> moved_away_;
  Strings lists_put_back_;
};

}  // namespace whygpu
