#pragma once

#include <optional>
#include <vector>

#include "base/process.h"
#include "base/windows_path.h"
#include "cuda/installation.h"
#include "facts/framework.h"
#include "facts/log.h"
#include "facts/machine.h"
#include "facts/manifest.h"
#include "facts/python.h"
#include "facts/remarks.h"
#include "facts/symptoms.h"
#include "facts/unread.h"

namespace whygpu {

/// A variable that a running program has changed. An empty text stands for one that is not set, too.
struct ChangedVariable {
  std::string name;
  std::string at_start;
  std::string now;
};

/// All that is known of one process on one machine. The rules read nothing else.
struct Facts {
  Machine machine;
  Process process;
  /// On Windows: the PATH that a terminal would get if it were opened now.
  Fact<std::vector<PathEntry>> saved_path;
  std::optional<Python> python;
  std::vector<OtherPython> other_pythons;
  /// Each framework comes before its add-ons.
  std::vector<Framework> frameworks;
  /// The GPU packages that were seen and not judged, and why.
  std::vector<std::pair<Package, std::string>> not_judged;
  /// Those of them that the user has named.
  Strings unanswered;
  /// The names that lead to nothing which uses a GPU.
  Strings without_gpu_code;
  /// Set if `process` has the variables of a program's service, and not this terminal's.
  std::optional<Service> service;
  Fact<std::vector<Installation>> installations;
  /// The user wants a GPU, so a machine without one is a problem.
  bool gpu_required = false;
  /// What could not be looked at, each a phrase to follow "not checked:".
  Strings unchecked;
  std::vector<Unread> unread;
  /// Set where the facts come from a text, and not from a machine.
  std::optional<Log> log;
  /// Set where the packages are those that a file would install.
  std::optional<Manifest> manifest;
  Symptoms symptoms;
  Remarks remarks;
  /// Known only of a program that asks about itself, and only for the variables whose timing matters.
  std::vector<ChangedVariable> changed_variables;

  /// Linux where it is not known.
  Os os() const { return machine.host.os ? machine.host.os->value : Os::linux; }
  bool on_windows() const { return os() == Os::windows; }
  std::string search_variable() const { return on_windows() ? "PATH" : "LD_LIBRARY_PATH"; }
  bool in_conda() const { return python && python->kind == Python::Kind::conda; }
  const Framework* framework(std::string_view name) const {
    return first_where(frameworks, [name](const Framework& one) { return one.name == name; });
  }
  /// Null unless it is a package that is imported after a framework.
  const Framework* host_of(const Framework& package) const {
    return package.gpu_package ? framework(package.gpu_package->host) : nullptr;
  }
};

}  // namespace whygpu
