// Prints each of its arguments in brackets, and then does what these variables say:
//
//     SHOW=NAME          prints that variable
//     HOLD=FILE          keeps that file open, as an editor or a virus scanner does
//     INSTALL=FOLDER     as `uv pip install --prefix PREFIX`, moves that folder to PREFIX\Lib
//     LEAVE=FILE         leaves a copy of itself running, which waits until that file exists and does the rest
//     ERRORS=TEXT        writes that to standard error, in UTF-8 or in CODE_PAGE
//     AWAIT_CONTROL_C=1  waits for it, and exits with 7
//     COPY_INPUT=1       prints its input
//     EXIT=N
#include <windows.h>

#include <cstdio>
#include <cstdlib>
#include <cwchar>

namespace {

unsigned long number_in(const wchar_t* variable, unsigned long fallback) {
  const wchar_t* text = _wgetenv(variable);
  return text != nullptr ? std::wcstoul(text, nullptr, 0) : fallback;
}

void print(std::FILE* stream, const wchar_t* text) {
  static char bytes[32768];
  WideCharToMultiByte(number_in(L"CODE_PAGE", CP_UTF8), 0, text, -1, bytes, sizeof bytes, nullptr, nullptr);
  std::fprintf(stream, "[%s]\n", bytes);
  std::fflush(stream);
}

BOOL WINAPI exit_slowly(DWORD /*event*/) {
  Sleep(200);
  ExitProcess(7);
}

int leave_copy() {
  SetEnvironmentVariableW(L"IS_LEFT", L"1");
  STARTUPINFOW start{};
  start.cb = sizeof start;
  PROCESS_INFORMATION started{};
  return CreateProcessW(nullptr, GetCommandLineW(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &start, &started) != 0
             ? 0
             : 1;
}

}  // namespace

extern "C" int wmain(int count, wchar_t** arguments) {
  SetConsoleCtrlHandler(exit_slowly, TRUE);
  if (const wchar_t* file = _wgetenv(L"HOLD")) {
    CreateFileW(file, GENERIC_READ, FILE_SHARE_READ, nullptr, OPEN_EXISTING, 0, nullptr);
  }
  for (int at = 1; at < count; ++at) {
    print(stdout, arguments[at]);
  }
  if (const wchar_t* name = _wgetenv(L"SHOW")) {
    print(stdout, _wgetenv(name));
  }
  if (const wchar_t* folder = _wgetenv(L"INSTALL"); folder != nullptr && count > 4) {
    SetCurrentDirectoryW(arguments[4]);
    MoveFileW(folder, L"Lib");
  }
  if (const wchar_t* file = _wgetenv(L"LEAVE")) {
    if (_wgetenv(L"IS_LEFT") == nullptr) {
      return leave_copy();
    }
    for (int tries = 0; tries < 6000 && GetFileAttributesW(file) == INVALID_FILE_ATTRIBUTES; ++tries) {
      Sleep(10);
    }
  }
  if (const wchar_t* text = _wgetenv(L"ERRORS")) {
    print(stderr, text);
  }
  Sleep(number_in(L"AWAIT_CONTROL_C", 0) * 60'000);
  for (int letter = 0; number_in(L"COPY_INPUT", 0) != 0 && (letter = std::getchar()) != EOF;) {
    std::putchar(letter);
  }
  return static_cast<int>(number_in(L"EXIT", 0));
}
