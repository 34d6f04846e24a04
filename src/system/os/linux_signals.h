// Lets a child get each signal that is meant for it exactly once.
#pragma once

#include <chrono>
#include <csignal>
#include <cstdint>
#include <vector>

#include "system/os/linux_file.h"

namespace whygpu {

/// While it lives, no signal acts on this process but SIGKILL and SIGSTOP.
///
/// The child stays in our process group, so that the terminal, job control and pipelines work as they would without us.
/// It then gets a signal to the group by itself, but not one to us alone, and nothing in a signal says which it is. So
/// the group has one more member, a witness that blocks every signal: what is pending there went to the whole group.
class SignalForwarder {
 public:
  SignalForwarder();
  SignalForwarder(const SignalForwarder&) = delete;
  SignalForwarder& operator=(const SignalForwarder&) = delete;
  ~SignalForwarder();

  /// For a new child, before it starts its program: gives it the mask and the dispositions that we were given.
  void restore_in_child() const;
  /// Can be read when a signal has come.
  int descriptor() const { return signals_.number(); }

  void begin(pid_t child);
  /// Passes on what the child has not had. If a job-control signal has stopped the child, stops this process as well.
  void forward(bool child_is_stopped);
  /// Must be told of each process that was waited for, since its number may be used again.
  void forget(pid_t ended);
  /// Ends the witness, and drops the signals that have come so far.
  void end();

  /// Whether a signal has come that asks a program to end.
  bool asked_to_end();

 private:
  struct Received {
    int number = 0;
    bool from_keyboard = false;
  };

  void collect();
  void pass_on_received();
  void stop_too();

  sigset_t earlier_mask_{};
  sighandler_t earlier_child_action_ = SIG_DFL;
  Descriptor signals_;
  pid_t child_ = 0;
  pid_t witness_ = 0;
  std::chrono::steady_clock::time_point next_look_;
  std::vector<Received> received_;
  int stop_signal_ = 0;
};

}  // namespace whygpu
