// Whether an installer can get what a file asks for, and whether the tables rule that out for the GPU.

#include <fmt/format.h>

#include "rules/build/fit.h"
#include "rules/rule.h"
#include "rules/target.h"

namespace whygpu {
namespace {

Fix other_release_fix(const Framework& framework) {
  return framework.gpu_package ? fix_by(InstallFittingRelease{framework.name})
                               : fix_by(InstallGpuBuild{framework.name});
}

Finding lacks_wheel(const Framework& framework, const Pick& pick) {
  Finding finding{.cause = "platform-unsupported",
                  .summary = framework.label() + " " + pick.no_wheel,
                  .fixes = {other_release_fix(framework)},
                  .stops_program = true,
                  .stops_installer = true};
  if (!pick.wheels_for.empty()) {
    finding.show("has", "wheels for Python " + pick.wheels_for);
    finding.fixes.push_back({"leave the file as it is, and install it with Python " + pick.wheels_for});
  }
  return finding;
}

Findings judge_installable(const Facts& facts, const Framework& framework) {
  const Pick* pick = facts.manifest ? facts.manifest->pick_of(framework.name) : nullptr;
  if (pick == nullptr) {
    return {};
  }
  if (!pick->no_wheel.empty()) {
    return {lacks_wheel(framework, *pick)};
  }
  if (!pick->clash.empty()) {
    Finding finding{
        .cause = "package-conflict", .summary = pick->clash, .stops_program = true, .stops_installer = true};
    finding.fixes = {pick->stale_pins.empty() ? other_release_fix(framework)
                                              : fix_by(RemovePackages{pick->stale_pins})};
    if (pick->stale_pins.empty() && !pick->rivals.empty()) {
      finding.fixes.push_back({"give each an environment of its own"});
    }
    return {finding};
  }
  if (has_left_gpu(framework.name, Version::of(pick->version), target_of(facts).capability)) {
    return {{.cause = "gpu-arch-unsupported",
             .certainty = Certainty::likely,
             .summary = framework.label() + " has no code for a GPU as old as this one",
             .fixes = {{"use a newer card, or a program that supports this one"}}}};
  }
  if (pick->misses_gpu && !build_must_go(facts, framework)) {
    return {{.cause = "gpu-arch-unsupported",
             .certainty = Certainty::likely,
             .summary = fmt::format("{} for CUDA {}, or its cuDNN, is not made for this GPU", framework.label(),
                                    framework.build.cuda.value().value.text()),
             .fixes = {other_release_fix(framework)}}};
  }
  if (pick->lacks_index) {
    return {{.cause = "platform-unsupported",
             .severity = Severity::warning,
             .summary = fmt::format("{} is only in PyTorch's index {}, which the file does not name", framework.label(),
                                    pick->index),
             .notes = {"it installs only for those who give that index on the command line, or in their settings"},
             .fixes = {fix_by(ReinstallBuild{framework.name})}}};
  }
  return {};
}

}  // namespace

extern const Rule installable_rule{.for_each_framework = judge_installable};

}  // namespace whygpu
