#include "system/os/linux_signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/wait.h>

#include <algorithm>
#include <fstream>
#include <string>

#include "system/os/linux_spawn.h"

namespace whygpu {
namespace {

/// systemd and Slurm signal a job's processes one by one. This is how long they get to reach the witness.
constexpr std::chrono::milliseconds kTimeToReachAll(20);

bool is_stop_signal(int number) { return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU; }

/// It runs another program so that `pkill whygpu` passes it by, and is not taken for a signal to the group.
pid_t start_witness() {
  const pid_t witness = fork_child();
  if (witness == 0) {
    become({.program = "/bin/sleep", .arguments = {"sleep", "1000000000"}}, {kOurStream, kOurStream, kOurStream});
    pause();
    _exit(0);
  }
  return std::max(witness, 0);
}

void end_witness(pid_t witness) {
  if (witness != 0) {
    kill(witness, SIGKILL);
    waitpid(witness, nullptr, 0);
  }
}

/// A bit for each signal, from the lowest.
std::uint64_t pending_in(pid_t witness) {
  std::ifstream status("/proc/" + std::to_string(witness) + "/status");
  for (std::string word; status >> word && word != "ShdPnd:";) {
  }
  std::uint64_t pending = 0;
  status >> std::hex >> pending;
  return pending;
}

}  // namespace

SignalForwarder::SignalForwarder() {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, &earlier_mask_);
  signals_ = Descriptor(signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK));
  // Whoever started this program may have it ignored, and then no status is kept.
  earlier_child_action_ = std::signal(SIGCHLD, SIG_DFL);
}

SignalForwarder::~SignalForwarder() {
  end();
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void SignalForwarder::restore_in_child() const {
  std::signal(SIGCHLD, earlier_child_action_);
  sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
}

void SignalForwarder::begin(pid_t child) {
  child_ = child;
  witness_ = start_witness();
}

void SignalForwarder::forget(pid_t ended) { witness_ = ended == witness_ ? 0 : witness_; }

void SignalForwarder::end() {
  end_witness(std::exchange(witness_, 0));
  collect();
  received_.clear();
}

bool SignalForwarder::asked_to_end() {
  collect();
  return std::ranges::any_of(received_, [](const Received& one) {
    return one.number == SIGINT || one.number == SIGTERM || one.number == SIGHUP || one.number == SIGQUIT;
  });
}

void SignalForwarder::collect() {
  for (signalfd_siginfo sent{}; read(signals_.number(), &sent, sizeof sent) > 0;) {
    const int number = static_cast<int>(sent.ssi_signo);
    const auto sender = static_cast<pid_t>(sent.ssi_pid);
    // Stopping and continuing cancel each other, as they do in the kernel and so in the witness.
    if (number == SIGCONT || is_stop_signal(number)) {
      std::erase_if(received_, [](const Received& one) { return one.number == SIGCONT || is_stop_signal(one.number); });
      stop_signal_ = number == SIGCONT ? 0 : number;
    }
    // SIGPIPE comes from ourselves. What the child sends to its parent is not sent back.
    if (number != SIGCHLD && sender != getpid() && sender != child_) {
      const bool is_key = number == SIGINT || number == SIGQUIT || number == SIGTSTP;
      received_.push_back({number, is_key && sent.ssi_code == SI_KERNEL});
    }
  }
}

void SignalForwarder::forward(bool child_is_stopped) {
  using Clock = std::chrono::steady_clock;
  collect();
  bool is_due = !received_.empty();
  // A signal that only the witness got must not stay there, where it would hide a later one.
  if (!is_due && Clock::now() >= next_look_) {
    is_due = pending_in(witness_) != 0;
    next_look_ = Clock::now() + kTimeToReachAll;
  }
  if (is_due) {
    for (const auto until = Clock::now() + kTimeToReachAll; Clock::now() < until; collect()) {
      pollfd more{signals_.number(), POLLIN, 0};
      poll(&more, 1, 2);
    }
    pass_on_received();
  } else if (child_is_stopped && stop_signal_ != 0) {
    stop_too();
  }
}

void SignalForwarder::pass_on_received() {
  // A pending signal cannot be taken away, so the next witness takes over. In this order neither misses one.
  const pid_t witness = std::exchange(witness_, start_witness());
  collect();
  const std::uint64_t witnessed = pending_in(witness);
  end_witness(witness);
  // Started in our place it would lead our group, so the new one that it has made would be the same.
  const bool leads_in_our_place = getpgrp() == getpid() && getpgid(child_) == child_;
  for (const Received& one : std::exchange(received_, {})) {
    if (!one.from_keyboard && ((witnessed >> (one.number - 1)) & 1U) == 0) {
      kill(child_, one.number);
    } else if (leads_in_our_place) {
      kill(-child_, one.number);
    }
  }
}

void SignalForwarder::stop_too() {
  const int number = std::exchange(stop_signal_, 0);
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  std::raise(number);
  sigprocmask(SIG_UNBLOCK, &only, nullptr);
  sigprocmask(SIG_BLOCK, &only, nullptr);
}

}  // namespace whygpu
