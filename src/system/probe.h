#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/process.h"
#include "base/version.h"

namespace whygpu {

/// Asks one copy of the driver library for its devices, in a process with these variables.
struct ProbeRequest {
  std::string library;
  Variables variables;
  /// Many GPUs without the persistence daemon take over ten seconds to start.
  int seconds_allowed = 30;

  bool operator==(const ProbeRequest&) const = default;
};

struct ProbedDevice {
  std::string name;
  Version capability;
  std::uint64_t memory_bytes = 0;
  int multiprocessors = 0;
  std::string bus_id;
  std::string uuid;
};

struct Probe {
  enum class Outcome { answered, not_loaded, crashed, timed_out };

  Outcome outcome = Outcome::answered;
  std::string detail;  ///< The loader's error, or what happened: "crashed with SIGSEGV in cuInit".
  int init_error = 0;  ///< What cuInit returned.
  std::optional<Version> cuda;
  std::vector<ProbedDevice> devices;
};

}  // namespace whygpu
