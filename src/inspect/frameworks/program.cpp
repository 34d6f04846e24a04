// A native program or library: all that is known of it is in its file and in those that it links.

#include <array>

#include "base/path.h"
#include "cuda/library_names.h"
#include "inspect/frameworks/model.h"

namespace whygpu {
namespace {

/// NVIDIA's libraries that a file names without linking them, and so may open at run time.
Strings names_opened_by(System& system, const std::string& file) {
  Strings names;
  for (const char* prefix : system.os() == Os::windows ? std::array{"cu", "nv"} : std::array{"libcu", "libnv"}) {
    for (const std::string& name : system.names_inside(file, prefix).or_empty()) {
      const auto library = parse_library_name(name);
      if (library && (library->from_driver() || !library->tag.empty())) {
        add_once(names, name);
      }
    }
  }
  return names;
}

}  // namespace

Framework read_program(LoadSession& session, const std::string& file) {
  System& system = session.system();
  Framework program{.name = "program", .title = path::name(file), .build = {.folder = path::parent(file)}};
  Build& build = program.build;
  build.gpu_code = read_gpu_code(system, file);
  bool links_cuda = parse_library_name(file).has_value();
  for (const Resolution& library : session.loader().startup().libraries) {
    links_cuda |= parse_library_name(library.name).has_value();
    if (!build.gpu_code && library.ok() && !parse_library_name(library.name)) {
      build.gpu_code = read_gpu_code(system, library.path);
    }
  }
  if (links_cuda || build.gpu_code || !names_opened_by(system, file).empty()) {
    build.kind = seen(Build::Kind::cuda, file);
  } else if (session.loader().startup().ok()) {
    // It may still load a plugin that uses CUDA.
    build.kind = {Build::Kind::cpu, Basis::inferred, file};
  }
  return program;
}

void load_program(LoadSession& session, const Framework& program) {
  const Trace startup = session.loader().startup();
  session.record(startup, {Stage::import});
  if (!startup.ok()) {
    return;
  }
  // Of several versions of one library, the program needs only one.
  const Strings names = names_opened_by(session.system().aside(), path::join(program.build.folder, program.title));
  for (const std::string& name : names) {
    session.attempt({.name = name});
  }
  for (const std::string& name : names) {
    const LibraryName library = *parse_library_name(name);
    const auto is_same_library = [&library](const LoadAttempt& load) {
      const auto other = parse_library_name(load.name);
      return other && other->same_library(library);
    };
    if (!library.from_driver() && first_where(session.loads(), is_same_library) == nullptr) {
      session.require({.name = name}, {Stage::optional, "what it opens at run time"});
    }
  }
  open_cudnn_parts(session, std::nullopt);
}

}  // namespace whygpu
