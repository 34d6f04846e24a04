// Whether an add-on was built for the host that is installed.
#include <algorithm>

#include <fmt/format.h>

#include "base/path.h"
#include "rules/libraries/load_group.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

/// "2.8.0" for "==2.8.0", "2.14.0 or later" for ">=2.14.0".
std::string versions_in_words(const std::string& versions) {
  if (contains(versions, ",") || !(versions.starts_with("==") || versions.starts_with(">="))) {
    return versions;
  }
  return trim(versions.substr(2), ".*") + (versions.starts_with(">=") ? " or later" : "");
}

std::string with_cuda(const std::string& what, const Build& build) {
  if (build.lacks_cuda()) {
    return what + " without CUDA";
  }
  return what + (build.cuda ? " with CUDA " + build.cuda->value.text() : "");
}

bool has_other_cuda(const Framework& addon, const Framework& host) {
  const Fact<Version>& own = addon.build.cuda;
  const bool by_minor =
      own && own->value.size() > 1 && addon.build.release() < Version::of(package_traits(addon.name).same_minor_before);
  return own && host.build.cuda && own->value.first(by_minor ? 2 : 1) != host.build.cuda->value.first(by_minor ? 2 : 1);
}

Finding mismatch_with(const Facts& facts, const Framework& addon, const Framework& host) {
  const GpuPackage& own = *addon.gpu_package;
  Finding finding{.cause = "addon-mismatch",
                  .summary = fmt::format("{} was built for another release of {}", addon.label(), host.title)};
  const std::string release = versions_in_words(own.wants_host);
  finding.fixes = {fix_by(InstallFittingRelease{addon.name})};
  if (!release.empty()) {
    finding.summary = fmt::format("{} was built for {} {}, and {}", addon.label(), host.title, release,
                                  (facts.manifest ? "the file gives " : "") + host.build.release().text()) +
                      (facts.manifest ? "" : " is installed");
  } else if (has_other_cuda(addon, host)) {
    finding.summary = fmt::format("{} was built for CUDA {}, and {} for CUDA {}", addon.label(),
                                  addon.build.cuda->value.text(), host.label(), host.build.cuda->value.text());
  } else if (host.build.lacks_cuda() && addon.build.uses_cuda()) {
    finding.summary = fmt::format("{} was built for CUDA, and {} without it", addon.label(), host.label());
    if (facts.manifest && !facts.machine.other_gpu) {
      finding.fixes = {fix_by(InstallGpuBuild{host.name})};
    } else if (facts.machine.has_gpu()) {
      finding.fixes = {{fmt::format("install the GPU build of {}; then run whygpu again", host.title)}};
    }
  }
  // One that has no GPU code of its own takes any build of its host.
  if (!release.empty() || addon.build.uses_cuda()) {
    const std::string wanted = trim(host.title + " " + release);
    finding.show("needs", addon.build.uses_cuda() ? with_cuda(wanted, addon.build) : wanted);
  }
  finding.show("found", with_cuda(host.label(), host.build));
  return finding;
}

Finding failed_to_load(const Facts& facts, const Framework& addon, const Framework& host) {
  constexpr std::size_t kMostShown = 2;
  constexpr std::size_t kLongestDetail = 140;
  Finding finding = mismatch_with(facts, addon, host);
  LoadGroup loads;
  for (const LoadAttempt& load : addon.loads) {
    append(loads, load.misfit ? LoadGroup{&load} : LoadGroup());
  }
  std::ranges::stable_sort(
      loads, {}, [](const LoadAttempt* load) { return std::pair(load->stage, load->outcome == Outcome::not_found); });
  for (const LoadAttempt* load : std::span(loads).first(std::min(loads.size(), kMostShown))) {
    const std::string detail =
        load->detail.size() > kLongestDetail ? load->detail.substr(0, kLongestDetail) + "..." : load->detail;
    finding.show("so", load->outcome == Outcome::not_found
                           ? fmt::format("{} needs {}, which is not found", path::name(load->requester), load->name)
                           : load->name + " " + detail);
  }
  const LoadAttempt& first = *loads.front();
  finding.stops_program = first.stage == Stage::import;
  finding.rests_on(first.basis);
  if (first.stage == Stage::optional) {
    finding.severity = Severity::warning;
    finding.notes.push_back("this matters only for " + first.purpose);
  } else if (!finding.stops_program) {
    finding.notes.push_back(addon.title + " is imported all the same, without its kernels");
  }
  if (std::ranges::any_of(loads, [](const LoadAttempt* load) { return load->outcome == Outcome::not_found; }) &&
      !host.build.lacks_cuda()) {
    finding.notes.emplace_back("do not install the library that the error names: the next error would only follow");
  }
  return finding;
}

