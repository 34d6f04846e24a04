#include "loader/windows_search.h"

#include "base/path.h"

namespace whygpu {

DllSearchOrder::DllSearchOrder(System& system, const Process& process, int bits)
    : program_folder_(path::parent(process.executable)),
      working_folder_(process.working_folder),
      windows_folder_(windows_folder(process)),
      system_folder_(path::join(windows_folder_, bits == 32 ? "SysWOW64" : "System32")),
      packaged_(is_packaged_app(process.executable)),
      safe_mode_(system.registry_value(std::string(kSessionManagerKey), "SafeDllSearchMode").or_empty() != "0"),
      // What the listed DLLs depend on is known too. These are the ones that programs also ask for themselves.
      known_dlls_{"ntdll.dll", "kernel32.dll", "kernelbase.dll", "ucrtbase.dll"} {
  for (const auto& [name, file] : system.registry_values(std::string(kSessionManagerKey) + "\\KnownDLLs").or_empty()) {
    known_dlls_.push_back(lower(file));
  }
  for (const PathEntry& entry : path_entries(process.variable_or_empty("PATH"), process)) {
    const bool redirected = bits == 32 && path::same(entry.folder, path::join(windows_folder_, "System32"));
    path_.push_back({redirected ? system_folder_ : entry.folder, SearchRule::path_variable, entry.flaw});
  }
}

std::vector<DllPlace> DllSearchOrder::places(DllSearch search, const std::string& dll_folder) const {
  const DllPlace program{program_folder_, SearchRule::program_folder};
  const DllPlace dll{search == DllSearch::standard ? "" : dll_folder, SearchRule::dll_folder};
  const DllPlace system{system_folder_, SearchRule::system_folder};
  const DllPlace working{working_folder_, SearchRule::working_folder};
  std::vector<DllPlace> places;
  if (packaged_ || search == DllSearch::restricted) {
    // A packaged app's own folder comes before every order, as the root of its package graph.
    places = packaged_ ? std::vector{program, dll} : std::vector{dll, program};
    append(places, added_);
    places.push_back(system);
  } else {
    places = {dll.folder.empty() ? program : dll,
              system,
              {path::join(windows_folder_, "System"), SearchRule::system_folder},
              {windows_folder_, SearchRule::system_folder}};
    places.insert(safe_mode_ ? places.end() : places.begin() + 1, working);
    append(places, path_);
  }
  std::erase_if(places, [](const DllPlace& place) { return place.folder.empty(); });
  return places;
}

// Microsoft leaves the order of added folders open. Wine tries the newest first.
void DllSearchOrder::add_folder(const std::string& folder) {
  added_.insert(added_.begin(), {folder, SearchRule::added_folder});
}

void DllSearchOrder::prepend_to_path(const Strings& folders) {
  for (auto folder = folders.rbegin(); folder != folders.rend(); ++folder) {
    path_.insert(path_.begin(), {*folder, SearchRule::path_variable});
  }
}

}  // namespace whygpu
