// When a failure happens, or for whom, can tell more than its message.

#include "rules/machine/scene.h"

namespace whygpu {
namespace {

Finding lost_in_suspend(const MachineScene& scene, const Quote& line) {
  Finding finding = finding_at(line, "driver-fault", "the driver did not come back from a suspend");
  if (!scene.windows()) {
    finding.fixes = {{"close every program that uses the GPU, and reload the driver's nvidia_uvm module",
                      {TypeAsRoot{"rmmod nvidia_uvm"}, TypeAsRoot{"modprobe nvidia_uvm"}}}};
  }
  finding.fixes.push_back({"restart the machine"});
  return finding;
}

Finding only_for_root(const Quote& line) {
  Finding finding = finding_at(line, "device-permission", "only root may open the GPU's device files");
  finding.fixes = {
      {"see which group owns them (often `video`), add the user to it, and log in again; in Docker, use --group-add",
       {Type{"ls -l /dev/nv*"}}}};
  return finding;
}

Finding left_behind_by_kernel(const Quote& line) {
  Finding finding =
      finding_at(line, "driver-not-loaded", "the NVIDIA kernel module was not rebuilt for the new kernel");
  finding.fixes = {
      {R"(this decides it: if it says "Module nvidia not found", reinstall the driver with DKMS and reboot)",
       {TypeAsRoot{"modprobe nvidia"}}}};
  return finding;
}

}  // namespace

Findings diagnose_circumstances(const MachineScene& scene) {
  const Symptoms& symptoms = scene.facts.symptoms;
  const Remarks& remarks = scene.facts.remarks;
  const Sign refusal = earliest({symptoms.cuda_error, symptoms.gpu_not_listed, symptoms.access_error});
  const Sign silence = earliest({symptoms.cuda_error, symptoms.gpu_not_listed, symptoms.no_driver_library});
  const bool may_be_unloaded =
      !symptoms.gpu_reached && !scene.windows() && !scene.driver.nvml_error && !scene.driver.module.version;
  Findings candidates;
  if (refusal && (remarks.after_suspend || remarks.works_as_root)) {
    candidates = {remarks.after_suspend ? lost_in_suspend(scene, *refusal) : only_for_root(*refusal)};
  } else if (silence && remarks.after_kernel_update && may_be_unloaded) {
    candidates = {left_behind_by_kernel(*silence)};
  } else {
    return {};
  }
  append(candidates, diagnose_driver_fault(scene));
  append(candidates, rank_driver_candidates(scene));
  return in_this_order(candidates);
}

}  // namespace whygpu
