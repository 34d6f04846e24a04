// `check -r`: a file in place of an installed environment, for one machine or a table of them.

#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "base/limits.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "inspect/inspect.h"
#include "manifest/foresee.h"
#include "packaging/requirement.h"
#include "remedy/diagnose.h"
#include "report/diagnosis.h"
#include "report/machine_table.h"
#include "snapshot/redaction.h"

namespace whygpu {
namespace {

std::string bytes_of(std::istream& stream, const std::string& name) {
  std::string bytes;
  std::string block(std::size_t{1} << 16U, '\0');
  while (stream.read(block.data(), std::ssize(block)).gcount() > 0) {
    bytes.append(block, 0, static_cast<std::size_t>(stream.gcount()));
    if (bytes.size() > kLargestManifest) {
      throw InputError(InputError::Kind::invalid, too_large(name, kLargestManifest));
    }
  }
  return bytes;
}

std::string bytes_of_file(const std::string& name) {
  std::ifstream file = open_input(name, "requirements, project or lock file");
  return bytes_of(file, name);
}

/// A pipe or a device that a file includes could keep whygpu waiting.
std::string bytes_of_include(const std::string& name) {
  std::error_code error;
  if (std::filesystem::is_other(typed_path(name), error)) {
    throw InputError(InputError::Kind::invalid, name + " is no plain file");
  }
  return bytes_of_file(name);
}

Listing read_typed_listing(const std::string& file) {
  const std::string name = file == "-" ? "<stdin>" : file;
  const std::string bytes = file == "-" ? bytes_of(std::cin, name) : bytes_of_file(file);
  if (file == "-" && trim(bytes).empty()) {
    throw InputError(InputError::Kind::invalid, "standard input is empty; did the command before the pipe fail?");
  }
  return read_listing(name, bytes, bytes_of_include);
}

/// The fixes of a lock are lines of the file that it was made from.
std::optional<Listing> project_beside(const Listing& lock, const std::string& file) {
  const bool is_uvs = lock.kind == Manifest::Kind::uv_lock;
  if (file == "-" || (!is_uvs && lock.kind != Manifest::Kind::poetry_lock)) {
    return std::nullopt;
  }
  const std::string name = file.substr(0, file.find_last_of("/\\") + 1) + "pyproject.toml";
  try {
    Listing project = read_listing(name, bytes_of_include(name), bytes_of_include);
    const bool is_its = project.editable.tool == (is_uvs ? Editable::Tool::uv : Editable::Tool::poetry);
    return is_its ? std::optional(std::move(project)) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

Strings known_lists(const Listing& listing, const Strings& typed) {
  Strings known;
  for (const auto& [name, in_markers] : listing.lists) {
    known.push_back(name);
  }
  Strings lists;
  for (const std::string& one : typed) {
    lists.push_back(normal_package_name(one));
    if (!has(known, lists.back())) {
      throw InputError(InputError::Kind::usage,
                       fmt::format("--extra {}: {} has no such extra or group{}", one, listing.files.front().name,
                                   known.empty() ? "" : ". It has " + list_in_words(known, 20)));
    }
  }
  return lists;
}

/// Another system has this machine's card and driver, if it has any, and none of its faults.
void move_to(const Target& target, bool is_elsewhere, Facts& facts) {
  Machine& machine = facts.machine;
  if (is_elsewhere && !machine.host.assumed) {
    Machine other{.host = {.shell = machine.host.shell, .assumed = true}, .other_gpu = machine.other_gpu};
    if (machine.has_gpu()) {
      other.gpus = other.visible_gpus = machine.gpus;
      other.driver = {.version = machine.driver.version, .cuda = machine.driver.cuda};
    }
    machine = std::move(other);
    facts.installations.reset();
  }
  if (machine.host.assumed) {
    facts.unread.clear();
    facts.process = {};
  }
  machine.host.os = seen(target.os, "the target");
  machine.host.arch = seen(target.arch, "the target");
  machine.host.glibc = target.glibc ? Fact<Version>(seen(*target.glibc, "the target")) : std::nullopt;
}

Facts foreseen_facts(Facts facts, const AssumedSystem& assumed, const Listing& listing, const Listing* project,
                     const Strings& lists) {
  const std::string python = facts.python ? "that of " + facts.python->executable : "";
  const Os os = facts.os();
  const Foresight foresight{assumed_target(assumed, facts), assumed.python.empty() ? python : "assumed", lists};
  const Target& target = foresight.target;
  const bool names_system = !assumed.os.empty() || !assumed.arch.empty() || !assumed.glibc.empty();
  move_to(target, target.os != os || (names_system && !facts.machine.has_any_gpu()) || !assumed.arch.empty(), facts);
  foresee(listing, project, foresight, facts);
  return facts;
}

Strings or_this_machines(const Strings& values) { return values.empty() ? Strings{""} : values; }

int write_table(const std::vector<JudgedMachine>& machines, const Output& output) {
  if (output.html) {
    throw InputError(InputError::Kind::usage, "--html shows one machine; for a table of several, use --markdown");
  }
  const std::string table = machine_table_text(machines, output.style);
  if (output.json) {
    output.stream << json_text(machine_table_json(machines));
  } else if (output.markdown) {
    Redaction redaction = redaction_here();
    redaction.notice(table);
    output.stream << redaction.apply_to_report(machine_table_markdown(machines));
  } else {
    output.stream << table;
  }
  return exit_code_of(worst_verdict(machines));
}

}  // namespace

int run_check_requirements(System& system, InspectRequest subject, const RequirementsRequest& request,
                           const Output& output) {
  constexpr std::size_t kMostMachines = 200;
  const Strings gpus = request.gpus.empty() ? Strings{subject.assumed_gpu} : request.gpus;
  const Strings systems = or_this_machines(request.systems);
  const Strings pythons = or_this_machines(request.pythons);
  if (gpus.size() * systems.size() * pythons.size() > kMostMachines) {
    throw InputError(InputError::Kind::usage, fmt::format("one table has up to {} machines", kMostMachines));
  }
  const Listing listing = read_typed_listing(request.file);
  const std::optional<Listing> project = project_beside(listing, request.file);
  const Strings lists = known_lists(listing, request.extras);
  subject.no_probe = true;
  std::vector<JudgedMachine> machines;
  for (const std::string& gpu : gpus) {
    subject.assumed_gpu = gpu;
    const Facts here = inspect_machine(system, subject);
    for (const std::string& os : systems) {
      for (const std::string& python : pythons) {
        const AssumedSystem assumed{os, request.arch, python,
                                    lower(os) == "windows" && systems.size() > 1 ? "" : request.glibc};
        Facts facts = foreseen_facts(here, assumed, listing, project ? &*project : nullptr, lists);
        Diagnosis diagnosis = diagnose(facts);
        machines.push_back({gpu, std::move(facts), std::move(diagnosis)});
      }
    }
  }
  if (machines.size() > 1) {
    return write_table(machines, output);
  }
  std::optional<Redaction> redaction = output.markdown ? std::optional(redaction_here()) : std::nullopt;
  return write_diagnosis(machines.front().diagnosis, machines.front().facts, output, redaction ? &*redaction : nullptr);
}

}  // namespace whygpu
