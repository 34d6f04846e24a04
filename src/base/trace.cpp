#include "base/trace.h"

namespace whygpu {

std::string_view name_of(SearchRule rule) {
  switch (rule) {
    case SearchRule::already_loaded:
      return "already loaded";
    case SearchRule::given_path:
      return "given path";
    case SearchRule::preload:
      return "preload";
    case SearchRule::rpath:
      return "RPATH";
    case SearchRule::library_path:
      return "LD_LIBRARY_PATH";
    case SearchRule::runpath:
      return "RUNPATH";
    case SearchRule::cache:
      return "ld.so.cache";
    case SearchRule::default_folder:
      return "default folder";
    case SearchRule::api_set:
      return "API set";
    case SearchRule::known_dll:
      return "KnownDLLs";
    case SearchRule::program_folder:
      return "program's folder";
    case SearchRule::dll_folder:
      return "DLL's folder";
    case SearchRule::added_folder:
      return "added folder";
    case SearchRule::system_folder:
      return "system folder";
    case SearchRule::working_folder:
      return "working folder";
    case SearchRule::path_variable:
      return "PATH";
    case SearchRule::none:
      break;
  }
  return "none";
}

}  // namespace whygpu
