// Of the user's settings, an installer gets those that say where packages come from and how they are fetched: indexes,
// credentials, proxies, certificates and caches. Any other could send its files elsewhere, or supply its code. pip's
// are chosen by python/run_pip.py.
#pragma once

#include <string>

#include "facts/python.h"
#include "system/system.h"

namespace whygpu {

/// For an installer that starts in another folder than the process's.
Variables installer_variables(System& system, const Process& process);

/// A uv.toml, from those of the system, the user and the project that the environment lies in. Throws RepairError if
/// one is damaged.
std::string uv_settings(System& system, const Process& process, const Python& python);

}  // namespace whygpu
