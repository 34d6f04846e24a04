// Version specifiers, as PEP 440 defines them. They tell whether a version that is there will do, so a pre-release
// counts like any other. Choosing among versions is left to pip and uv.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whygpu {

struct Clause {
  std::string test;   ///< ">="
  std::string bound;  ///< "9.3", "0.22.*"

  bool pins() const { return test.starts_with("==") && !bound.ends_with('*'); }
  bool is_upper_bound() const { return test.starts_with('<'); }
};

/// Those between the commas, valid or not.
std::vector<Clause> split_clauses(std::string_view clauses);

/// For one clause, such as ">=9.3" or "==0.22.*". Nothing if the clause is not valid. What is not a version meets
/// only "===".
std::optional<bool> meets_clause(std::string_view version, std::string_view clause);

/// For clauses between commas; any version meets none at all. One that is not valid, as ">=1.2.*" in old packages,
/// rules nothing out.
bool satisfies(std::string_view version, std::string_view clauses);

/// From Poetry's "^2.4", "~2.4", "2.4" and ">=2 <3". Empty for any version, and for alternatives, which clauses cannot
/// state.
std::string versions_from_poetry(std::string_view written);

}  // namespace whygpu
