// An installer takes the newest PyTorch that it can get beside the file's add-ons, by what those require. What they
// really work with may be less, and is left to the rules.

#include <fmt/format.h>
#include <re2/re2.h>

#include "data/indexes.h"
#include "manifest/asks.h"
#include "packaging/specifier.h"
#include "solve/library_needs.h"

namespace whygpu {
namespace {

constexpr const char* kTorch = "torch";

/// The releases of PyTorch that a tag such as "cu12torch2.5" or "pt24cu121" allows. Empty if it names none.
std::string hosts_in_tag(const std::string& tag, const Version& host) {
  static const RE2 kHost(R"((torch|pt)([12])(\.?)(\d+)[\d.]*(andhigher)?)", RE2::Latin1);
  std::string word;
  std::string major;
  std::string dot;
  std::string digits;
  std::string or_later;
  if (!RE2::PartialMatch(tag, kHost, &word, &major, &dot, &digits, &or_later)) {
    return "";
  }
  // Without dots, "torch210" is written for 2.1.0 and for 2.10.
  if (dot.empty() && word == kTorch && digits.size() > 1 && digits != std::to_string(host[1])) {
    digits.pop_back();
  }
  return or_later.empty() ? fmt::format("=={}.{}.*", major, digits) : fmt::format(">={}.{}", major, digits);
}

class PytorchPicker {
 public:
  explicit PytorchPicker(Picking& picking)
      : picking_(picking),
        target_(picking.target),
        builds_(published_builds(kHostOfAddons, target_.os, {}, target_.arch)) {
    for (const Ask& ask : picking.asks) {
      if (is_listed_addon(ask.name) && !ask.from_source) {
        const std::vector<PublishedWheels> all = published_wheels(ask.name, target_);
        addons_.push_back({&ask, allowed_releases(ask, all, target_), all});
      }
    }
    // One that pins the others decides first.
    std::ranges::stable_sort(addons_, std::greater(), [](const Addon& one) {
      return one.releases.empty() ? 0 : words(one.releases.front().needs).size();
    });
  }

  void run() {
    const Addon* requiring = first_where(addons_, [](const Addon& one) {
      return !one.releases.empty() && contains(one.releases.front().needs, kTorch);
    });
    if (const Ask* misnamed = picking_.ask_for(kHostOfAddons)) {
      add_host(*misnamed, nullptr);
    } else if (const Ask* ask = picking_.ask_for(kTorch)) {
      add_host(*ask, nullptr);
    } else if (requiring != nullptr && !picking_.listing.is_resolved) {
      const Ask& by = *requiring->ask;
      add_host({.name = kTorch, .place = by.place, .line = by.line, .route = route_of(picking_.listing, kTorch, "")},
               &by);
    }
    const std::vector<Choice> choices = choose_addons(host_.version);
    for (const Ask& ask : picking_.asks) {
      const Choice* choice = first_where(choices, [&ask](const Choice& one) { return one.ask == &ask; });
      if (choice != nullptr && choice->release != nullptr) {
        add_listed(*choice);
      } else if (framework_with_package(ask.name) == nullptr && ask.name != "numpy") {
        add_tagged(ask);
      }
    }
  }

 private:
  struct Addon {
    const Ask* ask;
    std::vector<PublishedWheels> releases;
    std::vector<PublishedWheels> all;  ///< Also those that the line rules out, or that have no wheel here.

    /// Where no wheel takes a pinned PyTorch, the installer goes back to the source code of a release that does.
    const PublishedWheels* source_for(const std::string& host) const {
      return first_where(all, [&](const PublishedWheels& one) {
        return satisfies(one.version, ask->versions) && !one.need_of(kTorch).empty() &&
               satisfies(host, one.need_of(kTorch));
      });
    }
  };
  struct Choice {
    const Ask* ask;
    const PublishedWheels* release = nullptr;
    const PublishedWheels* refused_by = nullptr;
    bool refuses_host = false;
  };

