// `versions` for several packages: one set that fits together.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "facts/framework_names.h"
#include "inspect/inspect.h"
#include "packaging/specifier.h"
#include "remedy/install.h"
#include "remedy/install_conda.h"
#include "solve/sets.h"

namespace whygpu {
namespace {

struct SetAnswer {
  PackageSet set;
  Strings commands;
  Strings notes;
};

/// A name that is near none of those that whygpu knows may stand beside one of them, as it would after `pip install`.
void refuse_if_mistyped(const std::string& name, bool stands_alone) {
  Strings known = framework_spellings();
  for (const auto& addon : data::kAddons) {
    known.emplace_back(addon.name);
  }
  if (const std::string nearest = nearest_name(name, known); stands_alone || !nearest.empty()) {
    throw UnknownName(
        "`" + name + "` is no framework",
        ", nor an add-on that whygpu knows. The frameworks are " + framework_names() + "; see `whygpu --help`", name,
        nearest);
  }
}

/// All of the word, if no name leads it.
std::string typed_name(const std::string& word) {
  const std::size_t end = word.find_first_of("=<>!~[");
  return end == 0 ? word : word.substr(0, end);
}

bool is_known_name(const std::string& word) {
  return addon_with(normal_package_name(typed_name(word))) != nullptr || find_framework(typed_name(word)) != nullptr;
}

/// "==2.8" stands for the series.
std::string typed_versions(const std::string& word) {
  std::string versions = word.substr(std::min(word.find_first_of("=<>!~"), word.size()));
  if (!versions.starts_with('=')) {
    for (const Clause& clause : split_clauses(versions)) {
      typed_version(clause.bound, word);
    }
    return versions;
  }
  const std::string version = trim(versions, " =v");
  return "==" + (typed_version(version, word).size() < 3 ? Version::of(version).text() + ".*" : version);
}

/// A package whose wheels are in no table becomes a note.
std::vector<Wanted> wanted_packages(const Strings& typed, Strings& notes) {
  std::vector<Wanted> wanted;
  bool needs_host = false;
  for (const std::string& word : typed) {
    const std::string name = typed_name(word);
    if (!is_known_name(word)) {
      refuse_if_mistyped(name, std::ranges::none_of(typed, is_known_name));
      notes.push_back(printable(name) + " is left out, since it is not in whygpu's tables. Install it afterwards.");
      continue;
    }
    const std::string versions = typed_versions(word);
    const auto* addon = addon_with(normal_package_name(name));
    needs_host |= addon != nullptr;
    if (addon != nullptr && !(is_listed_addon(addon->name) && addon->name != "triton")) {
      const std::string way = addon->compiles
                                  ? "PyPI has no wheel of it, so pip compiles it afterwards, with --no-build-isolation"
                                  : std::string(addon->get.empty() ? "PyTorch brings its own on Linux" : addon->get);
      notes.push_back(fmt::format("{} is left out, and whether it fits is not known: {}.", addon->name, way));
      continue;
    }
    const std::string known(addon != nullptr ? addon->name : framework_named(name).name);
    if (Wanted* same = first_where(wanted, [&known](const Wanted& one) { return one.name == known; })) {
      same->versions = versions.empty() ? same->versions : versions;
    } else {
      wanted.push_back({known, versions});
    }
  }
  if (needs_host && !notes.empty() && std::ranges::find(wanted, kHostOfAddons, &Wanted::name) == wanted.end()) {
    wanted.push_back({std::string(kHostOfAddons)});
  }
  return wanted;
}

/// An installer would take what is there for the same release, if that is another build of it.
Strings in_the_way(const Facts& facts, const std::string& framework, const Release& build,
                   const std::vector<PublishedWheels>& addons) {
  const Framework* installed = facts.python ? facts.framework(framework) : nullptr;
  if (installed == nullptr || !installed->installed || is(installed->build.cuda, build.cuda) ||
      (installed->build.cuda && installed->build.cuda->value[0] == build.cuda[0] && build.is_on_pypi())) {
    return {};
  }
  Strings names;
  std::ranges::transform(installed->packages, std::back_inserter(names), &Package::name);
  for (const PublishedWheels& addon : addons) {
    append(names, facts.python->package(addon.name) != nullptr ? Strings{addon.name} : Strings());
  }
  return names;
}

PackageChange change_for_set(const Facts& facts, const PackageSet& set) {
  PackageChange all;
  for (const auto& [name, build] : set.builds) {
    const PackageChange own = change_from_arguments(build.pip_arguments);
    const bool is_host = name == kHostOfAddons;
    const std::vector<PublishedWheels> addons = is_host ? set.addons : std::vector<PublishedWheels>();
    all.index = own.index.empty() ? all.index : own.index;
    for (const std::string& requirement : own.requirements) {
      add_once(all.requirements, requirement);
      append(all.from_pypi, is_host ? Strings() : Strings{parse_requirement(requirement).name});
    }
    for (const PublishedWheels& addon : addons) {
      all.requirements.push_back(addon.name + "==" + addon.version);
      append(all.from_pypi, is_companion(build, addon.name) ? Strings() : Strings{addon.name});
    }
    append(all.removed, in_the_way(facts, name, build, addons));
  }
  return all;
}

void add_set_instructions(const Facts& facts, SetAnswer& answer) {
  for (const auto& [name, build] : answer.set.builds) {
    const Framework* installed = facts.python ? facts.framework(name) : nullptr;
    if (installed != nullptr && is_from_conda(facts, *installed)) {
      answer.notes.push_back(
          fmt::format("conda has installed {} here, and pip must not replace it. Run this again in a new environment.",
                      installed->title));
      return;
    }
    if (build.libraries != Release::Libraries::included) {
      answer.notes.push_back(fmt::format("{} does not find NVIDIA's libraries by itself: run `whygpu fix` afterwards.",
                                         traits_of(name).title));
    }
  }
  answer.commands = install_advice(facts, "", change_for_set(facts, answer.set)).commands;
}

std::string set_summary(const PackageSet& set) {
  Strings labels;
  for (const auto& [name, build] : set.builds) {
    labels.push_back(fmt::format("{} {}", traits_of(name).title, build.version.text()));
  }
  for (const PublishedWheels& addon : set.addons) {
    labels.push_back(addon.name + " " + addon.version);
  }
  return labels.empty() ? set.obstacle
                        : fmt::format("{} {}, with CUDA {}.", list_in_words(labels, labels.size()),
                                      labels.size() > 1 ? "fit together" : "fits",
                                      set.builds.front().second.cuda.first(set.builds.size() > 1 ? 1 : 2).text());
}

Json set_json(const SetAnswer& answer, const Target& target) {
  const PackageSet& set = answer.set;
  Json packages = Json::array();
  for (const auto& [name, build] : set.builds) {
    packages.push_back({{"name", name}, {"version", build.version.text()}, {"cuda", build.cuda.text()}});
  }
  for (const PublishedWheels& addon : set.addons) {
    packages.push_back({{"name", addon.name}, {"version", addon.version}, {"cuda", nullptr}});
  }
  const std::string constraint =
      set.constraint == Constraint::none ? "packages" : lower(name_of_constraint(set.constraint));
  return {{"schema", kJsonSchema},         {"summary", set_summary(set)},
          {"fits", !set.builds.empty()},   {"constraint", set.builds.empty() ? Json(constraint) : Json()},
          {"target", target_json(target)}, {"packages", packages},
          {"commands", answer.commands},   {"notes", answer.notes}};
}

}  // namespace

int run_versions_of_set(System& system, InspectRequest subject, const VersionsRequest& request, const Output& output) {
  SetAnswer answer;
  const std::vector<Wanted> wanted = wanted_packages(request.packages, answer.notes);
  const bool is_whole = answer.notes.empty();
  for (const Wanted& one : wanted) {
    add_once(subject.frameworks, is_listed_addon(one.name) ? std::string(kHostOfAddons) : one.name);
  }
  Facts facts = inspect(system, subject);
  const Target target = assumed_target(request.assumed, facts);
  if (const Fact<OtherGpu>& gpu = facts.machine.other_gpu) {
    answer.set = {.obstacle = fmt::format("Which add-ons have a build for {}'s GPUs is not in whygpu's tables. `whygpu "
                                          "versions {}` names the framework's.",
                                          gpu->value.maker(), subject.frameworks.front()),
                  .constraint = Constraint::unknown};
  } else {
    answer.set = solve_set(wanted, target);
  }
  if (!answer.set.builds.empty()) {
    add_set_instructions(facts, answer);
  } else if (answer.set.constraint != Constraint::unknown) {
    const bool is_pinned = std::ranges::any_of(wanted, [](const Wanted& one) { return !one.versions.empty(); });
    const std::string step = step_past(answer.set.constraint, is_pinned && target.driver_misfit.empty());
    append(answer.notes, step.empty() ? Strings() : Strings{step});
  }
  std::string text = fmt::format("{}\n  for     {}\n", output.style.bold(set_summary(answer.set)), target_text(target));
  text += answer.commands.empty() ? "" : "  install them with:\n";
  for (const std::string& command : answer.commands) {
    text += "            " + output.style.cyan(command) + "\n";
  }
  for (const std::string& note : answer.notes) {
    text += "  note    " + note + "\n";
  }
  output.stream << (output.json ? json_text(set_json(answer, target)) : text);
  if (answer.set.builds.empty()) {
    return answer.set.constraint == Constraint::unknown ? kExitUnknown : kExitProblem;
  }
  return is_whole ? kExitOk : kExitUnknown;
}

}  // namespace whygpu
