#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <termios.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>

#include "system/child.h"
#include "system/os/linux_file.h"

namespace whygpu {
namespace {

using Streams = ChildRequest::Streams;

/// Starting CUDA takes longer than this, and its device files then stay open until the process ends.
constexpr std::chrono::milliseconds kWatchInterval(50);

struct ChildChannel {
  Descriptor ours;
  Descriptor childs;
};

/// Otherwise the next file to be opened takes a closed stream's number, and gets what is written to that stream.
void occupy_standard_descriptors() {
  for (int number = 0; number <= STDERR_FILENO; ++number) {
    if (fcntl(number, F_GETFD) < 0) {
      open("/dev/null", O_RDONLY | O_CLOEXEC);
    }
  }
}

ChildChannel pipe_channel() {
  std::array<int, 2> ends{-1, -1};
  return pipe2(ends.data(), O_CLOEXEC) == 0 ? ChildChannel{Descriptor(ends[0]), Descriptor(ends[1])} : ChildChannel();
}

void copy_window_size(const Descriptor& terminal) {
  if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
    ioctl(terminal.number(), TIOCSWINSZ, &size);
  }
}

/// A terminal that changes no byte, so that the child still draws its progress bars and colours.
ChildChannel terminal_channel() {
  Descriptor ours(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  if (ours.number() < 0 || unlockpt(ours.number()) != 0) {
    return pipe_channel();
  }
  Descriptor childs(open(ptsname(ours.number()), O_RDWR | O_NOCTTY | O_CLOEXEC));
  termios settings{};
  cfmakeraw(&settings);
  tcsetattr(childs.number(), TCSANOW, &settings);
  copy_window_size(ours);
  return {std::move(ours), std::move(childs)};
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

std::vector<char*> exec_list(Strings& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

class LinuxChild {
 public:
  explicit LinuxChild(const ChildRequest& request)
      : request_(request), stands_in_(request.streams == Streams::passed_through), lines_(request.filter) {
    occupy_standard_descriptors();
    const bool drawn = request.streams != Streams::captured && isatty(STDERR_FILENO) != 0;
    channel_ = drawn ? terminal_channel() : pipe_channel();
    sigset_t watched;
    sigemptyset(&watched);
    for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGWINCH, SIGPIPE}) {
      sigaddset(&watched, number);
    }
    sigprocmask(SIG_BLOCK, &watched, &earlier_mask_);
    signals_ = Descriptor(signalfd(-1, &watched, SFD_CLOEXEC | SFD_NONBLOCK));
    // Whoever started this program may have it ignored, and then no status is kept.
    std::signal(SIGCHLD, SIG_DFL);
  }
  LinuxChild(const LinuxChild&) = delete;
  LinuxChild& operator=(const LinuxChild&) = delete;
  ~LinuxChild() { sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr); }

  ChildResult run() {
    start();
    if (pid_ > 0) {
      wait_for_end();
    }
    return result_;
  }

 private:
  void start() {
    Strings arguments = request_.arguments;
    Strings assignments;
    for (const auto& [name, value] : request_.variables) {
      assignments.push_back(name + "=" + value);
    }
    ChildChannel failure = pipe_channel();
    pid_ = fork();
    int error = errno;
    if (pid_ == 0) {
      prepare_child();
      // Unlike execve, it gives a script without a "#!" line to the shell.
      if (request_.working_folder.empty() || chdir(request_.working_folder.c_str()) == 0) {
        execvpe(request_.program.c_str(), exec_list(arguments).data(), exec_list(assignments).data());
      }
      error = errno;
      _exit(write(failure.childs.number(), &error, sizeof error) < 0 ? 1 : 0);
    }
    failure.childs = Descriptor();
    channel_.childs = Descriptor();
    if (pid_ < 0 || read(failure.ours.number(), &error, sizeof error) > 0) {
      result_.start_error = std::strerror(error);
    }
    fcntl(channel_.ours.number(), F_SETFL, O_NONBLOCK);
  }

  void prepare_child() const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, &earlier_mask_, nullptr);
    dup2(channel_.childs.number(), STDERR_FILENO);
    if (!stands_in_) {
      dup2(STDERR_FILENO, STDOUT_FILENO);
      dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    }
  }

  void wait_for_end() {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + std::chrono::seconds(request_.seconds_allowed);
    auto next_look = Clock::now();
    int status = 0;
    while (waitpid(pid_, &status, WNOHANG) == 0) {
      if (request_.seconds_allowed > 0 && Clock::now() > deadline) {
        // It is not waited for: not even this ends a process that is stuck in the driver.
        kill(pid_, SIGKILL);
        result_.timed_out = true;
        status = SIGKILL;
        break;
      }
      std::array<pollfd, 2> watched{{{channel_.ours.number(), POLLIN, 0}, {signals_.number(), POLLIN, 0}}};
      poll(watched.data(), watched.size(), static_cast<int>(kWatchInterval.count()));
      take_output();
      pass_signals_on();
      if (stands_in_ && !result_.opened_gpu && Clock::now() >= next_look) {
        result_.opened_gpu = holds_gpu_device(std::to_string(pid_));
        next_look = Clock::now() + kWatchInterval;
      }
    }
    // A process that it left running may write for ever, so only what a full pipe can hold is still taken.
    for (int blocks = 0; blocks < 32 && take_output(); ++blocks) {
    }
    show(lines_.rest());
    pass_signals_on(false);
    result_.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
    result_.status = result_.signal != 0 ? 128 + result_.signal : WEXITSTATUS(status);
  }

  void show(const std::string& lines) {
    result_.keep(lines);
    std::fwrite(lines.data(), 1, lines.size(), stderr);
  }

  bool take_output() {
    std::array<char, 65536> block{};
    const ssize_t size = read(channel_.ours.number(), block.data(), block.size());
    if (size <= 0) {
      if (size == 0 || errno != EAGAIN) {
        channel_.ours = Descriptor();
      }
      return false;
    }
    const std::string_view text(block.data(), static_cast<std::size_t>(size));
    if (request_.streams == Streams::shown) {
      show(lines_.add(text));
      return true;
    }
    result_.keep(text);
    if (stands_in_ && std::fwrite(text.data(), 1, text.size(), stderr) != text.size() && errno == EPIPE) {
      channel_.ours = Descriptor();  // Its reader has gone, which the child must find out too.
    }
    return true;
  }

  void pass_signals_on(bool child_runs = true) {
    for (signalfd_siginfo sent{}; read(signals_.number(), &sent, sizeof sent) > 0;) {
      const int number = static_cast<int>(sent.ssi_signo);
      if (number == SIGWINCH) {
        copy_window_size(channel_.ours);
      } else if (child_runs && number != SIGCHLD && number != SIGPIPE &&
                 (sent.ssi_code != SI_KERNEL || number == SIGHUP)) {
        // The keys of the terminal have reached the child already.
        kill(pid_, number);
      }
    }
  }

  const ChildRequest& request_;
  bool stands_in_;
  WholeLines lines_;
  ChildChannel channel_;
  sigset_t earlier_mask_{};
  Descriptor signals_;
  pid_t pid_ = 0;
  ChildResult result_;
};

}  // namespace

ChildResult run_child(const ChildRequest& request) { return LinuxChild(request).run(); }

void die_like(const ChildResult& result) {
  if (result.signal != 0) {
    const rlimit no_core_file{0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::signal(result.signal, SIG_DFL);
    std::raise(result.signal);
  }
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
