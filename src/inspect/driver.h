#pragma once

#include <optional>

#include "facts/machine.h"
#include "loader/loader.h"
#include "system/system.h"

namespace whygpu {

/// Fills in which copy of the driver library the process would load, and the others.
void resolve_driver_library(System& system, const Process& process, const Loader& loader, Driver& driver);

/// What to ask first; its library is empty if none loads. Nothing if no driver may be run for this process. Throws
/// InputError for a bad time limit. Fills in `driver.not_probed`.
std::optional<ProbeRequest> plan_probe(System& system, const Process& process, const Loader& loader, Driver& driver);
/// Takes in the answer to that request. If it has no device, asks again without CUDA_VISIBLE_DEVICES and then with each
/// other copy of the library: if one of those has a device, the difference is the cause.
void probe_driver(System& system, const ProbeRequest& request, Machine& machine);

/// Works out from files and variables what the probe has not told: the driver's version and the GPUs that it gives.
void predict_driver(Machine& machine);

}  // namespace whygpu
