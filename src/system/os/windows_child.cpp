#include "system/os/windows_child.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <iostream>

#include "base/path.h"
#include "system/child.h"
#include "system/os/windows_spawn.h"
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
  return "\"" + system32_folder() + R"(\cmd.exe" /d /v:off /s /c "%WHYGPU_BATCH_LINE%")";
}

std::vector<DWORD> members_of(HANDLE job) {
  struct {
    JOBOBJECT_BASIC_PROCESS_ID_LIST list;
    std::array<ULONG_PTR, 255> room;
  } members{};
  QueryInformationJobObject(job, JobObjectBasicProcessIdList, &members, sizeof members, nullptr);
  const ULONG_PTR* ids = members.list.ProcessIdList;
  std::vector<DWORD> narrowed(members.list.NumberOfProcessIdsInList);
  std::transform(ids, ids + narrowed.size(), narrowed.begin(), [](ULONG_PTR id) { return static_cast<DWORD>(id); });
  return narrowed;
}

bool has_driver_loaded(DWORD process) {
  const Handle modules = own(CreateToolhelp32Snapshot(TH32CS_SNAPMODULE, process));
  MODULEENTRY32W module{};
  module.dwSize = sizeof module;
  for (BOOL more = Module32FirstW(modules.get(), &module); more != 0; more = Module32NextW(modules.get(), &module)) {
    if (lower(narrow(module.szModule)) == "nvcuda.dll") {
      return true;
    }
  }
  return false;
}

/// A job may still list a process that has just ended.
bool is_still_running(DWORD process) {
  const Handle handle = own(OpenProcess(SYNCHRONIZE, FALSE, process));
  return handle && WaitForSingleObject(handle.get(), 0) == WAIT_TIMEOUT;
}

/// The console sends each event to the child as well. Where it is closing, this program ends once the handler returns,
/// and would take the child with it before that has tidied up.
BOOL WINAPI leave_event_to_child(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) {
    Sleep(INFINITE);
  }
  return TRUE;
}

/// Python writes to a pipe in the system's code page, which is neither the console's nor this program's.
std::wstring decode_output(std::string_view bytes) {
  const int size = static_cast<int>(bytes.size());
  if (MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, bytes.data(), size, nullptr, 0) != 0) {
    return widen(bytes);
  }
  const auto code_page = WindowsSystem().registry_value(R"(HKLM\SYSTEM\CurrentControlSet\Control\Nls\CodePage)", "ACP");
  return widen(bytes, static_cast<unsigned>(to_integer(code_page.or_empty()).value_or(CP_UTF8)));
}

/// False if nobody reads it any more.
bool pass_errors_on(std::string_view bytes) {
  HANDLE errors = GetStdHandle(STD_ERROR_HANDLE);
  DWORD written = 0;
  if (is_console(STD_ERROR_HANDLE)) {
    const std::wstring text = decode_output(bytes);
    WriteConsoleW(errors, text.data(), static_cast<DWORD>(text.size()), &written, nullptr);
    return true;
  }
  return WriteFile(errors, bytes.data(), static_cast<DWORD>(bytes.size()), &written, nullptr) != 0 ||
         GetFileType(errors) != FILE_TYPE_PIPE;
}

/// Starts this program again to serve the pipe.
void leave_relay(HANDLE pipe) {
  const DWORD console = is_console(STD_ERROR_HANDLE) ? CREATE_NEW_PROCESS_GROUP : DETACHED_PROCESS;
  spawn({.line = "whygpu " + std::string(kRelayArgument),
         .streams = {pipe, nullptr, GetStdHandle(STD_ERROR_HANDLE)},
         .flags = console,
         .is_helper = true});
}

/// Null, with the reason in `error`, if it does not start.
Handle start_in_job(const ChildRequest& request, HANDLE job, HANDLE pipe, std::string& error) {
  if (is_batch_file(request.program) && join(request.arguments, "").find_first_of("\r\n") != std::string::npos) {
    error = "a batch file cannot be given an argument with a line break";
    return nullptr;
  }
  const bool stands_in = request.streams == Streams::passed_through;
  const Handle nothing = own(CreateFileW(L"NUL", GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr));
  Variables variables = request.variables;
  const std::string line = line_to_start(request, variables);
  Spawned child = spawn({.line = line,
                         .variables = variables,
                         .working_folder = request.working_folder,
                         .streams = {stands_in ? GetStdHandle(STD_INPUT_HANDLE) : nothing.get(),
                                     stands_in ? GetStdHandle(STD_OUTPUT_HANDLE) : pipe, pipe},
                         .job = job});
  error = child.process ? "" : error_text(child.error);
  return std::move(child.process);
}

class WindowsChild {
 public:
  explicit WindowsChild(const ChildRequest& request)
      : request_(request), lines_([&request](std::string_view bytes) {
          const std::string line = narrow(decode_output(bytes));
          return request.filter ? request.filter(line) : line;
        }) {}

