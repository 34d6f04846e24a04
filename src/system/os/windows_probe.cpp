#include <array>
#include <chrono>
#include <cstdio>
#include <list>

#include "base/input_error.h"
#include "system/os/windows_system.h"
#include "system/probe_protocol.h"

namespace whygpu {
namespace {

/// Closing it ends the processes in it.
Handle job_that_kills() {
  Handle job = own(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  return job;
}

std::string read_what_waits(HANDLE pipe) {
  DWORD size = 0;
  if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr) == 0 || size == 0) {
    return "";
  }
  std::string bytes(size, '\0');
  return ReadFile(pipe, bytes.data(), size, &size, nullptr) != 0 ? bytes.substr(0, size) : "";
}

std::string how_child_ended(HANDLE child) {
  constexpr DWORD kFirstException = 0x80000000;
  DWORD code = 0;
  GetExitCodeProcess(child, &code);
  if (code < kFirstException) {
    return "ended the process with status " + std::to_string(code);
  }
  std::array<char, 16> hexadecimal{};
  std::snprintf(hexadecimal.data(), hexadecimal.size(), "0x%08X", static_cast<unsigned>(code));
  return "crashed with exception " + std::string(hexadecimal.data());
}

LONG WINAPI end_with_exception_code(EXCEPTION_POINTERS* crash) {
  TerminateProcess(GetCurrentProcess(), crash->ExceptionRecord->ExceptionCode);
  return EXCEPTION_EXECUTE_HANDLER;
}

/// A child process that asks the driver. It starts at once, and is killed when this goes, or when we do.
class WindowsProbe {
 public:
  explicit WindowsProbe(ProbeRequest request);

  const ProbeRequest& request() const { return request_; }
  /// Waits until the time is up at most. Nothing if the child did not get as far as the driver.
  std::optional<Probe> answer();

 private:
  void start(HANDLE childs_output);

  ProbeRequest request_;
  std::chrono::steady_clock::time_point deadline_;
  Handle output_;
  Handle child_;
  Handle job_;
};

WindowsProbe::WindowsProbe(ProbeRequest request)
    : request_(std::move(request)),
      deadline_(std::chrono::steady_clock::now() + std::chrono::seconds(request_.seconds_allowed)) {
  constexpr DWORD kPipeSize = 1 << 16;
  HANDLE ours = nullptr;
  HANDLE theirs = nullptr;
  if (CreatePipe(&ours, &theirs, nullptr, kPipeSize) != 0) {
    output_ = own(ours);
    start(own(theirs).get());
  }
}

void WindowsProbe::start(HANDLE childs_output) {
  constexpr DWORD kLongestOwnPath = 32768;
  std::wstring program(kLongestOwnPath, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), kLongestOwnPath));
  // A file's name holds no quotation mark and does not end with a backslash.
  std::wstring command = widen("whygpu " + std::string(kProbeArgument) + " \"" + request_.library + "\"");
  std::wstring variables = variable_block(request_.variables);

  // A child that is stuck in the kernel outlives us, so it inherits this one handle, and none of the user's pipes.
  SetHandleInformation(childs_output, HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW startup{
      .StartupInfo = {.cb = sizeof startup, .dwFlags = STARTF_USESTDHANDLES, .hStdOutput = childs_output},
      .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data())};
  InitializeProcThreadAttributeList(startup.lpAttributeList, 1, 0, &size);
  UpdateProcThreadAttribute(startup.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, &childs_output,
                            sizeof(void*), nullptr, nullptr);
  // From there, no DLL that the driver opens by name comes out of the user's working folder.
  std::wstring system_folder(MAX_PATH, L'\0');
  system_folder.resize(GetSystemDirectoryW(system_folder.data(), MAX_PATH));
  PROCESS_INFORMATION started{};
  if (CreateProcessW(program.c_str(), command.data(), nullptr, nullptr, TRUE,
                     EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | DETACHED_PROCESS, variables.data(),
                     system_folder.c_str(), &startup.StartupInfo, &started) != 0) {
    CloseHandle(started.hThread);
    child_ = own(started.hProcess);
    job_ = job_that_kills();
    AssignProcessToJobObject(job_.get(), child_.get());
  }
  DeleteProcThreadAttributeList(startup.lpAttributeList);
}

std::optional<Probe> WindowsProbe::answer() {
  constexpr std::size_t kMostOutput = 1 << 20;
  constexpr DWORD kMillisecondsBetweenLooks = 2;  // An anonymous pipe cannot be waited for.
  std::string output;
  while (child_ && output.size() < kMostOutput) {
    const bool ended = WaitForSingleObject(child_.get(), kMillisecondsBetweenLooks) != WAIT_TIMEOUT;
    output += read_what_waits(output_.get());
    if (auto probe = finished_probe(output)) {
      return probe;
    }
    if (ended) {
      return broken_probe(output, Probe::Outcome::crashed, how_child_ended(child_.get()));
    }
    if (std::chrono::steady_clock::now() >= deadline_) {
      return broken_probe(output, Probe::Outcome::timed_out,
                          "hung for " + std::to_string(request_.seconds_allowed) + " s");
    }
  }
  return std::nullopt;
}

class ProbingWindowsSystem final : public WindowsSystem {
 public:
  void begin_probe(const ProbeRequest& request) override {
    if (!first_where(probes_, [&](const WindowsProbe& begun) { return begun.request() == request; })) {
      probes_.emplace_back(request);
    }
  }

  Answer<Probe> probe(const ProbeRequest& request) override {
    begin_probe(request);
    const auto is_this_one = [&](const WindowsProbe& one) { return one.request() == request; };
    const std::optional<Probe> answer = first_where(probes_, is_this_one)->answer();
    probes_.remove_if(is_this_one);
    return answer ? Answer<Probe>(*answer) : Gap::not_recorded;
  }

 private:
  std::list<WindowsProbe> probes_;
};

}  // namespace

void begin_probe_child() {
  // A crash must open no dialog and start no debugger.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOGPFAULTERRORBOX | SEM_NOOPENFILEERRORBOX);
  SetUnhandledExceptionFilter(end_with_exception_code);
  report_probe_call("LoadLibrary");
}

void end_probe_child() {
  // An orderly exit would run the driver's own clean-up, which is slow.
  TerminateProcess(GetCurrentProcess(), 0);
  std::_Exit(0);
}

std::unique_ptr<System> open_system(const std::string& root) {
  if (!root.empty()) {
    throw InputError(InputError::Kind::usage,
                     "--root reads a Linux image, so it needs the Linux build: use it in WSL2");
  }
  // Otherwise a PATH entry on an empty card reader opens a dialog.
  SetErrorMode(SEM_FAILCRITICALERRORS | SEM_NOOPENFILEERRORBOX);
  return std::make_unique<ProbingWindowsSystem>();
}

}  // namespace whygpu