  /// The tables say what it has.
  bool is_listed_index(const std::string& build) const {
    return build == "cpu" || std::ranges::any_of(builds_, [&build](const Release& one) { return one.index == build; });
  }

  const Release* listed_build(const std::string& version, const std::string& build) const {
    return first_where(builds_, [&, wanted = Version::of(version)](const Release& one) {
      return one.version == wanted && (build.empty() ? one.is_on_pypi() : one.index == build);
    });
  }

  bool index_has(const std::string& build, const std::string& version) const {
    const auto is_unlisted = [&](const auto& row) { return row.index == build && satisfies(version, row.versions); };
    return build == "cpu" || !is_listed_index(build) || listed_build(version, build) != nullptr ||
           !is_known_release(kHostOfAddons, Version::of(version)) ||
           std::ranges::any_of(data::kUnlistedBuilds, is_unlisted);
  }

  /// The folder of the index that the installer takes that release from, or an empty one for PyPI.
  std::optional<std::string> build_for(const Route& route, const std::string& version) const {
    const std::string* build = first_where(route.builds, [&](const auto& one) { return index_has(one, version); });
    if (build != nullptr || route.pypi) {
      return build != nullptr ? *build : "";
    }
    return std::nullopt;
  }

  /// An index has an add-on's release if it has a PyTorch that this works with.
  std::optional<std::string> build_for(const Ask& ask, const PublishedWheels& addon) const {
    const std::string hosts = addon.hosts();
    for (const std::string& build : ask.route.builds) {
      const auto is_its_host = [&](const Release& one) {
        return one.index == build && satisfies(one.version.text(), hosts);
      };
      const bool has_host = !host_.version.empty() && build == host_.index && satisfies(host_.version, hosts);
      if (build == "cpu" || !is_listed_index(build) || has_host || std::ranges::any_of(builds_, is_its_host)) {
        return build;
      }
    }
    return ask.route.pypi ? std::optional<std::string>("") : std::nullopt;
  }

  std::vector<Choice> choose_addons(const std::string& host) const {
    const Ask* torch = picking_.ask_for(kTorch);
    const bool any_host = host.empty() || picking_.listing.is_resolved || (torch != nullptr && torch->overriding);
    std::vector<Choice> choices;
    for (const Addon& addon : addons_) {
      const auto refuser = [&](const PublishedWheels& release) -> const PublishedWheels* {
        const Choice* found = first_where(choices, [&](const Choice& other) {
          return other.release != nullptr && !other.release->pythons.empty() &&
                 !satisfies(release.version, other.release->need_of(release.name));
        });
        return found == nullptr || addon.ask->overriding || picking_.listing.is_resolved ? nullptr : found->release;
      };
      const auto takes_host = [&](const PublishedWheels& one) {
        return any_host || one.pythons.empty() || satisfies(host, one.need_of(kTorch));
      };
      const PublishedWheels* release = first_where(addon.releases, [&](const PublishedWheels& one) {
        return takes_host(one) && refuser(one) == nullptr && build_for(*addon.ask, one);
      });
      release = release != nullptr ? release : first_where(addon.releases, takes_host);
      if (release == nullptr && torch != nullptr && !torch->pinned.empty()) {
        if (const PublishedWheels* source = addon.source_for(host)) {
          choices.push_back({addon.ask, source});
          continue;
        }
      }
      release = release == nullptr && !addon.releases.empty() ? &addon.releases.front() : release;
      choices.push_back(release == nullptr ? Choice{addon.ask}
                                           : Choice{addon.ask, release, refuser(*release), !takes_host(*release)});
    }
    return choices;
  }

