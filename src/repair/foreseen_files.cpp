#include "repair/foreseen_files.h"

#include "base/path.h"
#include "system/files.h"
#include "system/overlay.h"

namespace whygpu {

bool ForeseenFiles::is_moved_away(const std::string& path) const {
  if (moved_away_.empty()) {
    return false;
  }
  const std::string above = path::parent(path);
  return moved_away_.contains(path::comparable(path)) || (above != path && !above.empty() && is_moved_away(above));
}

std::string ForeseenFiles::source_of(const std::string& path) const {
  if (const auto found = sources_.find(path::comparable(path)); found != sources_.end()) {
    return found->second;
  }
  return !is_moved_away(path) && files::stamp(path) ? path : "";
}

std::vector<PackageList> ForeseenFiles::package_lists(const std::string& home, const Strings& paths) const {
  std::vector<PackageList> lists = package_lists_beside(home, paths);
  for (const PackageList& list : package_lists_among(lists_put_back_)) {
    if (!first_where(lists, [&list](const PackageList& one) { return one.file == list.file; })) {
      lists.push_back(list);
    }
  }
  std::erase_if(lists, [this](const PackageList& list) { return source_of(list.file).empty(); });
  return lists;
}

PackageContents ForeseenFiles::read(const PackageList& list) const {
  std::map<std::string, std::string> texts;
  for (const std::string& file : {list.file, list.metadata()}) {
    if (const std::string source = source_of(file); source != file) {
      texts[file] = files::stamp(source).value_or(files::Stamp()).regular ? files::read(source) : "";
    }
  }
  const std::unique_ptr<System> now = open_system();
  OverlaySystem then(*now, std::move(texts));
  return read_package(then, list);
}

void ForeseenFiles::take_out(const std::string& file) { sources_[path::comparable(file)] = ""; }

void ForeseenFiles::move_away(const std::string& path) {
  const std::string inside = path::join(path::comparable(path), "");
  for (auto below = sources_.lower_bound(inside); below != sources_.end() && below->first.starts_with(inside);
       ++below) {
    below->second.clear();
  }
  take_out(path);
  moved_away_.insert(path::comparable(path));
}

void ForeseenFiles::put_back(const std::string& file, const std::string& saved_copy) {
  sources_[path::comparable(file)] = saved_copy;
  if (PackageList::at(file)) {
    add_once(lists_put_back_, file);
  }
}

}  // namespace whygpu
