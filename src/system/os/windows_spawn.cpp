#include "system/os/windows_spawn.h"

#include <vector>

namespace whygpu {
namespace {

Handle inheritable_copy(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return own(copy);
}

void set_job_limits(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

std::wstring own_program() {
  constexpr DWORD kLongestOwnPath = 32768;
  std::wstring program(kLongestOwnPath, L'\0');
  program.resize(GetModuleFileNameW(nullptr, program.data(), kLongestOwnPath));
  return program;
}

std::wstring variable_block(const Variables& variables) {
  std::wstring block;
  for (const auto& [name, value] : variables) {
    block += widen(name + "=" + value) + L'\0';
  }
  return block + L'\0';
}

}  // namespace

Spawned spawn(const SpawnRequest& request) {
  const std::array copies{inheritable_copy(request.streams[0]), inheritable_copy(request.streams[1]),
                          inheritable_copy(request.streams[2])};
  std::vector<HANDLE> inherited{copies[0].get(), copies[1].get(), copies[2].get()};
  SIZE_T size = 0;
  InitializeProcThreadAttributeList(nullptr, 1, 0, &size);
  std::vector<char> storage(size);
  STARTUPINFOEXW start{
      .StartupInfo = {.cb = static_cast<DWORD>(request.is_helper ? sizeof start : sizeof start.StartupInfo),
                      .dwFlags = STARTF_USESTDHANDLES,
                      .hStdInput = inherited[0],
                      .hStdOutput = inherited[1],
                      .hStdError = inherited[2]},
      .lpAttributeList = reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage.data())};
  InitializeProcThreadAttributeList(start.lpAttributeList, 1, 0, &size);
  if (request.is_helper) {
    std::erase(inherited, nullptr);
    UpdateProcThreadAttribute(start.lpAttributeList, 0, PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited.data(),
                              sizeof(HANDLE) * inherited.size(), nullptr, nullptr);
  }

  std::wstring line = widen(request.line);
  std::wstring block = request.variables ? variable_block(*request.variables) : L"";
  const std::wstring program = request.is_helper ? own_program() : L"";
  const std::wstring folder = widen(request.is_helper ? system32_folder() : request.working_folder);
  // It must be in the job before it can start a process of its own.
  const DWORD flags = request.flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT |
                      (request.is_helper ? EXTENDED_STARTUPINFO_PRESENT : 0);
  PROCESS_INFORMATION started{};
  const bool runs = CreateProcessW(program.empty() ? nullptr : program.c_str(), line.data(), nullptr, nullptr, TRUE,
                                   flags, block.empty() ? nullptr : block.data(),
                                   folder.empty() ? nullptr : folder.c_str(), &start.StartupInfo, &started) != 0;
  const DWORD error = GetLastError();
  DeleteProcThreadAttributeList(start.lpAttributeList);
  if (!runs) {
    return {.error = error};
  }
  if (request.job != nullptr) {
    AssignProcessToJobObject(request.job, started.hProcess);
  }
  ResumeThread(own(started.hThread).get());
  return {.process = own(started.hProcess)};
}

std::string system32_folder() {
  std::array<wchar_t, MAX_PATH> folder{};
  GetSystemDirectoryW(folder.data(), MAX_PATH);
  return narrow(folder.data());
}

Pipe make_pipe(DWORD size) {
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  return CreatePipe(&reading, &writing, nullptr, size) != 0 ? Pipe{own(reading), own(writing)} : Pipe{};
}

std::string read_what_waits(HANDLE pipe) {
  DWORD size = 0;
  if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr) == 0 || size == 0) {
    return "";
  }
  std::string bytes(size, '\0');
  return ReadFile(pipe, bytes.data(), size, &size, nullptr) != 0 ? bytes.substr(0, size) : "";
}

Handle job_that_kills() {
  Handle job = own(CreateJobObjectW(nullptr, nullptr));
  set_job_limits(job.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);
  return job;
}

void release_members(HANDLE job) { set_job_limits(job, 0); }

}  // namespace whygpu
