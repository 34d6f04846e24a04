// What one package asks of another, as PEP 508 writes it.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "packaging/marker.h"

namespace whygpu {

/// "nvidia_cudnn.CU12" gives "nvidia-cudnn-cu12".
std::string normal_package_name(std::string_view name);

struct Requirement {
  std::string name;      ///< As `normal_package_name` spells it.
  Strings extras;        ///< Those that it asks of that package: `cuda-toolkit[cublas,cudart]`.
  std::string versions;  ///< Without spaces or brackets: ">=12.1,<13". Empty for any, and for an address.
  std::string marker;    ///< The condition after the semicolon, as written.
  std::string extra;     ///< The first extra that the marker names, such as "and-cuda". Empty if it names none.

  /// False if its marker rules it out, for a package that was asked for with these extras.
  bool applies(MarkerVariables variables, const Strings& asked_extras = {}) const;
};

/// It refuses nothing, since packages that are installed have all manner of old spellings.
Requirement parse_requirement(const std::string& text);

}  // namespace whygpu
