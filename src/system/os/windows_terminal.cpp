#include "system/os/windows_system.h"

#include <fcntl.h>
#include <io.h>

#include <cstdio>
#include <iostream>
#include <sstream>

#include "system/os/windows_child.h"
#include "system/terminal.h"

namespace whygpu {
namespace {

/// Passes UTF-8 on as UTF-16 to a console, which leaves its code page alone, or in a code page to a pipe. It does so at
/// each flush, so a letter is never cut in two.
class RecodingBuffer final : public std::stringbuf {
 public:
  RecodingBuffer(DWORD stream, std::optional<unsigned> code_page)
      : handle_(GetStdHandle(stream)), code_page_(code_page) {}

 private:
  int sync() override {
    const std::wstring wide = widen(str());
    str("");
    DWORD written = 0;
    if (code_page_) {
      const std::string bytes = narrow(wide, *code_page_);
      WriteFile(handle_, bytes.data(), static_cast<DWORD>(bytes.size()), &written, nullptr);
    } else {
      WriteConsoleW(handle_, wide.data(), static_cast<DWORD>(wide.size()), &written, nullptr);
    }
    return 0;
  }

  HANDLE handle_;
  std::optional<unsigned> code_page_;
};

/// Files and pipes get UTF-8. PowerShell's own pipe is the exception: it reads them in the console's code page.
void recode_if_needed(std::ostream& output, DWORD stream, std::optional<RecodingBuffer>& buffer) {
  if (is_console(stream)) {
    output.rdbuf(&buffer.emplace(stream, std::nullopt));
  } else if (const unsigned code_page = GetConsoleOutputCP(); code_page != 0 && code_page != CP_UTF8) {
    const Strings ancestors = ancestor_programs();
    if (GetFileType(GetStdHandle(stream)) == FILE_TYPE_PIPE && !ancestors.empty() && is_powershell(ancestors[0])) {
      output.rdbuf(&buffer.emplace(stream, code_page));
    }
  }
}

}  // namespace

int run_in_terminal(int /*count*/, char** /*arguments*/, int (*run)(const Strings& words)) {
  const Strings words = split_command_line(GetCommandLineW());
  if (words.size() == 2 && words[1] == kRelayArgument) {
    run_relay();
    return 0;
  }
  _setmode(_fileno(stdout), _O_BINARY);
  // A log may be UTF-16, and text mode would end it at the first byte 26. At a console, that is Ctrl+Z and means so.
  if (!is_console(STD_INPUT_HANDLE)) {
    _setmode(_fileno(stdin), _O_BINARY);
  }
  std::streambuf* const plain_output = std::cout.rdbuf();
  std::streambuf* const plain_errors = std::cerr.rdbuf();
  std::optional<RecodingBuffer> output;
  std::optional<RecodingBuffer> errors;
  recode_if_needed(std::cout, STD_OUTPUT_HANDLE, output);
  recode_if_needed(std::cerr, STD_ERROR_HANDLE, errors);

  const int exit_code = run(words.empty() ? words : Strings(words.begin() + 1, words.end()));

  // After a double-click no shell shares the console, and the window would close before anyone can read it.
  if (DWORD only_process = 0; words.size() < 2 && is_console(STD_INPUT_HANDLE) && is_console(STD_OUTPUT_HANDLE) &&
                              GetConsoleProcessList(&only_process, 1) == 1) {
    std::cout << "\nThis was the Python that Windows finds by itself. For another, activate it in a terminal and run "
                 "whygpu there.\nPress Enter to close this window."
              << std::flush;
    std::cin.get();
  }
  std::cout.flush().rdbuf(plain_output);
  std::cerr.flush().rdbuf(plain_errors);
  return exit_code;
}

std::string keys_that_end_input() { return is_console(STD_INPUT_HANDLE) ? "Enter, Ctrl+Z and Enter" : ""; }

// A console has no setting for this.
void accept_long_lines() {}

bool terminal_wants_colour(StandardStream stream) {
  HANDLE console = GetStdHandle(stream == StandardStream::errors ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE);
  DWORD mode = 0;
  // The size of a variable counts its final zero.
  return GetEnvironmentVariableW(L"NO_COLOR", nullptr, 0) <= 1 && GetConsoleMode(console, &mode) != 0 &&
         SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING) != 0;
}

}  // namespace whygpu
