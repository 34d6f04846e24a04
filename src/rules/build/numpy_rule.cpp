#include <fmt/format.h>

#include "packaging/specifier.h"
#include "rules/build/fit.h"
#include "rules/build/python_path.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Finding package_for_numpy_1(const Framework& package, const Package& numpy) {
  Finding finding{.cause = "package-conflict",
                  .certainty = Certainty::likely,
                  .summary = fmt::format("{} does not work with NumPy {}", package.label(), numpy.version),
                  .stops_program = true};
  finding.show("needs", "NumPy 1, which its compiled module was built against");
  finding.fixes = {fix_by(InstallFittingRelease{package.name})};
  return finding;
}

Finding numpy_out_of_range(const Framework& framework, const std::string& label, const Package& numpy,
                           const std::string& versions) {
  Finding finding{.cause = "package-conflict",
                  .summary = fmt::format("{} does not work with NumPy {}", label, numpy.version),
                  .stops_program = true};
  finding.show("needs", "numpy" + versions);
  finding.fixes = {fix_by(GoBackToOlderNumpy{framework.name, versions})};
  return finding;
}

/// What a NumPy breaks that the installer let in, or that was installed afterwards.
Findings judge_numpy_range(const Facts& facts, const Framework& framework, const Package& numpy) {
  for (const auto& row : data::kNumpyLimits) {
    const Package* part = row.part.empty() ? nullptr : facts.python.value().package(std::string(row.part));
    const std::string version = part != nullptr ? part->version : framework.build.release().text();
    if (row.name == framework.name && (row.part.empty() || part != nullptr) && satisfies(version, row.versions) &&
        !satisfies(numpy.version, row.numpy)) {
      Finding finding = numpy_out_of_range(framework, part != nullptr ? part->label() : framework.label(), numpy,
                                           std::string(row.numpy));
      finding.certainty = Certainty::likely;
      // Such a part is imported only for the GPU.
      finding.stops_program = part == nullptr;
      finding.notes.emplace_back("its own requirements do not say so, which is why the installer let it in");
      return {finding};
    }
  }
  if (framework.gpu_package && !framework.gpu_package->refuses_numpy_but.empty()) {
    return {numpy_out_of_range(framework, framework.label(), numpy, framework.gpu_package->refuses_numpy_but)};
  }
  return {};
}

Findings judge_numpy(const Facts& facts, const Framework& framework) {
  const auto& traits = framework.traits();
  const Package* numpy = facts.python ? facts.python->package("numpy") : nullptr;
  if (numpy != nullptr && framework.gpu_package && framework.gpu_package->for_numpy_1) {
    return {package_for_numpy_1(framework, *numpy)};
  }
  if (numpy == nullptr || !framework.build.version) {
    return {};
  }
  if (Version::of(numpy->version)[0] < 2 || framework.build.release() >= Version::of(traits.numpy_2_from)) {
    return judge_numpy_range(facts, framework, *numpy);
  }
  Finding finding{.cause = "package-conflict",
                  .severity = traits.runs_without_numpy ? Severity::warning : Severity::error,
                  .summary = fmt::format("{} does not work with NumPy {}", framework.label(), numpy->version),
                  .stops_program = true};
  finding.show("needs", fmt::format("NumPy 1; {} {} is the first release built for NumPy 2", framework.title,
                                    traits.numpy_2_from));
  finding.show("found", trim("numpy " + numpy->version + (numpy->folder.empty() ? "" : " in " + numpy->folder)));
  const auto entry = intruding_entry(facts, numpy->folder);
  const auto is_numpy_1 = [](const Package& one) { return one.name == "numpy" && Version::of(one.version)[0] < 2; };
  if (entry && entry->folder == path::parent(framework.build.folder) && framework.hidden_builds.empty()) {
    // To bypass that folder would take the only copy of the framework away too.
    finding.fixes.push_back(entry_out_of_reach(facts, entry->folder) ? fix_by(InstallGpuBuild{framework.name})
                                                                     : fix_by(GoBackToOlderNumpy{framework.name}));
  } else if (entry && std::ranges::any_of(facts.python->packages, is_numpy_1)) {
    finding.show("why", fmt::format("that copy in {} hides this environment's NumPy 1", name_of(*entry)));
    finding.fixes.push_back(bypass_fix(*entry));
  } else {
    finding.fixes.push_back(fix_by(GoBackToOlderNumpy{framework.name}));
  }
  weigh_listed_conflict(facts, finding);
  return {finding};
}

Findings judge_numpy_or_guess(const Facts& facts, const Framework& framework) {
  Findings findings = judge_numpy(facts, framework);
  const Pick* numpy = facts.manifest ? facts.manifest->pick_of("numpy") : nullptr;
  for (Finding& finding : findings) {
    finding.certainty = numpy != nullptr && numpy->implied ? Certainty::possible : finding.certainty;
  }
  return findings;
}

}  // namespace

extern const Rule numpy_rule{.for_each_framework = judge_numpy_or_guess};

}  // namespace whygpu
