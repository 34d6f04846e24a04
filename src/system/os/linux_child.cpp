#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <optional>

#include "system/child.h"
#include "system/os/linux_child_output.h"
#include "system/os/linux_signals.h"
#include "system/os/linux_spawn.h"

namespace whygpu {
namespace {

using Streams = ChildRequest::Streams;

/// Starting CUDA takes longer than this, and its device files then stay open until the process ends.
constexpr std::chrono::milliseconds kWatchInterval(50);

/// Otherwise the next file to be opened takes a closed stream's number, and gets what is written to that stream.
void occupy_standard_descriptors() {
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
  }
}

bool holds_gpu_device(const std::string& pid) {
  const std::filesystem::directory_iterator end;
  std::error_code error;  // A process may end at any moment.
  std::error_code ignored;
  for (std::filesystem::directory_iterator file("/proc/" + pid + "/fd", error); file != end; file.increment(error)) {
    const std::string target = std::filesystem::read_symlink(*file, ignored).string();
    if (target.starts_with("/dev/nvidia") || target == "/dev/dxg") {
      return true;
    }
  }
  for (std::filesystem::directory_iterator task("/proc/" + pid + "/task", error); task != end; task.increment(error)) {
    std::ifstream children(task->path() / "children");
    for (std::string child; children >> child;) {
      if (holds_gpu_device(child)) {
        return true;
      }
    }
  }
  return false;
}

class LinuxChild {
 public:
  explicit LinuxChild(const ChildRequest& request)
      : request_(request), stands_in_(request.streams == Streams::passed_through), output_(request, result_) {}

  ChildResult run() {
    start_and_wait();
    output_.finish();
    return result_;
  }

  [[noreturn]] void run_in_our_place(const Epilogue& epilogue) {
    // Its orphans then become our children, which is how we know that there are any.
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    start_and_wait();
    result_.left_running = waitpid(-1, nullptr, WNOHANG) >= 0;
    prctl(PR_SET_CHILD_SUBREAPER, 0);
    // In a process of its own, not even a crash changes how this one ends.
    const pid_t writer = fork_child();
    if (writer == 0) {
      output_.finish();
      output_.leave_relay();
      epilogue.run(result_);
      _exit(0);
    }
    if (writer < 0) {
      output_.finish();
    }
    if ((writer < 0 || !epilogue_ends_well(writer)) && is_ready(STDERR_FILENO, POLLOUT, 0)) {
      write_some_errors(epilogue.if_cut_short);
    }
    end_like_child();
  }

 private:
  using Clock = std::chrono::steady_clock;

  void start_and_wait() {
    start();
    if (pid_ > 0) {
      wait_for_end();
    }
    signals_.end();
  }

  void start() {
    const Descriptor errors = output_.open_channel();
    ChildChannel failure = pipe_channel();
    const ChildChannel go = pipe_channel();
    pid_ = fork_child();
    int error = errno;
    if (pid_ == 0) {
      is_ready(go.ours.number(), POLLIN, -1);  // Until there is a witness, a signal to the group would come twice.
      signals_.restore_in_child();
      error = become(request_, stands_in_ ? ChildStreams{kOurStream, kOurStream, errors.number()}
                                          : ChildStreams{kNullStream, errors.number(), errors.number()});
      _exit(write(failure.childs.number(), &error, sizeof error) < 0 ? 1 : 0);
    }
    failure.childs = Descriptor();
    if (pid_ > 0) {
      signals_.begin(pid_);
    }
    if (pid_ < 0 || write(go.childs.number(), "", 1) < 0 || read(failure.ours.number(), &error, sizeof error) > 0) {
      result_.start_error = std::strerror(error);
    }
  }

  /// The child's status, if it has ended.
  std::optional<int> reap() {
    std::optional<int> ending;
    int status = 0;
    for (pid_t changed = 0;
         (changed = waitpid(stands_in_ ? -1 : pid_, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
      const bool has_ended = WIFEXITED(status) || WIFSIGNALED(status);
      if (changed == pid_) {
        is_stopped_ = WIFSTOPPED(status);
        ending = has_ended ? std::optional(status) : std::nullopt;
      } else if (has_ended) {
        signals_.forget(changed);
      }
    }
    return ending;
  }

  void wait_for_end() {
    const auto deadline = Clock::now() + std::chrono::seconds(request_.seconds_allowed);
    auto next_look = Clock::now();
    std::optional<int> status;
    while (!(status = reap())) {
      if (request_.seconds_allowed > 0 && Clock::now() > deadline) {
        // It is not waited for: not even this ends a process that is stuck in the driver.
        kill(pid_, SIGKILL);
        result_.timed_out = true;
        status = SIGKILL;
        break;
      }
      if (stands_in_ && !result_.opened_gpu && Clock::now() >= next_look) {
        result_.opened_gpu = holds_gpu_device(std::to_string(pid_));
        next_look = Clock::now() + kWatchInterval;
      }
      std::array<pollfd, 2> watched{{output_.awaited(), {signals_.descriptor(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), static_cast<int>(kWatchInterval.count()));
      if (watched[0].revents != 0) {
        output_.step();
      }
      if (watched[1].revents != 0) {
        output_.follow_window_size();
      }
      signals_.forward(is_stopped_);
    }
    result_.signal = WIFSIGNALED(*status) ? WTERMSIG(*status) : 0;
    result_.status = result_.signal != 0 ? 128 + result_.signal : WEXITSTATUS(*status);
  }

  /// Ctrl-C cuts it short, but only after a moment: a second one must not cost the end of the command's traceback.
  bool epilogue_ends_well(pid_t writer) {
    auto deadline = Clock::time_point::max();
    int status = 0;
    while (waitpid(writer, &status, WNOHANG) == 0) {
      if (Clock::now() > deadline) {
        return false;
      }
      is_ready(signals_.descriptor(), POLLIN, static_cast<int>(kWatchInterval.count()));
      if (signals_.asked_to_end()) {
        deadline = std::min(deadline, Clock::now() + std::chrono::seconds(1));
      }
    }
    return status == 0;
  }

  [[noreturn]] void end_like_child() const {
    if (result_.signal != 0) {
      prctl(PR_SET_DUMPABLE, 0);  // A core file of ours would replace the command's.
      std::signal(result_.signal, SIG_DFL);
      std::raise(result_.signal);
      sigset_t only;
      sigemptyset(&only);
      sigaddset(&only, result_.signal);
      sigprocmask(SIG_UNBLOCK, &only, nullptr);
    }
    _exit(result_.exit_code());
  }

  const ChildRequest& request_;
  bool stands_in_;
  ChildResult result_;
  ChildOutput output_;
  SignalForwarder signals_;
  pid_t pid_ = 0;
  bool is_stopped_ = false;
};

}  // namespace

ChildResult run_child(const ChildRequest& request) {
  occupy_standard_descriptors();
  return LinuxChild(request).run();
}

void run_in_our_place(const ChildRequest& request, const Epilogue& epilogue) {
  occupy_standard_descriptors();
  LinuxChild(request).run_in_our_place(epilogue);
}

void survive_closed_pipes() {
  occupy_standard_descriptors();
  // Unlike SIG_IGN, a handler does not pass to a program that this one starts.
  if (std::signal(SIGPIPE, [](int /*signal*/) {}) == SIG_IGN) {
    std::signal(SIGPIPE, SIG_IGN);
  }
}

bool input_is_terminal() { return isatty(STDIN_FILENO) != 0; }

}  // namespace whygpu
