#include <array>
#include <chrono>
#include <iostream>

#include "base/path.h"
#include "system/child.h"
#include "system/os/windows_system.h"

// It needs windows.h before it.
#include <tlhelp32.h>

namespace whygpu {
namespace {

using Streams = ChildRequest::Streams;

bool is_batch_file(const std::string& program) {
  return lower(program).ends_with(".bat") || lower(program).ends_with(".cmd");
}

/// In the form that the C runtime takes apart again. On the way through a batch file, cmd knows nothing of \", so
/// there a quotation mark is doubled.
std::string quote_argument(const std::string& word, bool batch) {
  if (!word.empty() && word.find_first_of(batch ? " \t\"&|<>^(),;=%!" : " \t\n\"") == std::string::npos) {
    return word;
  }
  std::string quoted = "\"";
  std::size_t backslashes = 0;
  for (const char letter : word) {
    if (letter == '"') {
      quoted.append(backslashes, '\\') += batch ? '"' : '\\';
    }
    backslashes = letter == '\\' ? backslashes + 1 : 0;
    quoted += letter;
  }
  return quoted + std::string(backslashes, '\\') + '"';
}

/// Only cmd runs a batch file. Nothing hides a % from it on its command line, but it leaves a variable's value alone.
std::string line_to_start(const ChildRequest& request, Variables& variables) {
  const bool batch = is_batch_file(request.program);
  Strings words = request.arguments;
  words.front() = replace_all(request.program, "/", "\\");
  for (std::string& word : words) {
    word = quote_argument(word, batch);
  }
  if (!batch) {
    return join(words, " ");
  }
  variables["WHYGPU_BATCH_LINE"] = join(words, " ");
  std::array<wchar_t, MAX_PATH> system_folder{};
  GetSystemDirectoryW(system_folder.data(), MAX_PATH);
  return "\"" + narrow(system_folder.data()) + R"(\cmd.exe" /d /v:off /s /c "%WHYGPU_BATCH_LINE%")";
}

Handle inheritable_copy(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE, DUPLICATE_SAME_ACCESS);
  return own(copy);
}

bool job_has_driver_loaded(HANDLE job) {
  struct {
    JOBOBJECT_BASIC_PROCESS_ID_LIST list;
    std::array<ULONG_PTR, 255> room;
  } members{};
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &members, sizeof members, nullptr);
  const ULONG_PTR* ids = members.list.ProcessIdList;
  for (DWORD index = 0; index < members.list.NumberOfProcessIdsInList; ++index) {
    const Handle modules = own(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, static_cast<DWORD>(ids[index])));
    MODULEENTRY32W module{};
    module.dwSize = sizeof module;
    for (BOOL more = Module32FirstW(modules.get(), &module); more != 0; more = Module32NextW(modules.get(), &module)) {
      if (lower(narrow(module.szModule)) == "nvcuda.dll") {
        return true;
      }
    }
  }
  return false;
}

/// The console sends Ctrl-C to the child as well.
BOOL WINAPI leave_interrupt_to_child(DWORD event) { return event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT; }

/// Python writes to a pipe in the system's code page, which is neither the console's nor this program's.
std::wstring decode_output(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, bytes.data(), size, nullptr, 0) != 0) {
    return widen(bytes);
  }
  const auto code_page = WindowsSystem().registry_value(R"(HKLM\SYSTEM\CurrentControlSet\Control\Nls\CodePage)", "ACP");
  return widen(bytes, static_cast<unsigned>(to_integer(code_page.or_empty()).value_or(CP_UTF8)));
}

void show_lines(const std::string& lines, ChildResult& result) {
  result.keep(lines);
  std::cerr << lines;
}

bool take_waiting_output(HANDLE pipe, Streams streams, WholeLines& lines, ChildResult& result) {
  DWORD size = 0;
  if (PeekNamedPipe(pipe, nullptr, 0, nullptr, &size, nullptr) == 0 || size == 0) {
    return false;
  }
  std::string bytes(size, '\0');
  if (ReadFile(pipe, bytes.data(), size, &size, nullptr) == 0) {
    return false;
  }
  bytes.resize(size);
  if (streams == Streams::shown) {
    show_lines(lines.add(bytes), result);
    return true;
  }
  const bool pass_on = streams == Streams::passed_through;
  const std::wstring text = decode_output(bytes);
  result.keep(narrow(text));
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  if (pass_on && is_console(STD_ERROR_HANDLE)) {
    WriteConsoleW(errors, text.data(), static_cast<DWORD>(text.size()), &size, nullptr);
  } else if (pass_on) {
    WriteFile(errors, bytes.data(), size, &size, nullptr);
  }
  return true;
}

