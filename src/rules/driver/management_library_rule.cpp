#include "cuda/library_names.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Findings judge_management_library(const Facts& facts, const Framework& framework) {
  const Machine& machine = facts.machine;
  const LoadAttempt* load = first_where(framework.loads, [](const LoadAttempt& one) {
    return one.failed() && one.stage != Stage::optional && is_component(one.name, "nvidia-ml");
  });
  if (load == nullptr || framework.build.lacks_cuda() || !is(machine.driver.library_loads, true) ||
      machine.host.assumed || machine.host.image) {
    return {};
  }
  Finding finding{.cause = "driver-missing", .summary = "a part of the driver is missing: " + load->name};
  finding.show("why", framework.label() + " lists no GPU without it, and does not say why");
  if (machine.host.in_container()) {
    finding.fixes.push_back({"start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility"});
  } else {
    finding.fixes = {fix_by(InstallDriver{})};
  }
  return {finding};
}

}  // namespace

extern const Rule management_library_rule{.for_each_framework = judge_management_library};

}  // namespace whygpu
