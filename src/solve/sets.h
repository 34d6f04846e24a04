// Several packages that fit each other and one machine.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solve/wheels.h"

namespace whygpu {

struct Wanted {
  std::string name;      ///< A framework's, or an add-on's.
  std::string versions;  ///< "==2.4.*". Empty for any.
};

struct PackageSet {
  std::vector<std::pair<std::string, Release>> builds;  ///< By the framework's name.
  std::vector<PublishedWheels> addons;
  /// Without builds: what rules every set out, as a sentence.
  std::string obstacle;
  /// `none` beside an obstacle means that they rule each other out.
  Constraint constraint = Constraint::none;
};

/// The newest release of each add-on that works with this build of PyTorch and with the others. Nothing if one has
/// none.
std::optional<std::vector<PublishedWheels>> addons_for(const Release& host, const std::vector<Wanted>& addons,
                                                       const Target& target);

/// Whether PyTorch's index has that add-on for each of this release's builds.
bool is_companion(const Release& host, std::string_view addon);

/// An add-on brings PyTorch into the set. The first framework gets its newest release that the others allow.
PackageSet solve_set(std::vector<Wanted> wanted, const Target& target);

}  // namespace whygpu
