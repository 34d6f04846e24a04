#include "inspect/path_trials.h"

#include <map>
#include <set>

#include "base/path.h"
#include "cuda/library_names.h"
#include "facts/vc_runtime.h"
#include "inspect/library_copies.h"
#include "inspect/windows_loading.h"

namespace whygpu {
namespace {

using Loads = std::vector<LoadAttempt>;

const LoadAttempt* load_named(const Loads& loads, const std::string& name) {
  return first_where(loads, [&name](const LoadAttempt& load) { return load.name == name; });
}

class PathTrial {
 public:
  PathTrial(System& system, const Process& process, const Loads& before, const Replay& replay)
      : system_(system), process_(process), before_(before), replay_(replay), after_(before) {
    process_.modules.clear();
  }

  const PathChange& change() const { return change_; }
  const Loads& loads() const { return after_; }

  /// Keeps the change if it breaks nothing and mends more than the one before.
  bool consider(PathChange change) {
    Loads after = replay(change);
    change.mends.clear();
    change.shadows.clear();
    for (const LoadAttempt& load : before_) {
      const LoadAttempt* now = load_named(after, load.name);
      const bool fails_now = now != nullptr && is_library_failure(*now);
      if (fails_now && !load.failed() && load.outcome != Outcome::unknown) {
        return false;
      }
      if (is_library_failure(load) && !fails_now) {
        change.mends.push_back(load.name);
      }
      // cuDNN's parts are opened one by one, so a wrong one can load and leave the failure to the next.
      const auto library = parse_library_name(load.name);
      const bool suspect = load.outcome != Outcome::loaded || (library && !library->part.empty());
      if (!fails_now && now != nullptr && !load.path.empty() && !now->path.empty() && suspect &&
          !system_.same_file(load.path, now->path)) {
        change.shadows.push_back({load.path, now->path, load.rule});
      }
    }
    if (change.mends.size() < change_.mends.size() || change.mends.empty() ||
        (change.mends.size() == change_.mends.size() && failures(after) >= failures(after_))) {
      return false;
    }
    change_ = std::move(change);
    after_ = std::move(after);
    return true;
  }

 private:
  static std::ptrdiff_t failures(const Loads& loads) { return std::ranges::count_if(loads, is_library_failure); }

  /// On Windows, some loads ignore PATH. Added folders are used only where they mend a load that PATH leaves.
  Loads replay(PathChange& change) const {
    const Process process = changed_process(change);
    Loads by_path = replay_(process, {});
    change.as_dll_folders = false;
    if (!process.windows || change.add.empty() || failures(by_path) == 0) {
      return by_path;
    }
    Loads by_both = replay_(process, change.add);
    change.as_dll_folders = std::ranges::any_of(by_path, [&by_both](const LoadAttempt& load) {
      const LoadAttempt* now = load_named(by_both, load.name);
      return load.failed() && now != nullptr && !now->failed();
    });
    return change.as_dll_folders ? by_both : by_path;
  }

  Process changed_process(const PathChange& change) const {
    Process process = process_;
    const std::string separator(process.list_separator());
    const auto without_removed = [&](const std::string& variable, const std::string& separators) {
      Strings entries = words(process.variable_or_empty(variable), separators);
      std::erase_if(entries, [&](const std::string& entry) {
        return has(change.remove, path::normal(path::join(process.working_folder, entry)));
      });
      return entries;
    };
    const std::string variable = process.windows ? "PATH" : "LD_LIBRARY_PATH";
    Strings folders = change.add;
    append(folders, without_removed(variable, separator));
    std::erase_if(process.variables, [&](const auto& one) { return process.windows && lower(one.first) == "path"; });
    process.variables[variable] = join(folders, separator);
    process.variables["LD_PRELOAD"] = join(without_removed("LD_PRELOAD", ": "), ":");
    return process;
  }

  System& system_;
  Process process_;
  const Loads& before_;
  const Replay& replay_;
  PathChange change_;
  Loads after_;
};

/// What the user's variables brought into a load that failed.
Strings suspect_entries(const Loads& loads) {
  Strings entries;
  for (const LoadAttempt& load : loads) {
    if (load.rule == SearchRule::preload) {
      add_once(entries, load.path);
    } else if (load.rule == SearchRule::library_path || load.rule == SearchRule::path_variable) {
      add_once(entries, path::parent(load.path));
    }
  }
  return entries;
}

/// The folders of the copies that fit. If the user has tried to put some of them on PATH, only those.
Strings folders_to_add(const std::vector<LibraryCopy>& copies, const Strings& added, const Strings& intended) {
  Strings folders;
  Strings meant;
  std::set<std::string> taken(added.begin(), added.end());
  std::set<std::string> on_path;
  std::ranges::transform(intended, std::inserter(on_path, on_path.end()), path::comparable);
  for (const LibraryCopy& copy : copies) {
    const std::string folder = path::parent(copy.path);
    if (copy.fits && taken.insert(folder).second) {
      (on_path.contains(path::comparable(folder)) ? meant : folders).push_back(folder);
    }
  }
  return meant.empty() ? folders : meant;
}

/// Few folders that together hold all of these copies, so that one installation serves wherever it can.
Strings covering_folders(std::vector<Strings> folders_of_each) {
  Strings chosen;
  for (std::erase(folders_of_each, Strings()); !folders_of_each.empty();) {
    std::map<std::string, int> covers;
    std::string best;
    for (const Strings& folders : folders_of_each) {
      for (const std::string& folder : folders) {
        best = ++covers[folder] > covers[best] ? folder : best;
      }
    }
    chosen.push_back(best);
    std::erase_if(folders_of_each, [&best](const Strings& folders) { return has(folders, best); });
  }
  return chosen;
}

}  // namespace

std::optional<PathChange> find_path_change(System& system, const Process& process,
                                           const std::vector<Installation>& installations, const Framework& framework,
                                           const Replay& replay) {
  PathTrial trial(system, process, framework.loads, replay);
  const auto anything_fails = [&trial] { return first_where(trial.loads(), is_library_failure) != nullptr; };
  const bool found_unfit_file = first_where(framework.loads, [](const LoadAttempt& load) {
                                  return load.outcome == Outcome::blocked || (load.failed() && !load.path.empty());
                                }) != nullptr;
  const Strings suspects = found_unfit_file ? suspect_entries(framework.loads) : Strings();
  for (const std::string& entry : suspects) {
    PathChange change = trial.change();
    change.remove.push_back(entry);
    if (anything_fails()) {
      trial.consider(std::move(change));
    }
  }
  if (anything_fails() && suspects.size() > 1) {
    trial.consider({.remove = suspects});
  }

  const Strings intended = process.windows ? intended_path(system, process) : Strings();
  // A library that is now found may need another that is not, so this takes several rounds.
  while (anything_fails()) {
    PathChange change = trial.change();
    std::vector<Strings> folders_of_each;
    for (const LoadAttempt& load : trial.loads()) {
      // Another program's copy of the C++ runtime is no remedy.
      if (is_library_failure(load) && vc_runtime_of(load.name) == nullptr) {
        const auto copies = process.windows && !parse_library_name(load.name)
                                ? find_dll_copies(system, process, load, intended)
                                : find_copies(system, installations, load, framework.build.cuda);
        folders_of_each.push_back(folders_to_add(copies, change.add, intended));
      }
    }
    const Strings more = covering_folders(std::move(folders_of_each));
    append(change.add, more);
    if (more.empty() || !trial.consider(std::move(change))) {
      break;
    }
  }
  return trial.change().mends.empty() ? std::nullopt : std::optional(trial.change());
}

}  // namespace whygpu
