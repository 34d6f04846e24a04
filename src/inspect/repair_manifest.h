// What `whygpu fix` leaves in an environment: the libraries that its start-up hook loads. See docs/formats.md.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "facts/framework.h"
#include "inspect/load_session.h"

namespace whygpu {

// Below site-packages.
constexpr std::string_view kHookStarter = "whygpu_repair.pth";
constexpr std::string_view kHookFile = "_whygpu/__init__.py";
constexpr std::string_view kManifestFile = "_whygpu/repair.json";
/// Holds the libraries that were fetched with conda, for a CUDA that has no wheels.
constexpr std::string_view kPrivateLibraries = "_whygpu/lib";

struct Preloads {
  std::string module;  ///< The import that they come before.
  /// The metadata folder of the package that they suit. Once that is gone, after an upgrade, they are not loaded.
  std::string made_for;
  Strings files;  ///< Each after those that it links.
};

/// Empty if that site-packages has no manifest, or none that this release understands.
std::vector<Preloads> read_manifest(System& system, const std::string& site);
std::string manifest_text(const std::vector<Preloads>& preloads, const std::string& site);

/// Does on the model what the hook does before the framework in `folder` is imported. Returns the manifest's path if it
/// has anything for that framework.
std::string play_repair_hook(LoadSession& session, const std::string& folder);

}  // namespace whygpu