  /// Null if the tables cannot tell.
  const PublishedWheels* choose_host(const Ask& ask, const std::vector<PublishedWheels>& releases) const {
    const Route& route = ask.route;
    const bool has_others =
        route.nightly || !route.foreign.empty() ||
        !std::ranges::all_of(route.builds, [this](const auto& one) { return is_listed_index(one); });
    if (releases.empty() || (has_others && ask.pinned.empty())) {
      return nullptr;
    }
    const auto is_offered = [&](const PublishedWheels& one) { return build_for(route, one.version).has_value(); };
    const PublishedWheels* found = first_where(releases, [&](const PublishedWheels& one) {
      return is_offered(one) && std::ranges::none_of(choose_addons(one.version), &Choice::refuses_host);
    });
    found = found != nullptr ? found : first_where(releases, is_offered);
    return found != nullptr ? found : &releases.front();
  }

  void choose_build(const Ask& ask) {
    static const RE2 kBuild(R"(cu\d+|cpu|xpu|rocm[\d.]*\d)", RE2::Latin1);
    const Route& route = ask.route;
    if (!ask.local.empty()) {
      host_.index = RE2::FullMatch(split(ask.local, ".").front(), kBuild) && !ask.local.starts_with("rocm")
                        ? split(ask.local, ".").front()
                        : ask.local;
      return;
    }
    const std::optional<std::string> build = build_for(route, host_.version);
    host_.index = build ? *build : route.builds.front();
    if (!build && ask.wheels.empty() && !route.nightly) {
      host_.no_wheel =
          fmt::format("is not in PyTorch's index {}, the only one that the file names for it", host_.index);
      host_.guesses.emplace_back("that index has only the releases that whygpu's tables list for it");
    } else if (host_.index.empty() && !route.builds.empty()) {
      host_.guesses.push_back(fmt::format(
          "pip installs it, which takes the newest release of any index: {} is on PyPI, and not in the index {}",
          host_.version, route.builds.front()));
    }
  }

  /// A list from `pip freeze` pins them too, and they go stale when only PyTorch's line is changed.
  void hold_to_needs(const Release& release, const Ask& ask) {
    if (target_.os != Os::linux || picking_.listing.is_resolved || !(release.usual || release.index.empty())) {
      return;
    }
    picking_.hosts_needs = library_needs(release);
    for (const Requirement& need : ask.pinned.empty() ? std::vector<Requirement>() : picking_.hosts_needs) {
      const auto is_its = [&need](const Entry& one) { return one.name == need.name && one.address.empty(); };
      const Entry* line = first_where(picking_.entries, is_its);
      if (line != nullptr && line->role != Entry::Role::overriding &&
          !clash_between({need}, {{.name = need.name, .versions = line->versions}}).empty()) {
        if (host_.stale_pins.empty()) {
          host_.clash = fmt::format("PyTorch {} requires {}{}, and the file asks for {}", host_.version, need.name,
                                    need.versions, line->versions);
          host_.rivals = {{line->place, line->name + line->versions}};
        }
        host_.stale_pins.push_back(need.name);
      }
    }
  }

  /// For a release of which the tables list no GPU build on PyPI.
  bool is_cpu_build_on_pypi() const {
    const Version version = Version::of(host_.version);
    const bool is_later = version.empty() || version > last_known_release(kHostOfAddons, {});
    return is_known_release(kHostOfAddons, version) ? version.text() == host_.version
                                                    : is_later && target_.os == Os::windows;
  }

