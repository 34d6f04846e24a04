// Which of a file's lines hold on one machine.
#pragma once

#include <vector>

#include "manifest/listing.h"
#include "packaging/wheel.h"
#include "solve/solve.h"

namespace whygpu {

struct Selection {
  /// In the file's order, each with the index or address that a source gives it, and the extras that are asked of it.
  std::vector<Entry> entries;
  Editable editable;
  /// The extras and groups that were left out.
  Strings other_lists;
  bool is_for_other_systems = false;
};

/// `lists` are the extras and groups to install beside the usual ones. The target must have a Python.
Selection select_entries(const Listing& listing, const Target& target, const Strings& lists);

/// If the target has no Python, any will do.
bool wheel_fits(const WheelName& wheel, const Target& target);

}  // namespace whygpu
