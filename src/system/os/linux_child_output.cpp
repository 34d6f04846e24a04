#include "system/os/linux_child_output.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <array>
#include <climits>
#include <filesystem>

namespace whygpu {
namespace {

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

void close_all_but(const std::vector<int>& kept) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    numbers.push_back(std::stoi(entry.path().filename()));
  }
  for (const int number : numbers) {
    if (!has(kept, number)) {
      close(number);
    }
  }
}

}  // namespace

ChildChannel pipe_channel() {
  std::array<int, 2> ends{-1, -1};
  return pipe2(ends.data(), O_CLOEXEC) == 0 ? ChildChannel{Descriptor(ends[0]), Descriptor(ends[1])} : ChildChannel();
}

std::optional<std::string_view> write_some_errors(std::string_view text) {
  const ssize_t written = write(STDERR_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF));
  if (written >= 0) {
    return text.substr(static_cast<std::size_t>(written));
  }
  if (errno == EPIPE) {
    return std::nullopt;
  }
  return errno == EAGAIN ? text : std::string_view();
}

bool is_ready(int descriptor, short event, int milliseconds) {
  pollfd watched{descriptor, event, 0};
  return poll(&watched, 1, milliseconds) > 0;
}

Descriptor ChildOutput::open_channel() {
  const bool drawn = streams_ != ChildRequest::Streams::captured && isatty(STDERR_FILENO) != 0;
  ChildChannel channel = drawn ? terminal_channel() : pipe_channel();
  source_ = std::move(channel.ours);
  fcntl(source_.number(), F_SETFL, O_NONBLOCK);
  return std::move(channel.childs);
}

pollfd ChildOutput::awaited() const {
  return waiting_.empty() ? pollfd{source_.number(), POLLIN, 0} : pollfd{STDERR_FILENO, POLLOUT, 0};
}

void ChildOutput::step() {
  if (waiting_.empty()) {
    take();
  } else if (const auto rest = write_some_errors(waiting_)) {
    waiting_.erase(0, waiting_.size() - rest->size());
  } else {
    waiting_.clear();
    if (streams_ == ChildRequest::Streams::passed_through) {
      source_ = Descriptor();  // The command must find out too.
    }
  }
}

void ChildOutput::follow_window_size() const { copy_window_size(source_); }

void ChildOutput::finish() {
  for (int blocks = 0; blocks < 32 && take(); ++blocks) {
  }
  pass_on(lines_.rest());
  while (!waiting_.empty()) {
    wait_and_step();
  }
}

void ChildOutput::leave_relay() {
  if (source_.number() >= 0 && fork() == 0) {
    // It holds no pipe, folder or terminal that somebody may be waiting for, and no signal reaches it.
    setsid();
    std::error_code ignored;
    std::filesystem::current_path("/", ignored);
    close_all_but({source_.number(), STDERR_FILENO});
    while (source_.number() >= 0) {
      wait_and_step();
    }
    _exit(0);
  }
}

void ChildOutput::wait_and_step() {
  const pollfd next = awaited();
  is_ready(next.fd, next.events, -1);
  step();
}

bool ChildOutput::take() {
  std::array<char, 65536> block{};
  const ssize_t size = read(source_.number(), block.data(), block.size());
  if (size <= 0) {
    if (size == 0 || errno != EAGAIN) {
      source_ = Descriptor();
    }
    return false;
  }
  const std::string_view text(block.data(), static_cast<std::size_t>(size));
  pass_on(streams_ == ChildRequest::Streams::shown ? lines_.add(text) : std::string(text));
  return true;
}

void ChildOutput::pass_on(const std::string& text) {
  result_.keep(text);
  if (streams_ != ChildRequest::Streams::captured) {
    waiting_ += text;
  }
}

}  // namespace whygpu
