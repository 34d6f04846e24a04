#include <fmt/format.h>

#include "base/path.h"
#include "data/wheels.h"
#include "inspect/frameworks.h"
#include "inspect/python_packages.h"
#include "remedy/install.h"
#include "repair/error.h"
#include "repair/package_steps.h"
#include "repair/requirements.h"

namespace whygpu {
namespace {

std::vector<Package> gpu_packages_of(const Framework& framework) {
  std::vector<Package> packages = framework.packages;
  std::erase_if(packages, [&row = framework_named(framework.name)](const Package& package) {
    return has(row.cpu_packages, package.name);
  });
  return packages;
}

InstallStep step_that_replaces(const Framework& framework) {
  InstallStep step{.framework = framework.name};
  for (const Package& package : framework.packages) {
    add_once(step.removed, package.name);
  }
  return step;
}

}  // namespace

const data::FrameworksRow* framework_of_package(const std::string& name) {
  return first_where(data::kFrameworks, [&name](const auto& row) {
    return has(row.packages, name) || name == row.name || name.starts_with(std::string(row.name) + "-cuda");
  });
}

std::string pytorch_index(const Process& process, const std::string& build) {
  const std::string mirror = trim(process.variable_or_empty("WHYGPU_PYTORCH_INDEX"), "/ ");
  return (mirror.empty() ? std::string(kPytorchIndex) : mirror + "/") + build;
}

InstallStep build_step(const Facts& facts, const Framework& framework) {
  const std::vector<Package> gpu_packages = gpu_packages_of(framework);
  const Version keep = gpu_packages.size() == 1 ? Version::of(gpu_packages.front().version) : framework.build.release();
  const Solution solution = solve(framework.name, target_of(facts), keep);
  if (!solution.release) {
    throw RepairError(solution.obstacle);
  }
  const Release& release = *solution.release;
  InstallStep step = step_that_replaces(framework);
  // A plugin whose files are gone is not among the framework's packages.
  for (const Package& package : facts.python ? facts.python->packages : std::vector<Package>()) {
    if (package.name.starts_with(framework.name + "-cuda")) {
      add_once(step.removed, package.name);
    }
  }
  step.source = InstallStep::Source::index_in_full;
  step.summary =
      fmt::format("replace {} with {} for CUDA {}", framework.label(),
                  release.version == keep ? "its build" : release.version.text() + ", built", release.cuda.text());
  step.requirements = release.pip_arguments;
  if (const auto option = std::ranges::find(step.requirements, "--index-url"); option != step.requirements.end()) {
    step.index_url = pytorch_index(facts.process, path::name(*(option + 1)));
    step.requirements.erase(option, option + 2);
  }
  step.renewed = {parse_requirement(step.requirements.front()).name};
  const auto* size = first_where(data::kWholeBuilds, [&](const auto& row) {
    return row.framework == framework.name && row.cuda == release.cuda[0];
  });
  step.megabytes = size != nullptr && release.libraries == Release::Libraries::included ? size->megabytes : 0;
  for (const std::string& companion : release.companions) {
    if (const std::string name = parse_requirement(companion).name; facts.python && facts.python->package(name)) {
      step.requirements.push_back(companion);
      step.renewed.push_back(name);
    }
  }
  return step;
}

std::optional<InstallStep> untangling_step(const Framework& framework) {
  const std::vector<Package> gpu_packages = gpu_packages_of(framework);
  if (gpu_packages.size() != 1 || framework.packages.size() < 2) {
    return std::nullopt;
  }
  const Package& kept = gpu_packages.front();
  InstallStep step = step_that_replaces(framework);
  step.summary = fmt::format("keep only {} {}, and write its files anew", kept.name, kept.version);
  step.requirements = {kept.name + "==" + kept.version};
  step.renewed = {kept.name};
  return step;
}

std::optional<InstallStep> numpy_step(System& system, const Facts& facts, const Framework& framework) {
  const Package* numpy = facts.python ? facts.python->package("numpy") : nullptr;
  if (numpy == nullptr || Version::of(numpy->version)[0] < 2 || !framework.build.version ||
      framework.build.release() >= Version::of(framework_named(framework.name).numpy_2_from)) {
    return std::nullopt;
  }
  Strings bounds = {"<2"};
  for (const Package& package : framework.packages) {
    for (const Requirement& one : read_requirements(system, package).or_empty()) {
      if (one.name == "numpy" && !one.versions.empty() && one.applies(marker_variables(*facts.python))) {
        add_once(bounds, one.versions);
      }
    }
  }
  return InstallStep{
      .framework = framework.name,
      .summary = fmt::format("replace NumPy {} with a NumPy 1, for {}", numpy->version, framework.label()),
      .requirements = {"numpy" + join(bounds, ",")},
      .renewed = {"numpy"}};
}

Strings packages_left_without(System& system, const Facts& facts, const InstallStep& step) {
  // What is asked for with an extra, as jax[cuda12] is, brings back the parts that are set aside.
  const auto goes = [&step](const std::string& name) {
    return has(step.removed, name) && !has(step.renewed, name) &&
           (has(framework_named(step.framework).cpu_packages, name) ||
            parse_requirement(step.requirements.front()).extras.empty());
  };
  Strings sentences;
  if (!facts.python || std::ranges::none_of(step.removed, goes)) {
    return sentences;
  }
  for (const Package& package : facts.python->packages) {
    // The framework's own packages come back as its new release wants them.
    const auto* owner = framework_of_package(package.name);
    if (has(step.removed, package.name) || (owner != nullptr && owner->name == step.framework)) {
      continue;
    }
    for (const Requirement& needed : read_requirements(system, package).or_empty()) {
      if (goes(needed.name) && needed.applies(marker_variables(*facts.python))) {
        add_once(sentences,
                 fmt::format("{0} {1} requires {2}, which {3} replaces. Installing or upgrading {0} would put "
                             "{2} back over it.",
                             package.name, package.version, needed.name, step.renewed.front()));
      }
    }
  }
  return sentences;
}

Strings check_other_packages(System& system, const Facts& facts, const InstallStep& step,
                             const std::vector<Package>& arriving) {
  const auto arrival = [&arriving](const std::string& name) {
    return first_where(arriving, [&name](const Package& package) { return package.name == name; });
  };
  const auto replaces = [&](const Package& package) { return facts.python->package(package.name) != nullptr; };
  Strings unmet;
  if (!facts.python || std::ranges::none_of(arriving, replaces)) {
    return unmet;
  }
  for (const Package& package : facts.python->packages) {
    if (arrival(package.name) != nullptr || has(step.removed, package.name)) {
      continue;
    }
    for (const Requirement& needed : read_requirements(system, package).or_empty()) {
      const Package* before = facts.python->package(needed.name);
      const Package* after = arrival(needed.name);
      // Nothing records which extras a package was installed with, but NVIDIA's are there for no other reason.
      const Strings extras = needed.name.starts_with("nvidia-") ? Strings{needed.extra} : Strings();
      if (before == nullptr || after == nullptr || !needed.applies(marker_variables(*facts.python), extras) ||
          !satisfies(before->version, needed.versions) || satisfies(after->version, needed.versions)) {
        continue;
      }
      const std::string clash =
          fmt::format("{} {} needs {}{}", package.name, package.version, needed.name, needed.versions);
      if (const auto* owner = framework_of_package(package.name); owner != nullptr && owner->name != step.framework) {
        throw RepairError(fmt::format("To {} would break {}: {}. Give each framework an environment of its own.",
                                      step.summary, owner->title, clash));
      }
      add_once(unmet, fmt::format("{}, and now has {}.", clash, after->version));
    }
  }
  return unmet;
}

}  // namespace whygpu
