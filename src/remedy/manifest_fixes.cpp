#include "remedy/manifest_fixes.h"

#include <fmt/format.h>

#include "base/path.h"
#include "packaging/specifier.h"
#include "remedy/build_changes.h"
#include "remedy/jetson.h"
#include "remedy/other_gpu.h"
#include "remedy/shell.h"
#include "rocm/targets.h"
#include "rules/manifest/supplies.h"
#include "rules/target.h"
#include "secrets/credentials.h"
#include "solve/library_needs.h"
#include "solve/sets.h"

namespace whygpu {
namespace {

using Ways = std::vector<Advice>;

class ManifestFixes {
 public:
  explicit ManifestFixes(const Facts& facts)
      : facts_(facts), manifest_(facts.manifest.value()), target_(target_of(facts)) {}

  Ways other_build(const Framework& framework, bool must_suit_tags = false) const {
    if (facts_.machine.other_gpu) {
      return build_for_other_maker(framework);
    }
    if (needs_jetpack_builds(facts_)) {
      return {{jetson_build_fix(facts_, framework.title).summary}};
    }
    const std::vector<Release> builds = ranked_builds(framework);
    for (const Release& build : builds) {
      const auto addons = framework.name == kHostOfAddons ? addons_beside(build, "") : std::vector<PublishedWheels>();
      if (addons && (!must_suit_tags || suits_tags(build))) {
        const bool is_back = build.version < framework.build.release();
        return advice(
            fmt::format("take {} {} for CUDA {}{}{}", framework.title, build.version.text(), build.cuda.text(),
                        is_back ? ", a step back from " + framework.build.release().text() : "",
                        leaves_series(framework, build) && pins_unknown_packages()
                            ? ". If the installer then refuses another of the file's pins, delete that one"
                            : ""),
            changes_for_build(facts_, framework, build, *addons));
      }
    }
    if (must_suit_tags) {
      return {};
    }
    const Solution alone = solve(framework.name, target_);
    return {{!builds.empty() ? "no build that fits this machine suits all of the file's add-ons; `whygpu versions` "
                               "with their names tells which stands in the way"
                             : (alone.constraint == Constraint::driver ? "update the NVIDIA driver first. " : "") +
                                   alone.obstacle}};
  }

  Ways name_index(const Framework& host) const {
    const std::string& index = manifest_.pick_of(host.name)->index;
    std::vector<FileChange> changes;
    for (const Pick& pick : manifest_.picks) {
      if (pick.index == index && contains(pick.line, "+" + index)) {
        changes.push_back({pick.name + "==" + pick.version, index});
      }
    }
    return advice("name that index", changes);
  }

  /// The nearest that has a wheel, and of the same major if there is one.
  Ways other_numpy() const {
    const Version now = Version::of(manifest_.pick_of("numpy")->version);
    std::vector<PublishedWheels> releases = published_wheels("numpy", target_);
    std::erase_if(releases, [this](const PublishedWheels& one) { return one.lack_on(target_) != Constraint::none; });
    const auto nearest = std::ranges::min_element(releases, {}, [&now](const PublishedWheels& one) {
      const Version version = Version::of(one.version);
      return std::abs((version[0] - now[0]) * 100 + version[1] - now[1]);
    });
    return nearest == releases.end() ? Ways() : advice("take a NumPy that has one", {{"numpy==" + nearest->version}});
  }

  /// A project that offers a choice of builds is used by choosing.
  Ways other_extra(const Framework& framework) const {
    Strings lists =
        manifest_.editable && framework.name == kHostOfAddons ? manifest_.editable->lists_with_builds : Strings();
    std::erase(lists, "cpu");
    if (lists.empty()) {
      return {};
    }
    Ways ways = {
        {fmt::format("the project has other builds in its extras or groups: {}. Check one with --extra NAME, and "
                     "install it in the same way",
                     list_in_words(lists, lists.size()))}};
    // To change the index of the extra for the CPU would belie its name.
    append(ways, framework.build.uses_cuda() && !manifest_.pick_of(framework.name)->index.empty()
                     ? other_build(framework)
                     : Ways());
    return ways;
  }

