// Chooses a copy of each of NVIDIA's libraries that a framework needs, to be loaded by its path before the framework
// looks for it. The whole set is chosen, not only what fails: otherwise the rest would still depend on the variables of
// whoever starts Python, and could come from another release.
#pragma once

#include <functional>
#include <string>

#include "facts/facts.h"
#include "inspect/repair_manifest.h"

namespace whygpu {

/// Plays the framework on the model with these files loaded first.
using PreloadTrial = std::function<Framework(const Strings& files)>;

struct PreloadChoice {
  Strings files;  ///< Each after those that it links.
  /// The names of which no copy on disk will do.
  Strings lacking;
  /// With `files`, nothing fails but optional features, and less fails than before if anything did.
  bool works = false;
};

/// `own_folder` is the environment, whose copies are preferred.
PreloadChoice choose_preloads(System& system, const std::vector<Installation>& installations,
                              const Framework& framework, const std::string& own_folder, const PreloadTrial& trial);

/// The framework as it loads on that System, in the process of `facts`.
Framework replay_framework(System& system, const Facts& facts, const Framework& framework);
/// The same, if the hook were in `site` with these preloads.
Framework replay_with_hook(System& system, const Facts& facts, const Framework& framework, const std::string& site,
                           const Preloads& preloads);

}  // namespace whygpu
