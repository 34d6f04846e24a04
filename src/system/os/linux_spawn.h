// The one way to start a child: fork_child(), then become(). posix_spawn could not tie its life to ours.
#pragma once

#include <sys/types.h>

#include <array>

#include "system/child.h"

namespace whygpu {

/// As fork(), but the child is killed when this process ends.
pid_t fork_child();

/// What a child gets as its standard input, output and error: a descriptor, or one of these.
using ChildStreams = std::array<int, 3>;
constexpr int kOurStream = -1;
constexpr int kNullStream = -2;

/// Runs the request's program, with its arguments, variables and folder. Returns errno if it cannot.
int become(const ChildRequest& request, ChildStreams streams);

}  // namespace whygpu
