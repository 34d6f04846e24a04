// Failed loads that share a cause, and the words for them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

using LoadGroup = std::vector<const LoadAttempt*>;

/// Moves the loads that pass the test out of `loads`.
LoadGroup take_loads(LoadGroup& loads, const std::function<bool(const LoadAttempt&)>& test);

/// The failures, other than the driver's, for which the disk was searched.
LoadGroup searched_failures(const Framework& framework);

Strings names_of(const LoadGroup& loads);
/// "CUDA 11 and cuDNN 8", or "cuSOLVER" for one of a toolkit's libraries.
std::string products_of(const LoadGroup& loads);
/// Where a load looked, in a line: "its own run path, LD_LIBRARY_PATH (2 folders) and the system's folders".
std::string places_searched(const LoadAttempt& load);
/// The absolute path or, for a file of the judged Python's packages, the path below its site-packages.
std::string short_path(const Facts& facts, const std::string& path);

/// A finding whose severity, certainty and first note follow from when these loads are needed.
Finding load_finding(Cause cause, const Framework& framework, const LoadGroup& loads, std::string summary);
Fix install_libraries(const Framework& framework, const LoadGroup& loads);
/// Says that the installed files are the right ones, unless the build may have to go.
void advise_against_reinstalling(const Facts& facts, const Framework& framework, std::string note, Finding& finding);

}  // namespace whygpu
