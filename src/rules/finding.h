#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "data/causes.h"
#include "facts/manifest.h"
#include "facts/quote.h"
#include "rules/action.h"

namespace whygpu {

/// A row of data/causes.toml. A name that is not there does not compile.
class Cause {
 public:
  consteval Cause(const char* name) {
    while (data::kCauses[index_].name != name) {
      ++index_;
    }
  }

  /// For a name that comes from data/.
  static Cause named(std::string_view name);

  const data::CausesRow& row() const { return data::kCauses[index_]; }
  std::string_view name() const { return row().name; }
  /// Among independent faults, the lowest is fixed first.
  std::size_t rank() const { return index_; }
  bool operator==(const Cause&) const = default;

 private:
  Cause() = default;

  std::size_t index_ = 0;
};

enum class Severity { error, warning, note };
enum class Certainty { certain, likely, possible };

/// How closely a text ties a finding to the failure. It plays no part for a machine that is looked at.
enum class Tie {
  ended_run,
  shown,
  listed,  ///< It follows from a list of what is installed, which may be of another attempt.
};

struct Evidence {
  std::string label;  ///< One short word: "needs", "found", "why".
  std::string text;
};

/// Lines that take the place of some of a file's.
struct LineEdit {
  std::string file;
  std::size_t line = 0;      ///< The first that goes, from 1; or, if none does, the one before which they are put.
  std::size_t replaced = 0;  ///< How many go.
  bool at_end = false;
  Strings lines;
};

/// A fix in words, for one shell and package manager.
struct Advice {
  std::string summary;
  Strings commands;  ///< Ready to paste into the user's shell, in order.
  /// `whygpu fix` can do it.
  bool automatic = false;
  /// Lines that are not for the user's shell, and the step that leads to where they are typed, unless the summary says.
  std::string then;
  Strings lines;
  /// To be made before the commands. Their numbers are those of the files as they are, so the last goes first.
  std::vector<LineEdit> edits;
};

struct Finding {
  Cause cause;
  Severity severity = Severity::error;
  Certainty certainty = Certainty::certain;
  /// The name of the framework, GPU package or program that it is about. Empty for a finding about the machine.
  std::string framework;
  std::string package;         ///< The distribution at fault, if there is one.
  std::optional<Place> place;  ///< In a file of requirements, the line that it is about.
  /// One plain fact in lower case, with no full stop and no remedy.
  std::string summary;
  std::vector<Evidence> evidence;
  Strings notes;
  /// Alternatives, the best first.
  std::vector<Fix> fixes;
  /// The same, as remedy/ has worded them.
  std::vector<Advice> advice;
  Tie tie = Tie::shown;
  bool only_warned = false;  ///< Its line is a warning, which ends no run.
  /// The program fails even on the CPU, so this matters on a machine without a GPU too.
  bool stops_program = false;
  /// The packages of a file cannot even be installed.
  bool stops_installer = false;
  /// What is lacking is, or may be, only out of this user's reach. Installing it again is no remedy.
  bool needs_access = false;
  /// The failed loads of its framework follow from it, and are folded into it.
  bool explains_loads = false;
  /// It would be an error if the user had named its package.
  bool toned_down = false;
  /// Nothing that was judged is the worse for it now.
  bool dormant = false;
  Strings also_about;  ///< The GPU packages whose findings of the same fault are folded into it.

  bool is_about(const std::string& name) const { return framework == name || has(also_about, name); }
  bool is_error() const { return severity == Severity::error; }
  /// The first action of that kind among its fixes, or null.
  template <class Kind>
  const Kind* action() const {
    for (const Fix& fix : fixes) {
      if (const Action* found = first_where(fix.actions, [](auto& one) { return std::holds_alternative<Kind>(one); })) {
        return std::get_if<Kind>(found);
      }
    }
    return nullptr;
  }
  void show(std::string label, std::string text) { evidence.push_back({std::move(label), std::move(text)}); }
  /// Lowers the certainty to what a fact of this basis can carry.
  void rests_on(Basis basis) {
    if (basis != Basis::seen && basis != Basis::predicted) {
      certainty = std::max(certainty, Certainty::likely);
    }
  }
};

using Findings = std::vector<Finding>;

/// An error that quotes the line which it rests on.
Finding finding_at(const Quote& line, Cause cause, std::string summary);
/// Makes the first likely and the others possible.
Findings in_this_order(Findings candidates);
bool has_error(const Findings& findings);

}  // namespace whygpu
