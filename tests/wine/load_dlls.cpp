// Usage: load_dlls FLAGS [+FOLDER | NAME]...
// Adds each folder and opens each name with the real loader. It prints the error of each load, 0 for none, and then the
// path of every module in the process.
#include <windows.h>

#include <psapi.h>

#include <cstdio>
#include <cwchar>

extern "C" int wmain(int count, wchar_t** arguments) {
  const DWORD flags = std::wcstoul(arguments[1], nullptr, 0);
  for (int at = 2; at < count; ++at) {
    if (arguments[at][0] == L'+') {
      AddDllDirectory(arguments[at] + 1);
    } else {
      std::printf("%lu\n", LoadLibraryExW(arguments[at], nullptr, flags) != nullptr ? 0 : GetLastError());
    }
  }
  HMODULE modules[256];
  DWORD bytes = 0;
  EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &bytes);
  for (DWORD at = 0; at < bytes / sizeof(void*) && at < sizeof modules / sizeof(void*); ++at) {
    wchar_t wide[1024];
    char path[4096];
    GetModuleFileNameW(modules[at], wide, 1024);
    WideCharToMultiByte(CP_UTF8, 0, wide, -1, path, sizeof path, nullptr, nullptr);
    std::puts(path);
  }
  // With input still open, it stays for `--pid`.
  std::printf("pid %lu\n", GetCurrentProcessId());
  std::fflush(stdout);
  std::getchar();
  return 0;
}
