// uv and Poetry make an environment match its project's files. So they revert a repair that those do not mention, and
// an undo of one that they do.
#pragma once

#include <optional>
#include <string>

#include "repair/plan.h"

namespace whygpu {

struct Project {
  std::string folder;
  bool uv = false;  ///< Otherwise Poetry's.
  std::string file;
  /// The packages that its pyproject.toml asks for, in any group or extra.
  Strings declared;
};

std::optional<Project> find_project(System& system, const Process& process, const Python& python);

/// The commands that write the step into the environment's project, if it has one.
std::optional<Advice> project_edit(System& system, const Facts& facts, const InstallStep& step);

/// The commands that take those packages out of the project again, and put the originals in.
Strings project_reversal(const Project& project, const Strings& added, const Strings& originals, Shell shell);

}  // namespace whygpu
