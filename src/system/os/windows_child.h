// The process that `run` leaves behind for a command's background processes, since Windows cannot fork.
#pragma once

#include <string_view>

namespace whygpu {

constexpr std::string_view kRelayArgument = "--relay-errors";

/// Copies standard input to standard error, until either is closed.
void run_relay();

}  // namespace whygpu
