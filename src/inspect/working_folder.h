// The working folder may be a stranger's download. What it leads to is read, and never run or loaded.
//
// What counts is how a file was found, not where it lies: a folder that the user has named is trusted even below the
// working folder, which may be the home or the root, and "../lib" is not, although it leads outside.
#pragma once

#include <string>
#include <string_view>

#include "system/system.h"

namespace whygpu {

/// Whether an entry of a search path means the same in every working folder.
bool is_anchored(std::string_view entry, const Process& process);

/// The process as it would be in a folder of the system's own: without the entries of its search paths that depend on
/// the working folder, and without an executable that was found through it.
Process away_from_working_folder(Process process);

/// Whether the file's folder is an anchored entry of PATH.
bool is_on_anchored_path(const std::string& file, const Process& process);

}  // namespace whygpu
