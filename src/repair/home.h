// The folder that a repair keeps to. Every rename, write and deletion of a repair goes through here, so none follows a
// link out of the environment or replaces a file, and what is made belongs to the environment's owner.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "system/files.h"

namespace whygpu {

/// It remembers which folders it has seen, so make a new one after anything else may have changed them.
class Home {
 public:
  explicit Home(std::string folder);

  const std::string& folder() const { return folder_; }
  std::string relative(const std::string& path) const { return path.substr(folder_.size() + 1); }

  /// What stands where a folder above `path` should be: a link that leaves the environment or leads nowhere, or a file.
  std::optional<std::string> barrier_above(const std::string& path);
  /// "X is a link to Y", or "X is no folder".
  static std::string describe_barrier(const std::string& barrier);
  /// Throws RepairError if there is a barrier above it.
  void require_way_to(const std::string& path);

  void make_folders(const std::string& path);
  /// With the permissions and the owner that it had.
  void make_folder_again(const std::string& path, const files::Stamp& stamp);
  /// Makes the folders above `to`. Throws RepairError if something is there.
  void move(const std::string& from, const std::string& to);
  void write(const std::string& file, std::string_view text);
  void remove(const std::string& path);
  /// These two pass over a folder that is gone, or is behind a barrier.
  void remove_if_empty(const std::string& path);
  void set_folder_time(const std::string& path, std::int64_t modified);
  /// Gives the environment's owner a file, or a folder with all that it holds.
  void adopt(const std::string& path);
  bool is_someone_elses() const { return owner_ && files::can_give_to(*owner_); }

 private:
  bool is_own_folder(const std::string& path);

  std::string folder_;
  std::optional<files::Owner> owner_;
  std::set<std::string> seen_folders_;
};

}  // namespace whygpu
