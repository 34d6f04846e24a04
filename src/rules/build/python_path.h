// Folders that come before the environment's own on sys.path.
#pragma once

#include "base/path.h"
#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

inline std::optional<PythonPathEntry> intruding_entry(const Facts& facts, const std::string& folder) {
  for (const PythonPathEntry& entry : facts.python ? facts.python->path : std::vector<PythonPathEntry>()) {
    using Origin = PythonPathEntry::Origin;
    if (entry.folder == folder && !path::same(folder, facts.python->site_packages) &&
        (entry.origin == Origin::user_site || entry.origin == Origin::variable)) {
      return entry;
    }
  }
  return std::nullopt;
}

/// The same, if an install into this Python would leave the copy in that folder in front. Outside a venv, pip does
/// remove one from the user site.
inline std::optional<PythonPathEntry> entry_out_of_reach(const Facts& facts, const std::string& folder) {
  const auto entry = intruding_entry(facts, folder);
  const bool in_venv = entry && (facts.python->kind == Python::Kind::venv || facts.python->kind == Python::Kind::uv);
  return entry && (in_venv || entry->origin == PythonPathEntry::Origin::variable) ? entry : std::nullopt;
}

inline std::string name_of(const PythonPathEntry& entry) {
  return entry.origin == PythonPathEntry::Origin::user_site ? "your user site" : "PYTHONPATH";
}

inline Fix bypass_fix(const PythonPathEntry& entry) {
  return entry.origin == PythonPathEntry::Origin::user_site
             ? Fix{"make Python ignore your user site", {SetVariable{"PYTHONNOUSERSITE", "1"}}}
             : Fix{"take that folder off PYTHONPATH", {RemoveFrom{"PYTHONPATH", {entry.folder}}}};
}

}  // namespace whygpu