Finding lacks_binary(const Framework& addon, const Framework& host) {
  const GpuPackage& own = *addon.gpu_package;
  Strings cudas;
  std::ranges::transform(own.only_for_cudas, std::back_inserter(cudas), &Version::text);
  Finding finding{.cause = "addon-mismatch",
                  .summary = fmt::format("{} has no binary for CUDA {}, which {} is built for", addon.label(),
                                         host.build.cuda->value.text(), host.label())};
  finding.show("has", "binaries for CUDA " + list_in_words(cudas, cudas.size()));
  finding.fixes = {fix_by(InstallFittingRelease{addon.name})};
  if (!own.chosen_by.empty()) {
    finding.summary = fmt::format("{} names a binary that {} does not have", own.chosen_by, addon.label());
  }
  return finding;
}

/// A file shows no load, so what the add-on was built for has to tell.
bool is_foreseen_to_fail(const Framework& addon, const Framework& host) {
  const Fact<Version>& cuda = addon.build.cuda;
  return !addon.gpu_package->wants_host.empty() ||
         (cuda && (host.build.lacks_cuda() || (host.build.cuda && cuda->value[0] != host.build.cuda->value[0])));
}

void weigh_foreseen(const Pick& pick, const Framework& addon, Finding& finding) {
  finding.stops_installer = pick.refuses_host;
  finding.stops_program = pick.refuses_host || !package_traits(addon.name).goes_on;
  if (pick.refuses_host) {
    finding.notes.emplace_back("its own requirements say so, and the installer will refuse the two");
  } else {
    finding.certainty = Certainty::likely;
    finding.notes.emplace_back("the installer takes the two without a word");
  }
}

std::optional<Finding> misfit_of(const Facts& facts, const Framework& addon, const Framework& host) {
  const GpuPackage& own = *addon.gpu_package;
  if (!own.only_for_cudas.empty()) {
    return lacks_binary(addon, host);
  }
  if (addon.misfits_host()) {
    return failed_to_load(facts, addon, host);
  }
  Finding finding = mismatch_with(facts, addon, host);
  if (facts.manifest && is_foreseen_to_fail(addon, host)) {
    weigh_foreseen(*facts.manifest->pick_of(addon.name), addon, finding);
  } else if (own.is_addon && has_other_cuda(addon, host) && package_traits(addon.name).same_cuda) {
    finding.stops_program = true;
    finding.notes.push_back(addon.title + " compares the two when it is imported, and stops");
  } else if (own.is_cpu_variant && host.build.uses_cuda()) {
    finding.summary = fmt::format("{} was built for the CPU, and {} for CUDA", addon.label(), host.label());
    finding.evidence = {{"seen", "in " + addon.build.kind->source}};
    finding.notes.emplace_back("it is imported, and its own operators then fail on the GPU");
  } else if (!own.wanted_by_host.empty()) {
    finding.summary = fmt::format("{} needs {} {}, and {} is installed", host.label(), addon.title,
                                  versions_in_words(own.wanted_by_host), addon.build.release().text());
    finding.evidence = {{"seen", fmt::format("in the requirements of {}", host.title)}};
    finding.certainty = Certainty::likely;
    finding.notes.push_back(fmt::format(
        "{0} itself works, and what it does through {1} fails, such as compiling a model", host.title, addon.title));
  } else if (own.is_addon && (!own.wants_host.empty() || (has_other_cuda(addon, host) && own.chosen_by.empty()))) {
    finding.severity = Severity::warning;
    finding.notes.emplace_back("it loads, so it may work; suspect this first if it crashes");
  } else {
    return std::nullopt;
  }
  return finding;
}

Findings judge_addon(const Facts& facts, const Framework& addon) {
  const Framework* host = facts.host_of(addon);
  const bool is_there = !facts.manifest || facts.manifest->pick_of(addon.name)->no_wheel.empty();
  auto finding = host != nullptr && host->installed && is_there ? misfit_of(facts, addon, *host) : std::nullopt;
  if (!finding) {
    return {};
  }
  if (const std::string& setting = addon.gpu_package->chosen_by; !setting.empty()) {
    finding->show("why", setting + " chooses its binary");
    finding->fixes = {{"unset it, and remove it wherever it is set", {UnsetVariable{split(setting, "=").front()}}}};
  }
  return {*finding};
}

}  // namespace

extern const Rule addon_rule{.for_each_framework = judge_addon};

}  // namespace whygpu