  /// Another build of the framework for PyTorch's CUDA, one of PyTorch for the framework's, or the extra that brings
  /// it.
  Ways with_libraries(const Framework& framework) const {
    const Framework* host = facts_.framework(kHostOfAddons);
    const std::vector<Release> builds = ranked_builds(framework);
    const Version release = framework.build.release();
    if (!builds.empty() && shares_hosts_libraries(facts_, framework, builds.front())) {
      return other_build(framework);
    }
    const Build& own = framework.build;
    for (const Release& build : host != nullptr && host->build.cuda ? ranked_builds(*host) : std::vector<Release>()) {
      const auto addons = addons_beside(build, "");
      if (build.version == host->build.release() && addons && suits_tags(build) &&
          serves({"", build.cuda, build.cudnn}, own.cuda.value().value, own.cudnn ? own.cudnn->value : Version())) {
        return advice(fmt::format("take the same {} for CUDA {}", host->title, build.cuda.text()),
                      changes_for_build(facts_, *host, build, *addons));
      }
    }
    const bool has_extra =
        !builds.empty() && builds.front().version == release && contains(builds.front().pip_arguments.front(), "[");
    return has_extra && (host == nullptr || !host->build.cuda) ? other_build(framework) : Ways();
  }

  Ways leave_windows(const Framework& framework) const {
    Ways ways = {
        {"install the file in WSL2, where the Linux builds use the same GPU; check that with --assume-os linux"}};
    Ways native = ranked_builds(framework).empty() ? Ways() : other_build(framework);
    append(native, ways);
    return native;
  }

  Ways other_addon_release(const Framework& addon) const {
    const Pick& pick = *manifest_.pick_of(addon.name);
    const Framework* host = facts_.host_of(addon);
    if (addon.name == "numpy") {
      return other_numpy();
    }
    if (is_only_for_linux(addon.name) || (is_listed_addon(addon.name) && !is_published_for(addon.name, target_))) {
      const std::string elsewhere =
          target_.os == Os::windows ? "sys_platform == 'linux'" : "platform_machine != 'aarch64'";
      return advice("leave it out on this system, if the program can do without it",
                    {{.requirement = addon.name, .only_where = elsewhere}});
    }
    if (is_listed_addon(addon.name) && !has_release_for_each_host(addon.name) && addon_with(addon.name)->get.empty()) {
      return advice("leave its release to the installer, and to PyTorch", {{addon.name}});
    }
    if (!is_listed_addon(addon.name) || host == nullptr || !host->build.version) {
      Ways ways = {
          {fmt::format("name its wheel for {}, from where you got this one",
                       pick.no_wheel.empty() && host != nullptr ? host_in_words(*host) : "this system and Python")}};
      append(ways, host != nullptr && pick.no_wheel.empty() ? other_build(*host, true) : Ways());
      return ways;
    }
    const Pick& hosts_pick = *manifest_.pick_of(host->name);
    std::optional<PublishedWheels> release =
        addon_release_for(addon.name, host->build.release(), target_, pick.refusal);
    const std::vector<Release> builds = published_builds(host->name, target_.os, host->build.release(), target_.arch);
    if (const Release* build =
            first_where(builds, [host](const Release& one) { return is(host->build.cuda, one.cuda); })) {
      const auto all = addons_beside(*build, addon.name);
      const auto* own =
          all ? first_where(*all, [&addon](const PublishedWheels& one) { return one.name == addon.name; }) : nullptr;
      release = own != nullptr ? std::optional(*own) : std::nullopt;
    }
    if (!release) {
      return other_build(*host);
    }
    const bool is_on_index = package_traits(addon.name).cuda_like_host;
    std::vector<FileChange> changes = {{addon.name + "==" + release->version, is_on_index ? hosts_pick.index : ""}};
    // Otherwise the installer would take the next PyTorch some day.
    if (!hosts_pick.guesses.empty() && !hosts_pick.implied && !manifest_.is_resolved) {
      changes.push_back({hosts_pick.name + "==" + hosts_pick.version, hosts_pick.index});
    }
    return advice(fmt::format("take {} {}, which is built for {}", addon.name, release->version, host_in_words(*host)),
                  changes);
  }

