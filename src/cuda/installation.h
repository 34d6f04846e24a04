#pragma once

#include <optional>
#include <string>

#include "base/text.h"
#include "base/version.h"

namespace whygpu {

/// A set of NVIDIA libraries that were installed together, whether or not any program looks there.
struct Installation {
  enum class Kind { toolkit, conda, wheels, folder };

  Kind kind = Kind::toolkit;
  std::string root;             ///< The toolkit's folder, the conda prefix, or the `nvidia` folder of the wheels.
  std::optional<Version> cuda;  ///< Left out where the files do not tell, or are of several releases.
  std::string found_through;    ///< "CUDA_HOME", "nvcc on PATH", "its usual folder".
  /// The paths of its NVIDIA libraries, under each name that they have. No stubs, no driver.
  Strings libraries;
  /// Its copies of the driver library, in `compat` and `stubs` folders.
  Strings driver_libraries;
  std::string ptxas;
  std::string libdevice;
};

}  // namespace whygpu
