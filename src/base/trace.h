// Where a loader looked for a library, and what came of it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace whygpu {

/// Why a place is searched.
enum class SearchRule {
  none,
  already_loaded,
  given_path,
  preload,
  rpath,
  library_path,  ///< LD_LIBRARY_PATH.
  runpath,
  cache,
  default_folder,
  // Windows.
  api_set,         ///< A name such as api-ms-win-crt-heap-l1-1-0.dll: a contract that Windows fulfils, not a file.
  known_dll,       ///< Always taken from System32.
  program_folder,  ///< The executable's.
  dll_folder,      ///< The folder of the DLL that was opened by its path.
  added_folder,    ///< AddDllDirectory, which is Python's os.add_dll_directory.
  system_folder,   ///< System32, System and the Windows folder.
  working_folder,
  path_variable,
};

/// "RPATH", "LD_LIBRARY_PATH", "ld.so.cache" and so on.
std::string_view name_of(SearchRule rule);

enum class LoadFailure {
  none,
  not_found,
  wrong_architecture,  ///< The only copies are for another word size or processor.
  damaged,
  version_missing,  ///< It lacks a symbol version that the requester wants.
  symbol_missing,   ///< It imports a symbol that nothing provides.
  unknown,          ///< A file could not be read, so the outcome cannot be predicted.
};

struct SearchPlace {
  std::string folder;  ///< For the cache: the folder of its entry, or the cache's own path if it has none.
  SearchRule rule = SearchRule::none;
  std::string owner;  ///< The file whose run path lists it.
  std::string note;   ///< Why a copy here was passed over: "32-bit", "permission denied", "dangling link".
};

/// What became of one library name.
struct Resolution {
  std::string name;
  std::string needed_by;
  std::string path;  ///< As the loader spells it. Set for a damaged or unfit file too.
  SearchRule rule = SearchRule::none;
  std::vector<SearchPlace> searched;  ///< In order; the last is where it was found.
  LoadFailure failure = LoadFailure::none;
  std::string detail;  ///< The failure in plain words, to follow the file's name.
  /// The versions that it lacks, or the symbols that it cannot bind. Set without a failure for functions that are bound
  /// lazily: the load succeeds, and the process dies if it calls one.
  Strings missing;

  bool ok() const { return failure == LoadFailure::none; }
};

/// One load. The real loader stops at its first failure; this goes on, so as to list them all.
struct Trace {
  /// The library asked for and then its dependencies, each name once, in load order. Dependencies that were loaded
  /// before are listed, but not followed further. A name that fails for any requester is listed as failed.
  std::vector<Resolution> libraries;
  Strings notes;  ///< What does not fail the load but is worth knowing, such as a preload that is ignored.

  const Resolution* first_failure() const {
    return first_where(libraries, [](const Resolution& library) { return !library.ok(); });
  }
  bool ok() const { return first_failure() == nullptr; }
};

}  // namespace whygpu
