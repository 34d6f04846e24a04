#include <fmt/format.h>

#include "rules/rule.h"

namespace whygpu {
namespace {

Findings judge_own_switch(const Facts& /*facts*/, const Framework& framework) {
  if (!framework.turned_off_by) {
    return {};
  }
  const std::string& setting = framework.turned_off_by->value;
  Finding finding{.cause = "device-hidden",
                  .summary = fmt::format("{} tells {} not to use the GPU", setting, framework.title),
                  .tie = Tie::listed};
  finding.rests_on(framework.turned_off_by->basis);
  finding.show("seen", setting);
  finding.fixes = {{"unset it, and remove it wherever it is set", {UnsetVariable{split(setting, "=")[0]}}}};
  return {finding};
}

}  // namespace

extern const Rule turned_off_rule{.for_each_framework = judge_own_switch};

}  // namespace whygpu
