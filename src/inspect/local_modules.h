// Python looks in the script's folder first, so a torch.py there is imported in place of PyTorch.
#pragma once

#include "facts/facts.h"
#include "inspect/request.h"
#include "system/system.h"

namespace whygpu {

/// Works out the folder that Python puts in front of sys.path. Where a running process gets a whole copy of a framework
/// from there, the folder joins `facts.python->path`, so that this copy is the one that is judged.
void find_first_folder(System& system, const InspectRequest& request, Facts& facts);

/// Whether a running process has loaded a file of the package in this folder.
bool has_imported(System& system, const Process& process, const std::string& package_folder);

/// What `import` gets in place of the framework's build, if anything.
Fact<LocalModule> find_local_module(System& system, const Facts& facts, const Framework& framework);

}  // namespace whygpu
