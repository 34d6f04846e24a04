#include "repair/plan.h"

#include <fmt/format.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "packaging/specifier.h"
#include "remedy/install.h"
#include "remedy/install_conda.h"
#include "remedy/shell.h"
#include "repair/conda.h"
#include "repair/error.h"
#include "repair/installer.h"
#include "repair/package_steps.h"
#include "repair/preloads.h"
#include "repair/project.h"

namespace whygpu {
namespace {

bool is_about_libraries(const Finding& finding) { return finding.cause.row().of_a_library; }

bool is_about_the_build(const Finding& finding) {
  return has(Strings{"cpu-only-build", "wrong-environment", "gpu-arch-unsupported", "platform-unsupported"},
             finding.cause.name());
}

/// The version that a requirement is likely to get, where it has an upper bound.
std::optional<Package> likely_package(const std::string& text) {
  const Requirement requirement = parse_requirement(text);
  for (const Clause& clause : split_clauses(requirement.versions)) {
    if (clause.pins()) {
      return Package{requirement.name, clause.bound};
    }
    if (const Version bound = Version::of(clause.bound); clause.test == "<" && bound == bound.first(1)) {
      return Package{requirement.name, fmt::format("{}.999", bound[0] - 1)};
    }
  }
  return std::nullopt;
}

class Planner {
 public:
  Planner(System& system, const Facts& facts, const Python& python)
      : system_(system), facts_(facts), python_(python), plan_{.place = choose_place(facts, python)} {}

  Plan& plan() { return plan_; }

  void plan_for(const Framework& framework, const Findings& faults, bool just_changed) {
    const auto found = [&faults](std::string_view cause, Severity at_least = Severity::error) {
      return std::ranges::any_of(
          faults, [&](const auto& one) { return one.cause.name() == cause && one.severity <= at_least; });
    };
    const bool wrong_build = std::ranges::any_of(faults, [](const Finding& finding) {
      return is_about_the_build(finding) && finding.severity == Severity::error;
    });
    const auto numpy = numpy_step(system_, facts_, framework);
    const bool conflict = found("package-conflict", Severity::warning);
    if (wrong_build || (conflict && !numpy && is_broken_by_conflict(framework, found("package-conflict")))) {
      const auto untangling = wrong_build ? std::nullopt : untangling_step(framework);
      add_replacement(untangling ? *untangling : build_step(facts_, framework), framework);
    } else if (conflict && numpy) {
      add_install(*numpy, framework);
    } else if (const auto older = found("driver-too-old") ? build_for_old_driver(framework) : std::nullopt) {
      add_replacement(*older, framework);
    } else if (const auto restoring = restore_step(system_, facts_, framework, own_failures(framework))) {
      add_install(*restoring, framework);
    } else if (!found("driver-too-old")) {
      const bool libraries_fail = std::ranges::any_of(faults, is_about_libraries);
      plan_libraries(framework, libraries_fail || (just_changed && leans_on_variables(framework)),
                     found("compiler-tools-missing", Severity::warning));
    }
  }

 private:
  static bool is_broken_by_conflict(const Framework& framework, bool is_error) {
    return is_error || framework.packages.size() > 1;
  }

  /// The failed loads for which no copy from elsewhere can stand in.
  static Strings own_failures(const Framework& framework) {
    Strings names;
    for (const LoadAttempt& load : framework.loads) {
      if (load.failed() && (!parse_library_name(load.name) || path::is_inside(load.path, framework.build.folder))) {
        names.push_back(load.name);
      }
    }
    return names;
  }

  static bool leans_on_variables(const Framework& framework) {
    return std::ranges::any_of(framework.loads, [](const LoadAttempt& load) {
      const auto library = parse_library_name(load.name);
      return library && !library->from_driver() &&
             (load.rule == SearchRule::library_path || load.rule == SearchRule::path_variable);
    });
  }

  /// A newer driver is the better cure than an older release, so that choice is left to the user.
  std::optional<InstallStep> build_for_old_driver(const Framework& framework) const {
    const bool has_other_build =
        solve_release(framework.name, target_of(facts_), framework.build.release()).release.has_value();
    return has_other_build ? std::optional(build_step(facts_, framework)) : std::nullopt;
  }

