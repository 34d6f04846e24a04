// Which releases of a framework's package or of an add-on PyPI has wheels of, and which of them belong together.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "packaging/requirement.h"
#include "solve/solve.h"

namespace whygpu {

struct PublishedWheels {
  std::string name;
  std::string version;
  /// Those that have a wheel on the target's system. "3.9+" stands for the later ones too.
  Strings pythons;
  Version glibc;
  std::string_view needs;  ///< What it requires of PyTorch and of other add-ons, between spaces.

  /// `system`, `glibc` or `python`, if the installer finds no wheel for the target.
  Constraint lack_on(const Target& target) const;
  /// The versions that it requires of that package. Empty for any.
  std::string need_of(std::string_view package) const;
  /// The releases of PyTorch that it works with. They may be fewer than it requires.
  std::string hosts() const;
  /// The CUDA of its wheel on PyPI for Linux, which is that of the first PyTorch that it is for. Empty if it links
  /// none.
  Version cuda() const;
};

/// The newest first. Empty for a package that the tables lack.
std::vector<PublishedWheels> published_wheels(std::string_view package, const Target& target);

/// Whether any release of a listed package has a wheel for the target's system.
bool is_published_for(std::string_view package, const Target& target);

/// Whether the tables list the wheels of this add-on.
bool is_listed_addon(std::string_view name);
/// The same, and it is still published for new releases of its host.
bool has_release_for_each_host(std::string_view name);

/// Of the add-on's releases among `versions` that work with that PyTorch and have a wheel for the target, the newest
/// that was built for just that PyTorch, or else the newest.
std::optional<PublishedWheels> addon_release_for(std::string_view name, const Version& host, const Target& target,
                                                 std::string_view versions = "");

}  // namespace whygpu
