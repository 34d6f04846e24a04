#include "system/os/linux_spawn.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace whygpu {
namespace {

std::vector<char*> exec_list(Strings& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

void redirect(ChildStreams streams) {
  // Where one of our own streams is closed, a source may have its number. So all are moved out of the way first.
  for (int& source : streams) {
    source = source == kNullStream ? open("/dev/null", O_RDWR | O_CLOEXEC) : source;
    source = source < 0 ? source : fcntl(source, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  }
  int number = STDIN_FILENO;
  for (const int source : streams) {
    if (source >= 0) {
      dup2(source, number);
    }
    ++number;
  }
}

}  // namespace

pid_t fork_child() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) {
      _exit(1);
    }
  }
  return child;
}

int become(const ChildRequest& request, ChildStreams streams) {
  Strings arguments = request.arguments;
  Strings assignments;
  for (const auto& [name, value] : request.variables) {
    assignments.push_back(name + "=" + value);
  }
  redirect(streams);
  if (request.working_folder.empty() || chdir(request.working_folder.c_str()) == 0) {
    // Unlike execve, it gives a script without a "#!" line to the shell.
    execvpe(request.program.c_str(), exec_list(arguments).data(), exec_list(assignments).data());
  }
  return errno;
}

}  // namespace whygpu
