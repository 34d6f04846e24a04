#include "solve/wheels.h"

#include "data/addon_wheels.h"
#include "data/packages.h"
#include "data/published.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

template <class Row>
void add_wheels(const Row& row, std::string_view name, std::string_view needs, const Target& target,
                std::vector<PublishedWheels>& wheels) {
  const std::string_view on_linux = target.arch == Arch::aarch64 ? row.on_arm : row.on_linux;
  const Strings pythons = words(target.os == Os::windows ? row.on_windows : on_linux);
  for (const std::string& version : words(row.versions)) {
    wheels.push_back({std::string(name), version, pythons, Version::of(row.glibc), needs});
  }
}

}  // namespace

Constraint PublishedWheels::lack_on(const Target& target) const {
  if (pythons.empty()) {
    return Constraint::system;
  }
  if (target.os == Os::linux && target.glibc && *target.glibc < glibc) {
    return Constraint::glibc;
  }
  const auto serves = [&target](const std::string& python) {
    return python == target.python_name() || (python.ends_with('+') && target.python >= Version::of(python) &&
                                              python.ends_with("t+") == target.free_threaded);
  };
  return !target.python || std::ranges::any_of(pythons, serves) ? Constraint::none : Constraint::python;
}

std::string PublishedWheels::need_of(std::string_view package) const {
  for (const std::string& need : words(needs)) {
    const std::size_t end = std::min(need.find_first_of("<>=!~"), need.size());
    if (need.substr(0, end) == package) {
      return need.substr(end);
    }
  }
  return "";
}

std::string PublishedWheels::hosts() const {
  const auto* row = first_where(data::kAddonReleases, [this](const auto& one) {
    return one.only && one.name == name && satisfies(version, one.versions);
  });
  return row != nullptr ? std::string(row->host) : need_of("torch");
}

Version PublishedWheels::cuda() const {
  const bool links_none = std::ranges::any_of(data::kAddonsWithoutCuda, [this](const auto& row) {
    return row.name == name && satisfies(version, row.versions);
  });
  const std::vector<Clause> clauses = split_clauses(hosts());
  const Clause* first = first_where(clauses, [](const Clause& one) { return !one.is_upper_bound(); });
  const auto host =
      links_none || first == nullptr ? std::nullopt : tested_build("pytorch", Version::of(first->bound), Os::linux);
  return host ? host->cuda : Version();
}

std::vector<PublishedWheels> published_wheels(std::string_view package, const Target& target) {
  std::vector<PublishedWheels> wheels;
  for (const auto& row : data::kPublished) {
    if (row.package == package) {
      add_wheels(row, package, "", target, wheels);
    }
  }
  for (const auto& row : data::kAddonWheels) {
    if (row.name == package) {
      add_wheels(row, package, row.needs, target, wheels);
    }
  }
  std::ranges::reverse(wheels);
  return wheels;
}

bool is_published_for(std::string_view package, const Target& target) {
  return std::ranges::any_of(published_wheels(package, target), [](const auto& one) { return !one.pythons.empty(); });
}

bool is_listed_addon(std::string_view name) {
  return std::ranges::any_of(data::kAddons, [name](const auto& row) { return row.name == name; }) &&
         std::ranges::any_of(data::kListedPackages, [name](const auto& row) { return row.name == name; });
}

bool has_release_for_each_host(std::string_view name) {
  // A host names its own Triton.
  return is_listed_addon(name) && name != "triton" &&
         std::ranges::any_of(data::kAddons, [name](const auto& row) { return row.name == name && row.get.empty(); });
}

std::optional<PublishedWheels> addon_release_for(std::string_view name, const Version& host, const Target& target,
                                                 std::string_view versions) {
  std::vector<PublishedWheels> releases = published_wheels(name, target);
  const auto is_pinned = [](const PublishedWheels& one) { return one.hosts().starts_with("=="); };
  std::erase_if(releases, [&](const PublishedWheels& one) {
    return one.lack_on(target) != Constraint::none || !satisfies(one.version, versions) ||
           !satisfies(host.text(), one.hosts());
  });
  const PublishedWheels* pinned = first_where(releases, is_pinned);
  if (pinned != nullptr) {
    return *pinned;
  }
  return releases.empty() ? std::nullopt : std::optional(releases.front());
}

}  // namespace whygpu
