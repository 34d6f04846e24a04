// Whether a file brings the CUDA and cuDNN that its frameworks need.

#include <fmt/format.h>

#include "rules/build/fit.h"
#include "rules/manifest/supplies.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Version cudnn_of(const Build& build) { return build.cudnn ? build.cudnn->value : Version(); }

std::string libraries_in_words(const Version& cuda, const Version& cudnn, std::size_t cudnn_fields = 1) {
  return "CUDA " + cuda.first(cuda[0] >= 11 ? 1 : 2).text() +
         (cudnn.empty() ? "" : " and cuDNN " + cudnn.first(cudnn_fields).text());
}

/// The first for its CUDA is the one that is installed.
const Supply* serving_supply(const Manifest& manifest, const Build& build) {
  const Version& cuda = build.cuda.value().value;
  const Supply* first = first_where(manifest.supplies, [&](const Supply& one) { return is_same_cuda(one.cuda, cuda); });
  return first != nullptr && serves(*first, cuda, cudnn_of(build)) ? first : nullptr;
}

Fix whygpu_fix_afterwards() {
  return {"once it is installed, run `whygpu fix`, which gets the libraries and has them found"};
}

Finding does_not_look_there(const Framework& framework, const Supply& supply) {
  Finding finding{.cause = "library-not-on-path",
                  .severity = Severity::warning,
                  .certainty = Certainty::likely,
                  .summary = fmt::format("the file brings {}, and {} does not look there by itself",
                                         libraries_in_words(supply.cuda, supply.cudnn), framework.label())};
  finding.show("from", supply.by);
  if (supply.by.starts_with(traits_of(kHostOfAddons).title)) {
    finding.fixes.push_back({fmt::format("have your program import torch before {}", framework.traits().module)});
  }
  finding.fixes.push_back(whygpu_fix_afterwards());
  return finding;
}

Finding lacks_libraries(const Facts& facts, const Framework& framework) {
  const Version& cuda = framework.build.cuda.value().value;
  const std::vector<Supply>& supplies = facts.manifest.value().supplies;
  const Supply* other = first_where(supplies, [&cuda](const Supply& one) { return is_same_cuda(one.cuda, cuda); });
  const std::size_t fields = other != nullptr ? 2 : 1;
  other = other != nullptr || supplies.empty() ? other : &supplies.front();
  const std::string needs = libraries_in_words(cuda, cudnn_of(framework.build), fields);
  Finding finding{
      .cause = "library-missing",
      .severity = facts.installations ? Severity::error : Severity::warning,
      .certainty = Certainty::likely,
      .summary = fmt::format("{} needs {}, which the file does not bring", framework.label(), needs),
      .fixes = {fix_by(InstallGpuBuild{.framework = framework.name, .for_libraries = true}), whygpu_fix_afterwards()}};
  if (other != nullptr) {
    finding.cause = "library-wrong-version";
    finding.severity = Severity::error;
    finding.summary = fmt::format("{} needs {}, and the file brings {}", framework.label(), needs,
                                  libraries_in_words(other->cuda, other->cudnn, fields));
    finding.show("from", other->by);
  }
  if (facts.installations) {
    finding.show("here", "no toolkit of that CUDA was found on this machine");
  } else {
    finding.show("assumed", "the machine has no toolkit of that CUDA, which would serve too");
  }
  return finding;
}

std::optional<Finding> overwrites_other_cuda(const Manifest& manifest, const Framework& framework) {
  const Version& cuda = framework.build.cuda.value().value;
  const Supply* other = first_where(manifest.supplies, [&cuda](const Supply& one) {
    return one.as_wheels && !one.cudnn.empty() && one.cuda[0] != cuda[0];
  });
  if (other == nullptr || !framework.build.cudnn) {
    return std::nullopt;
  }
  Finding finding{
      .cause = "package-conflict",
      .severity = Severity::warning,
      .certainty = Certainty::likely,
      .summary = fmt::format("the file brings cuDNN for CUDA {} and for CUDA {}, which overwrite each other", cuda[0],
                             other->cuda[0]),
      .fixes = {fix_by(InstallGpuBuild{.framework = framework.name, .for_libraries = true}),
                {"give each an environment of its own"}}};
  finding.show("from", fmt::format("{} and {}", framework.label(), other->by));
  return finding;
}

Findings judge_supplies(const Facts& facts, const Framework& framework) {
  const Build& build = framework.build;
  if (!facts.manifest || framework.gpu_package || framework.traits().bundles_libraries || !build.cuda ||
      !facts.manifest->pick_of(framework.name)->no_wheel.empty() ||
      !facts.manifest->pick_of(framework.name)->clash.empty() || build_must_go(facts, framework) ||
      driver_is_too_old(facts, framework)) {
    return {};
  }
  const Supply* supply = serving_supply(*facts.manifest, build);
  const auto is_its_toolkit = [&build](const Installation& one) {
    return one.kind != Installation::Kind::wheels && one.cuda && is_same_cuda(*one.cuda, build.cuda->value);
  };
  Findings findings;
  if (auto clash = supply != nullptr ? overwrites_other_cuda(*facts.manifest, framework) : std::nullopt) {
    findings.push_back(*clash);
  }
  if (!has_own_libraries(facts, framework) &&
      !(facts.installations && std::ranges::any_of(facts.installations->value, is_its_toolkit))) {
    findings.push_back(supply != nullptr ? does_not_look_there(framework, *supply) : lacks_libraries(facts, framework));
  }
  return findings;
}

}  // namespace

bool has_own_libraries(const Facts& facts, const Framework& framework) {
  if (framework.gpu_package || framework.traits().bundles_libraries || !framework.build.cuda) {
    return true;
  }
  const Manifest& manifest = facts.manifest.value();
  const Supply* supply = serving_supply(manifest, framework.build);
  return supply != nullptr && supply->as_wheels && manifest.pick_of(framework.name)->finds_wheels;
}

extern const Rule supplies_rule{.for_each_framework = judge_supplies, .only_for_nvidia = true};

}  // namespace whygpu
