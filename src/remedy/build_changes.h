// All that has to change in a requirements or project file for it to give another build of a framework.
#pragma once

#include <string>
#include <vector>

#include "facts/facts.h"
#include "remedy/file_editor.h"
#include "solve/wheels.h"

namespace whygpu {

/// With its index, those `addons`, and without the pins that came with the old build.
std::vector<FileChange> changes_for_build(const Facts& facts, const Framework& framework, const Release& build,
                                          const std::vector<PublishedWheels>& addons);

bool leaves_series(const Framework& framework, const Release& build);
/// Whether the file names that folder of PyTorch's index or, for an empty one, any.
bool names_index(const Facts& facts, const std::string& build);
/// Whether the file's PyTorch brings the libraries that this build of another framework needs.
bool shares_hosts_libraries(const Facts& facts, const Framework& framework, const Release& build);

}  // namespace whygpu
