#pragma once

#include "facts/facts.h"
#include "solve/jetson.h"
#include "solve/solve.h"

namespace whygpu {

inline bool is_only_on_arm(const Gpu& gpu) {
  return is_arm_gpu(gpu.capability.value_or(Version())) || is_grace_gpu(gpu.name);
}

/// This machine and Python, for the solver.
inline Target target_of(const Facts& facts) {
  Target target{.os = facts.os()};
  if (facts.python && facts.python->version) {
    target.python = facts.python->version->value.first(2);
    target.free_threaded = facts.python->free_threaded;
  }
  if (facts.machine.host.glibc) {
    target.glibc = facts.machine.host.glibc->value;
  }
  if (facts.machine.driver.cuda) {
    target.driver_cuda = facts.machine.driver.cuda->value;
  }
  for (const Gpu& gpu : facts.machine.usable_gpus()) {
    target.capability = std::max(target.capability, gpu.capability);
  }
  const Host& host = facts.machine.host;
  target.jetson = host.jetson;
  // A text seldom names the processor, but its GPU may tell.
  const bool gpu_is_arms = target.os == Os::linux && std::ranges::any_of(facts.machine.usable_gpus(), is_only_on_arm);
  if (host.jetson || (host.arch ? host.arch->value == Arch::aarch64 : gpu_is_arms)) {
    target.arch = Arch::aarch64;
  }
  return target;
}

}  // namespace whygpu
