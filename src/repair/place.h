// Where a repair may write, and what to do where it may not.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "facts/facts.h"
#include "rules/finding.h"
#include "system/system.h"

namespace whygpu {

/// The part of the disk that a repair keeps to.
struct RepairPlace {
  std::string home;  ///< The environment's folder, which also holds the journal.
  std::string site;  ///< Its site-packages.
};

RepairPlace choose_place(const Facts& facts, const Python& python);
/// The folders that may hold a journal for this Python.
Strings repair_homes(const Python& python);

/// A sentence, if the place is the system's or may not be written.
std::optional<std::string> reason_to_leave_alone(System& system, const Python& python, const RepairPlace& place);
/// The commands that make an environment of the user's own for that framework, and repair it.
std::vector<Advice> own_environment_advice(System& system, const Facts& facts, const Python& python,
                                           const Framework& framework);

}  // namespace whygpu
