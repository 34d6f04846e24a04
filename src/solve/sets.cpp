#include "solve/sets.h"

#include <set>

#include <fmt/format.h>

#include "data/frameworks.h"
#include "data/packages.h"
#include "packaging/specifier.h"
#include "solve/library_needs.h"

namespace whygpu {
namespace {

constexpr const char* kHostInSets = "pytorch";

bool has_hosts_cuda(const PublishedWheels& addon, const Release& host) {
  const Version cuda = addon.cuda();
  if (cuda.empty() || (!host.is_on_pypi() && is_companion(host, addon.name))) {
    return true;
  }
  const auto* traits = first_where(data::kGpuPackages, [&addon](const auto& row) { return row.name == addon.name; });
  const bool by_minor = addon.hosts().starts_with("==") ||
                        (traits != nullptr && Version::of(addon.version) < Version::of(traits->same_minor_before));
  return by_minor ? cuda == host.cuda : cuda[0] == host.cuda[0];
}

bool can_get_its_addons(const PublishedWheels& addon, const Release& host, const Target& target) {
  return std::ranges::all_of(words(addon.needs), [&](const std::string& text) {
    const Requirement need = parse_requirement(text);
    return !is_listed_addon(need.name) || addon_release_for(need.name, host.version, target, need.versions);
  });
}

std::vector<Requirement> installed_needs(const Release& build) {
  return asks_for_toolkit(build) ? std::vector<Requirement>() : library_needs(build);
}

/// NVIDIA's packages for two majors overwrite each other, and PyTorch pins its cuDNN.
bool share_libraries(const std::pair<std::string, Release>& one, const std::pair<std::string, Release>& other, Os os) {
  const auto has_older_cudnn = [](const auto& pinning, const Release& needing) {
    const Version& pinned = pinning.second.cudnn;
    return pinning.first == kHostInSets && pinned < needing.cudnn.first(pinned.size());
  };
  const bool both_use_cudnn = !one.second.cudnn.empty() && !other.second.cudnn.empty();
  return one.second.cuda[0] == other.second.cuda[0] &&
         (os == Os::windows || clash_between(installed_needs(one.second), installed_needs(other.second)).empty()) &&
         (!both_use_cudnn || (one.second.cudnn[0] == other.second.cudnn[0] && !has_older_cudnn(one, other.second) &&
                              !has_older_cudnn(other, one.second)));
}

std::string wanted_in_words(const Wanted& wanted) {
  const auto* row = first_where(data::kFrameworks, [&wanted](const auto& one) { return one.name == wanted.name; });
  return trim((row != nullptr ? std::string(row->title) : wanted.name) + " " + trim(wanted.versions, "=.*"));
}

/// Builds with the same libraries stand or fall together.
void keep_one_of_a_kind(std::vector<Release>& builds) {
  std::set<std::string> kinds;
  std::erase_if(builds, [&kinds](const Release& build) {
    std::string kind = build.cuda.text() + " " + build.cudnn.text();
    for (const Requirement& need : library_needs(build)) {
      kind += need.name + need.versions;
    }
    return !kinds.insert(kind).second;
  });
}

class SetSolver {
 public:
  SetSolver(std::vector<Wanted> wanted, const Target& target) : target_(target) {
    for (Wanted& one : wanted) {
      (is_listed_addon(one.name) ? addons_ : frameworks_).push_back(std::move(one));
    }
    if (!addons_.empty() && std::ranges::find(frameworks_, kHostInSets, &Wanted::name) == frameworks_.end()) {
      frameworks_.insert(frameworks_.begin(), {kHostInSets});
    }
  }

  PackageSet run() {
    for (const Wanted& addon : addons_) {
      if (auto none = without_wheel(addon)) {
        return *none;
      }
    }
    for (const Wanted& framework : frameworks_) {
      const Version asked =
          framework.versions.starts_with("==") ? Version::of(trim(framework.versions, "=")) : Version();
      const Solution alone =
          asked.empty() ? solve(framework.name, target_) : solve_release(framework.name, target_, asked);
      if (!alone.release) {
        return {.obstacle = alone.obstacle, .constraint = alone.constraint};
      }
      std::vector<Release>& builds = builds_.emplace_back(
          fitting_builds(published_builds(framework.name, target_.os, asked, target_.arch), target_));
      std::erase_if(builds, [&](const Release& one) {
        return asked.empty() && !satisfies(one.version.text(), framework.versions);
      });
      if (builds.empty()) {
        return {.obstacle =
                    fmt::format("No build of {} that whygpu knows fits this machine.", wanted_in_words(framework))};
      }
      if (auto none = framework.name == kHostInSets ? keep_hosts_of_addons(framework, builds) : std::nullopt) {
        return *none;
      }
      keep_one_of_a_kind(builds);
    }
    if (!choose_from(0)) {
      Strings names;
      std::ranges::transform(frameworks_, std::back_inserter(names), wanted_in_words);
      return {.obstacle = fmt::format("Of the builds of {} that whygpu knows and that fit this machine, none can share "
                                      "NVIDIA's libraries. Give each an environment of its own.",
                                      list_in_words(names, names.size()))};
    }
    const bool has_host = std::ranges::find(frameworks_, kHostInSets, &Wanted::name) != frameworks_.end();
    for (auto& [name, build] : set_.builds) {
      if (asks_for_toolkit(build) && has_host && target_.os == Os::linux) {
        build.pip_arguments.front() = replace_all(build.pip_arguments.front(), "[ctk]", "");
      }
      set_.addons = name == kHostInSets ? addons_for(build, addons_, target_).value() : set_.addons;
    }
    return set_;
  }

