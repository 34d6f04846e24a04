// A file as one more source of facts: the packages that it would install, from its own words and the tables.
#pragma once

#include "facts/facts.h"
#include "manifest/listing.h"
#include "solve/solve.h"

namespace whygpu {

struct Foresight {
  Target target;
  /// Where the target's Python is from, such as "assumed".
  std::string python_source;
  Strings lists;  ///< The extras and groups to install too.
};

/// Puts the file's packages in place of those of `facts`, whose machine stays. `project` is the pyproject.toml that a
/// lock was made from, or null.
void foresee(const Listing& listing, const Listing* project, const Foresight& foresight, Facts& facts);

}  // namespace whygpu
