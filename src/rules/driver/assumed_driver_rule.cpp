// A real driver shows whether it runs the card. For a pair that the user has typed, only the tables can tell.

#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/gpus.h"
#include "rules/driver/assumed_driver.h"
#include "rules/rule.h"
#include "rules/target.h"
#include "solve/jetson.h"

namespace whygpu {
namespace {

bool is_after_branch(const Driver& driver, int branch) {
  const std::optional<Version> last_cuda = newest_cuda_of({branch});
  // A driver without a CUDA is past the end of the table.
  return last_cuda && (!driver.cuda || driver.cuda->value > *last_cuda);
}

Findings judge_assumed_driver(const Facts& facts) {
  const std::optional<Finding> misfit = assumed_driver_misfit(facts.machine, target_of(facts));
  return misfit ? Findings{*misfit} : Findings();
}

}  // namespace

std::optional<Finding> assumed_driver_misfit(const Machine& machine, const Target& target) {
  const Driver& driver = machine.driver;
  const std::optional<Version>& capability = target.capability;
  if (!machine.host.assumed || !capability || (!driver.version && !driver.cuda)) {
    return std::nullopt;
  }
  const std::string name =
      driver.version ? "driver " + driver.version->value.text() : "a driver for CUDA " + driver.cuda->value.text();
  const std::optional<Version> first_cuda = first_cuda_for(*capability);
  const std::optional<int> last_branch = last_driver_branch_for(*capability);
  Finding finding{.cause = "driver-too-old"};
  std::optional<Version> first_driver;
  if (first_cuda && driver.cuda && driver.cuda->value < *first_cuda) {
    // A Jetson's driver is not numbered as the others are.
    first_driver = is_jetson_gpu(*capability) ? std::nullopt : paired_driver_for(*first_cuda, target.os);
    finding.summary = fmt::format("{} is older than this GPU, which needs {} or later", name,
                                  first_driver ? first_driver->text() : "one for CUDA " + first_cuda->text());
  } else if (last_branch && is_after_branch(driver, *last_branch)) {
    finding.cause = "driver-not-loaded";
    finding.summary =
        fmt::format("{} no longer supports this GPU, for which the {} series is the last", name, *last_branch);
  } else {
    return std::nullopt;
  }
  finding.rests_on(Basis::stated);
  finding.fixes = {fix_by(InstallDriver{first_driver})};
  return finding;
}

extern const Rule assumed_driver_rule{.once = judge_assumed_driver, .only_for_nvidia = true};

}  // namespace whygpu
