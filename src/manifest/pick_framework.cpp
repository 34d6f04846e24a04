// The frameworks whose GPU build is a package or an extra on PyPI.

#include <fmt/format.h>

#include "data/indexes.h"
#include "manifest/asks.h"
#include "packaging/specifier.h"
#include "solve/library_needs.h"

namespace whygpu {
namespace {

std::vector<PublishedWheels> releases_of_package(const std::string& name, const Target& target) {
  const auto* twin = first_where(data::kPackageTwins, [&name](const auto& row) { return row.name == name; });
  std::vector<PublishedWheels> releases = published_wheels(twin != nullptr ? twin->listed : "", target);
  std::erase_if(releases, [twin](const PublishedWheels& one) {
    return !twin->last.empty() && Version::of(one.version) > Version::of(twin->last);
  });
  append(releases, published_wheels(name, target));
  return releases;
}

class FrameworkPicker {
 public:
  FrameworkPicker(const Picking& picking, const data::FrameworksRow& traits)
      : picking_(picking), traits_(traits), framework_{std::string(traits.name), std::string(traits.title)} {
    for (const Ask& ask : picking.asks) {
      if (framework_with_package(ask.name) == &traits) {
        members_.push_back(&ask);
      }
    }
    // The one that decides the build comes first.
    std::ranges::stable_sort(members_, {}, [this](const Ask* ask) {
      return std::tuple(has(traits_.cpu_packages, ask->name), ask->pinned.empty(), ask->local.empty(),
                        !ask->name.ends_with("-gpu"));
    });
  }

  void run() {
    if (members_.empty()) {
      return;
    }
    const Ask& lead = *members_.front();
    const std::optional<PublishedWheels> release = release_of(lead);
    pick_ = picking_.start_pick(lead, framework_.name, release ? release->version : lead.pinned);
    for (const Ask* member : members_) {
      // Where a framework has plugins, its parts bring each other in the same release.
      const bool follows = member == &lead || (!traits_.plugins.empty() && member->pinned.empty());
      const std::string version =
          follows ? pick_.version : release_of(*member).value_or(PublishedWheels{.version = member->pinned}).version;
      if (member->name != traits_.name || traits_.plugins.empty() || members_.size() == 1) {
        framework_.packages.push_back({member->name, version});
      }
    }
    describe_build(lead);
    refuse_stub(lead);
    const bool is_own = release && (release->name == lead.name || framework_.build.uses_cuda());
    if (is_own && pick_.no_wheel.empty() && lead.wheels.empty() && framework_.left_open.empty() &&
        (framework_.build.uses_cuda() || !release->pythons.empty())) {
      picking_.require_wheel(*release, pick_);
    }
    if (pins_parts_apart()) {
      framework_.left_open = "whether its parts, which are pinned to different releases, install together";
    }
    if (has_rival()) {
      framework_.left_open = "which of its packages is installed last, and so decides the build";
      pick_.rivals.emplace_back(members_.back()->place, members_.back()->line);
    }
    picking_.add(std::move(pick_), std::move(framework_));
  }

 private:
  /// The plugin for one CUDA may have a release that the plugin for another has not.
  std::string package_that_limits(const Ask& ask) const {
    const Version cuda = cuda_in_tag(join(ask.extras, " "));
    const std::string plugin = fmt::format("{}{}-plugin", traits_.plugins, cuda[0]);
    return published_wheels(plugin, picking_.target).empty() ? ask.name : plugin;
  }

  std::optional<PublishedWheels> release_of(const Ask& ask) const {
    Target target = picking_.target;
    const std::string name = package_that_limits(ask);
    // Where a system has only a CPU build, the tables have no wheels of it.
    if (std::ranges::all_of(releases_of_package(name, target), [](const auto& one) { return one.pythons.empty(); })) {
      target = {.python = target.python, .free_threaded = target.free_threaded};
    }
    std::vector<PublishedWheels> allowed = allowed_releases(ask, releases_of_package(name, target), target);
    // The installer goes back to a release whose libraries PyTorch allows.
    const auto suits_host = [&](const PublishedWheels& one) {
      const std::optional<Release> build = listed_build(ask, one.version);
      return !build || !brings_libraries(*build) || clash_between(picking_.hosts_needs, library_needs(*build)).empty();
    };
    const auto suiting = picking_.hosts_needs.empty() ? allowed.end() : std::ranges::find_if(allowed, suits_host);
    allowed.erase(allowed.begin(), suiting == allowed.end() ? allowed.begin() : suiting);
    return allowed.empty() || ask.from_source ? std::nullopt : std::optional(allowed.front());
  }

  void refuse_stub(const Ask& ask) {
    const auto* twin = first_where(data::kPackageTwins, [&ask](const auto& row) { return row.name == ask.name; });
    if (twin != nullptr && !twin->stub.empty() && satisfies(twin->stub, ask.versions) && !ask.from_source) {
      pick_ = picking_.start_pick(ask, framework_.name, std::string(twin->stub));
      pick_.no_wheel = fmt::format("is only a stub under the name {}, which refuses to install", ask.name);
    }
  }

  /// The extra for CUDA asks for parts of its own release, or of one near it.
  bool pins_parts_apart() const {
    const auto is_apart = [this](const Ask* one) { return !one->pinned.empty() && one->pinned != pick_.version; };
    return !traits_.plugins.empty() && !picking_.listing.is_resolved && framework_.build.uses_cuda() &&
           std::ranges::any_of(members_, is_apart) &&
           std::ranges::any_of(members_, [](const Ask* one) { return !one->extras.empty(); });
  }

