#include "inspect/inspect.h"

#include <fmt/format.h>

#include "base/input_error.h"
#include "base/path.h"
#include "inspect/caller.h"
#include "inspect/imports.h"
#include "inspect/load_session.h"
#include "inspect/local_modules.h"
#include "inspect/machine.h"
#include "inspect/names.h"
#include "inspect/packages/survey.h"
#include "inspect/programs/program.h"
#include "inspect/programs/service.h"
#include "inspect/projects/judged_python.h"
#include "inspect/python.h"
#include "inspect/subject.h"
#include "inspect/unread.h"
#include "inspect/unused_folder.h"
#include "inspect/vendor/other_builds.h"
#include "inspect/watched_system.h"
#include "inspect/windows_loading.h"
#include "installations/installations.h"
#include "packaging/requirement.h"

namespace whygpu {
namespace {

InstallationHints hints_from(const std::optional<Python>& python) {
  InstallationHints hints;
  if (python) {
    for (const PythonPathEntry& entry : python->path) {
      hints.package_folders.push_back(entry.folder);
    }
    if (python->kind == Python::Kind::conda || python->conda_build) {
      hints.conda_prefixes.push_back(python->base_prefix);
    }
  }
  return hints;
}

void take_python_as_subject(System& system, const InspectRequest& request, Facts& facts) {
  Python& python = *facts.python;
  if (request.runs_python) {
    require_leave_to_run(python);
  }
  facts.process.executable = python.real_executable;
  facts.process.found_through_working_folder = python.found_through_working_folder;
  if (python.externally_managed) {
    python.new_venv = unused_folder_name(system.aside(), ".venv");
  }
}

void list_what_is_unchecked(Facts& facts) {
  for (const std::string& file : facts.machine.driver.not_probed) {
    facts.unchecked.push_back("what " + file + " does: only the working folder leads to it, so it was not loaded");
  }
  if (facts.python && (!facts.frameworks.empty() || facts.python->path.empty())) {
    for (const std::string& code : facts.python->unfollowed) {
      facts.unchecked.push_back(facts.python->path.empty() ? code : "what this start-up code does: " + code);
    }
  }
  if (!facts.python && facts.frameworks.empty()) {
    facts.unchecked.emplace_back(
        "any framework, since no Python was found; activate your environment, or use --python");
  }
  for (const Framework& framework : facts.frameworks) {
    if (framework.gpu_package && framework.installed && facts.python->files.at(framework.name).damaged_record) {
      facts.unchecked.push_back(
          fmt::format("whether {} has all of its files, since its list of them (RECORD) is damaged; install it again",
                      framework.label()));
    }
    for (const LoadAttempt& load : framework.loads) {
      // A gap that the load met is named by the rules, with its reason.
      if (load.outcome == Outcome::unknown &&
          first_gap(facts.unread, {Part::start, Part::loads}, framework.name) == nullptr) {
        add_once(facts.unchecked, fmt::format("{}, which {}", load.path.empty() ? load.name : load.path, load.detail));
      } else if (load.outcome == Outcome::not_found && facts.process.windows && facts.process.pid && facts.python) {
        add_once(facts.unchecked, "the folders that your own code has given to os.add_dll_directory");
      }
    }
  }
}

/// What is said of a path that is no Python may only be due to a file that could not be read.
std::optional<Python> find_readable_python(WatchedSystem& system, const Process& process,
                                           const InspectRequest& request) {
  const std::string& asked = request.python;
  try {
    return choose_python(system, process, asked, request.only_active_python);
  } catch (const InputError&) {
    const std::vector<Unread> unread = system.unread(false);
    // A command's name is looked for all along PATH.
    const bool is_path = path::name(asked) != asked;
    const Unread* gap = first_where(unread, [is_path](const Unread& one) { return is_path || !one.passed_over; });
    if (gap == nullptr) {
      throw;
    }
    throw InputError(InputError::Kind::unreadable,
                     fmt::format("--python {}: {} could not be read: {}", asked, gap->name(), gap->reason()));
  }
}

void read_judged_python(WatchedSystem& system, InspectRequest& request, Facts& facts) {
  facts.python = find_readable_python(system, facts.process, request);
  if (!facts.python) {
    return;
  }
  if (!request.sys_path.empty()) {
    take_sys_path(system, request.sys_path, facts);
  }
  if (const std::string* script = first_where(request.frameworks, is_script_name);
      script != nullptr && request.command.empty()) {
    request.command = {facts.python->executable, path::join(facts.process.working_folder, *script)};
  }
  find_first_folder(system, request, facts);
  Strings named;
  std::ranges::transform(request.frameworks, std::back_inserter(named), normal_package_name);
  WatchedSystem::attribute(system, Part::packages);
  survey_packages(system, *facts.python, named);
  WatchedSystem::attribute(system, Part::python);
}

}  // namespace

Facts inspect_machine(System& machine_to_ask, const InspectRequest& request) {
  WatchedSystem system(machine_to_ask);
  Facts facts{.process = find_process(system, request.pid), .gpu_required = request.require_gpu};
  facts.python = find_readable_python(system, facts.process, request);
  facts.process.executable = facts.python ? facts.python->real_executable : "";
  facts.process.found_through_working_folder = facts.python && facts.python->found_through_working_folder;
  WatchedSystem::attribute(system, Part::start);
  const std::unique_ptr<Loader> started = start_checked_process(system, facts.process);
  facts.machine = MachineInspection(system, facts.process, request, *started).finish();
  if (!facts.machine.host.assumed) {
    WatchedSystem::attribute(system, Part::copies);
    facts.installations = seen(find_installations(system, facts.process, hints_from(facts.python)), "the disk");
  }
  take_unread(system.unread(!facts.process.pid), facts);
  return facts;
}

Facts inspect(System& machine_to_ask, const InspectRequest& typed) {
  WatchedSystem system(machine_to_ask);
  InspectRequest request = typed;
  Facts facts{.process = find_process(system, request.pid), .gpu_required = request.require_gpu};
  Process& process = facts.process;
  if (request.by_caller) {
    take_current_variables(system, facts);
  }
  if (request.program.empty()) {
    request.program = program_named(system, process, request.frameworks, nullptr, false).value_or("");
  }
  if (request.program.empty()) {
    read_judged_python(system, request, facts);
    request.program =
        program_named(system, process, request.frameworks, facts.python ? &*facts.python : nullptr, true).value_or("");
  }
  if (!request.program.empty() && request.runs_python) {
    throw InputError(
        InputError::Kind::usage,
        request.program +
            " is a native program, and only a Python environment can be repaired or verified; use `whygpu check`");
  }
  const bool is_program = !request.program.empty() || (process.pid && !facts.python);
  if (!request.program.empty()) {
    facts.python.reset();
    process.executable = find_binary(system, process, request.program);
    if (lower(path::name(process.executable)).starts_with("python")) {
      throw InputError(InputError::Kind::usage, process.executable + " is a Python: name it with --python");
    }
    take_service_variables(system, facts);
  } else if (facts.python) {
    take_python_as_subject(system, request, facts);
  }

  WatchedSystem::attribute(system, Part::start);
  const std::unique_ptr<Loader> started = start_checked_process(system, process);
  // A 32-bit Python has a finding of its own. The driver is judged for the 64-bit one that will take its place.
  Process of_64_bits = process;
  of_64_bits.executable.clear();
  const bool replace = process.windows && facts.python && is(facts.python->bits, 32);
  MachineInspection machine(system, process, request, replace ? *start_process(system, of_64_bits) : *started);
  WatchedSystem::attribute(system, Part::copies);
  InstallationHints hints = hints_from(facts.python);
  if (process.windows) {
    facts.saved_path = read_saved_path(system, process);
    hints.path_folders = intended_path(system, process);
  }
  for (const ChangedVariable& variable : facts.changed_variables) {
    append(hints.path_folders, variable.name == "LD_LIBRARY_PATH" ? words(variable.now, ":") : Strings());
  }
  facts.installations = seen(find_installations(system, process, hints), "the disk");
  if (is_program) {
    facts.machine = machine.finish();
    facts.frameworks.push_back(inspect_program(system, facts, *started));
  } else {
    WatchedSystem::attribute(system, Part::other_pythons);
    facts.other_pythons = find_other_pythons(system, process, facts.python ? &*facts.python : nullptr);
    // Of a Python whose installation was not found, it cannot be said that it lacks a framework.
    if (!facts.python || !facts.python->path.empty()) {
      inspect_imports(system, facts, request, *started);
    }
    facts.machine = machine.finish(makers_of_builds(facts));
  }
  inspect_other_builds(system, facts, *started);
  take_unread(system.unread(!process.pid), facts);
  list_what_is_unchecked(facts);
  return facts;
}

}  // namespace whygpu