  void describe_host_build(const Ask& ask, Framework& host) {
    Build& build = host.build;
    const std::string& index = host_.index;
    const bool is_release = !host_.version.empty() && Version::of(host_.version).text() == host_.version;
    const Release* release = is_release ? listed_build(host_.version, index) : nullptr;
    if (ask.from_source || (ask.local.empty() && !ask.route.foreign.empty())) {
      host.left_open = "which build comes from " + (ask.from_source ? "its source code" : ask.route.foreign);
    } else if (release != nullptr) {
      take_build(picking_, *release, host_, host);
      hold_to_needs(*release, ask);
      const bool as_wheels =
          target_.os == Os::linux && release->version >= (index.empty() ? Version{1, 13} : Version{2, 2});
      if (as_wheels || target_.os == Os::windows) {
        picking_.manifest().supplies.push_back({"PyTorch " + host_.version, release->cuda, release->cudnn, as_wheels});
      }
    } else if (index == "cpu" || (index.empty() && is_cpu_build_on_pypi())) {
      build.kind = picking_.known(Build::Kind::cpu, host_);
    } else if (index == "xpu" || index.starts_with("rocm")) {
      build.kind = picking_.known(Build::Kind::other_gpu, host_);
      build.other_maker = index == "xpu" ? Vendor::intel : Vendor::amd;
      build.rocm = Version::of(index.substr(std::min<std::size_t>(index.size(), 4)));
      host.left_open = "which cards this build has code for, which only its files tell";
    } else if (const Version cuda = cuda_in_tag(index); !cuda.empty()) {
      build.kind = picking_.known(Build::Kind::cuda, host_);
      build.cuda = picking_.known(cuda, host_);
      host.left_open = "which GPUs this build has code for, since it is not in whygpu's tables";
    } else {
      host.left_open = "which build the file gets, since whygpu's tables have no such release";
    }
  }

  void add_host(const Ask& ask, const Ask* required_by) {
    const std::vector<PublishedWheels> releases = allowed_releases(ask, published_wheels(kTorch, target_), target_);
    const PublishedWheels* release = ask.from_source ? nullptr : choose_host(ask, releases);
    host_ = picking_.start_pick(ask, std::string(kHostOfAddons), release != nullptr ? release->version : ask.pinned);
    if (required_by != nullptr) {
      host_.implied = true;
      host_.guesses = {trim(fmt::format("{} brings torch {}", required_by->name, host_.version))};
    }
    choose_build(ask);
    host_.from_pypi =
        host_.index.empty() && ask.route.foreign.empty() && !ask.from_source && !contains(ask.line, ".whl");
    // For ARM, the tables list only the wheels of GPU builds.
    if (release != nullptr && ask.wheels.empty() && (target_.arch == Arch::x86_64 || !release->pythons.empty()) &&
        host_.no_wheel.empty()) {
      picking_.require_wheel(*release, host_);
    }
    if (!ask.local.empty() && ask.wheels.empty() && !has(ask.route.builds, host_.index) && ask.route.foreign.empty()) {
      index_is_named_elsewhere_ = !picking_.listing.is_resolved;
      host_.lacks_index = index_is_named_elsewhere_ && ask.local == host_.index && is_listed_index(host_.index);
      if (!host_.lacks_index) {
        picking_.facts.unchecked.push_back(
            fmt::format("where {} comes from: PyPI has no such build, and the file names no index that has", ask.line));
      }
    }
    if (ask.name != kTorch) {
      host_.no_wheel = "is named torch on PyPI, and the package pytorch only stops with that message";
    }
    Framework host{std::string(kHostOfAddons), std::string(traits_of(kHostOfAddons).title)};
    describe_host_build(ask, host);
    host_build_ = host.build;
    picking_.add(host_, std::move(host));
  }

  Framework start_addon(const Ask& ask) const {
    const bool has_host = !host_.name.empty();
    Framework addon{.name = ask.name,
                    .title = ask.name,
                    .gpu_package = GpuPackage{.host = has_host ? host_.subject : "", .is_addon = has_host}};
    // One that has no CUDA of its own is for whatever its host is for.
    addon.build.kind = host_build_.kind;
    addon.build.other_maker = host_build_.other_maker;
    return addon;
  }

  void take_cuda(const Version& cuda, const Pick& pick, Framework& addon) const {
    if (!cuda.empty()) {
      addon.build = {.kind = picking_.known(Build::Kind::cuda, pick), .cuda = picking_.known(cuda, pick)};
    }
  }

  void choose_build(const Ask& ask, const PublishedWheels& addon, Pick& pick) const {
    pick.index = ask.local.empty() ? build_for(ask, addon).value_or(host_.index) : ask.local;
    if (pick.index.empty() && ask.wheels.empty() && index_is_named_elsewhere_ &&
        package_traits(ask.name).on_hosts_index) {
      pick.index = host_.index;
      pick.guesses.push_back(
          fmt::format("{} comes from the same index as torch, which the file does not name", ask.name));
    }
  }

