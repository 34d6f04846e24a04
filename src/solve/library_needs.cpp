#include "solve/library_needs.h"

#include <set>

#include <fmt/format.h>

#include "data/library_needs.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

const Requirement* need_named(const std::vector<Requirement>& needs, std::string_view name) {
  return first_where(needs, [name](const Requirement& one) { return one.name == name; });
}

bool rules_out_pin(const Requirement& need, const Requirement& pinned) {
  const std::vector<Clause> clauses = split_clauses(pinned.versions);
  return clauses.size() == 1 && clauses.front().pins() && !satisfies(clauses.front().bound, need.versions);
}

/// It pins a toolkit, and beside that a cuBLAS of another release. The other's toolkit would bring the toolkit's own.
bool departs_from_toolkit(const std::vector<Requirement>& pinning, const std::vector<Requirement>& other) {
  const Requirement* own = need_named(pinning, "cuda-toolkit");
  const Requirement* others = need_named(other, "cuda-toolkit");
  return own != nullptr && others != nullptr && !rules_out_pin(*others, *own) && others->versions.ends_with('*') &&
         need_named(pinning, "nvidia-cublas") != nullptr;
}

}  // namespace

std::vector<Requirement> library_needs(const Release& build) {
  const auto* row = first_where(data::kLibraryNeeds, [&build](const auto& one) {
    return one.name == build.package && has(words(one.versions), build.version.text());
  });
  std::vector<Requirement> needs;
  for (const std::string& text : row != nullptr ? words(row->needs) : Strings()) {
    Requirement need = parse_requirement(text);
    if (build.index.empty() || build.usual) {
      needs.push_back(std::move(need));
    } else if (need.name.starts_with("nvidia-nccl-")) {
      needs.push_back({.name = fmt::format("nvidia-nccl-cu{}", build.cuda[0]), .versions = need.versions});
    }
  }
  return needs;
}

bool is_needed_library(const std::string& package) {
  const auto stem = [](const std::string& name) { return name.substr(0, name.rfind("-cu1")); };
  static const std::set<std::string> kStems = [&stem] {
    std::set<std::string> stems;
    for (const auto& row : data::kLibraryNeeds) {
      for (const std::string& need : words(row.needs)) {
        stems.insert(stem(parse_requirement(need).name));
      }
    }
    return stems;
  }();
  return package != "triton" && kStems.contains(stem(package));
}

std::string clash_between(const std::vector<Requirement>& one, const std::vector<Requirement>& other) {
  for (const Requirement& need : one) {
    const Requirement* same = need_named(other, need.name);
    if (same != nullptr && (rules_out_pin(need, *same) || rules_out_pin(*same, need)) && need.name != "cuda-toolkit") {
      return fmt::format("{}{} and {}", need.name, need.versions, same->versions);
    }
  }
  return departs_from_toolkit(one, other) || departs_from_toolkit(other, one) ? "two releases of nvidia-cublas" : "";
}

}  // namespace whygpu
