#include "report/fine_parts.h"

#include <fmt/format.h>

#include "cuda/library_names.h"
#include "report/machine.h"
#include "rules/packages/weight.h"
#include "rules/unread.h"

namespace whygpu {
namespace {

std::string describe_framework(const Framework& framework) {
  const Build& build = framework.build;
  if (build.other_maker) {
    return fmt::format("{}, for ROCm{}", framework.label(), build.rocm.empty() ? "" : " " + build.rocm.text());
  }
  const auto loaded = std::ranges::count_if(framework.loads, [](const LoadAttempt& load) {
    return load.outcome == Outcome::loaded && parse_library_name(load.name);
  });
  return fmt::format("{}{}; {} of NVIDIA's libraries load", framework.label(),
                     build.cuda ? ", for CUDA " + build.cuda->value.text() : "", loaded);
}

Strings usable_gpus_in_words(const Machine& machine) {
  Strings gpus;
  std::ranges::transform(machine.usable_gpus(), std::back_inserter(gpus), describe_gpu);
  if (machine.maker() == Vendor::amd && machine.amd.visible) {
    std::ranges::transform(machine.amd.visible->value, std::back_inserter(gpus), describe_visible_card);
  }
  return gpus;
}

}  // namespace

Strings fine_packages(const Diagnosis& diagnosis, const Facts& facts) {
  Strings labels;
  for (const Framework& one : facts.frameworks) {
    const auto is_alarm = [&one](const Finding& finding) {
      return finding.is_about(one.name) && finding.severity != Severity::note;
    };
    if (one.gpu_package && one.installed && std::ranges::none_of(diagnosis.findings, is_alarm) &&
        !is_framework_unread(facts, one, false) && !is_taken_for_cpu(facts, one)) {
      labels.push_back(one.label());
    }
  }
  return labels;
}

std::vector<FinePart> fine_parts(const Diagnosis& diagnosis, const Facts& facts) {
  const auto blames = [&diagnosis](const auto& test) {
    return std::ranges::any_of(diagnosis.findings, [&test](const Finding& finding) {
      return finding.severity == Severity::error && test(finding);
    });
  };
  const auto is_blamed = [&blames](std::string_view part) {
    return blames([part](const Finding& finding) { return has(finding.cause.row().blames, part); });
  };
  std::vector<FinePart> parts;
  const auto line = [&parts](std::string_view label, const std::string& value) { parts.push_back({label, value}); };
  const Machine& machine = facts.machine;
  const bool machine_is_fine =
      !is_machine_unread(facts) && !blames([](const Finding& finding) { return finding.framework.empty(); });
  if (machine_is_fine && !is_blamed("GPU")) {
    for (const std::string& gpu : usable_gpus_in_words(machine)) {
      line("GPU", gpu);
    }
  }
  if (machine_is_fine && !is_blamed("driver") && !machine.lacks_gpu() && !machine.other_gpu) {
    line("driver", describe_driver(machine.driver));
  }
  if (facts.python && facts.python->version && !is_python_unread(facts) && !is_blamed("Python")) {
    line("Python", trim(facts.python->version->value.text() + ", " + facts.python->executable, ", "));
  }
  line("service", facts.service && !facts.service->source.empty() && machine_is_fine
                      ? "judged with the variables of " + facts.service->source
                      : "");
  for (const Framework& framework : facts.frameworks) {
    const auto is_own = [&framework](const Finding& finding) { return finding.is_about(framework.name); };
    if (!framework.gpu_package && framework.interest != Interest::bystander &&
        framework.build.is_for(machine.maker()) && framework.left_open.empty() && !framework.libraries.empty() &&
        !machine.lacks_any_gpu() && !blames(is_own) && !is_framework_unread(facts, framework, false)) {
      line("build", describe_framework(framework));
      line("back end", framework.back_end);
      line("repair", framework.repaired_by.empty() ? "" : "`whygpu fix` has them loaded; see " + framework.repaired_by);
    }
  }
  if (const Strings packages = fine_packages(diagnosis, facts); !packages.empty()) {
    line("packages", join(packages, ", ") + (machine.lacks_gpu() ? ": nothing stops their import" : ""));
  }
  std::erase_if(parts, [](const FinePart& part) { return part.value.empty(); });
  return parts;
}

std::vector<FinePart> fine_picks(const Diagnosis& diagnosis, const Facts& facts) {
  std::vector<FinePart> picks;
  for (const Framework& one : facts.frameworks) {
    const Pick& pick = *facts.manifest.value().pick_of(one.name);
    const auto touches = [&one](const Finding& finding) {
      return finding.is_about(one.name) ||
             (finding.is_error() && one.is_addon() && finding.is_about(one.gpu_package->host));
    };
    if (std::ranges::any_of(diagnosis.findings, touches)) {
      continue;
    }
    const bool is_judged = one.build.kind && one.left_open.empty();
    Strings parts = {one.label() + (one.build.cuda ? " for CUDA " + one.build.cuda->value.text() : "") +
                     (is(one.build.kind, Build::Kind::cpu) ? " for the CPU" : "") + ", " +
                     facts.manifest->where(pick.place) + pick.origin()};
    append(parts, pick.guesses);
    picks.push_back({is_judged ? "ok" : "?", join(parts, "; ")});
  }
  return picks;
}

}  // namespace whygpu
