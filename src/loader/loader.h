#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/trace.h"
#include "system/system.h"

namespace whygpu {

/// The flags of LoadLibraryEx. A packaged (Store) app searches no PATH, Windows or working folder under any of them.
enum class DllSearch {
  standard,  ///< The program's folder, the system folders, the working folder, PATH.
  altered,   ///< LOAD_WITH_ALTERED_SEARCH_PATH: given a path, the DLL's folder takes the place of the program's.
  /// LOAD_LIBRARY_SEARCH_DEFAULT_DIRS and, given a path, _DLL_LOAD_DIR: the DLL's folder, the program's, the added
  /// ones, System32.
  restricted,
};

struct OpenRequest {
  std::string name;     ///< A bare name or a path.
  std::string caller;   ///< The path of the loaded file whose code asks; empty for the executable.
  bool global = false;  ///< RTLD_GLOBAL.
  bool lazy = false;    ///< RTLD_LAZY: a missing function does not fail the load.
  DllSearch search = DllSearch::standard;
};

struct LoaderOptions {
  /// Given a file's path, says whether to check its imported symbols, which costs far more than the search.
  bool (*check_symbols)(const std::string& path) = nullptr;
};

/// A model of one process's dynamic loader. It executes nothing.
class Loader {
 public:
  virtual ~Loader() = default;

  /// What the start of the process loaded, without the executable unless that is at fault.
  virtual const Trace& startup() const = 0;
  /// Loads a library and its dependencies, as dlopen does: after a failure, none of them stays loaded.
  virtual Trace open(const OpenRequest& request) = 0;
  /// Every file on the search path for this request, in order, as if nothing were loaded yet. Each file once.
  virtual std::vector<Resolution> candidates(const OpenRequest& request) = 0;
  /// The paths of the files that are loaded, in order.
  virtual Strings loaded() const = 0;
  /// An independent copy of the process as it is now.
  virtual std::unique_ptr<Loader> clone() const = 0;

  // What a Windows process can change about its own search. On Linux, nothing that it does has an effect.
  virtual void add_dll_folder(const std::string& /*folder*/) {}
  virtual void prepend_to_path(const Strings& /*folders*/) {}
};

/// Starts `process.executable`, which may also be a library, on the model. `process.modules` count as loaded.
std::unique_ptr<Loader> start_process(System& system, const Process& process, LoaderOptions options = {});

}  // namespace whygpu
