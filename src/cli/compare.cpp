#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/replay.h"
#include "report/comparison.h"
#include "system/files.h"

namespace whygpu {
namespace {

struct SnapshotFile {
  std::string name;
  /// A pipe that the user names has a writer. One that lies in a folder may never get one.
  bool may_block = false;
};

/// A folder stands for its .json files, since no shell on Windows expands a pattern.
std::vector<SnapshotFile> snapshot_files(const Strings& names) {
  std::vector<SnapshotFile> found;
  for (const std::string& name : names) {
    std::error_code error;
    if (!std::filesystem::is_directory(typed_path(name), error)) {
      found.push_back({name});
      continue;
    }
    try {
      for (const std::string& file : files::list(name)) {
        if (file.ends_with(".json")) {
          const std::string whole = path::join(name, file);
          found.push_back({whole, std::filesystem::is_other(typed_path(whole), error)});
        }
      }
    } catch (const std::system_error& failure) {
      throw InputError(InputError::Kind::unreadable, failure.what());
    }
  }
  return found;
}

}  // namespace

int run_compare(const Strings& names, const InspectRequest& request, const Output& output) {
  const std::vector<SnapshotFile> files = snapshot_files(names);
  if (files.size() < 2) {
    throw InputError(InputError::Kind::usage, "name two snapshots or more, or a folder of them");
  }
  Comparison comparison;
  std::vector<MachineGroup> machines;
  for (const auto& [file, may_block] : files) {
    try {
      if (may_block) {
        throw InputError(InputError::Kind::invalid, file + " is a pipe, socket or device, not a snapshot");
      }
      const Checked checked = check_snapshot(*read_snapshot(file), request);
      machines.push_back(describe_machine(file, checked.diagnosis, checked.facts));
    } catch (const InputError& error) {
      // One node that died while it wrote must not hide the state of a thousand.
      if (files.size() == 2) {
        throw;
      }
      comparison.unreadable.push_back(contains(error.what(), file) ? error.what() : file + ": " + error.what());
    }
  }
  comparison.groups = group_machines(std::move(machines));
  output.stream << (output.json ? json_text(comparison_json(comparison)) : comparison_text(comparison, output.style));
  if (!comparison.unreadable.empty()) {
    return kExitBadInput;
  }
  return comparison.groups.size() == 1 ? kExitOk : kExitProblem;
}

}  // namespace whygpu
