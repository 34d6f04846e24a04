#include "system/os/windows_system.h"

#include <psapi.h>
#include <tlhelp32.h>
#include <winternl.h>

#include <cwchar>

#include "base/path.h"

namespace whygpu {
namespace {

constexpr DWORD kLongestWindowsPath = 32768;

/// Entries that start with "=" are cmd's record of each drive's working folder.
Variables variables_in_block(std::wstring_view block) {
  Variables variables;
  for (const std::string& assignment : narrow_list(block)) {
    if (const std::size_t at = assignment.find('='); at != std::string::npos && at > 0) {
      const std::string name = assignment.substr(0, at);
      variables.emplace(lower(name) == "path" ? "PATH" : name, assignment.substr(at + 1));
    }
  }
  return variables;
}

Process windows_process_started_here() {
  wchar_t* block = GetEnvironmentStringsW();
  const wchar_t* end = block;
  while (*end != L'\0') {
    end += std::wcslen(end) + 1;
  }
  std::wstring folder(kLongestWindowsPath, L'\0');
  folder.resize(GetCurrentDirectoryW(kLongestWindowsPath, folder.data()));
  Process process{.variables = variables_in_block({block, static_cast<std::size_t>(end - block)}),
                  .working_folder = narrow(folder)};
  FreeEnvironmentStringsW(block);
  return process;
}

/// No API gives another process's variables. They are read from its parameter block, as debuggers do; the offsets are
/// those of every 64-bit Windows since Vista.
class RemoteParameters {
 public:
  explicit RemoteParameters(HANDLE process) : process_(process) {
    PROCESS_BASIC_INFORMATION basics{};
    if (NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, nullptr) == 0) {
      address_ = read<const char*>(reinterpret_cast<const char*>(basics.PebBaseAddress) + 0x20);
    }
  }

  bool found() const { return address_ != nullptr; }
  std::wstring working_folder() const { return counted_text(0x38); }
  std::wstring command_line() const { return counted_text(0x70); }
  /// The block ends at the latest with its region of memory.
  std::wstring variables() const {
    const auto* block = read<const char*>(address_ + 0x80);
    MEMORY_BASIC_INFORMATION region{};
    if (VirtualQueryEx(process_, block, &region, sizeof region) == 0) {
      return {};
    }
    const auto left = static_cast<const char*>(region.BaseAddress) + region.RegionSize - block;
    return text(block, static_cast<std::size_t>(left));
  }

 private:
  template <class Value>
  Value read(const char* address) const {
    Value value{};
    ReadProcessMemory(process_, address, &value, sizeof(Value), nullptr);
    return value;
  }

  std::wstring text(const void* address, std::size_t bytes) const {
    std::wstring letters(bytes / 2, L'\0');
    return ReadProcessMemory(process_, address, letters.data(), letters.size() * 2, nullptr) != 0 ? letters : L"";
  }

  std::wstring counted_text(std::size_t offset) const {
    const auto counted = read<UNICODE_STRING>(address_ + offset);
    return text(counted.Buffer, counted.Length);
  }

  HANDLE process_;
  const char* address_ = nullptr;
};

bool is_elevated() {
  HANDLE token = nullptr;
  TOKEN_ELEVATION elevation{};
  DWORD size = 0;
  return OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &token) != 0 &&
         GetTokenInformation(own(token).get(), TokenElevation, &elevation, sizeof elevation, &size) != 0 &&
         elevation.TokenIsElevated != 0;
}

Answer<Strings> modules_of(HANDLE process) {
  std::vector<HMODULE> modules;
  // The first call tells how many there are, and the process may load more before the next.
  for (DWORD room = 0, needed = sizeof(void*); room < needed;) {
    room = needed;
    modules.resize(room / sizeof(void*));
    if (EnumProcessModulesEx(process, modules.data(), room, &needed, LIST_MODULES_ALL) == 0) {
      return Gap::denied;
    }
    modules.resize(std::min(room, needed) / sizeof(void*));
  }
  Strings files;
  std::wstring file(kLongestWindowsPath, L'\0');
  for (HMODULE module : modules) {
    if (const DWORD size = GetModuleFileNameExW(process, module, file.data(), kLongestWindowsPath); size != 0) {
      files.push_back(narrow({file.data(), size}));
    }
  }
  return files;
}

Answer<Process> running_windows_process(int pid) {
  const Handle process = own(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, FALSE, static_cast<DWORD>(pid)));
  if (!process) {
    return gap_from(GetLastError());
  }
  std::wstring executable(kLongestWindowsPath, L'\0');
  DWORD size = kLongestWindowsPath;
  const RemoteParameters parameters(process.get());
  const Answer<Strings> modules = modules_of(process.get());
  if (QueryFullProcessImageNameW(process.get(), 0, executable.data(), &size) == 0 || !parameters.found() || !modules) {
    return Gap::denied;
  }
  return Process{.pid = pid,
                 .executable = narrow({executable.data(), size}),
                 .arguments = split_command_line(parameters.command_line()),
                 .variables = variables_in_block(parameters.variables()),
                 .working_folder = path::normal(narrow(parameters.working_folder())),
                 .modules = *modules};
}

}  // namespace

Strings ancestor_programs() {
  const Handle snapshot = own(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0));
  std::map<DWORD, std::pair<DWORD, std::string>> parent_and_name;
  PROCESSENTRY32W entry{.dwSize = sizeof(PROCESSENTRY32W)};
  for (BOOL more = Process32FirstW(snapshot.get(), &entry); more != 0; more = Process32NextW(snapshot.get(), &entry)) {
    parent_and_name[entry.th32ProcessID] = {entry.th32ParentProcessID, lower(narrow(entry.szExeFile))};
  }
  // Numbers are reused, so the chain may be a loop: each process is taken out as it is met.
  Strings programs;
  for (auto process = parent_and_name.extract(GetCurrentProcessId());
       process && (process = parent_and_name.extract(process.mapped().first));) {
    programs.push_back(process.mapped().second);
  }
  return programs;
}

bool is_powershell(std::string_view program) { return program.starts_with("powershell") || program == "pwsh.exe"; }

Answer<Process> WindowsSystem::process(std::optional<int> pid) {
  const Answer<Process> found = pid ? running_windows_process(*pid) : windows_process_started_here();
  if (!found) {
    return found.gap();
  }
  const Strings ancestors = ancestor_programs();
  const std::string* shell =
      first_where(ancestors, [](const auto& name) { return name == "cmd.exe" || is_powershell(name); });
  Process process = *found;
  process.superuser = is_elevated();
  process.windows = true;
  process.from_powershell = shell != nullptr && is_powershell(*shell);
  return process;
}

}  // namespace whygpu