  void add_listed(const Choice& choice) const {
    const Ask& ask = *choice.ask;
    const PublishedWheels& release = *choice.release;
    Pick pick = picking_.start_pick(ask, ask.name, release.version);
    const bool is_open =
        !ask.route.foreign.empty() || (ask.pinned.empty() && host_.version.empty() && !host_.name.empty());
    choose_build(ask, release, pick);
    if (ask.wheels.empty() && (pick.index.empty() || !is_published_for(ask.name, target_)) && !is_open &&
        !picking_.listing.is_resolved) {
      picking_.require_wheel(release, pick);
    }
    // Of Triton, PyTorch's own requirements tell.
    if (pick.no_wheel.empty() && (host_.version.empty() || is_open || ask.name == "triton")) {
      return;
    }
    Framework addon = start_addon(ask);
    GpuPackage& own = addon.gpu_package.value();
    own.wants_host = host_.version.empty() || satisfies(host_.version, release.hosts()) ? "" : release.hosts();
    pick.refuses_host = choice.refuses_host;
    if (choice.refused_by != nullptr) {
      pick.refusal = choice.refused_by->need_of(ask.name);
      pick.clash = fmt::format("{} {} requires {}{}, and the file gives {}", choice.refused_by->name,
                               choice.refused_by->version, ask.name, pick.refusal, pick.version);
    }
    const bool has_cuda = !release.cuda().empty();
    const bool follows_pypis_host = package_traits(ask.name).cuda_like_host;
    const bool is_for_cpu =
        pick.index == "cpu" || (pick.index.empty() && follows_pypis_host && !pypi_has_cuda(release));
    if (has_cuda && is_for_cpu) {
      addon.build = {.kind = picking_.known(Build::Kind::cpu, pick)};
      own.is_cpu_variant = true;
    } else if (has_cuda) {
      take_cuda(pick.index.empty() ? release.cuda() : cuda_in_tag(pick.index), pick, addon);
    } else if (!package_traits(ask.name).choice_variable.empty()) {
      addon.left_open = "whether it has a binary for this CUDA";
    }
    picking_.add(std::move(pick), std::move(addon));
  }

  bool pypi_has_cuda(const PublishedWheels& addon) const {
    return std::ranges::any_of(builds_, [hosts = addon.hosts()](const Release& one) {
      return one.is_on_pypi() && satisfies(one.version.text(), hosts);
    });
  }

  void add_tagged(const Ask& ask) const {
    const std::string tag = ask.local.empty() && ask.wheels.empty() ? ask.route.page_tag : ask.local;
    Pick pick = picking_.start_pick(ask, ask.name, ask.pinned);
    pick.named_hosts = hosts_in_tag(tag, Version::of(host_.version));
    if (pick.no_wheel.empty() && (pick.named_hosts.empty() || host_.version.empty())) {
      return;
    }
    if (tag != ask.local) {
      pick.guesses.push_back(fmt::format("{} comes from the page for {} that the file names", ask.name, tag));
    }
    Framework addon = start_addon(ask);
    addon.gpu_package.value().wants_host =
        host_.version.empty() || satisfies(host_.version, pick.named_hosts) ? "" : pick.named_hosts;
    take_cuda(cuda_in_tag(tag).first(1), pick, addon);
    picking_.add(std::move(pick), std::move(addon));
  }

  Picking& picking_;
  const Target& target_;
  std::vector<Release> builds_;
  std::vector<Addon> addons_;
  Pick host_;  ///< It has no name if the file has no PyTorch.
  Build host_build_;
  bool index_is_named_elsewhere_ = false;  ///< Such as on the command line.
};

}  // namespace

void pick_pytorch(Picking& picking) { PytorchPicker(picking).run(); }

}  // namespace whygpu
