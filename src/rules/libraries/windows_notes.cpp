// What a Windows user is likely to get wrong next, and the copies of DLLs that earlier attempts have left behind.

#include <map>

#include <fmt/format.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "rules/libraries/windows.h"

namespace whygpu {
namespace {

/// The toolkit, conda environment or wheels that the file was installed with. Null for a copy in some other folder.
const Installation* installation_holding(const Facts& facts, const std::string& file) {
  return !facts.installations ? nullptr : first_where(facts.installations->value, [&file](const Installation& one) {
    return one.kind != Installation::Kind::folder && path::is_inside(file, one.root);
  });
}

bool is_loose_copy(const Facts& facts, const LoadAttempt& load) {
  const auto library = parse_library_name(load.name);
  return library && !library->from_driver() && load.outcome == Outcome::loaded &&
         installation_holding(facts, load.path) == nullptr;
}

/// Explains why the framework's log says that some libraries were opened.
void show_stray_copies(const Facts& facts, const Framework& framework, const Strings& folders, Finding& finding) {
  const Installation* home = folders.empty() ? nullptr : installation_holding(facts, folders.front());
  std::map<std::string, Strings> names_in;
  for (const LoadAttempt& load : framework.loads) {
    const auto is_twin = [&load](const std::string& file) { return lower(path::name(file)) == lower(load.name); };
    if (home != nullptr && is_loose_copy(facts, load) && std::ranges::any_of(home->libraries, is_twin)) {
      names_in[path::parent(load.path)].push_back(load.name);
    }
  }
  for (const auto& [folder, names] : names_in) {
    finding.show("stray",
                 fmt::format("{} {} from {}; copying single DLLs leaves the rest behind", list_in_words(names, 2),
                             names.size() > 1 ? "do load, as copies," : "does load, as a copy,", folder));
  }
}

/// CUDA 12 kept the names of CUDA 11's cuRAND and cuSOLVER, so those load although they are of the wrong release.
void replace_borrowed_dlls_too(const Facts& facts, const Framework& framework, const Version& cuda, Finding& finding) {
  LoadGroup borrowed;
  LoadGroup wanted;
  Version lender;
  for (const LoadAttempt& load : framework.loads) {
    const auto library = parse_library_name(load.name);
    const Installation* home = load.outcome == Outcome::loaded ? installation_holding(facts, load.path) : nullptr;
    if (!library || library->from_driver() || !load.direct) {
      continue;
    }
    if (library->from_toolkit() && home != nullptr && home->cuda && (*home->cuda)[0] != cuda[0]) {
      lender = home->cuda->first(2);
      borrowed.push_back(&load);
      wanted.push_back(&load);
    } else if (load.outcome == Outcome::not_found) {
      wanted.push_back(&load);
    }
  }
  if (!borrowed.empty()) {
    finding.show("also", fmt::format("{} {} from CUDA {}, which has the same file name; the fix brings {} too",
                                     list_in_words(names_of(borrowed)), borrowed.size() > 1 ? "load" : "loads",
                                     lender.text(), borrowed.size() > 1 ? "the right ones" : "the right one"));
    finding.fixes = {install_libraries(framework, wanted)};
  }
}

void advise_on_what_to_install(const Facts& facts, const Framework& framework, Finding& finding) {
  const auto& ceiling = facts.machine.driver.cuda;
  const auto& needed = framework.build.cuda;
  if (needed) {
    replace_borrowed_dlls_too(facts, framework, needed->value, finding);
  }
  if (ceiling && needed && ceiling->value.first(1) > needed->value.first(1)) {
    finding.notes.push_back(
        fmt::format("the driver is fine. nvidia-smi's \"CUDA Version: {}\" is the newest that it can "
                    "run, not one that is installed or needed",
                    ceiling->value.text()));
  }
  if (const auto last = framework.traits().last_on_windows;
      !last.empty() && framework.build.release().first(2) == Version::of(last)) {
    finding.notes.push_back(fmt::format("stay on {} {}, with NumPy below 2: later releases do not use a GPU on Windows",
                                        framework.title, last));
  }
}

}  // namespace

void add_windows_notes(const Facts& facts, const Framework& framework, Findings& findings) {
  LoadGroup linked;
  for (const LoadAttempt& load : framework.loads) {
    if (load.outcome == Outcome::not_found && load.stage == Stage::import && load.basis == Basis::predicted &&
        lower(load.requester).ends_with(".pyd")) {
      linked.push_back(&load);
    }
  }
  for (Finding& finding : findings) {
    if (finding.cause == "library-not-on-path" && framework.path_change) {
      show_stray_copies(facts, framework, framework.path_change->add, finding);
    } else if (finding.cause == "library-missing" || finding.cause == "library-wrong-version") {
      advise_on_what_to_install(facts, framework, finding);
    }
    if (!linked.empty() && finding.stops_program && finding.cause != "vc-runtime") {
      finding.show("so",
                   fmt::format("the import fails with \"DLL load failed\", which names no file. The import table of "
                               "{} asks for {}",
                               path::name(linked.front()->requester), list_in_words(names_of(linked), linked.size())));
      linked.clear();
    }
  }
}

std::optional<Finding> stray_dlls(const Facts& facts, const Framework& framework) {
  LoadGroup strays;
  for (const LoadAttempt& load : framework.loads) {
    // No installer puts NVIDIA's libraries into these folders, which are searched before PATH.
    const bool early = load.rule == SearchRule::system_folder ||
                       (!framework.is_program() &&
                        (load.rule == SearchRule::program_folder || load.rule == SearchRule::working_folder));
    if (early && is_loose_copy(facts, load)) {
      strays.push_back(&load);
    }
  }
  if (strays.empty()) {
    return std::nullopt;
  }
  const bool several = strays.size() > 1;
  Finding finding{.cause = "library-shadowed",
                  .severity = Severity::warning,
                  .summary = fmt::format("{} {} installation", list_in_words(names_of(strays), 2),
                                         several ? "were copied out of their" : "was copied out of its")};
  finding.show("found", "in " + path::parent(strays.front()->path));
  finding.notes.emplace_back("such a copy wins over PATH, so it will hide any update and mix two releases");
  finding.fixes.push_back(move_aside_fix(facts, strays));
  finding.fixes[0].summary.insert(0, "once the installation's own folder is on PATH, ");
  return finding;
}

}  // namespace whygpu
