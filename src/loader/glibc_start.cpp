#include "loader/glibc_start.h"

#include "base/path.h"

namespace whygpu {
namespace {

/// Why a file that the kernel must map cannot be used, if it cannot.
std::optional<Resolution> fault_of_start_file(System& system, const std::string& path, const std::string& needed_by) {
  Resolution fault{.name = path, .needed_by = needed_by, .rule = SearchRule::given_path};
  const auto summary = system.binary(path);
  if (summary && (*summary)->damage == Damage::none) {
    return std::nullopt;
  }
  fault.path = summary.absent() ? "" : path;
  if (summary) {
    fault.failure = LoadFailure::damaged;
    fault.detail = (*summary)->damage_detail;
  } else {
    fault.failure = summary.absent() ? LoadFailure::not_found : LoadFailure::unknown;
    fault.detail = summary.absent() ? "was not found" : "could not be read";
  }
  return fault;
}

void examine_interpreter(System& system, GlibcStart& start) {
  const LoadedFile& executable = *start.executable;
  const Binary& program = *executable.binary;
  const bool named = !program.interpreter.empty();
  const std::string path = named ? program.interpreter : GlibcPlatform::usual_interpreter(program.machine);
  const auto is_musl = [](const std::string& name) {
    return name.starts_with("libc.musl-") || contains(name, "ld-musl-");
  };
  const std::string* musl = is_musl(path) ? &path : first_where(program.needed, is_musl);
  const auto fault = fault_of_start_file(system, path, executable.path);
  if (fault && named) {
    start.trace.libraries.push_back(*fault);
  }
  const auto build = fault ? Gap::not_recorded : system.glibc_build(path);
  if (musl != nullptr || build.absent()) {
    const std::string loader = musl != nullptr ? "musl's loader" : path;
    start.unmodelled = "cannot be followed: the program uses " + loader + ", and only glibc's search is modelled";
    if (start.trace.ok()) {
      start.trace.libraries.push_back({.name = musl != nullptr ? *musl : path,
                                       .needed_by = executable.path,
                                       .failure = LoadFailure::unknown,
                                       .detail = start.unmodelled});
    }
  } else if (!fault) {
    start.interpreter = describe_loaded_file(system, path);
    start.build = build ? std::optional(*build) : std::nullopt;
  }
}

Strings names_in_preload_file(const std::string& text) {
  Strings names;
  for (const std::string& line : split(text, "\n")) {
    append(names, words(line.substr(0, line.find('#')), " \t:"));
  }
  return names;
}

Strings preloaded_names(System& system, const Process& process, bool secure) {
  Strings names = words(process.variable_or_empty("LD_PRELOAD"), " :");
  std::erase_if(names, [secure](const std::string& name) { return secure && contains(name, "/"); });
  append(names, system.excerpt("/etc/ld.so.preload", {"preloads", names_in_preload_file}).or_empty());
  return names;
}

}  // namespace

std::shared_ptr<LoadedFile> describe_loaded_file(System& system, const std::string& path) {
  const auto summary = system.binary(path);
  const bool was_read = summary && (*summary)->damage == Damage::none;
  return std::make_shared<LoadedFile>(LoadedFile{.path = path,
                                                 .origin = path::parent(path),
                                                 .binary = was_read ? *summary : std::make_shared<const Binary>(),
                                                 .identity = system.status(path).or_empty().identity,
                                                 .was_read = was_read});
}

GlibcStart examine_start(System& system, const Process& process) {
  GlibcStart start;
  const std::string path = process.executable.empty() ? "" : path::join(process.working_folder, process.executable);
  const std::shared_ptr<LoadedFile> executable = describe_loaded_file(system, path);
  const Binary& program = *executable->binary;
  const bool is_program =
      program.kind == Binary::Kind::program || (!program.interpreter.empty() && program.soname.empty());
  if (is_program) {
    // The kernel tells a program where it really is. A library knows only the path that it was opened by.
    executable->origin = path::parent(system.real_path(path));
  }
  start.executable = executable;
  start.secure = is_program && system.status(path).or_empty().set_id && !process.superuser;
  start.is_dynamic = program.has_dynamic_section;
  if (const auto fault = path.empty() ? std::nullopt : fault_of_start_file(system, path, "")) {
    start.trace.libraries.push_back(*fault);
  }
  examine_interpreter(system, start);
  start.preloads = preloaded_names(system, process, start.secure);
  if (start.secure && process.variable("LD_LIBRARY_PATH")) {
    start.trace.notes.emplace_back(
        "LD_LIBRARY_PATH is ignored, because the program is set-uid or set-gid, or has capabilities");
  }
  return start;
}

}  // namespace whygpu
