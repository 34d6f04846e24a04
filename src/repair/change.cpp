#include "repair/change.h"

#include <algorithm>

namespace whygpu {
namespace {

void remove_all_but(Home& home, const std::set<std::string>& kept_folders, const std::string& folder) {
  for (const std::string& name : files::list(folder)) {
    const std::string entry = path::join(folder, name);
    kept_folders.contains(entry) ? remove_all_but(home, kept_folders, entry) : home.remove(entry);
  }
}

}  // namespace

Strings Change::paths() const {
  Strings all;
  std::ranges::transform(removals, std::back_inserter(all), &Removal::path);
  std::ranges::transform(additions, std::back_inserter(all), &Addition::path);
  return all;
}

void Change::apply(Home& home) const {
  for (const Removal& removal : removals) {
    home.move(removal.path, saved_copy(removal));
  }
  for (const Addition& addition : additions) {
    home.move(addition.staged, addition.path);
  }
  // Python would import an empty folder as a package.
  for (auto above = folders.rbegin(); above != folders.rend(); ++above) {
    home.remove_if_empty(above->first);
  }
}

void Change::clear_stage(Home& home) const {
  std::set<std::string> kept;
  for (const Addition& addition : additions) {
    std::string above = path::parent(addition.staged);
    while (above.size() > stage().size() && kept.insert(above).second) {
      above = path::parent(above);
    }
  }
  remove_all_but(home, kept, stage());
}

bool Bytecode::is(const std::string& file) {
  return file.ends_with(".pyc") && path::name(path::parent(file)) == "__pycache__";
}

std::string Bytecode::folder_of(const std::string& source) { return path::join(path::parent(source), "__pycache__"); }

Strings Bytecode::of(const std::string& source) {
  if (!source.ends_with(".py")) {
    return {};
  }
  const auto [listing, is_new] = listings_.try_emplace(folder_of(source));
  auto& [folder, names] = *listing;
  if (is_new && files::stamp(folder).value_or(files::Stamp()).folder) {
    names = files::list(folder);
  }
  const std::string start = path::name(source.substr(0, source.size() - 2));
  Strings found;
  for (auto name = std::ranges::lower_bound(names, start); name != names.end() && name->starts_with(start); ++name) {
    if (name->ends_with(".pyc")) {
      found.push_back(path::join(folder, *name));
    }
  }
  return found;
}

/// A package's list of files may name any path.
bool ChangeDraft::is_in_reach(const std::string& file) const {
  return file.size() > home_.folder().size() && path::is_inside(file, home_.folder()) &&
         !path::is_inside(file, path::parent(change_.folder));
}

bool ChangeDraft::is_below_a_removed_link(const std::string& file) const {
  for (std::string above = path::parent(file); above.size() > home_.folder().size(); above = path::parent(above)) {
    if (removed_.contains(above)) {
      return true;
    }
  }
  return false;
}

void ChangeDraft::note_folders_above(const std::string& file) {
  for (std::string above = path::parent(file); above.size() > home_.folder().size() && !change_.folders.contains(above);
       above = path::parent(above)) {
    const bool goes = removed_.contains(above) || is_below_a_removed_link(above);
    const auto& stamp = change_.folders[above] = goes ? std::nullopt : files::stamp(above);
    if (stamp && !stamp->folder) {
      home_.require_way_to(path::join(above, "file"));
    }
  }
}

void ChangeDraft::plan_removal(const std::string& file, const std::string& package) {
  const auto stamp = files::stamp(file);
  if (stamp && !stamp->folder && !is_below_a_removed_link(file) && removed_.insert(file).second) {
    change_.removals.push_back({file, package, change_.removals.size()});
    note_folders_above(file);
  }
}

void ChangeDraft::remove(const std::string& file, const std::string& package) {
  if (!is_in_reach(file)) {
    return;
  }
  plan_removal(file, package);
  for (const std::string& compiled : bytecode_.of(file)) {
    plan_removal(compiled, package);
  }
}

void ChangeDraft::add(const std::string& staged, const std::string& file, const std::string& package) {
  const auto stamp = files::stamp(staged);
  // Several of NVIDIA's wheels hold the same __init__.py.
  if (stamp && !stamp->folder && is_in_reach(file) && added_.insert(file).second) {
    remove(file, package);
    change_.additions.push_back({file, staged, package, Fingerprint::of(staged)});
    note_folders_above(file);
  }
}

}  // namespace whygpu
