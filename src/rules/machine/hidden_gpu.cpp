#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/visible_devices.h"
#include "rules/machine/scene.h"

namespace whygpu {
namespace {

/// The GPUs that the variable chooses from, where any are known.
const Known<std::vector<Gpu>>* gpus_to_choose_from(const Machine& machine) {
  if (machine.offered_gpus && !machine.offered_gpus->value.empty()) {
    return &*machine.offered_gpus;
  }
  return machine.gpus && !machine.gpus->value.empty() ? &*machine.gpus : nullptr;
}

std::optional<std::string> visible_devices_value(const Machine& machine) {
  return machine.visible_devices ? machine.visible_devices->value : std::nullopt;
}

bool finds_no_device(const Driver& driver) {
  return is(driver.error, cuda_error::kNoDevice) || is(driver.error, cuda_error::kInvalidDevice);
}

std::string why_value_hides(DeviceSelection::Outcome outcome, const std::string& value, std::size_t gpus) {
  using Outcome = DeviceSelection::Outcome;
  switch (outcome) {
    case Outcome::empty:
      return "an empty value means no GPU at all, which is not the same as leaving it unset";
    case Outcome::negative:
      return "a negative number at the start turns every GPU off";
    case Outcome::not_a_number:
      return value.find_first_of("\"'") == std::string::npos
                 ? "it takes numbers such as 0 or 0,1; any word, even `all`, hides every GPU"
                 : "the quotation marks have become part of the value, so it is not a number";
    case Outcome::no_such_number:
      return gpus == 1 ? "GPUs are counted from 0, so the only one here is number 0"
                       : fmt::format("GPUs are counted from 0, so those here are 0 to {}", gpus - 1);
    case Outcome::no_such_uuid:
      return "no GPU here has that UUID";
    case Outcome::repeated:
      return "it names one GPU twice, which makes the driver reject the whole list";
    case Outcome::some:
    case Outcome::undecided:
      break;
  }
  return "it seems to name a GPU that is not there; they are counted from 0";
}

std::vector<Fix> unhiding_fixes(const MachineScene& scene) {
  if (scene.host.in_job()) {
    // Unsetting it could give this job the GPUs of others.
    return {{"remove the line that sets it from your job script or program: the scheduler sets it for you"}};
  }
  const std::string usual_places =
      scene.windows() ? "Windows's Environment Variables, a .bat file" : "~/.bashrc, a launch script";
  return {{scene.facts.process.pid ? "unset it, and start the program again from that terminal" : "unset it",
           {UnsetVariable{std::string(kVisibleDevices)}}},
          {"if it comes back, remove it where it is set: " + usual_places + ", the IDE's run settings or the program"}};
}

}  // namespace

Fix ask_scheduler_for_gpu(const MachineScene& scene) {
  const std::string scheduler = scene.host.cluster ? scene.host.cluster->value.scheduler : "Slurm";
  if (scheduler == "PBS") {
    return {"ask PBS for a GPU; your site may also want a queue (-q)", {Type{"qsub -I -l select=1:ngpus=1"}}};
  }
  if (scheduler == "LSF") {
    return {"ask LSF for a GPU; your site may also want a queue (-q)", {Type{"bsub -gpu num=1 -Is bash"}}};
  }
  return {
      "ask Slurm for a GPU, with `#SBATCH --gres=gpu:1` in a job script or as below; your site may also want a "
      "partition (-p)",
      {Type{"srun --gres=gpu:1 --pty bash"}}};
}

Findings diagnose_job_without_gpu(const MachineScene& scene) {
  const Driver& driver = scene.driver;
  const bool granted = scene.host.in_job() && scene.host.cluster->value.job_has_gpu == true;
  const bool denied = scene.host.in_job() && scene.host.cluster->value.job_has_gpu == false;
  const bool marked = visible_devices_value(scene) == "NoDevFiles";
  const bool locked_out = scene.host.in_job() && driver.has_gpu_node(DeviceNode::State::denied) &&
                          !driver.has_gpu_node(DeviceNode::State::usable) &&
                          !driver.node_is("/dev/nvidiactl", DeviceNode::State::denied);
  const bool gets_none = finds_no_device(driver) && !is(driver.module.loaded, false);
  if (granted || !(marked || locked_out || (denied && gets_none))) {
    return {};
  }
  Finding finding{.cause = "device-hidden", .summary = "this job did not ask the scheduler for a GPU"};
  scene.show_symptoms(finding);
  if (marked) {
    finding.show("why", "Slurm sets CUDA_VISIBLE_DEVICES to `NoDevFiles` in a job that has none");
    finding.rests_on(scene.visible_devices->basis);
  } else if (locked_out) {
    finding.show("why", fmt::format("job {} may not open any of this node's GPUs", scene.host.cluster->value.job));
  } else {
    finding.show("why", "neither SLURM_JOB_GPUS nor SLURM_GPUS_ON_NODE is set");
    finding.certainty = Certainty::likely;
  }
  finding.fixes = {ask_scheduler_for_gpu(scene)};
  return {finding};
}

std::optional<Finding> take_hiding_variable(MachineScene& scene) {
  Driver& driver = scene.driver;
  const std::optional<std::string> value = visible_devices_value(scene);
  if (!value || !diagnose_job_without_gpu(scene).empty()) {
    return std::nullopt;
  }
  const auto* gpus = gpus_to_choose_from(scene);
  std::optional<Strings> uuids;
  if (gpus != nullptr) {
    uuids.emplace();
    for (const Gpu& gpu : gpus->value) {
      uuids->push_back(gpu.uuid);
    }
  }
  const DeviceSelection selection = select_devices(*value, uuids);
  const bool proven = is(driver.works_without_variable, true);
  const bool suspected = selection.outcome == DeviceSelection::Outcome::undecided && finds_no_device(driver) &&
                         !driver.works_without_variable;
  if (!proven && !suspected && !selection.hides_all()) {
    return std::nullopt;
  }

  Finding finding{.cause = "device-hidden",
                  .certainty = suspected ? Certainty::likely : Certainty::certain,
                  .summary = fmt::format("CUDA_VISIBLE_DEVICES is {}, which hides every GPU",
                                         value->empty() ? "set but empty" : "`" + *value + "`")};
  finding.show("why", why_value_hides(selection.outcome, *value, uuids ? uuids->size() : 0));
  finding.rests_on(scene.visible_devices->basis);
  if (gpus != nullptr && !gpus->value.empty()) {
    finding.show("found", gpus->value.front().name + (proven ? ", when the driver is asked without the variable" : ""));
    finding.rests_on(selection.outcome == DeviceSelection::Outcome::no_such_number ? gpus->basis : Basis::seen);
  }
  finding.fixes = unhiding_fixes(scene);
  if (first_where(scene.facts.changed_variables, [](const auto& one) { return one.name == kVisibleDevices; })) {
    // Unsetting it in the terminal would not help.
    finding.show("set by", "this program itself, after it had started");
    finding.fixes = {
        {"remove or correct the line that sets it with os.environ or %env, then restart Python or the kernel"}};
  }

  scene.visible_devices->value.reset();
  if (proven) {
    driver.error = seen(0, driver.works_without_variable->source);
  } else if (finds_no_device(driver) && !driver.works_without_variable) {
    driver.error.reset();
  }
  return finding;
}

}  // namespace whygpu