 private:
  std::optional<PackageSet> without_wheel(const Wanted& addon) const {
    std::vector<PublishedWheels> releases = published_wheels(addon.name, target_);
    std::erase_if(releases, [&addon](const PublishedWheels& one) { return !satisfies(one.version, addon.versions); });
    if (releases.empty()) {
      return PackageSet{.obstacle = wanted_in_words(addon) + " is not in whygpu's tables.",
                        .constraint = Constraint::unknown};
    }
    if (has_left_gpu(addon.name, Version::of(releases.back().version), target_.capability)) {
      return PackageSet{.obstacle = wanted_in_words(addon) + " has no code for a GPU as old as this one.",
                        .constraint = Constraint::gpu};
    }
    Constraint furthest = Constraint::system;
    for (const PublishedWheels& release : releases) {
      const Constraint lack = release.lack_on(target_);
      if (lack == Constraint::none) {
        return std::nullopt;
      }
      furthest = std::max(furthest, lack);
    }
    return PackageSet{.obstacle = fmt::format("{} has no wheel on PyPI for this {}.", wanted_in_words(addon),
                                              name_of_constraint(furthest)),
                      .constraint = furthest};
  }

  std::optional<PackageSet> keep_hosts_of_addons(const Wanted& host, std::vector<Release>& builds) const {
    const std::vector<Release> all = builds;
    std::vector<Wanted> so_far;
    Strings names;
    for (const Wanted& addon : addons_) {
      so_far.push_back(addon);
      names.push_back(wanted_in_words(addon));
      std::erase_if(builds, [&](const Release& build) { return !addons_for(build, so_far, target_); });
      if (builds.empty()) {
        const bool fails_alone = std::ranges::none_of(
            all, [&](const Release& one) { return addons_for(one, {addon}, target_).has_value(); });
        return fails_alone ? without_host(host, {addon}, names.back())
                           : without_host(host, so_far, list_in_words(names, names.size()));
      }
    }
    return std::nullopt;
  }

  /// Either no PyTorch suits these add-ons, or those that do break a constraint of the machine.
  PackageSet without_host(const Wanted& host, const std::vector<Wanted>& addons, const std::string& names) const {
    for (const Release& build : published_builds(kHostInSets, target_.os, {}, target_.arch)) {
      if (satisfies(build.version.text(), host.versions) && addons_for(build, addons, target_)) {
        const Constraint broken = broken_constraint(build, target_);
        return {
            .obstacle = fmt::format("The newest PyTorch that suits {} is {} for CUDA {}, and neither it nor an older "
                                    "one fits this {}.",
                                    names, build.version.text(), build.cuda.text(), name_of_constraint(broken)),
            .constraint = broken};
      }
    }
    return {.obstacle = fmt::format("No build of {} that whygpu knows suits {}.", wanted_in_words(host), names)};
  }

  bool choose_from(std::size_t at) {
    if (at == frameworks_.size()) {
      return true;
    }
    for (const Release& build : builds_[at]) {
      const std::pair one(frameworks_[at].name, build);
      const auto shares = [&](const auto& other) { return share_libraries(one, other, target_.os); };
      if (!std::ranges::all_of(set_.builds, shares)) {
        continue;
      }
      set_.builds.push_back(one);
      if (choose_from(at + 1)) {
        return true;
      }
      set_.builds.pop_back();
    }
    return false;
  }

  const Target& target_;
  std::vector<Wanted> frameworks_;
  std::vector<Wanted> addons_;
  std::vector<std::vector<Release>> builds_;  ///< For each framework, the best first.
  PackageSet set_;
};

}  // namespace

bool is_companion(const Release& host, std::string_view addon) {
  return std::ranges::any_of(host.companions,
                             [addon](const std::string& one) { return parse_requirement(one).name == addon; });
}

std::optional<std::vector<PublishedWheels>> addons_for(const Release& host, const std::vector<Wanted>& addons,
                                                       const Target& target) {
  std::vector<PublishedWheels> chosen;
  for (const Wanted& addon : addons) {
    auto release = addon_release_for(addon.name, host.version, target, addon.versions);
    if (!release) {
      return std::nullopt;
    }
    chosen.push_back(std::move(*release));
  }
  for (std::size_t at = 0; at < chosen.size(); ++at) {
    std::string versions = addons[at].versions;
    for (const PublishedWheels& other : chosen) {
      versions += "," + other.need_of(addons[at].name);
    }
    const auto release = satisfies(chosen[at].version, versions)
                             ? std::optional(chosen[at])
                             : addon_release_for(addons[at].name, host.version, target, versions);
    if (!release || !has_hosts_cuda(*release, host) || !can_get_its_addons(*release, host, target)) {
      return std::nullopt;
    }
    chosen[at] = *release;
  }
  return chosen;
}

PackageSet solve_set(std::vector<Wanted> wanted, const Target& target) {
  return SetSolver(std::move(wanted), target).run();
}

}  // namespace whygpu
