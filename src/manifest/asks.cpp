#include "manifest/asks.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "data/indexes.h"
#include "packaging/specifier.h"
#include "solve/library_needs.h"

namespace whygpu {
namespace {

std::string shown_line(const Entry& entry) {
  const std::string extras = entry.extras.empty() ? "" : "[" + join(entry.extras, ",") + "]";
  const std::string file = file_in_address(entry.address);
  return file.ends_with(".whl")
             ? file
             : entry.name + extras + (entry.address.empty() ? entry.versions : " @ " + without_path(entry.address));
}

void take_pin(const std::string& version, Ask& ask) {
  const Strings parts = split(lower(version), "+");
  ask.pinned = trim(parts.front(), "v");
  ask.local = parts.size() > 1 ? parts.back() : ask.local;
}

void merge_into(const Entry& entry, Ask& ask) {
  constexpr std::size_t kLongestVersions = 2000;
  if (ask.overriding || ask.versions.size() + entry.versions.size() > kLongestVersions) {
    return;
  }
  if (entry.role == Entry::Role::overriding) {
    ask.overriding = true;
    ask.versions = ask.pinned = ask.local = "";
  }
  const bool was_pinned = !ask.pinned.empty();
  ask.versions = trim(ask.versions + "," + entry.versions, ",");
  for (const Clause& clause : split_clauses(entry.versions)) {
    if (clause.pins()) {
      take_pin(clause.bound, ask);
    }
  }
  const auto wheel = WheelName::parse(file_in_address(entry.address));
  if (wheel) {
    take_pin(wheel->version, ask);
    ask.wheels = {*wheel};
  }
  ask.from_source |= !wheel && !entry.address.empty();
  for (const std::string& file : wheel ? Strings() : entry.wheels) {
    if (auto locked = WheelName::parse(file)) {
      ask.wheels.push_back(std::move(*locked));
    }
  }
  std::ranges::for_each(entry.extras, [&ask](const std::string& extra) { add_once(ask.extras, extra); });
  if (ask.line.empty() || (!was_pinned && !ask.pinned.empty())) {
    ask.place = entry.place;
    ask.line = shown_line(entry);
  }
}

bool is_tagged(const Entry& entry) {
  static const RE2 kTag(R"((?i)(?:\+|%2B)\S*(?:cu|torch|pt)\d)", RE2::Latin1);
  return (contains(entry.versions, "+") && RE2::PartialMatch(entry.versions, kTag)) ||
         (!entry.address.empty() && RE2::PartialMatch(entry.address, kTag));
}

void add_to_route(const std::string& package, const std::string& url, Route& route) {
  static const RE2 kPageOfPyg(R"(pyg\.org/whl/(torch-\d[\w.%+]*)\.html)", RE2::Latin1);
  const auto* framework = framework_with_package(package);
  const bool on_pytorchs = package == "torch" || package_traits(package).on_hosts_index;
  const std::string_view family = framework != nullptr ? framework->name : (on_pytorchs ? kHostOfAddons : "");
  const auto* own = first_where(data::kOwnIndexes, [&](const auto& row) { return contains(lower(url), row.part); });
  const auto* addon = addon_with(package);
  std::string tag;
  if (own != nullptr) {
    const bool has_it = own->framework.empty() || own->framework == family;
    route.foreign = has_it ? own->title : route.foreign;
  } else if (const std::string build = build_of_index(url); !build.empty()) {
    append(route.builds, on_pytorchs ? Strings{build} : Strings());
    route.nightly |= on_pytorchs && (contains(url, "/nightly/") || contains(url, "/test/"));
  } else if (contains(url, "download.pytorch.org")) {
    route.foreign = on_pytorchs ? "a page that has all of PyTorch's builds" : route.foreign;
  } else if (RE2::PartialMatch(url, kPageOfPyg, &tag)) {
    route.page_tag = addon != nullptr && contains(addon->get, "pyg.org") ? replace_all(tag, "-", "") : route.page_tag;
  } else {
    route.pypi = true;
    route.mirror = url.empty() || contains(url, "//pypi.org/") ? route.mirror : url;
  }
}

std::string pythons_among(const Strings& pythons) {
  const std::string first = trim(pythons.front(), "t+");
  const std::string last = trim(pythons.back(), "t");
  return last.ends_with('+') ? first + " or later" : (last == first ? first : first + " to " + last);
}

std::string system_and_python(const Target& target, bool with_python) {
  return fmt::format("{}{}{}", with_python && target.python ? "Python " + target.python_name() + " on " : "",
                     target.os == Os::windows ? "Windows" : "Linux", target.arch == Arch::aarch64 ? " on ARM" : "");
}

/// A resolved list has Linux's packages only where it was resolved for Linux.
bool may_not_fit(const Listing& listing, const Entry& entry) {
  return is_tagged(entry) || (is_only_for_linux(entry.name) && !listing.is_resolved && entry.address.empty());
}

}  // namespace

Route route_of(const Listing& listing, const std::string& package, const std::string& index) {
  Route route{.pypi = listing.with_pypi && index.empty()};
  for (const std::string& url : index.empty() ? listing.indexes : Strings{index}) {
    add_to_route(package, url, route);
  }
  if (listing.first_index_wins && !route.builds.empty()) {
    route.builds.resize(1);
    route.pypi = false;
  }
  route.pypi |= route.builds.empty();
  // Of one release pip takes the build whose local version is the highest.
  std::ranges::sort(route.builds, std::greater());
  return route;
}

std::vector<Ask> asks_of(const Listing& listing, const std::vector<Entry>& entries) {
  constexpr std::size_t kMostAsks = 200;
  std::vector<Ask> asks;
  for (const bool is_asked : {true, false}) {
    for (const Entry& entry : entries) {
      if (is_asked == (entry.role == Entry::Role::constraint || entry.role == Entry::Role::overriding)) {
        continue;
      }
      Ask* ask = first_where(asks, [&entry](const Ask& one) { return one.name == entry.name; });
      // These two come with other packages, so a constraint on them counts without a line that asks for them.
      const bool is_wanted = is_asked || entry.name == "numpy" || entry.name == "torch";
      if (ask == nullptr && is_wanted &&
          (bears_on_gpu(entry.name) || (may_not_fit(listing, entry) && asks.size() < kMostAsks))) {
        ask = &asks.emplace_back(Ask{.name = entry.name, .route = route_of(listing, entry.name, entry.index)});
      }
      if (ask != nullptr) {
        merge_into(entry, *ask);
      }
    }
  }
  return asks;
}

Version cuda_in_tag(const std::string& tag) {
  static const RE2 kCuda(R"(cu(?:da)?(1\d|[89])\.?(\d?))", RE2::Latin1);
  std::string major;
  std::string minor;
  return RE2::PartialMatch(tag, kCuda, &major, &minor) ? Version::of(trim(major + "." + minor, ".")) : Version();
}

std::vector<PublishedWheels> allowed_releases(const Ask& ask, std::vector<PublishedWheels> releases,
                                              const Target& target) {
  const std::string versions = ask.pinned.empty() ? ask.versions : "==" + ask.pinned;
  std::erase_if(releases, [&versions](const PublishedWheels& one) { return !satisfies(one.version, versions); });
  const auto lacks_wheel = [&target](const PublishedWheels& one) { return one.lack_on(target) != Constraint::none; };
  if (!std::ranges::all_of(releases, lacks_wheel)) {
    std::erase_if(releases, lacks_wheel);
  }
  return releases;
}

Pick Picking::start_pick(const Ask& ask, const std::string& subject, const std::string& version) const {
  Pick pick{.name = ask.name, .subject = subject, .version = version, .place = ask.place, .line = ask.line};
  if (ask.pinned.empty() && !version.empty()) {
    pick.guesses.push_back(
        fmt::format("{} is not pinned, so it is taken to be {}, the newest that whygpu knows and "
                    "the file allows here",
                    ask.name, version));
  }
  if (!ask.route.mirror.empty() && ask.local.empty() && ask.wheels.empty()) {
    pick.guesses.push_back(without_path(ask.route.mirror) + " is taken to have what PyPI has");
  }
  if (!ask.pinned.empty() && ask.wheels.empty() && !satisfies(trim(ask.pinned + "+" + ask.local, "+"), ask.versions)) {
    pick.clash = fmt::format("the file asks for {}{}, which no release is at once", ask.name, ask.versions);
  }
  const auto fits = [this](const WheelName& wheel) { return wheel_fits(wheel, target); };
  if (ask.wheels.size() == 1 && !fits(ask.wheels.front())) {
    const WheelTags& tags = ask.wheels.front().tags;
    pick.no_wheel = fmt::format("is a wheel for {} on {}, not for {}", join(tags.pythons, "."), tags.platforms.front(),
                                system_and_python(target, true));
  } else if (!ask.wheels.empty() && std::ranges::none_of(ask.wheels, fits)) {
    pick.no_wheel = "is locked with no wheel for " + system_and_python(target, true);
  }
  return pick;
}

void Picking::require_wheel(const PublishedWheels& release, Pick& pick) const {
  const Constraint lack = release.lack_on(target);
  if (lack == Constraint::glibc) {
    pick.no_wheel = fmt::format("needs glibc {} or later, and this system has {}", release.glibc.text(),
                                target.glibc.value_or(Version()).text());
  } else if (lack != Constraint::none) {
    pick.no_wheel = "has no wheel for " + system_and_python(target, lack == Constraint::python);
    pick.wheels_for = lack == Constraint::python ? pythons_among(release.pythons) : "";
  }
}

void Picking::add(Pick pick, Framework framework) const {
  if (!pick.version.empty()) {
    framework.build.version = known(pick.version + (pick.index.empty() ? "" : "+" + pick.index), pick);
  }
  if (framework.packages.empty()) {
    framework.packages.push_back({pick.name, pick.version});
  }
  append(facts.python.value().packages, framework.packages);
  facts.frameworks.push_back(std::move(framework));
  manifest().picks.push_back(std::move(pick));
}

void take_build(const Picking& picking, const Release& release, Pick& pick, Framework& framework) {
  Build& build = framework.build;
  build.kind = picking.known(Build::Kind::cuda, pick);
  build.cuda = picking.known(release.cuda, pick);
  if (!release.cudnn.empty()) {
    build.cudnn = picking.known(release.cudnn, pick);
  }
  if (!release.gpu_code.cubins.empty()) {
    build.gpu_code = picking.known(release.gpu_code, pick);
  }
  Target gpu_alone = picking.target;
  gpu_alone.glibc.reset();
  pick.misses_gpu = broken_constraint(release, gpu_alone) == Constraint::gpu;
  pick.finds_wheels = release.libraries == Release::Libraries::included;
}

}  // namespace whygpu
