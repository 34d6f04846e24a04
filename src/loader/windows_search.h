// Where Windows looks for a DLL, after Microsoft's "Dynamic-link library search order".
//
// Unlike an ELF file, a DLL has no say in where its dependencies come from. The call that opens the first DLL chooses
// one list of folders, and that list serves for everything that the DLL needs, however deep. So one process has as many
// search orders as it has ways of calling LoadLibraryEx.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/windows_path.h"
#include "loader/loader.h"

namespace whygpu {

constexpr std::string_view kSessionManagerKey = R"(HKLM\SYSTEM\CurrentControlSet\Control\Session Manager)";

/// A folder to try. With a flaw, it is one that the loader is told about in a form that it cannot use.
struct DllPlace {
  std::string folder;
  SearchRule rule = SearchRule::none;
  std::string flaw;
};

/// The state of one process that decides its search.
class DllSearchOrder {
 public:
  DllSearchOrder(System& system, const Process& process, int bits);

  /// `dll_folder` is that of the DLL that was opened by its path; empty if it was opened by name.
  std::vector<DllPlace> places(DllSearch search, const std::string& dll_folder) const;
  /// System32, as this process sees it.
  const std::string& system_folder() const { return system_folder_; }
  /// `name` is in lower case.
  bool is_known_dll(const std::string& name) const { return has(known_dlls_, name); }

  void add_folder(const std::string& folder);
  void prepend_to_path(const Strings& folders);

 private:
  std::string program_folder_;
  std::string working_folder_;
  std::string windows_folder_;
  std::string system_folder_;
  bool packaged_ = false;
  bool safe_mode_ = true;
  Strings known_dlls_;
  std::vector<DllPlace> added_;
  std::vector<DllPlace> path_;
};

}  // namespace whygpu
