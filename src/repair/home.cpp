#include "repair/home.h"

#include "base/path.h"
#include "repair/error.h"
#include "system/system.h"

namespace whygpu {

// With the dot, a home that is a link gives the folder's owner.
Home::Home(std::string folder)
    : folder_(std::move(folder)), owner_(files::stamp(folder_ + "/.").value_or(files::Stamp()).owner) {}

std::optional<std::string> Home::barrier_above(const std::string& path) {
  const std::string above = path::parent(path);
  if (above.size() <= folder_.size() || seen_folders_.contains(above)) {
    return std::nullopt;
  }
  if (auto barrier = barrier_above(above)) {
    return barrier;
  }
  const auto stamp = files::stamp(above);
  if (stamp && !stamp->folder) {
    const std::unique_ptr<System> system = open_system();
    if (!system->is_folder(above) || !path::is_inside(system->real_path(above), system->real_path(folder_))) {
      return above;
    }
  }
  if (stamp) {
    seen_folders_.insert(above);
  }
  return std::nullopt;
}

std::string Home::describe_barrier(const std::string& barrier) {
  const auto target = open_system()->link(barrier);
  return barrier + (target ? " is a link to " + *target : " is no folder");
}

void Home::require_way_to(const std::string& path) {
  if (const auto barrier = barrier_above(path)) {
    throw RepairError(describe_barrier(*barrier) + ", and whygpu changes nothing outside the environment");
  }
}

void Home::make_folders(const std::string& path) {
  require_way_to(path::join(path, "file"));
  if (path.size() > folder_.size() && !files::stamp(path)) {
    make_folders(path::parent(path));
    files::make_folders(path);
    adopt(path);
  }
}

void Home::make_folder_again(const std::string& path, const files::Stamp& stamp) {
  make_folders(path::parent(path));
  files::make_folder(path, stamp.permissions);
  stamp.owner ? files::give(path, *stamp.owner) : adopt(path);
}

void Home::move(const std::string& from, const std::string& to) {
  require_way_to(from);
  make_folders(path::parent(to));
  if (files::stamp(to)) {
    throw RepairError(to + " is in the way");
  }
  if (!files::stamp(from).value_or(files::Stamp()).regular) {
    seen_folders_.clear();
  }
  files::move(from, to);
}

void Home::write(const std::string& file, std::string_view text) {
  require_way_to(file);
  files::write(file, text);
  adopt(file);
}

void Home::remove(const std::string& path) {
  require_way_to(path);
  files::remove(path);
}

bool Home::is_own_folder(const std::string& path) {
  return !barrier_above(path) && files::stamp(path).value_or(files::Stamp()).folder;
}

void Home::remove_if_empty(const std::string& path) {
  if (is_own_folder(path)) {
    files::remove_if_empty(path);
  }
}

void Home::set_folder_time(const std::string& path, std::int64_t modified) {
  if (is_own_folder(path)) {
    files::set_folder_time(path, modified);
  }
}

void Home::adopt(const std::string& path) {
  if (!owner_ || !is_someone_elses()) {
    return;
  }
  // From the inside out: once a folder is theirs, they could put a link into it.
  for (const std::string& name : is_own_folder(path) ? files::list(path) : Strings()) {
    adopt(path::join(path, name));
  }
  files::give(path, *owner_);
}

}  // namespace whygpu
