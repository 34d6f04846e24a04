#include "packaging/requirement.h"

#include <re2/re2.h>

namespace whygpu {

std::string normal_package_name(std::string_view name) { return join(words(lower(name), "-_."), "-"); }

bool Requirement::applies(MarkerVariables variables, const Strings& asked_extras) const {
  const auto applies_with = [&](const std::string& asked) {
    variables["extra"] = asked;
    return evaluate_marker(marker, variables) != Truth::no;
  };
  return marker.empty() || applies_with("") || std::ranges::any_of(asked_extras, applies_with);
}

Requirement parse_requirement(const std::string& text) {
  // An address may hold a semicolon, so it ends only at a space.
  static const RE2 parts(R"(\s*([^\s\[(<>=!~@;]*)\s*(?:\[([^\]]*)\])?\s*(?:@\s*\S*|([^;]*))\s*(?:;(.*))?)",
                         RE2::Latin1);
  static const RE2 names_extra(R"(\bextra\s*==\s*['"]([^'"]*)|['"]([^'"]*)['"]\s*==\s*extra\b)", RE2::Latin1);
  std::string name;
  std::string extras;
  std::string versions;
  std::string marker;
  RE2::PartialMatch(text, parts, &name, &extras, &versions, &marker);
  std::string extra;
  std::string reversed;
  RE2::PartialMatch(marker, names_extra, &extra, &reversed);
  return {normal_package_name(name), words(extras, ", \t"), join(words(versions, " \t\r\n()"), ""), trim(marker),
          normal_package_name(extra + reversed)};
}

}  // namespace whygpu
