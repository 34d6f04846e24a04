#include "base/input_error.h"
#include "base/windows_path.h"
#include "cli/commands.h"
#include "inspect/subject.h"
#include "loader/loader.h"
#include "report/trace_report.h"
#include "snapshot/allow_list.h"

namespace whygpu {
namespace {

Process process_to_trace(System& system, const TraceRequest& request) {
  Process process = find_process(system, request.pid);
  process.modules.clear();
  if (request.symbols) {
    process.variables["LD_BIND_NOW"] = "1";
  }
  return process;
}

DllSearch search_to_trace(const TraceRequest& request, const Process& process) {
  if (!process.windows && (!request.search.empty() || !request.dll_folders.empty())) {
    throw InputError(InputError::Kind::usage, "--search and --add-dll-folder are for Windows only");
  }
  if (request.search.empty() || request.search == "standard") {
    return DllSearch::standard;
  }
  if (request.search != "altered" && request.search != "restricted") {
    throw InputError(InputError::Kind::usage, "--search " + request.search + ": use standard, altered or restricted");
  }
  return request.search == "altered" ? DllSearch::altered : DllSearch::restricted;
}

/// Each name stays in the list once, and a failure takes the place of a success.
void add_load(Trace& all, Trace load, bool ignore_case) {
  for (Resolution& library : load.libraries) {
    Resolution* listed = first_where(all.libraries, [&](const Resolution& one) {
      return ignore_case ? lower(one.name) == lower(library.name) : one.name == library.name;
    });
    if (listed == nullptr) {
      all.libraries.push_back(std::move(library));
    } else if (listed->ok() && !library.ok()) {
      *listed = std::move(library);
    }
  }
  append(all.notes, load.notes);
}

Trace follow_loads(Loader& loader, const TraceRequest& request, const Process& process) {
  if (has(request.loads, "")) {
    throw InputError(InputError::Kind::usage, "--load needs the name or path of a library");
  }
  const DllSearch search = search_to_trace(request, process);
  for (const std::string& folder : request.dll_folders) {
    loader.add_dll_folder(absolute_windows_path(folder, process.working_folder));
  }
  Trace trace = loader.startup();
  std::string caller;
  if (!request.caller.empty()) {
    const Trace load = loader.open({.name = request.caller});
    add_load(trace, load, process.windows);
    if (!load.ok()) {
      return trace;
    }
    caller = load.libraries.front().path;
  }
  for (const std::string& name : request.loads) {
    add_load(trace, loader.open({.name = name, .caller = caller, .search = search}), process.windows);
  }
  return trace;
}

}  // namespace

int run_trace(System& system, const TraceRequest& request, const Output& output) {
  Process process = process_to_trace(*with_credentials_hidden(system), request);
  process.executable = find_binary(system, process, request.file);
  LoaderOptions options;
  if (request.symbols) {
    options.check_symbols = [](const std::string& /*path*/) { return true; };
  }
  const Trace trace = follow_loads(*start_process(system, process, options), request, process);
  output.stream << (output.json ? trace_json(process.executable, trace)
                                : trace_text(process.executable, trace, output.style));
  if (surely_fails(trace)) {
    return kExitProblem;
  }
  return trace.ok() ? kExitOk : kExitUnknown;
}

}  // namespace whygpu
