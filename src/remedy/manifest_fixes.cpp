#include "remedy/manifest_fixes.h"

#include <span>

#include <fmt/format.h>

#include "base/path.h"
#include "packaging/specifier.h"
#include "remedy/file_editor.h"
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
            changes_for(framework, build, *addons));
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
    if (!builds.empty() && shares_hosts_libraries(framework, builds.front())) {
      return other_build(framework);
    }
    const Build& own = framework.build;
    for (const Release& build : host != nullptr && host->build.cuda ? ranked_builds(*host) : std::vector<Release>()) {
      const auto addons = addons_beside(build, "");
      if (build.version == host->build.release() && addons && suits_tags(build) &&
          serves({"", build.cuda, build.cudnn}, own.cuda.value().value, own.cudnn ? own.cudnn->value : Version())) {
        return advice(fmt::format("take the same {} for CUDA {}", host->title, build.cuda.text()),
                      changes_for(*host, build, *addons));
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

  static bool leaves_series(const Framework& framework, const Release& build) {
    return build.version.first(2) != framework.build.release().first(2);
  }

  bool pins_unknown_packages() const {
    return std::ranges::any_of(facts_.not_judged, [](const auto& one) { return !one.first.version.empty(); }) &&
           !manifest_.is_resolved;
  }

  const Declaration* declaration_of(std::string_view name) const {
    return manifest_.editable ? first_where(manifest_.editable->declarations,
                                            [name](const Declaration& one) { return one.name == name; })
                              : nullptr;
  }

  /// A project is locked for all of its Pythons, so it cannot pin a release that lacks the oldest.
  void suit_projects_pythons(const Framework& framework, const Release& build, FileChange& own) const {
    const Version& first = build.first_python;
    const std::string before = Version{first[0], first[1] - 1}.text();
    if (!manifest_.editable || !manifest_.editable->place_of_pythons ||
        !satisfies(before + ".99", manifest_.editable->pythons)) {
      return;
    }
    const Declaration* declared = declaration_of(parse_requirement(own.requirement).name);
    if (declared != nullptr && own.index.empty() && build.version == framework.build.release()) {
      own.requirement = own.requirement.substr(0, own.requirement.find("==")) + declared->versions;
    } else {
      own.first_python = first;
    }
  }

  /// The new build asks for its own. `pip freeze` also pins those that the old one's libraries required.
  Strings stale_libraries(const Framework& framework, const Release& build) const {
    Strings names;
    const bool is_host = framework.name == kHostOfAddons;
    for (const Requirement& need : is_host ? needs_of(framework) : std::vector<Requirement>()) {
      names.push_back(need.name);
    }
    const bool brings_them = is_host || (facts_.framework(kHostOfAddons) == nullptr &&
                                         (contains(build.pip_arguments.front(), "[") || target_.os == Os::windows));
    if (brings_them && manifest_.editable) {
      for (const Declaration& declared : manifest_.editable->declarations) {
        if (declared.versions.starts_with("==") && is_needed_library(declared.name)) {
          add_once(names, declared.name);
        }
      }
    }
    return names;
  }

  /// Of the packages that are not for the GPU: the bounds that the build needs, in place of the old release's pins.
  std::vector<FileChange> changes_around(const Framework& framework, const Release& build) const {
    Strings stale;
    for (const std::string_view name : framework.traits().tied_packages) {
      const Declaration* declared = declaration_of(name);
      if (declared != nullptr && leaves_series(framework, build) && declared->versions.starts_with("==")) {
        stale.emplace_back(name);
      }
    }
    std::vector<FileChange> changes;
    const Package* numpy = facts_.python.value().package("numpy");
    for (const std::string& pin : std::span(build.pip_arguments).subspan(1)) {
      if (pin.starts_with('-')) {
        break;
      }
      const Requirement held = parse_requirement(pin);
      const Declaration* declared = declaration_of(held.name);
      const bool is_met = held.name == "numpy" ? numpy != nullptr && satisfies(numpy->version, held.versions)
                                               : declared != nullptr && !declared->versions.empty();
      if (std::erase(stale, held.name) > 0 || !is_met) {
        changes.push_back({pin});
      }
    }
    changes.push_back({.in_place_of = stale});
    return changes;
  }

  bool names_index(const std::string& build) const {
    return manifest_.editable && std::ranges::any_of(manifest_.editable->indexes, [&build](const auto& one) {
             return build.empty() ? !one.build.empty() : one.build == build;
           });
  }

  bool suits_tags(const Release& host) const {
    return std::ranges::all_of(manifest_.picks, [&](const Pick& pick) {
      const Framework* addon = pick.named_hosts.empty() ? nullptr : facts_.framework(pick.subject);
      return addon == nullptr || (satisfies(host.version.text(), pick.named_hosts) &&
                                  (!addon->build.cuda || addon->build.cuda->value[0] == host.cuda[0]));
    });
  }

  bool shares_hosts_libraries(const Framework& framework, const Release& build) const {
    const Framework* host = facts_.framework(kHostOfAddons);
    return host != nullptr && host != &framework && host->build.cuda && host->build.cudnn &&
           serves({"", host->build.cuda->value, host->build.cudnn->value}, build.cuda, build.cudnn) &&
           (asks_for_toolkit(build) || clash_between(needs_of(*host), library_needs(build)).empty());
  }

  /// What the file's build requires of NVIDIA's packages on Linux, where a list from `pip freeze` may have been made.
  std::vector<Requirement> needs_of(const Framework& framework) const {
    const std::vector<Release> builds = published_builds(framework.name, Os::linux, framework.build.release());
    const Release* same = first_where(builds, [&framework](const Release& one) {
      return framework.build.cuda ? framework.build.cuda->value == one.cuda : one.usual;
    });
    return same != nullptr && !framework.build.release().empty() ? library_needs(*same) : std::vector<Requirement>();
  }

  /// What changes least comes first, since the file's other lines were written for the release that it has.
  std::vector<Release> ranked_builds(const Framework& framework) const {
    const Version release = framework.build.release();
    std::vector<Release> builds =
        fitting_builds(published_builds(framework.name, target_.os, {}, target_.arch), target_);
    std::ranges::stable_sort(builds, std::greater(), [&](const Release& build) {
      const int series = build.version[0] * 1000 + build.version[1];
      const bool is_later = !release.empty() && build.version.first(2) >= release.first(2);
      return std::tuple(shares_hosts_libraries(framework, build), framework.name == kHostOfAddons && suits_tags(build),
                        build.version == release, is_later, is_later ? -series : series, build.version,
                        !build.index.empty() && names_index(build.index));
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

  std::vector<FileChange> changes_for(const Framework& framework, const Release& build,
                                      const std::vector<PublishedWheels>& addons) const {
    const bool by_index = !build.is_on_pypi() || names_index("") || !manifest_.pick_of(framework.name)->index.empty();
    FileChange own{split(build.pip_arguments.front(), "+").front(), by_index ? build.index : ""};
    for (const Package& package : framework.packages) {
      append(own.in_place_of,
             package.name == parse_requirement(own.requirement).name ? Strings() : Strings{package.name});
    }
    if (const Pick& pick = *manifest_.pick_of(framework.name); pick.name == kHostOfAddons) {
      own.in_place_of.push_back(pick.name);
    }
    if (asks_for_toolkit(build) && shares_hosts_libraries(framework, build) && target_.os == Os::linux) {
      own.requirement = replace_all(own.requirement, "[ctk]", "");
    }
    for (const Release& other :
         build.index.empty() ? std::vector<Release>() : published_builds(framework.name, Os::linux, build.version)) {
      own.published_in.push_back(other.index);
    }
    suit_projects_pythons(framework, build, own);
    std::vector<FileChange> changes = {own};
    changes.push_back({.in_place_of = stale_libraries(framework, build)});
    for (const PublishedWheels& addon : addons) {
      const bool follows = is_companion(build, addon.name);
      const Pick& now = *manifest_.pick_of(addon.name);
      if (follows || now.version != addon.version || contains(now.line, "+") || !now.no_wheel.empty()) {
        changes.push_back({.requirement = addon.name + "==" + addon.version,
                           .index = follows ? own.index : "",
                           .published_in = own.published_in});
      }
    }
    append(changes, changes_around(framework, build));
    return changes;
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
                      changes_for(framework, build, *addons));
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
