#include "inspect/caller.h"

#include <set>

#include "base/path.h"
#include "cuda/visible_devices.h"
#include "inspect/python_packages.h"
#include "inspect/subject.h"
#include "system/visited_folders.h"

namespace whygpu {
namespace {

bool is_read_only_at_start(const std::string& name) {
  return name.starts_with("LD_") || name.starts_with("PYTHON") || name == "GLIBC_TUNABLES";
}

}  // namespace

void take_current_variables(System& system, Facts& facts) {
  const Process start = facts.process;
  const Process now = find_process(system, std::nullopt);
  Variables& variables = facts.process.variables;
  variables = now.variables;
  // Windows keeps no starting variables, and on Linux setproctitle writes over them.
  if (start.windows || start.variables.empty()) {
    return;
  }
  std::erase_if(variables, [](const auto& one) { return is_read_only_at_start(one.first); });
  for (const auto& [name, value] : start.variables) {
    if (is_read_only_at_start(name)) {
      variables[name] = value;
    }
  }
  for (const char* name : {"LD_LIBRARY_PATH", "LD_PRELOAD", kVisibleDevices}) {
    if (start.variable(name) != now.variable(name)) {
      facts.changed_variables.push_back({name, start.variable_or_empty(name), now.variable_or_empty(name)});
    }
  }
}

void take_sys_path(System& system, const Strings& folders, Facts& facts) {
  using Origin = PythonPathEntry::Origin;
  Python& python = *facts.python;
  std::map<std::string, Origin> origins;
  for (const PythonPathEntry& entry : python.path) {
    origins[path::comparable(entry.folder)] = entry.origin;
  }
  python.path_is_seen = true;
  python.path.clear();
  python.packages.clear();
  std::set<std::string> listed;
  VisitedFolders visited;
  for (const std::string& written : folders) {
    const std::string folder = path::normal(path::join(facts.process.working_folder, written));
    if (!listed.insert(path::comparable(folder)).second) {
      continue;
    }
    const Origin origin = origins.try_emplace(path::comparable(folder), Origin::program).first->second;
    python.path.push_back({folder, origin});
    if (origin != Origin::standard_library && visited.first_visit(system, folder)) {
      append(python.packages, packages_in(system, folder, system.list(folder).or_empty()));
    }
  }
}

}  // namespace whygpu
