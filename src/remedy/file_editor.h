// Changes to a requirements file or a pyproject.toml, in that file's own way of writing.
#pragma once

#include <string>
#include <vector>

#include "base/platform.h"
#include "facts/manifest.h"
#include "rules/finding.h"

namespace whygpu {

struct FileChange {
  std::string requirement;  ///< "torch==2.7.0". Empty only to delete lines.
  /// The folder of PyTorch's index that it is to come from. Empty to leave that as it is.
  std::string index;
  Strings in_place_of;  ///< Other packages, which it makes needless.
  /// Its line is to hold only where this does.
  std::string only_where;
  /// The folders of PyTorch's index that have its release. Another system's, if it is none of them, has to move too.
  Strings published_in;
  /// The project is to give up the Pythons before this one.
  Version first_python;
};

/// Empty if the file says all that already. Nothing if it is written in a way that cannot be carried on.
std::optional<std::vector<LineEdit>> edit_file(const Manifest& manifest, Os os, const std::vector<FileChange>& changes);

}  // namespace whygpu
