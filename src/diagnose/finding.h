#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "data/causes.h"
#include "facts/fact.h"

namespace whygpu {

/// A row of data/causes.toml. A name that is not there does not compile.
class Cause {
 public:
  consteval Cause(const char* name) {
    while (data::kCauses[index_].name != name) {
      ++index_;
    }
  }

  std::string_view name() const { return data::kCauses[index_].name; }
  /// Among independent faults, the lowest is fixed first.
  std::size_t rank() const { return index_; }
  bool operator==(const Cause&) const = default;

 private:
  std::size_t index_ = 0;
};

enum class Severity { error, warning, note };
enum class Certainty { certain, likely, possible };

struct Evidence {
  std::string label;  ///< One short word: "needs", "found", "why".
  std::string text;
};

struct Fix {
  std::string summary;
  Strings commands;  ///< Ready to paste into the user's shell, in order.
  /// `whygpu fix` can do it.
  bool automatic = false;
  /// Lines that are not for the user's shell, and the step that leads to where they are typed, unless the summary says.
  std::string then;
  Strings lines;
};

struct Finding {
  Cause cause;
  Severity severity = Severity::error;
  Certainty certainty = Certainty::certain;
  std::string framework;  ///< Empty for a finding about the machine.
  /// One plain fact in lower case, with no full stop and no remedy.
  std::string summary;
  std::vector<Evidence> evidence;
  Strings notes;
  /// Alternatives, the best first.
  std::vector<Fix> fixes;
  /// The program fails even on the CPU, so this matters on a machine without a GPU too.
  bool stops_program = false;
  /// What is lacking is, or may be, only out of this user's reach. Installing it again is no remedy.
  bool needs_access = false;

  bool is_error() const { return severity == Severity::error; }
  void show(std::string label, std::string text) { evidence.push_back({std::move(label), std::move(text)}); }
  /// Lowers the certainty to what a fact of this basis can carry.
  void rests_on(Basis basis) {
    if (basis != Basis::seen && basis != Basis::predicted) {
      certainty = std::max(certainty, Certainty::likely);
    }
  }
};

using Findings = std::vector<Finding>;

}  // namespace whygpu
