// After a load has failed: whether another search path would mend it.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "cuda/installation.h"
#include "facts/framework.h"
#include "system/system.h"

namespace whygpu {

/// Plays a framework's loads in a new process with these variables, after os.add_dll_directory on these folders.
using Replay = std::function<std::vector<LoadAttempt>(const Process&, const Strings& dll_folders)>;

/// The change that mends most failures and breaks nothing, if there is one.
std::optional<PathChange> find_path_change(System& system, const Process& process,
                                           const std::vector<Installation>& installations, const Framework& framework,
                                           const Replay& replay);

}  // namespace whygpu
