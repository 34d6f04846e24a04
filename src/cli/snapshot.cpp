#include <iostream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "base/path.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/replay.h"
#include "inspect/inspect.h"
#include "inspect/machine.h"
#include "inspect/subject.h"
#include "remedy/shell.h"
#include "repair/offer.h"
#include "report/diagnosis.h"
#include "system/files.h"

namespace whygpu {
namespace {

/// Bug trackers take larger files, but nobody can read one before they send it.
constexpr std::size_t kUsualSnapshotLimit = 1'000'000;

Strings causes_found(const Diagnosis& diagnosis) {
  Strings causes;
  for (const Finding& finding : diagnosis.findings) {
    causes.emplace_back(finding.cause.name());
  }
  return causes;
}

/// A slip such as `-o train.py` must not cost the user a file.
void require_room_for_snapshot(const std::string& file) {
  std::error_code error;
  const auto status = std::filesystem::status(typed_path(file), error);
  if (!std::filesystem::exists(status)) {
    return;
  }
  if (!std::filesystem::is_regular_file(status)) {
    throw InputError(InputError::Kind::invalid,
                     file + " is a folder or a device; name a file, or - for standard output");
  }
  std::string start(64, '\0');
  if (std::ifstream old = open_input(file, "file");
      old.read(start.data(), static_cast<std::streamsize>(start.size())).gcount() > 0 &&
      !start.starts_with(fmt::format(R"({{"format":"{}")", kSnapshotFormat))) {
    throw InputError(InputError::Kind::invalid, file + " exists and is not a snapshot; choose another name");
  }
}

/// The file is written by renaming, which would replace a link and not its target.
std::string behind_links(const std::string& file) {
  std::error_code error;
  return std::filesystem::is_symlink(typed_path(file), error)
             ? std::filesystem::weakly_canonical(typed_path(file), error).string()
             : file;
}

/// All of the findings that does not change with the names in them.
std::string outline_of(const Diagnosis& diagnosis) {
  std::string outline(name_of(diagnosis.verdict));
  for (const Finding& finding : diagnosis.findings) {
    outline +=
        fmt::format(" {} {} {} {} {} {}", finding.cause.name(), name_of(finding.severity), name_of(finding.certainty),
                    finding.framework, finding.evidence.size(), finding.advice.size());
  }
  return outline;
}

bool replays_as(const std::string& text, const Diagnosis& live) {
  try {
    const auto snapshot = open_snapshot(text, "it");
    return outline_of(diagnose(inspect(*snapshot, snapshot->header().request))) == outline_of(live) &&
           snapshot->not_recorded().empty();
  } catch (const InputError&) {
    return false;
  }
}

std::optional<std::string> how_replay_differs(const std::string& text, const Diagnosis& live) {
  try {
    const Checked replayed = check_snapshot(*open_snapshot(text, "it"));
    const Strings causes = causes_found(replayed.diagnosis);
    if (causes == causes_found(live) && replayed.diagnosis.verdict == live.verdict) {
      return std::nullopt;
    }
    const auto listed = [](const Strings& names) { return names.empty() ? "no cause" : join(names, ", "); };
    return fmt::format("shows {}, while this machine shows {}", listed(causes), listed(causes_found(live)));
  } catch (const InputError& error) {
    return fmt::format("cannot be judged: {}", error.what());
  }
}

Strings warnings_about(const Recorder::Result& recorded, const std::optional<std::string>& difference) {
  Strings warnings;
  if (difference) {
    warnings.push_back("with the names replaced, the snapshot " + *difference +
                       ". Send the output of `whygpu --markdown` with it");
  }
  if (!recorded.kept_words.empty()) {
    warnings.push_back("these hold a user's or the host's name, and are left because the findings rest on them: " +
                       list_in_words(recorded.kept_words, recorded.kept_words.size()));
  }
  if (recorded.text.size() >= kUsualSnapshotLimit) {
    warnings.emplace_back("it is larger than 1 MB. To make it smaller, name one framework");
  }
  return warnings;
}

/// `devices` asks for the driver as a program without Python's run paths would.
void record_for_devices(Recorder& recorder, InspectRequest request) {
  request.no_probe = true;
  const Process process = find_process(recorder, request.pid);
  MachineInspection(recorder, process, request, *start_process(recorder, process)).finish();
}

void write_snapshot_file(const std::string& file, const std::string& text) {
  try {
    files::write(behind_links(file), text);
  } catch (const std::system_error& error) {
    throw InputError(InputError::Kind::unreadable, error.what());
  }
}

}  // namespace

int run_snapshot(System& system, const InspectRequest& request, const std::string& file, const Output& output) {
  const bool to_output = file == "-";
  if (!to_output) {
    require_room_for_snapshot(file);
  }
  const std::unique_ptr<Recorder> recorder = start_recording(system);
  const Facts facts = inspect(*recorder, request);
  const Diagnosis diagnosis = diagnose(facts);
  record_for_devices(*recorder, request);
  bool replays = false;
  const Recorder::Result recorded =
      recorder->write({WHYGPU_VERSION, request, find_repair_offer(system, facts, diagnosis)},
                      account_names(request.pid), [&](const std::string& text) {
                        const bool alike = replays_as(text, diagnosis);
                        replays |= alike;
                        return alike;
                      });
  const Strings warnings =
      warnings_about(recorded, replays ? std::nullopt : how_replay_differs(recorded.text, diagnosis));
  if (to_output) {
    output.stream << recorded.text;
  } else {
    write_snapshot_file(file, recorded.text);
  }

  if (output.json && !to_output) {
    output.stream << json_text({{"schema", kJsonSchema},
                                {"file", file},
                                {"bytes", recorded.text.size()},
                                {"verdict", name_of(diagnosis.verdict)},
                                {"causes", causes_found(diagnosis)},
                                {"warnings", warnings}});
    return kExitOk;
  }
  if (!to_output) {
    output.stream << fmt::format(
        "Wrote {} ({} kB). It shows: {}\n\n"
        "It holds paths, package names and versions, and the variables that decide where libraries are found.\n"
        "Your home folder, user and host names, logins and GPU UUIDs are replaced. Nothing was sent anywhere.\n"
        "Attach it to your question. Whoever helps you can then run:\n  {}\n",
        output.style.bold(file), recorded.text.size() / 1000 + 1, printable(diagnosis.summary),
        output.style.cyan(command_line({"whygpu", "check", "--from", path::name(file)}, facts.machine.host.shell)));
  }
  for (const std::string& warning : warnings) {
    std::cerr << "warning: " << wrapped(warning + ".", 9) << "\n";
  }
  return kExitOk;
}

}  // namespace whygpu
