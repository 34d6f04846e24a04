#include "remedy/build_changes.h"

#include <span>

#include "packaging/specifier.h"
#include "rules/manifest/supplies.h"
#include "solve/library_needs.h"
#include "solve/sets.h"

namespace whygpu {
namespace {

/// What the file's build requires of NVIDIA's packages on Linux, where a list from `pip freeze` may have been made.
std::vector<Requirement> needs_of(const Framework& framework) {
  const std::vector<Release> builds = published_builds(framework.name, Os::linux, framework.build.release());
  const Release* same = first_where(builds, [&framework](const Release& one) {
    return framework.build.cuda ? framework.build.cuda->value == one.cuda : one.usual;
  });
  return same != nullptr && !framework.build.release().empty() ? library_needs(*same) : std::vector<Requirement>();
}

const Declaration* declaration_of(const Facts& facts, std::string_view name) {
  const Manifest& manifest = facts.manifest.value();
  return manifest.editable
             ? first_where(manifest.editable->declarations, [name](const Declaration& one) { return one.name == name; })
             : nullptr;
}

/// A project is locked for all of its Pythons, so it cannot pin a release that lacks the oldest.
void suit_projects_pythons(const Facts& facts, const Framework& framework, const Release& build, FileChange& own) {
  const Manifest& manifest = facts.manifest.value();
  const Version& first = build.first_python;
  const std::string before = Version{first[0], first[1] - 1}.text();
  if (!manifest.editable || !manifest.editable->place_of_pythons ||
      !satisfies(before + ".99", manifest.editable->pythons)) {
    return;
  }
  const Declaration* declared = declaration_of(facts, parse_requirement(own.requirement).name);
  if (declared != nullptr && own.index.empty() && build.version == framework.build.release()) {
    own.requirement = own.requirement.substr(0, own.requirement.find("==")) + declared->versions;
  } else {
    own.first_python = first;
  }
}

/// The new build asks for its own. `pip freeze` also pins those that the old one's libraries required.
Strings stale_libraries(const Facts& facts, const Framework& framework, const Release& build) {
  const Manifest& manifest = facts.manifest.value();
  Strings names;
  const bool is_host = framework.name == kHostOfAddons;
  for (const Requirement& need : is_host ? needs_of(framework) : std::vector<Requirement>()) {
    names.push_back(need.name);
  }
  const bool brings_them = is_host || (facts.framework(kHostOfAddons) == nullptr &&
                                       (contains(build.pip_arguments.front(), "[") || facts.os() == Os::windows));
  if (brings_them && manifest.editable) {
    for (const Declaration& declared : manifest.editable->declarations) {
      if (declared.versions.starts_with("==") && is_needed_library(declared.name)) {
        add_once(names, declared.name);
      }
    }
  }
  return names;
}

/// Of the packages that are not for the GPU: the bounds that the build needs, in place of the old release's pins.
std::vector<FileChange> changes_around(const Facts& facts, const Framework& framework, const Release& build) {
  Strings stale;
  for (const std::string_view name : framework.traits().tied_packages) {
    const Declaration* declared = declaration_of(facts, name);
    if (declared != nullptr && leaves_series(framework, build) && declared->versions.starts_with("==")) {
      stale.emplace_back(name);
    }
  }
  std::vector<FileChange> changes;
  const Package* numpy = facts.python.value().package("numpy");
  for (const std::string& pin : std::span(build.pip_arguments).subspan(1)) {
    if (pin.starts_with('-')) {
      break;
    }
    const Requirement held = parse_requirement(pin);
    const Declaration* declared = declaration_of(facts, held.name);
    const bool is_met = held.name == "numpy" ? numpy != nullptr && satisfies(numpy->version, held.versions)
                                             : declared != nullptr && !declared->versions.empty();
    if (std::erase(stale, held.name) > 0 || !is_met) {
      changes.push_back({pin});
    }
  }
  changes.push_back({.in_place_of = stale});
  return changes;
}

}  // namespace

bool leaves_series(const Framework& framework, const Release& build) {
  return build.version.first(2) != framework.build.release().first(2);
}

bool names_index(const Facts& facts, const std::string& build) {
  const Manifest& manifest = facts.manifest.value();
  return manifest.editable && std::ranges::any_of(manifest.editable->indexes, [&build](const auto& one) {
           return build.empty() ? !one.build.empty() : one.build == build;
         });
}

bool shares_hosts_libraries(const Facts& facts, const Framework& framework, const Release& build) {
  const Framework* host = facts.framework(kHostOfAddons);
  return host != nullptr && host != &framework && host->build.cuda && host->build.cudnn &&
         serves({"", host->build.cuda->value, host->build.cudnn->value}, build.cuda, build.cudnn) &&
         (asks_for_toolkit(build) || clash_between(needs_of(*host), library_needs(build)).empty());
}

std::vector<FileChange> changes_for_build(const Facts& facts, const Framework& framework, const Release& build,
                                          const std::vector<PublishedWheels>& addons) {
  const Manifest& manifest = facts.manifest.value();
  const bool by_index =
      !build.is_on_pypi() || names_index(facts, "") || !manifest.pick_of(framework.name)->index.empty();
  FileChange own{split(build.pip_arguments.front(), "+").front(), by_index ? build.index : ""};
  for (const Package& package : framework.packages) {
    append(own.in_place_of,
           package.name == parse_requirement(own.requirement).name ? Strings() : Strings{package.name});
  }
  if (const Pick& pick = *manifest.pick_of(framework.name); pick.name == kHostOfAddons) {
    own.in_place_of.push_back(pick.name);
  }
  if (asks_for_toolkit(build) && shares_hosts_libraries(facts, framework, build) && facts.os() == Os::linux) {
    own.requirement = replace_all(own.requirement, "[ctk]", "");
  }
  for (const Release& other :
       build.index.empty() ? std::vector<Release>() : published_builds(framework.name, Os::linux, build.version)) {
    own.published_in.push_back(other.index);
  }
  suit_projects_pythons(facts, framework, build, own);
  std::vector<FileChange> changes = {own};
  changes.push_back({.in_place_of = stale_libraries(facts, framework, build)});
  for (const PublishedWheels& addon : addons) {
    const bool follows = is_companion(build, addon.name);
    const Pick& now = *manifest.pick_of(addon.name);
    if (follows || now.version != addon.version || contains(now.line, "+") || !now.no_wheel.empty()) {
      changes.push_back({.requirement = addon.name + "==" + addon.version,
                         .index = follows ? own.index : "",
                         .published_in = own.published_in});
    }
  }
  append(changes, changes_around(facts, framework, build));
  return changes;
}

}  // namespace whygpu
