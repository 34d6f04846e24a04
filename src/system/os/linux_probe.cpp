#include "system/os/linux_probe.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <list>
#include <map>
#include <thread>

#include "system/os/linux_system.h"
#include "system/probe_protocol.h"

namespace whygpu {
namespace {

std::vector<char*> null_ended_pointers(Strings& texts) {
  std::vector<char*> pointers;
  for (std::string& text : texts) {
    pointers.push_back(text.data());
  }
  pointers.push_back(nullptr);
  return pointers;
}

std::string signal_name(int number) {
  const std::map<int, std::string> names{{SIGSEGV, "SIGSEGV"}, {SIGBUS, "SIGBUS"}, {SIGABRT, "SIGABRT"},
                                         {SIGILL, "SIGILL"},   {SIGFPE, "SIGFPE"}, {SIGKILL, "SIGKILL"}};
  return names.contains(number) ? names.at(number) : "signal " + std::to_string(number);
}

class ProbingLinuxSystem final : public LinuxSystem {
 public:
  using LinuxSystem::LinuxSystem;

  void begin_probe(const ProbeRequest& request) override;
  Answer<Probe> probe(const ProbeRequest& request) override;

 private:
  std::list<LinuxProbe> probes_;
};

}  // namespace

void begin_probe_child() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  report_probe_call("dlopen");
}

void end_probe_child() { std::_Exit(0); }

LinuxProbe::LinuxProbe(ProbeRequest request)
    : request_(std::move(request)),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(request_.seconds_allowed)) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    return;
  }
  output_ = Descriptor(ends[0]);
  const Descriptor childs_end(ends[1]);

  Strings arguments{"whygpu", std::string(kProbeArgument), request_.library};
  Strings assignments;
  for (const auto& [name, value] : request_.variables) {
    assignments.push_back(name + "=" + value);
  }
  const std::vector<char*> argument_pointers = null_ended_pointers(arguments);
  const std::vector<char*> variable_pointers = null_ended_pointers(assignments);
  // posix_spawn can change the folder only from glibc 2.29 on.
  child_ = fork();
  if (child_ == 0) {
    // A child that is stuck in the kernel outlives us, so it must not hold the user's pipes open.
    dup2(childs_end.number(), STDOUT_FILENO);
    fcntl(STDOUT_FILENO, F_SETFD, 0);
    const int nothing = open("/dev/null", O_RDWR);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDERR_FILENO);
    // From there, no relative name in a run path or in the driver's own code leads into the user's working folder.
    if (chdir("/") == 0) {
      execve("/proc/self/exe", argument_pointers.data(), variable_pointers.data());
    }
    std::_Exit(1);
  }
  child_ = std::max(child_, 0);
}

LinuxProbe::~LinuxProbe() {
  if (child_ != 0) {
    kill(child_, SIGKILL);
    // Not even SIGKILL ends a process that is stuck in the driver, so it is not waited for.
    waitpid(child_, nullptr, WNOHANG);
  }
}

std::optional<Probe> LinuxProbe::answer() {
  using std::chrono::milliseconds;
  constexpr std::size_t kMostOutput = 1 << 20;
  std::string output;
  std::array<char, 16384> block{};
  while (child_ != 0 && output.size() < kMostOutput) {
    const auto left = std::chrono::duration_cast<milliseconds>(deadline_ - std::chrono::steady_clock::now());
    pollfd watched{output_.number(), POLLIN, 0};
    const int ready = poll(&watched, 1, static_cast<int>(std::max(left, milliseconds(0)).count()));
    if (ready == 0) {
      return broken_probe(output, Probe::Outcome::timed_out,
                          "hung for " + std::to_string(request_.seconds_allowed) + " s");
    }
    const ssize_t size = ready < 0 ? -1 : read(output_.number(), block.data(), block.size());
    if (size < 0 && errno == EINTR) {
      continue;
    }
    if (size <= 0) {
      return broken_probe(output, Probe::Outcome::crashed, how_it_ended());
    }
    output.append(block.data(), static_cast<std::size_t>(size));
    if (auto probe = finished_probe(output)) {
      return probe;
    }
  }
  return std::nullopt;
}

std::string LinuxProbe::how_it_ended() {
  // The pipe closes a moment before the process is gone.
  int status = 0;
  pid_t ended = 0;
  while ((ended = waitpid(child_, &status, WNOHANG)) == 0 && std::chrono::steady_clock::now() < deadline_) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (ended != 0) {
    child_ = 0;
  }
  if (ended <= 0) {
    return "crashed";
  }
  return WIFSIGNALED(status) ? "crashed with " + signal_name(WTERMSIG(status))
                             : "ended the process with status " + std::to_string(WEXITSTATUS(status));
}

void ProbingLinuxSystem::begin_probe(const ProbeRequest& request) {
  if (is_running() && !first_where(probes_, [&](const LinuxProbe& begun) { return begun.request() == request; })) {
    probes_.emplace_back(request);
  }
}

Answer<Probe> ProbingLinuxSystem::probe(const ProbeRequest& request) {
  begin_probe(request);
  const auto begun =
      std::find_if(probes_.begin(), probes_.end(), [&](const LinuxProbe& one) { return one.request() == request; });
  if (begun == probes_.end()) {
    return Gap::not_recorded;
  }
  const std::optional<Probe> answer = begun->answer();
  probes_.erase(begun);
  return answer ? Answer<Probe>(*answer) : Gap::not_recorded;
}

std::unique_ptr<System> open_system(const std::string& root) { return std::make_unique<ProbingLinuxSystem>(root); }

}  // namespace whygpu