  /// Leaves the console's events to the child, until `leave_event_to_child` is taken off.
  ChildResult run() {
    Pipe pipe = make_pipe(1 << 20);
    pipe_ = std::move(pipe.reading);
    SetConsoleCtrlHandler(leave_event_to_child, TRUE);
    const Handle child = start_in_job(request_, job_.get(), pipe.writing.get(), result_.start_error);
    pipe.writing.reset();
    if (child) {
      wait_for_end(child.get());
    }
    return result_;
  }

  /// What the user's command has left running is its own affair. True if there is any such process.
  bool release_the_rest() {
    release_members(job_.get());
    const bool pipe_is_held = PeekNamedPipe(pipe_.get(), nullptr, 0, nullptr, nullptr, nullptr) != 0;
    if (pipe_is_held) {
      leave_relay(pipe_.get());
    }
    return pipe_is_held || std::ranges::any_of(members_of(job_.get()), is_still_running);
  }

 private:
  void wait_for_end(HANDLE child) {
    using Clock = std::chrono::steady_clock;
    constexpr std::chrono::milliseconds kWatchInterval(50);
    const auto deadline = Clock::now() + std::chrono::seconds(request_.seconds_allowed);
    auto next_look = Clock::now();
    while (!result_.timed_out && WaitForSingleObject(child, take_output() ? 0 : 10) == WAIT_TIMEOUT) {
      result_.timed_out = request_.seconds_allowed > 0 && Clock::now() > deadline;
      if (request_.streams == Streams::passed_through && !result_.opened_gpu && Clock::now() >= next_look) {
        result_.opened_gpu = std::ranges::any_of(members_of(job_.get()), has_driver_loaded);
        next_look = Clock::now() + kWatchInterval;
      }
    }
    take_output();
    show(lines_.rest());
    DWORD status = 0;
    GetExitCodeProcess(child, &status);
    result_.status = static_cast<int>(status);
  }

  bool take_output() {
    const std::string bytes = read_what_waits(pipe_.get());
    if (bytes.empty()) {
      return false;
    }
    if (request_.streams == Streams::shown) {
      show(lines_.add(bytes));
      return true;
    }
    result_.keep(narrow(decode_output(bytes)));
    if (request_.streams == Streams::passed_through && !pass_errors_on(bytes)) {
      pipe_.reset();  // The command must find out too.
    }
    return true;
  }

  void show(const std::string& lines) {
    result_.keep(lines);
    std::cerr << lines;
  }

  const ChildRequest& request_;
  WholeLines lines_;
  Handle job_ = job_that_kills();
  Handle pipe_;
  ChildResult result_;
};

/// Handlers take no argument of ours.
struct {
  UINT code = 0;
  std::string_view message;
} cut_short;

[[noreturn]] void end_cut_short() {
  pass_errors_on(cut_short.message);
  TerminateProcess(GetCurrentProcess(), cut_short.code);
  std::_Exit(static_cast<int>(cut_short.code));
}

LONG WINAPI end_after_crash(EXCEPTION_POINTERS* /*crash*/) { end_cut_short(); }

/// Only after a moment: the Ctrl-C that ended the command may be reaching this program just now.
BOOL WINAPI end_after_event(DWORD /*event*/) {
  Sleep(1000);
  end_cut_short();
}

}  // namespace

ChildResult run_child(const ChildRequest& request) {
  ChildResult result = WindowsChild(request).run();
  SetConsoleCtrlHandler(leave_event_to_child, FALSE);
  return result;
}

void run_in_our_place(const ChildRequest& request, const Epilogue& epilogue) {
  WindowsChild child(request);
  ChildResult result = child.run();
  cut_short = {static_cast<UINT>(result.exit_code()), epilogue.if_cut_short};
  SetUnhandledExceptionFilter(end_after_crash);
  SetConsoleCtrlHandler(end_after_event, TRUE);
  std::set_terminate(end_cut_short);
  std::signal(SIGABRT, [](int /*signal*/) { end_cut_short(); });
  try {
    result.left_running = child.release_the_rest();
    epilogue.run(result);
  } catch (...) {
    end_cut_short();
  }
  std::_Exit(result.exit_code());
}

void run_relay() {
  SetConsoleCtrlHandler(leave_event_to_child, TRUE);
  std::array<char, 65536> block{};
  DWORD size = 0;
  while (ReadFile(GetStdHandle(STD_INPUT_HANDLE), block.data(), static_cast<DWORD>(block.size()), &size, nullptr) !=
             0 &&
         pass_errors_on({block.data(), size})) {
  }
}

// Here such a write only ever fails.
void survive_closed_pipes() {}

bool input_is_terminal() { return is_console(STD_INPUT_HANDLE); }

}  // namespace whygpu
