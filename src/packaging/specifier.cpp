#include "packaging/specifier.h"

#include <re2/re2.h>

#include "base/text.h"
#include "base/version.h"
#include "packaging/package_version.h"

namespace whygpu {
namespace {

/// "<2" leaves out 2's own pre-releases.
bool is_below(const PackageVersion& version, PackageVersion bound) {
  if (!bound.is_prerelease()) {
    bound.dev = PackageVersion::Number();
  }
  return version < bound;
}

/// ">2" leaves out 2's own post-releases and local versions.
bool is_above(const PackageVersion& version, const PackageVersion& bound) {
  const PackageVersion without_post{version.epoch, version.release, version.pre};
  return version.without_local() > bound && without_post != bound;
}

bool is_valid_bound(const std::string& test, const PackageVersion& bound, bool is_prefix) {
  const bool tests_equality = test == "==" || test == "!=";
  if (is_prefix) {
    return tests_equality && !bound.is_prerelease() && !bound.post && bound.local.empty();
  }
  return tests_equality ||
         (bound.local.empty() && (test == "~=" ? bound.release.size() > 1 : has(Strings{"<", "<=", ">", ">="}, test)));
}

bool compares(const PackageVersion& version, const std::string& test, const PackageVersion& bound, bool is_prefix) {
  const PackageVersion plain = version.without_local();
  if (test == "==" || test == "!=") {
    const bool equal =
        is_prefix ? version.starts_like(bound, bound.release.size()) : (bound.local.empty() ? plain : version) == bound;
    return equal == (test == "==");
  }
  if (test == "~=") {
    return plain >= bound && version.starts_like(bound, bound.release.size() - 1);
  }
  if (test.ends_with('=')) {
    return test == "<=" ? plain <= bound : plain >= bound;
  }
  return test == "<" ? is_below(version, bound) : is_above(version, bound);
}

}  // namespace

std::vector<Clause> split_clauses(std::string_view clauses) {
  std::vector<Clause> all;
  for (const std::string& written : words(clauses, ",")) {
    const std::string whole = trim(written);
    const std::string test = whole.substr(0, whole.find_first_not_of("<>=!~"));
    all.push_back({test, trim(whole.substr(test.size()))});
  }
  return all;
}

std::optional<bool> meets_clause(std::string_view version, std::string_view clause) {
  const std::string whole = trim(clause);
  if (whole.starts_with("===")) {
    return lower(version) == lower(trim(whole.substr(3)));
  }
  const std::string test = whole.substr(0, whole.find_first_not_of("<>=!~"));
  const bool is_prefix = whole.ends_with(".*");
  const auto bound = PackageVersion::parse(whole.substr(test.size(), whole.size() - test.size() - (is_prefix ? 2 : 0)));
  if (!bound || !is_valid_bound(test, *bound, is_prefix)) {
    return std::nullopt;
  }
  const auto parsed = PackageVersion::parse(version);
  return parsed && compares(*parsed, test, *bound, is_prefix);
}

bool satisfies(std::string_view version, std::string_view clauses) {
  return std::ranges::all_of(words(clauses, ","),
                             [&](const auto& one) { return meets_clause(version, one).value_or(true); });
}

std::string versions_from_poetry(std::string_view written) {
  static const RE2 kClause(R"([\s,]*([<>=!~^]*)\s*([^\s,]+))", RE2::Latin1);
  Strings clauses;
  re2::StringPiece rest(written.data(), contains(written, "|") ? 0 : written.size());
  std::string test;
  std::string bound;
  while (RE2::Consume(&rest, kClause, &test, &bound)) {
    const Version first = Version::of(bound);
    if (test == "^" || test == "~") {
      const bool by_minor = first.size() > 1 && (test == "~" || first[0] == 0);
      const bool by_patch = by_minor && test == "^" && first.size() > 2 && first[1] == 0;
      const Version end = by_minor ? Version{first[0], first[1] + 1} : Version{first[0] + 1};
      append(clauses, {">=" + bound, "<" + (by_patch ? Version{0, 0, first[2] + 1} : end).text()});
    } else if (bound != "*") {
      clauses.push_back((test.empty() || test == "=" ? "==" : test) + bound);
    }
  }
  return join(clauses, ",");
}

}  // namespace whygpu
