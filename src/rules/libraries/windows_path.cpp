// The right DLLs are on disk, and the user may well have put their folder on PATH. This says why that did not work.

#include <fmt/format.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "rules/libraries/windows.h"

namespace whygpu {
namespace {

struct PathFault {
  enum class Kind { store, restricted, flawed, inactive, stale, near_miss, absent };

  Kind kind;
  std::string summary;  ///< To follow "CUDA 11.2 is installed, but".
  std::string why;
};

const PathEntry* entry_for(const std::vector<PathEntry>& entries, const std::string& folder) {
  const auto is_folder = [&folder](const PathEntry& entry) { return path::same(entry.folder, folder); };
  const PathEntry* sound =
      first_where(entries, [&](const PathEntry& one) { return is_folder(one) && one.flaw.empty(); });
  return sound != nullptr ? sound : first_where(entries, is_folder);
}

PathFault why_path_is_ignored(const Facts& facts, const Framework& framework) {
  if (facts.python && facts.python->store_app) {
    return {PathFault::Kind::store, "Python from the Microsoft Store does not look there",
            "Windows never searches PATH for the DLLs of a Store app, so changing PATH does not help"};
  }
  if (framework.traits().links_toolkit && !framework.finds_wheels()) {
    return {PathFault::Kind::restricted, framework.title + " does not look there",
            framework.title + " looks in CUDA_PATH, which is " +
                facts.process.variable("CUDA_PATH").value_or("not set") + "; since Python 3.8, PATH is not searched"};
  }
  return {PathFault::Kind::restricted, framework.title + " does not look there",
          "since Python 3.8, PATH is not searched for the DLLs that a module links"};
}

PathFault why_not_on_path(const Facts& facts, const std::string& folder) {
  using Kind = PathFault::Kind;
  const std::vector<PathEntry> saved = facts.saved_path ? facts.saved_path->value : std::vector<PathEntry>();
  std::vector<PathEntry> entries = path_entries(facts.process.variable_or_empty("PATH"), facts.process);
  append(entries, saved);
  const PathEntry* entry = entry_for(entries, folder);
  const PathEntry* saved_entry = entry_for(saved, folder);
  if (saved_entry != nullptr && saved_entry->flaw.empty()) {
    const std::string subject = facts.process.pid ? "that program was started" : "this terminal was opened";
    return {
        Kind::stale, subject + " before it was added to PATH",
        "that folder is on the saved PATH, but not on this process's; a program keeps the PATH that it started with"};
  }
  if (entry != nullptr && !entry->flaw.empty()) {
    return {
        Kind::flawed, "its entry in PATH " + entry->flaw,
        fmt::format("PATH has [{}], and Windows takes that letter for letter when it looks for a DLL", entry->written)};
  }
  if (facts.python && facts.python->kind == Python::Kind::conda &&
      path::same(folder, path::join(facts.python->prefix, "Library/bin"))) {
    return {Kind::inactive, "the conda environment is not activated",
            "only activation puts that folder on PATH; starting its python.exe directly does not"};
  }
  const PathEntry* close = first_where(entries, [&folder](const PathEntry& one) {
    return path::same(one.folder, path::parent(folder)) ||
           (path::same(path::parent(one.folder), folder) && lower(one.folder).ends_with(".dll"));
  });
  if (close != nullptr) {
    return {Kind::near_miss, "PATH misses the folder that holds the DLLs",
            fmt::format("PATH has {}; an entry must be the very folder, since sub-folders are not searched",
                        close->folder)};
  }
  const bool named = path::is_inside(folder, facts.process.variable_or_empty("CUDA_PATH"));
  return {
      Kind::absent, "its folder is not on PATH",
      named ? "CUDA_PATH names it, but Windows does not read that variable" : "Windows does not look there by itself"};
}

/// The release of the toolkit in one of these folders.
std::optional<Version> toolkit_in(const Facts& facts, const Strings& folders) {
  for (const Installation& one : facts.installations ? facts.installations->value : std::vector<Installation>()) {
    const auto is_its = [&one](const std::string& folder) { return path::is_inside(folder, one.root); };
    if (one.kind != Installation::Kind::folder && one.cuda && std::ranges::any_of(folders, is_its)) {
      return one.cuda->first(2);
    }
  }
  return std::nullopt;
}

/// "CUDA 11.2 and cuDNN 8", as the user knows what they installed.
std::string installed_products(const std::optional<Version>& toolkit, LoadGroup loads) {
  const auto is_toolkits = [&toolkit](const LoadAttempt& load) {
    const auto library = parse_library_name(load.name);
    return toolkit && library && library->from_toolkit();
  };
  if (take_loads(loads, is_toolkits).empty() || !toolkit) {
    return products_of(loads);
  }
  // Parts of cuDNN that were copied into the toolkit come along with it.
  const std::string rest = products_of(loads);
  return "CUDA " + toolkit->text() + (rest.empty() || rest.starts_with("a part") ? "" : " and " + rest);
}

void say_that_other_toolkits_can_stay(const Facts& facts, const Strings& folders, Finding& finding) {
  Strings others;
  for (const Installation& one : facts.installations ? facts.installations->value : std::vector<Installation>()) {
    const auto is_its = [&one](const std::string& folder) { return path::is_inside(folder, one.root); };
    if (one.kind == Installation::Kind::toolkit && one.cuda && std::ranges::none_of(folders, is_its)) {
      add_once(others, one.cuda->first(2).text());
    }
  }
  if (!others.empty()) {
    std::ranges::sort(others, {}, Version::of);
    finding.notes.push_back(fmt::format("CUDA {} can stay: toolkits sit side by side", list_in_words(others)));
  }
}

std::vector<Fix> fixes_without_path(const Facts& facts, const Framework& framework, const Strings& folders) {
  std::vector<Fix> fixes;
  const std::string bin = lower(path::name(folders[0])) == "x64" ? path::parent(folders[0]) : folders[0];
  if (framework.traits().links_toolkit && folders.size() == 1 && lower(path::name(bin)) == "bin" &&
      toolkit_in(facts, folders)) {
    fixes.push_back({fmt::format("name that toolkit in CUDA_PATH, where {} looks, for this terminal", framework.title),
                     {SetVariable{"CUDA_PATH", path::parent(bin)}}});
  }
  if (facts.python && !(facts.python->version && facts.python->version->value < Version{3, 8})) {
    fixes.push_back({"start your program with these lines, before any other import", {SearchFolders{folders, true}}});
  }
  if (facts.python && facts.python->store_app) {
    fixes.push_back(
        {"install Python from https://www.python.org/downloads/windows/, which searches PATH, and install " +
         framework.title + " there"});
  }
  return fixes;
}

std::vector<Fix> fixes_through_path(const Facts& facts, const PathChange& change,
                                    const std::vector<PathFault>& faults) {
  const auto all_are = [&faults](PathFault::Kind kind) {
    return std::ranges::all_of(faults, [kind](const PathFault& fault) { return fault.kind == kind; });
  };
  const Fix for_now = fix_by(ChangeSearchPath{change});
  if (all_are(PathFault::Kind::stale)) {
    return {{"close every window of the terminal or IDE, and open it again"}, for_now};
  }
  if (all_are(PathFault::Kind::inactive)) {
    return {{"activate it, and start your program or IDE from that terminal",
             {Run{{"conda", "activate", facts.python->prefix}}}},
            for_now};
  }
  const char* folders = change.add.size() > 1 ? "add those folders to Path" : "add that folder to Path";
  return {for_now,
          {fmt::format("for good: {} in the window that this opens, then open a new terminal",
                       all_are(PathFault::Kind::flawed) ? "correct that entry of Path" : folders),
           {EditSavedPath{}}}};
}

}  // namespace

bool ignores_path(const Facts& facts, const LoadGroup& loads) {
  const auto is_of_standard_order = [](const SearchPlace& place) { return place.rule == SearchRule::working_folder; };
  return (facts.python && facts.python->store_app) || std::ranges::any_of(loads, [&](const LoadAttempt* load) {
           return facts.on_windows() && load->outcome == Outcome::not_found && !load->searched.empty() &&
                  std::ranges::none_of(load->searched, is_of_standard_order);
         });
}

Finding off_windows_path(const Facts& facts, const Framework& framework, const LoadGroup& loads) {
  const PathChange& change = *framework.path_change;
  std::vector<PathFault> faults;
  Strings shown;
  for (const std::string& folder : change.add) {
    faults.push_back(change.as_dll_folders ? why_path_is_ignored(facts, framework) : why_not_on_path(facts, folder));
    shown.push_back(short_path(facts, folder));
  }
  const auto toolkit = toolkit_in(facts, change.add);
  const std::string products = installed_products(toolkit, loads);
  const bool several = contains(products, " and ");
  std::string reason = faults.front().summary;
  if (several) {
    reason = replace_all(replace_all(reason, "it was", "they were"), "its ", "their ");
  }
  Finding finding = load_finding("library-not-on-path", framework, loads,
                                 fmt::format("{} {} installed, but {}", products, several ? "are" : "is", reason));
  finding.show("needs", list_in_words(names_of(loads), 2));
  finding.show("found", "in " + list_in_words(shown, 2));
  Strings reasons;
  for (const PathFault& fault : faults) {
    add_once(reasons, fault.why);
  }
  for (const std::string& why : reasons) {
    finding.show("why", why);
  }
  advise_against_reinstalling(facts, framework,
                              toolkit ? fmt::format("CUDA {} suits {}", toolkit->text(), framework.label())
                                      : "the installed version is the right one",
                              finding);
  if (toolkit) {
    say_that_other_toolkits_can_stay(facts, change.add, finding);
  }
  if (!framework.loads_after_code.empty()) {
    finding.certainty = Certainty::likely;
    finding.notes.push_back("this is no fault if your program already calls " + framework.loads_after_code);
    finding.fixes.push_back({"call " + framework.loads_after_code + " in your program, before it loads a model"});
  }
  append(finding.fixes, change.as_dll_folders ? fixes_without_path(facts, framework, change.add)
                                              : fixes_through_path(facts, change, faults));
  return finding;
}

}  // namespace whygpu
