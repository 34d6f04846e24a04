// How a change of packages is written into a uv or Poetry project. `check` prints these steps, and `fix` runs them.
//
// A GPU build exists for one system, so it is asked for on that system alone. The others keep what they had.
#pragma once

#include <string>
#include <vector>

#include "facts/facts.h"

namespace whygpu {

struct PackageChange {
  Strings requirements;
  Strings removed;    ///< The installed packages that make way, also for another build of their own name.
  std::string index;  ///< Empty for the usual one.
  bool upgrade = false;
  bool alone = false;  ///< Without what they require.
  /// The names of the requirements that are not to be taken from `index`.
  Strings from_pypi;
};

struct ProjectEdit {
  /// A run of the project's tool, which leaves the environment alone; or lines for the end of pyproject.toml, where the
  /// tool has no command that writes them.
  struct Step {
    Strings arguments;
    Strings lines;
  };

  std::vector<Step> steps;
  Strings shown;  ///< What pyproject.toml loses and gains, after "- " and "+ ".
  /// Why there are no steps, as what the user has to do.
  std::string obstacle;
};

/// It has neither steps nor an obstacle if the project asks for all that already.
ProjectEdit edit_project(const Facts& facts, const PackageChange& change);
/// A run of the project's tool, from any folder.
std::string project_command(const Project& project, const Strings& arguments, Shell shell);
Strings edit_commands(const Project& project, const ProjectEdit& edit, Shell shell);

}  // namespace whygpu
