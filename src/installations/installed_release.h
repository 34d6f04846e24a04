// Which CUDA release an installation is, as major and minor. Each answers nothing where the files do not tell.
#pragma once

#include <optional>
#include <string>

#include "base/version.h"
#include "system/system.h"

namespace whygpu {

/// From version.json, version.txt, or a folder's name such as cuda-12.4 or v12.4.
std::optional<Version> release_of_toolkit(System& system, const std::string& root);
/// From the names in conda-meta, or in the site-packages of the wheels. Nothing if they name several.
std::optional<Version> release_of_packages(const Strings& records);
/// From the few libraries that carry the minor release.
std::optional<Version> release_of_libraries(System& system, const Strings& libraries);
/// Whether they hold the runtime or cuBLAS in two major versions.
bool mixes_releases(const Strings& libraries);

}  // namespace whygpu
