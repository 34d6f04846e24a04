// What the frameworks require of NVIDIA's packages. An installer refuses two that disagree.
#pragma once

#include <string>
#include <vector>

#include "packaging/requirement.h"
#include "solve/solve.h"

namespace whygpu {

/// On Linux, and with its extra for CUDA. A build that is not PyPI's gets only the NCCL of PyPI's, which is near its
/// own: enough to choose by, but not to blame a file.
std::vector<Requirement> library_needs(const Release& build);

/// Whether some framework requires this package of NVIDIA's, for any CUDA.
bool is_needed_library(const std::string& package);

/// NVIDIA publishes no wheel of these for Windows. `pip freeze` on Linux lists them all the same.
inline bool is_only_for_linux(std::string_view package) {
  return package.starts_with("nvidia-nccl") || package.starts_with("nvidia-nvshmem") ||
         package.starts_with("nvidia-cufile");
}

/// CuPy's extra asks for a whole toolkit, and is left out beside a PyTorch that brings the libraries.
inline bool asks_for_toolkit(const Release& build) { return contains(build.pip_arguments.front(), "[ctk]"); }

/// Such as "nvidia-nccl-cu12==2.27.3 and >=2.30.7". Empty if an installer can meet both, as far as the tables tell.
std::string clash_between(const std::vector<Requirement>& one, const std::vector<Requirement>& other);

}  // namespace whygpu
