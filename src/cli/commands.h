// Each command writes its report and returns the exit code, or throws InputError.
#pragma once

#include <ostream>
#include <string>

#include "cli/assumptions.h"
#include "facts/facts.h"
#include "inspect/request.h"
#include "report/output.h"
#include "solve/solve.h"
#include "system/system.h"

namespace whygpu {

constexpr int kExitOk = 0;
constexpr int kExitProblem = 1;
constexpr int kExitBadInput = 2;
constexpr int kExitUnknown = 3;
/// Of `run`, where the lower ones are its command's.
constexpr int kExitRunFailed = 125;

class Redaction;
class Snapshot;
struct Diagnosis;
struct Facts;
enum class Verdict;

struct Output {
  std::ostream& stream;
  bool json = false;
  Style style;
  bool markdown = false;
  /// A diagnosis in JSON also holds its text and its HTML, so that the Python API gets all from one look at the
  /// machine.
  bool with_text = false;
  bool brief = false;  ///< The diagnosis of a text is cut to one screen.
  bool html = false;
};

struct TraceRequest {
  std::string file;
  Strings loads;       ///< Names that the file opens at run time, in order.
  std::string caller;  ///< The library that opens them in its place.
  bool symbols = false;
  /// On Windows: how they are opened, by the name of a DllSearch, and the folders that were added before.
  std::string search;
  Strings dll_folders;
  std::optional<int> pid;
};

struct RepairRequest {
  bool dry_run = false;
  bool yes = false;
  bool no_verify = false;
  bool force = false;
};

struct RunRequest {
  Strings command;
  std::string python;
  std::string report;  ///< A file for the JSON report.
};

struct VersionsRequest {
  Strings packages;  ///< Frameworks and add-ons, with or without "==VERSION".
  AssumedSystem assumed;
  bool all = false;
};

struct RequirementsRequest {
  std::string file;  ///< "-" stands for standard input.
  Strings extras;    ///< And groups.
  /// Each combination of these is judged. Those that are empty are this machine's.
  Strings gpus;
  Strings systems;
  Strings pythons;
  std::string arch;
  std::string glibc;
};

int exit_code_of(Verdict verdict);
/// It knows the names of this computer and its user, and of that process's owner.
Redaction redaction_here(std::optional<int> pid = {});
/// Writes the report, redacted if a redaction is given, and returns the exit code of its verdict.
int write_diagnosis(const Diagnosis& diagnosis, const Facts& facts, const Output& output, Redaction* redaction);

/// An empty name or "-" stands for standard input.
int run_explain(const std::string& file_or_text, const Output& output);
int run_check(System& system, InspectRequest request, bool verify, const Output& output);
int run_check_requirements(System& system, InspectRequest subject, const RequirementsRequest& request,
                           const Output& output);
int run_check_from(Snapshot& snapshot, const InspectRequest& request, const Output& output);
/// "-" stands for standard output.
int run_snapshot(System& system, const InspectRequest& request, const std::string& file, const Output& output);
/// Each name is a snapshot, or a folder of them.
int run_compare(const Strings& names, const InspectRequest& request, const Output& output);
int run_devices(System& system, const InspectRequest& request, const Output& output);
int run_trace(System& system, const TraceRequest& request, const Output& output);
int run_versions(System& system, InspectRequest subject, const VersionsRequest& request, const Output& output);
/// Its answer for several packages, or for an add-on.
int run_versions_of_set(System& system, InspectRequest subject, const VersionsRequest& request, const Output& output);
/// Its answer on a machine that has an `other_gpu`. `asked` is the release, or empty for the newest.
int write_other_gpu_versions(const Facts& facts, const Framework& framework, const Target& target, const Version& asked,
                             const Output& output);
int run_fix(System& system, const InspectRequest& subject, const RepairRequest& request, const Output& output);
int run_undo(System& system, const InspectRequest& subject, const RepairRequest& request, const Output& output);
/// Returns the command's own exit code.
int run_program(System& system, const RunRequest& request, const Output& output);
int run_causes(const std::string& cause, const Output& output);

}  // namespace whygpu