  Ways advice(const std::string& summary, const std::vector<FileChange>& changes) const {
    if (auto edits = edit_file(manifest_, facts_.os(), changes)) {
      const bool hides_login = std::ranges::any_of(*edits, [](const LineEdit& one) {
        return without_credentials(join(one.lines, "\n")) != join(one.lines, "\n");
      });
      const std::string warning = hides_login ? ". Keep your own login where this shows LOGIN or TOKEN" : "";
      return edits->empty()
                 ? Ways()
                 : Ways{{.summary = summary + warning, .commands = lock_commands(), .edits = std::move(*edits)}};
    }
    Advice words{summary + (manifest_.is_resolved
                                ? ". Put this in the file that these were resolved from, and resolve again"
                                : ". In the file's own way of writing, ask for")};
    std::string index;
    for (const FileChange& change : changes) {
      index = change.index.empty() ? index : change.index;
      const std::string line = change.requirement + (change.only_where.empty() ? "" : "; " + change.only_where);
      append(words.lines, line.empty() ? Strings() : Strings{line});
    }
    append(words.lines,
           index.empty() ? Strings() : Strings{fmt::format("--extra-index-url {}{}", kPytorchIndex, index)});
    return {words};
  }

 private:
  static std::string host_in_words(const Framework& host) {
    return fmt::format("{} {}{}", host.title, host.build.release().text(),
                       host.build.cuda ? " with CUDA " + host.build.cuda->value.text() : "");
  }

  Strings lock_commands() const {
    if (!manifest_.is_resolved) {
      return {};
    }
    const bool is_uv = manifest_.kind == Manifest::Kind::uv_lock;
    Strings words = {is_uv ? "uv" : "poetry", "lock"};
    const std::string folder = path::parent(manifest_.files.front().name);
    append(words, folder.empty() || folder == "." ? Strings() : Strings{"--directory", folder});
    return {command_line(words, facts_.machine.host.shell)};
  }

  bool pins_unknown_packages() const {
    return std::ranges::any_of(facts_.not_judged, [](const auto& one) { return !one.first.version.empty(); }) &&
           !manifest_.is_resolved;
  }

  bool suits_tags(const Release& host) const {
    return std::ranges::all_of(manifest_.picks, [&](const Pick& pick) {
      const Framework* addon = pick.named_hosts.empty() ? nullptr : facts_.framework(pick.subject);
      return addon == nullptr || (satisfies(host.version.text(), pick.named_hosts) &&
                                  (!addon->build.cuda || addon->build.cuda->value[0] == host.cuda[0]));
    });
  }

  /// What changes least comes first, since the file's other lines were written for the release that it has.
  std::vector<Release> ranked_builds(const Framework& framework) const {
    const Version release = framework.build.release();
    std::vector<Release> builds =
        fitting_builds(published_builds(framework.name, target_.os, {}, target_.arch), target_);
    std::ranges::stable_sort(builds, std::greater(), [&](const Release& build) {
      const int series = build.version[0] * 1000 + build.version[1];
      const bool is_later = !release.empty() && build.version.first(2) >= release.first(2);
      return std::tuple(shares_hosts_libraries(facts_, framework, build),
                        framework.name == kHostOfAddons && suits_tags(build), build.version == release, is_later,
                        is_later ? -series : series, build.version,
                        !build.index.empty() && names_index(facts_, build.index));
    });
    return builds;
  }

