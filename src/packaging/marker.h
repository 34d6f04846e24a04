// Environment markers, as PEP 508 defines them: the condition after a requirement's semicolon.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace whygpu {

/// By their names in a marker, such as "sys_platform". One that is left out is not known. "extra", "extras"
/// and "dependency_groups" may hold several names, a line for each.
using MarkerVariables = std::map<std::string, std::string, std::less<>>;

/// In this order, "and" is the least of its sides and "or" the greatest.
enum class Truth { no, unknown, yes };

/// Nothing if the marker is not valid.
std::optional<Truth> evaluate_marker(std::string_view marker, const MarkerVariables& variables);

}  // namespace whygpu
