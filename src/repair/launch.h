// What `whygpu run` starts, and with which variables.
#pragma once

#include <string>

#include "facts/facts.h"
#include "inspect/repair_manifest.h"

namespace whygpu {

/// The facts of the Python that `program` is, or is a script of. Otherwise those of `program` itself if it uses CUDA,
/// or else those of the active Python. `python` overrides all that.
Facts inspect_command(System& system, const std::string& program, const Strings& command, const std::string& python);

/// The process's variables, changed so that the right libraries are loaded.
class LaunchVariables {
 public:
  LaunchVariables(System& system, Facts facts);
  LaunchVariables(const LaunchVariables&) = delete;
  LaunchVariables& operator=(const LaunchVariables&) = delete;
  ~LaunchVariables();

  /// As they are with the new variables.
  const Facts& facts() const { return facts_; }
  /// Leaves the temporary files that the variables name, for a process that is still running.
  void leave_files() { scratch_.clear(); }

 private:
  explicit LaunchVariables(System& system) : system_(system) {}

  const std::string& scratch_folder();
  std::string listable_folder(const std::string& folder);
  void change_search_path(const PathChange& change);
  void preload_by_variable(Framework& framework);
  void preload_by_hook(Framework& framework, const Python& python);
  void write_hook(const Python& python);

  System& system_;
  Facts facts_;
  std::string scratch_;
  /// The folders whose names the loader's lists cannot hold. Each has a link in `scratch_`.
  Strings linked_;
  std::vector<Preloads> hooked_;
};

}  // namespace whygpu
