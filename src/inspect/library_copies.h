// Which copies of one of NVIDIA's libraries a build can use. `check`, `fix` and `run` all go by this.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cuda/installation.h"
#include "facts/load.h"
#include "system/system.h"

namespace whygpu {

/// It failed, and is no part of the driver, which is not the framework's affair.
bool is_library_failure(const LoadAttempt& load);

/// The name exists only in other major releases than `cuda`, as libnvJitLink.so.12 for CUDA 11.
bool is_name_of_other_cuda(const std::string& name, const Fact<Version>& cuda);

/// Some names outlive a CUDA release, and cuDNN has the same for all. So this goes by the release that the file was
/// installed with, and by what it links.
bool is_for_other_cuda(System& system, const std::string& file, const std::optional<Version>& installed_with,
                       const Fact<Version>& cuda);

/// The copies of the library that the attempt is about, other than the one that it found.
std::vector<LibraryCopy> find_copies(System& system, const std::vector<Installation>& installations,
                                     const LoadAttempt& attempt, const Fact<Version>& cuda);

}  // namespace whygpu