  /// What is installed here must be imported in place of the copy in `folder`.
  void require_precedence(const std::string& what, const std::string& folder) const {
    const auto* first = first_where(python_.path, [&](const PythonPathEntry& one) {
      return one.folder == plan_.place.site || one.folder == folder;
    });
    if (first != nullptr && !system_.same_file(first->folder, plan_.place.site)) {
      throw RepairError(
          fmt::format("{} is in {}, outside this environment, where `fix` changes nothing.", what, folder));
    }
  }

  void require_changeable(const Framework& framework, bool only_preloads) {
    const auto reason = reason_to_leave_alone(system_, python_, plan_.place);
    if (!reason) {
      return;
    }
    if (only_preloads) {
      const Strings run = {"whygpu", "run", "--", python_.executable, "your_program.py"};
      plan_.advice.push_back({"run your program with the libraries that are on disk, changing nothing",
                              {command_line(run, facts_.machine.host.shell)}});
    }
    append(plan_.advice, own_environment_advice(system_, facts_, python_, framework));
    throw RepairError(*reason);
  }

  void add_replacement(const InstallStep& step, const Framework& framework) {
    if (is(framework.build.kind, Build::Kind::other_gpu)) {
      throw RepairError(framework.label() + " is for another maker's GPU, which may be on purpose.");
    }
    require_changeable(framework, false);
    require_precedence(framework.label(), path::parent(framework.build.folder));
    add_install(step, framework);
  }

  /// conda would not notice pip's files in place of its own, and its next install would link its own over them.
  void require_no_conda_packages(const InstallStep& step, const Framework& framework) {
    for (const Package& package : python_.packages) {
      const bool goes = !step.uses_conda() && (has(step.removed, package.name) || has(step.renewed, package.name));
      const auto name = goes ? conda_package_of(system_, python_, package) : std::nullopt;
      if (!name) {
        continue;
      }
      const std::string conda = conda_for_commands(system_, facts_, python_);
      const auto* wanted = first_where(step.requirements, [&package](const std::string& requirement) {
        return parse_requirement(requirement).name == package.name;
      });
      const bool is_the_build =
          first_where(framework.packages, [&](const auto& one) { return one.name == package.name; });
      plan_.advice.push_back(
          is_the_build
              ? conda_build_fix(facts_, framework, conda)
              : conda_replacement_fix(facts_, *name, wanted ? parse_requirement(*wanted).versions : "", conda));
      plan_.conda_fixes[framework.name] = plan_.advice.back();
      throw RepairError(fmt::format("conda has installed {} {}, so only conda can replace it safely.", package.name,
                                    package.version));
    }
  }

  void add_install(InstallStep step, const Framework& framework) {
    require_changeable(framework, false);
    require_no_conda_packages(step, framework);
    std::vector<Package> arriving;
    for (const std::string& requirement : step.uses_conda() ? Strings() : step.requirements) {
      if (const Package* installed = python_.package(parse_requirement(requirement).name)) {
        require_precedence(installed->name + " " + installed->version, installed->folder);
      }
      if (const auto package = likely_package(requirement)) {
        arriving.push_back(*package);
      }
    }
    // Of the versions, only the bounds are known yet. So they may refuse the step, but are not told.
    check_other_packages(system_, facts_, step, arriving);
    step.installer = find_installer(system_, facts_, python_, step);
    append(plan_.notes, packages_left_without(system_, facts_, step));
    if (const auto edit = project_edit(system_, facts_, step)) {
      plan_.advice.push_back(*edit);
    }
    plan_.installs.push_back(std::move(step));
  }

  /// The wheels of two CUDA releases share their folders, and some of their file names.
  void require_no_overwriting(const Framework& framework, const Strings& lacking) const {
    const int cuda = framework.build.cuda.value_or(Known<Version>()).value[0];
    for (const Framework& other : facts_.frameworks) {
      for (const std::string& name : other.build.cuda&& other.build.cuda->value[0] != cuda ? lacking : Strings()) {
        const auto library = parse_library_name(name);
        const std::string file =
            library ? path::join(plan_.place.site, wheel_folder_of(*library, cuda) + "/" + name) : "";
        if (std::ranges::any_of(other.libraries, [&](const auto& loaded) { return path::same(loaded, file); })) {
          throw RepairError(fmt::format(
              "{}'s {} would overwrite the one that {} uses. Give each framework an environment of its own.",
              framework.title, name, other.title));
        }
      }
    }
  }