/// Null, with the reason in `error`, if it does not start.
Handle start_in_job(const ChildRequest& request, HANDLE job, HANDLE pipe, std::string& error) {
  if (is_batch_file(request.program) && join(request.arguments, "").find_first_of("\r\n") != std::string::npos) {
    error = "a batch file cannot be given an argument with a line break";
    return nullptr;
  }
  const bool stands_in = request.streams == Streams::passed_through;
  const Handle nothing = own(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  const Handle input = inheritable_copy(stands_in ? GetStdHandle(STD_INPUT_HANDLE) : nothing.get());
  const Handle errors = inheritable_copy(pipe);
  const Handle output = inheritable_copy(stands_in ? GetStdHandle(STD_OUTPUT_HANDLE) : errors.get());
  STARTUPINFOW start{};
  start.cb = sizeof start;
  start.dwFlags = STARTF_USESTDHANDLES;
  start.hStdInput = input.get();
  start.hStdOutput = output.get();
  start.hStdError = errors.get();

  Variables variables = request.variables;
  std::wstring line = widen(line_to_start(request, variables));
  std::wstring block = variable_block(variables);
  const std::wstring folder = widen(request.working_folder);
  PROCESS_INFORMATION started{};
  if (CreateProcessW(nullptr, line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT,
                     block.data(), folder.empty() ? nullptr : folder.c_str(), &start, &started) == 0) {
    error = error_text(GetLastError());
    return nullptr;
  }
  AssignProcessToJobObject(job, started.hProcess);
  ResumeThread(own(started.hThread).get());
  return own(started.hProcess);
}

void set_job_limits(HANDLE job, DWORD flags) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = flags | JOB_OBJECT_LIMIT_BREAKAWAY_OK;
  SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
}

}  // namespace

ChildResult run_child(const ChildRequest& request) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kWatchInterval(50);
  const bool stands_in = request.streams == Streams::passed_through;
  HANDLE reading = nullptr;
  HANDLE writing = nullptr;
  CreatePipe(&reading, &writing, nullptr, 1 << 20);
  const std::array pipe{own(reading), own(writing)};
  const Handle job = own(CreateJobObjectW(nullptr, nullptr));
  set_job_limits(job.get(), JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE);

  ChildResult result;
  const Handle child = start_in_job(request, job.get(), writing, result.start_error);
  if (!child) {
    return result;
  }
  SetConsoleCtrlHandler(leave_interrupt_to_child, TRUE);
  const auto deadline = Clock::now() + std::chrono::seconds(request.seconds_allowed);
  auto next_look = Clock::now();
  WholeLines lines([&request](std::string_view bytes) {
    const std::string line = narrow(decode_output(bytes));
    return request.filter ? request.filter(line) : line;
  });
  while (!result.timed_out &&
         WaitForSingleObject(child.get(), take_waiting_output(reading, request.streams, lines, result) ? 0 : 10) ==
             WAIT_TIMEOUT) {
    result.timed_out = request.seconds_allowed > 0 && Clock::now() > deadline;
    if (stands_in && !result.opened_gpu && Clock::now() >= next_look) {
      result.opened_gpu = job_has_driver_loaded(job.get());
      next_look = Clock::now() + kWatchInterval;
    }
  }
  take_waiting_output(reading, request.streams, lines, result);
  show_lines(lines.rest(), result);
  SetConsoleCtrlHandler(leave_interrupt_to_child, FALSE);
  if (stands_in) {
    set_job_limits(job.get(), 0);  // What the user's command has left running is its own affair.
  }
  DWORD status = 0;
  GetExitCodeProcess(child.get(), &status);
  result.status = static_cast<int>(status);
  return result;
}

void die_like(const ChildResult& /*result*/) {}

// Here such a write only ever fails.
void survive_closed_pipes() {}

bool input_is_terminal() { return is_console(STD_INPUT_HANDLE); }

}  // namespace whygpu
