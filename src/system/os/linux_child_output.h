// The channel that a child writes to, and the way from there to our standard error.
#pragma once

#include <poll.h>

#include <optional>
#include <string>

#include "system/child.h"
#include "system/os/linux_file.h"

namespace whygpu {

struct ChildChannel {
  Descriptor ours;
  Descriptor childs;
};

ChildChannel pipe_channel();

bool is_ready(int descriptor, short event, int milliseconds);

/// Writes no more than a pipe with any room takes at once, and returns the rest. Nothing if the reader has gone.
std::optional<std::string_view> write_some_errors(std::string_view text);

class ChildOutput {
 public:
  ChildOutput(const ChildRequest& request, ChildResult& result)
      : streams_(request.streams), lines_(request.filter), result_(result) {}

  /// The end that the child is to write to.
  Descriptor open_channel();

  /// A slow reader holds the child up, as it would without us, but never this process, which has signals to pass on.
  pollfd awaited() const;

  /// For when what is awaited is ready.
  void step();

  void follow_window_size() const;

  /// A process that the child left running may write for ever, so only what a full pipe can hold is still taken.
  void finish();

  /// If a process still has the channel, leaves one of our own to serve it for as long as it does.
  void leave_relay();

 private:
  void wait_and_step();

  bool take();

  void pass_on(const std::string& text);

  ChildRequest::Streams streams_;
  WholeLines lines_;
  ChildResult& result_;
  Descriptor source_;
  std::string waiting_;
};

}  // namespace whygpu