  std::vector<Installation> installations() const {
    std::vector<Installation> all = facts_.installations ? facts_.installations->value : std::vector<Installation>();
    const std::string fetched = path::join(plan_.place.site, kPrivateLibraries);
    all.push_back({.kind = Installation::Kind::folder, .libraries = system_.starting_with(fetched, "")});
    return all;
  }

  std::optional<InstallStep> step_for_lacking(const Framework& framework, const Strings& lacking, bool compiler) const {
    const bool has_conda = python_.kind == Python::Kind::conda && find_conda(system_, facts_.process, python_);
    if (auto step = restore_step(system_, facts_, framework, lacking); step && (has_conda || !step->uses_conda())) {
      return step;
    }
    if (auto step = has_conda ? conda_package_step(python_, framework, lacking) : std::nullopt) {
      return step;
    }
    require_no_overwriting(framework, lacking);
    return library_step(system_, facts_, framework, lacking, compiler);
  }

  void plan_libraries(const Framework& framework, bool wanted, bool compiler) {
    const std::string& site = plan_.place.site;
    Preloads preloads{
        .module = path::name(framework.build.folder),
        .made_for = framework.packages.empty() ? framework.build.folder : framework.packages.front().metadata};
    const auto trial = [&](const Strings& files) {
      preloads.files = files;
      return replay_with_hook(system_, facts_, framework, site, preloads);
    };
    const PreloadChoice choice =
        wanted ? choose_preloads(system_, installations(), framework, plan_.place.home, trial) : PreloadChoice();
    if (const auto step = step_for_lacking(framework, choice.lacking, compiler)) {
      add_install(*step, framework);
      return;
    }
    preloads.files = choice.files;
    const bool is_in_place = std::ranges::any_of(read_manifest(system_, site), [&](const Preloads& one) {
      return one.made_for == preloads.made_for && one.files == preloads.files;
    });
    if (choice.works && !choice.files.empty() && !(is_in_place && !framework.repaired_by.empty())) {
      require_changeable(framework, true);
      plan_.preloads.push_back(
          {framework.name,
           fmt::format("have Python load {} libraries whenever it imports {}", choice.files.size(), framework.label()),
           preloads});
    }
  }

  System& system_;
  const Facts& facts_;
  const Python& python_;
  Plan plan_;
};

}  // namespace

bool may_be_mended(const Finding& finding) {
  return finding.severity != Severity::note && !finding.needs_access &&
         (is_about_libraries(finding) || is_about_the_build(finding) ||
          has(Strings{"package-conflict", "driver-too-old", "compiler-tools-missing"}, finding.cause.name()));
}

bool Plan::mends(const std::string& framework) const {
  const auto is_for_it = [&framework](const auto& step) { return step.framework == framework; };
  return std::ranges::any_of(installs, is_for_it) || std::ranges::any_of(preloads, is_for_it);
}

Plan plan_repair(System& system, const Facts& facts, const Diagnosis& diagnosis, const Strings& just_changed) {
  if (!facts.python) {
    return {};
  }
  Planner planner(system, facts, *facts.python);
  for (const Framework& framework : facts.frameworks) {
    Findings faults = diagnosis.findings;
    std::erase_if(faults, [&](const Finding& one) { return one.framework != framework.name || !may_be_mended(one); });
    // What is merely unreadable must not be installed again.
    const bool needs_access = std::ranges::any_of(diagnosis.findings, [&framework](const Finding& one) {
      return one.framework == framework.name && one.needs_access;
    });
    try {
      if (framework.installed && !needs_access && (!faults.empty() || has(just_changed, framework.name))) {
        planner.plan_for(framework, faults, has(just_changed, framework.name));
      }
    } catch (const RepairError& obstacle) {
      add_once(planner.plan().obstacles, obstacle.what());
    }
  }
  return std::move(planner.plan());
}

}  // namespace whygpu