  bool has_rival() const {
    return framework_.build.uses_cuda() && std::ranges::any_of(members_, [this](const Ask* one) {
             return has(traits_.cpu_packages, one->name) && one->name != traits_.windows_package;
           });
  }

  /// The names of its packages, their extras and their local versions, in which a CUDA may stand.
  Strings tags() const {
    Strings all;
    for (const Ask* member : members_) {
      append(all, member->extras);
      append(all, {member->name, member->local});
    }
    return all;
  }

  bool has_tag(std::string_view part) const {
    return std::ranges::any_of(tags(), [part](const std::string& tag) { return contains(tag, part); });
  }

  bool is_for_cpu(const Ask& lead) const {
    const Version version = Version::of(pick_.version);
    const Target& target = picking_.target;
    const bool before_gpu = lead.name == traits_.module && !version.empty() &&
                            version < Version::of(traits_.cpu_build_before) &&
                            version.first(2) != Version::of(traits_.gpu_build_in);
    const bool left_windows =
        !traits_.last_on_windows.empty() && version.first(2) > Version::of(traits_.last_on_windows);
    const bool none_here = target.os == Os::windows
                               ? left_windows || published_builds(traits_.name, Os::windows).empty()
                               : target.arch == Arch::aarch64 && !traits_.cpu_build_on_arm.empty();
    return has(traits_.cpu_packages, lead.name) || before_gpu || none_here ||
           (!traits_.plugins.empty() && !has_tag("cuda") && !has_tag("tpu"));
  }

  std::optional<Release> listed_build(const Ask& lead, const std::string& release) const {
    const Target& target = picking_.target;
    const Version version = Version::of(release);
    if (version.size() < 3 || version.text() != release.substr(0, release.find(".post")) || !lead.local.empty() ||
        contains(lead.name, "nightly")) {
      return std::nullopt;
    }
    std::vector<Release> builds = published_builds(traits_.name, target.os, version, target.arch);
    const Version cuda = cuda_in_tag(join(tags(), " "));
    std::erase_if(builds, [&](const Release& build) {
      return traits_.several_builds ? parse_requirement(build.pip_arguments.front()).name != lead.name
                                    : !cuda.empty() && build.cuda[0] != cuda[0];
    });
    // An extra that names no CUDA stands for the oldest.
    return builds.empty() ? std::nullopt : std::optional(builds.back());
  }

  void describe_build(const Ask& lead) {
    const std::string& foreign = lead.route.foreign;
    const std::optional<Release> release = listed_build(lead, pick_.version);
    // JAX's index has only the releases from before its plugins.
    const bool may_be_foreign = !foreign.empty() && !(release && !traits_.plugins.empty() && has_tag("cuda"));
    if (has_tag("rocm") || has_tag("migraphx")) {
      framework_.build = {.kind = picking_.known(Build::Kind::other_gpu, pick_), .other_maker = Vendor::amd};
      framework_.left_open = "which cards this build has code for, which only its files tell";
    } else if (lead.from_source || (may_be_foreign && !has(traits_.cpu_packages, lead.name))) {
      framework_.left_open = "which build comes from " + (lead.from_source ? "its source code" : foreign);
    } else if (is_for_cpu(lead)) {
      framework_.build.kind = picking_.known(Build::Kind::cpu, pick_);
    } else if (release && !has_tag("tpu")) {
      take_build(picking_, *release, pick_, framework_);
      add_supply(*release);
    } else {
      framework_.left_open = "which build the file gets, since whygpu's tables have no such release";
    }
  }

  bool brings_libraries(const Release& release) const {
    const bool brings = std::ranges::any_of(members_, [](const Ask* member) {
      return std::ranges::any_of(member->extras, [](const std::string& extra) {
        return (contains(extra, "cuda") && !contains(extra, "local")) || extra == "ctk";
      });
    });
    const bool has_extra = contains(release.pip_arguments.front(), "[") ||
                           (!traits_.installs_libraries_from.empty() && picking_.target.os == Os::linux &&
                            release.version >= Version::of(traits_.installs_libraries_from));
    return brings && has_extra && !picking_.listing.is_resolved;
  }

  void add_supply(const Release& release) {
    if (!brings_libraries(release)) {
      return;
    }
    Manifest& manifest = picking_.manifest();
    manifest.supplies.push_back({framework_.title + " " + pick_.version, release.cuda, release.cudnn});
    if (const std::string both = clash_between(picking_.hosts_needs, library_needs(release)); !both.empty()) {
      const Pick& host = *manifest.pick_of(kHostOfAddons);
      if (host.guesses.empty()) {
        pick_.clash =
            fmt::format("PyTorch {} and {} {} require {}", host.version, framework_.title, pick_.version, both);
        pick_.rivals = {{host.place, host.line}};
      } else {
        framework_.left_open =
            "which older PyTorch the installer takes beside it, since the newest needs other libraries";
      }
    }
  }

  const Picking& picking_;
  const data::FrameworksRow& traits_;
  std::vector<const Ask*> members_;
  Framework framework_;
  Pick pick_;
};

}  // namespace

void pick_framework(const Picking& picking, const data::FrameworksRow& framework) {
  FrameworkPicker(picking, framework).run();
}

}  // namespace whygpu
