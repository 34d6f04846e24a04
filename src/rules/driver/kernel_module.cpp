#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/gpus.h"
#include "rules/machine/scene.h"

namespace whygpu {
namespace {

/// A module refuses a card that is older or newer than it knows, or that needs the other kind of module.
Findings module_unfit_for_card(const MachineScene& scene) {
  const Driver& driver = scene.driver;
  if (!scene.gpus || scene.gpus->value.empty() || !driver.version) {
    return {};
  }
  const Gpu& card = scene.gpus->value.front();
  const auto differs = [&card](const Gpu& other) { return other.capability != card.capability; };
  if (!card.capability || first_where(scene.gpus->value, differs)) {
    return {};
  }
  const Version& version = driver.version->value;
  const auto last_branch = last_driver_branch_for(*card.capability);
  const auto first_cuda = first_cuda_for(*card.capability);
  const auto cuda = newest_cuda_of(version);
  Finding finding{.cause = "driver-not-loaded"};
  if (last_branch && version[0] > *last_branch) {
    finding.summary = fmt::format("driver {} no longer supports this GPU", version.text());
    finding.show("why", fmt::format("{} cards need the {} series", architecture_name(*card.capability), *last_branch));
  } else if (first_cuda && cuda && *cuda < *first_cuda && !is(driver.module.loaded, true)) {
    finding.cause = "driver-too-old";
    finding.summary = fmt::format("driver {} is older than this GPU", version.text());
  } else if (is(driver.module.open, true) && *card.capability < Version{7, 5}) {
    finding.summary = "NVIDIA's open kernel module is installed, and this GPU needs the proprietary one";
  } else if (is(driver.module.open, false) && *card.capability >= Version{10}) {
    finding.summary = "NVIDIA's proprietary kernel module is installed, and this GPU needs the open one";
  } else {
    return {};
  }
  scene.show_symptoms(finding);
  finding.rests_on(scene.gpus->basis);
  finding.fixes = {fix_by(InstallDriver{})};
  return {finding};
}

void explain_unbuilt_module(const MachineScene& scene, Finding& finding) {
  const KernelModule& module = scene.driver.module;
  const Strings& kernels = module.built_for->value;
  const std::string& running = module.running_kernel->value;
  finding.summary = "the NVIDIA kernel module was not built for the running kernel";
  finding.show("why", kernels.empty() ? fmt::format("kernel {} runs, and no kernel has the module", running)
                                      : fmt::format("kernel {} runs, but the module exists only for {}", running,
                                                    list_in_words(kernels)));
  finding.fixes = {fix_by(RebuildKernelModule{})};
  if (!kernels.empty()) {
    finding.fixes.push_back({"or reboot, and choose kernel " + kernels.back() + " in the boot menu"});
  }
}

void explain_nouveau(Finding& finding) {
  finding.summary = "nouveau holds the GPU, so the NVIDIA kernel module cannot load";
  finding.notes = {"nouveau is the open-source display driver, and has no CUDA"};
  finding.fixes = {{"if you have not rebooted since you installed the driver, do that first"},
                   {"keep nouveau from loading, rebuild the boot image, and then reboot", {BlacklistNouveau{}}}};
}

void explain_secure_boot(Finding& finding) {
  finding.summary = "Secure Boot keeps the NVIDIA kernel module from loading";
  finding.certainty = Certainty::likely;
  finding.show("why", "Secure Boot is on, and refuses a module unless its key has been enrolled");
  finding.fixes = {
      {"this decides it: \"Key was rejected by service\" means Secure Boot", {TypeAsRoot{"modprobe nvidia"}}},
      {"enrol the key that signed it, then reboot and choose \"Enroll MOK\" on the blue screen",
       {TypeAsRoot{"sh -c 'for key in /var/lib/shim-signed/mok/MOK.der /var/lib/dkms/mok.pub "
                   "/etc/pki/akmods/certs/public_key.der; do [ -f $key ] && mokutil --import $key; done'"}}},
      {"or turn Secure Boot off in the firmware's settings"}};
}

/// CUDA needs a second module that nvidia-smi does not. The driver loads it on first use, so only a failure tells.
Findings uvm_not_loaded(const MachineScene& scene) {
  const Driver& driver = scene.driver;
  if (!is(driver.error, cuda_error::kUnknown) || !driver.node_is("/dev/nvidia-uvm", DeviceNode::State::absent)) {
    return {};
  }
  Finding finding{.cause = "driver-not-loaded",
                  .summary = "the nvidia_uvm kernel module, which CUDA needs, is not set up"};
  scene.show_symptoms(finding);
  finding.show("why", "/dev/nvidia-uvm does not exist; nvidia-smi works without it");
  finding.fixes = {{scene.host.in_container() ? "load it on the host, then create the container again"
                                              : "load it and make its device file",
                    {TypeAsRoot{"modprobe nvidia_uvm"}, TypeAsRoot{"nvidia-modprobe -u -c 0"}}}};
  return {finding};
}

}  // namespace

Finding module_not_loaded_finding(const MachineScene& scene) {
  Finding finding{.cause = "driver-not-loaded", .summary = "the NVIDIA driver is installed, but is not running"};
  if (!scene.uses_kernel_module()) {
    finding.fixes = {scene.restart()};
    finding.fixes.push_back(fix_by(InstallDriver{}));
    return finding;
  }
  finding.summary = "the NVIDIA driver is installed, but its kernel module is not loaded";
  finding.fixes = {{"load it. \"Module nvidia not found\" means that it was not rebuilt after a kernel update "
                    "(reinstall the driver with DKMS), and \"Key was rejected\" means Secure Boot",
                    {TypeAsRoot{"modprobe nvidia"}}},
                   scene.restart()};
  return finding;
}

Findings diagnose_kernel_module(const MachineScene& scene) {
  const Driver& driver = scene.driver;
  const KernelModule& module = driver.module;
  const Gpu* card = scene.card_out_of_order();
  if (!scene.uses_kernel_module()) {
    return {};
  }
  const bool not_loaded = is(module.loaded, false) || is(driver.nvml_error, nvml_error::kDriverNotLoaded);
  if (not_loaded || card != nullptr || is(driver.error, cuda_error::kNoDevice)) {
    if (Findings unfit = module_unfit_for_card(scene); !unfit.empty()) {
      return unfit;
    }
  }
  const bool unbuilt =
      module.built_for && module.running_kernel && !has(module.built_for->value, module.running_kernel->value);
  if (!(not_loaded || card != nullptr) || !(scene.has_gpu() || unbuilt)) {
    return uvm_not_loaded(scene);
  }
  Finding finding = module_not_loaded_finding(scene);
  scene.show_symptoms(finding);
  // Where only a log tells, the module may just be out of sight, as in a container.
  finding.rests_on(card != nullptr ? scene.gpus->basis : Basis::inferred);
  if (scene.host.in_container()) {
    finding.summary = "the NVIDIA driver is not running on the machine that runs this container";
    finding.fixes = {{"run whygpu on that machine, outside the container, and mend its driver first"}};
  } else if (unbuilt) {
    explain_unbuilt_module(scene, finding);
  } else if (module.blacklisted_in) {
    finding.show("why", module.blacklisted_in->value + " blacklists it, as a laptop's integrated-only mode does");
    finding.fixes = {{"on Ubuntu, switch the GPU on and reboot", {TypeAsRoot{"prime-select on-demand"}}},
                     {"elsewhere, remove its lines about nvidia from that file, and reboot"}};
  } else if (card != nullptr && card->held_by == "nouveau") {
    explain_nouveau(finding);
  } else if (is(module.secure_boot, true)) {
    explain_secure_boot(finding);
  } else if (is(module.loaded, true)) {
    finding.summary = "the NVIDIA kernel module is loaded, but has not taken the GPU";
    finding.fixes = {{"read why in the kernel's log", {TypeAsRoot{"dmesg | grep NVRM"}}}, scene.restart()};
  }
  return {finding};
}

}  // namespace whygpu
