#include "inspect/subject.h"

#include "base/input_error.h"
#include "base/path.h"
#include "base/windows_path.h"

namespace whygpu {
namespace {

[[noreturn]] void throw_for_absent_file(System& system, const std::string& file) {
  if (!system.follow_links(file)) {
    throw InputError(InputError::Kind::invalid, file + " leads into a loop of links");
  }
  const auto target = system.link(file);
  throw InputError(InputError::Kind::not_found,
                   file + (target ? " is a link to " + *target + ", which does not exist" : " does not exist"));
}

void require_binary(System& system, const std::string& file) {
  const auto status = system.status(file);
  if (status.absent()) {
    throw_for_absent_file(system, file);
  }
  if (status && status->kind != FileStatus::Kind::file) {
    const bool folder = status->kind == FileStatus::Kind::folder;
    throw InputError(InputError::Kind::invalid,
                     file + (folder ? " is a folder" : " is a pipe, socket or device") + ", not a program or library");
  }
  const auto binary = system.binary(file);
  if (!binary) {
    throw InputError(InputError::Kind::unreadable,
                     file + " cannot be read" +
                         (binary.gap() == Gap::denied ? ": permission denied" : ", or is past whygpu's limits"));
  }
  if ((*binary)->damage != Damage::none) {
    throw InputError(InputError::Kind::invalid, file + " " + (*binary)->damage_detail);
  }
  if ((*binary)->kind == Binary::Kind::other) {
    throw InputError(InputError::Kind::invalid, file + " is neither a program nor a shared library");
  }
}

}  // namespace

Process find_process(System& system, std::optional<int> pid) {
  const auto found = system.process(pid);
  if (!found) {
    const std::string name = pid ? "process " + std::to_string(*pid) : "this process";
    throw found.absent() ? InputError(InputError::Kind::not_found, "there is no " + name)
                         : InputError(InputError::Kind::unreadable, "the variables of " + name + " cannot be read");
  }
  return *found;
}

std::string find_binary(System& system, const Process& process, const std::string& typed) {
  if (typed.empty()) {
    throw InputError(InputError::Kind::usage, "FILE is empty; name a program or library");
  }
  const std::string folder = system.process(std::nullopt).or_empty().working_folder;
  std::string file = path::join(folder, typed.starts_with("./") && !typed.starts_with(".//") ? typed.substr(2) : typed);
  if (process.windows) {
    file = absolute_windows_path(typed, folder);
  }
  if (path::name(typed) == typed && system.status(file).absent() && !system.link(file)) {
    file = system.which(typed, process).value_or(file);
  }
  require_binary(system, file);
  return file;
}

}  // namespace whygpu