  /// Each keeps its release if it can, but for the one that is to change.
  std::optional<std::vector<PublishedWheels>> addons_beside(const Release& host, const std::string& changing) const {
    std::vector<Wanted> addons;
    for (const Pick& pick : manifest_.picks) {
      if (is_listed_addon(pick.name) && pick.name != "triton") {
        const Wanted same{pick.name, "==" + pick.version};
        if (is_published_for(pick.name, target_) || pick.name == changing) {
          addons.push_back(pick.refusal.empty() && addons_for(host, {same}, target_) ? same
                                                                                     : Wanted{pick.name, pick.refusal});
        }
      }
    }
    return addons_for(host, addons, target_);
  }

  /// Its own release if that has a build for the card, and otherwise the newest that has.
  Ways pytorch_for_rocm(const Framework& framework, const std::string& otherwise) const {
    const data::AmdTargetsRow* card = amd_target_of(facts_.machine.other_gpu.value().value.target);
    std::vector<Release> builds = ranked_builds(framework);
    for (Release& build : builds) {
      const auto* row = first_where(data::kPytorchForRocm, [&build](const auto& one) {
        return Version::of(one.series) == build.version.first(2);
      });
      const auto addons = row != nullptr && (card == nullptr || Version::of(row->rocm) >= Version::of(card->first_rocm))
                              ? addons_beside(build, "")
                              : std::nullopt;
      if (addons) {
        build.index = fmt::format("rocm{}", row->rocm);
        append(build.pip_arguments, {"--index-url"});
        return advice(fmt::format("take {} {} for ROCm {}", framework.title, build.version.text(), row->rocm),
                      changes_for_build(facts_, framework, build, *addons));
      }
    }
    return {{otherwise}};
  }

  Ways build_for_other_maker(const Framework& framework) const {
    const OtherBuild build = choose_other_build(facts_, framework);
    if (build.change.requirements.empty()) {
      return {{build.way}};
    }
    if (contains(build.change.index, "rocm")) {
      return pytorch_for_rocm(framework, build.way);
    }
    std::vector<FileChange> changes;
    for (const std::string& requirement : build.change.requirements) {
      changes.push_back({requirement, path::name(build.change.index)});
    }
    for (const Package& package : framework.packages) {
      append(changes.front().in_place_of,
             package.name == parse_requirement(changes.front().requirement).name ? Strings() : Strings{package.name});
    }
    return advice(build.way, changes);
  }

  const Facts& facts_;
  const Manifest& manifest_;
  Target target_;
};

}  // namespace

std::optional<std::vector<Advice>> manifest_fixes(const Facts& facts, const Fix& fix) {
  if (!facts.manifest || fix.actions.empty()) {
    return std::nullopt;
  }
  const ManifestFixes fixes(facts);
  const Action& action = fix.actions.front();
  if (const auto* build = std::get_if<InstallGpuBuild>(&action)) {
    const Framework& framework = *facts.framework(build->framework);
    if (build->for_libraries) {
      return fixes.with_libraries(framework);
    }
    Ways ways = fixes.other_extra(framework);
    return ways.empty() ? fixes.other_build(framework) : ways;
  }
  if (const auto* build = std::get_if<LeaveWindowsBuild>(&action)) {
    return fixes.leave_windows(*facts.framework(build->framework));
  }
  if (const auto* build = std::get_if<ReinstallBuild>(&action)) {
    return fixes.name_index(*facts.framework(build->framework));
  }
  if (const auto* addon = std::get_if<InstallFittingRelease>(&action)) {
    return fixes.other_addon_release(*facts.framework(addon->package));
  }
  if (const auto* stale = std::get_if<RemovePackages>(&action)) {
    return fixes.advice("leave them to PyTorch, which pins its own", {{.in_place_of = stale->names}});
  }
  if (const auto* numpy = std::get_if<GoBackToOlderNumpy>(&action)) {
    return fixes.advice("hold NumPy back", {{"numpy" + numpy->versions}});
  }
  return std::nullopt;
}

}  // namespace whygpu
