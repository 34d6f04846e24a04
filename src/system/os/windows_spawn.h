// The one way to start a child, and the pipe and the job that go with it.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "system/os/windows_api.h"

namespace whygpu {

struct SpawnRequest {
  std::string line;
  std::optional<Variables> variables;  ///< Nothing for this program's.
  std::string working_folder;          ///< Empty for this program's.
  std::array<HANDLE, 3> streams{};     ///< Input, output and errors.
  HANDLE job = nullptr;
  DWORD flags = 0;
  /// It is this same program. It may outlive us, so it inherits only its streams, and none of the user's pipes. It
  /// starts in the system's folder, so that no DLL comes out of the user's.
  bool is_helper = false;
};

struct Spawned {
  Handle process;
  DWORD error = 0;  ///< Why there is no process.
};

Spawned spawn(const SpawnRequest& request);

std::string system32_folder();

struct Pipe {
  Handle reading;
  Handle writing;
};

Pipe make_pipe(DWORD size);
/// It never blocks.
std::string read_what_waits(HANDLE pipe);

/// Closing it ends the processes in it, unless they were released.
Handle job_that_kills();
void release_members(HANDLE job);

}  // namespace whygpu
