#include "manifest/foresee.h"

#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "data/releases.h"
#include "manifest/asks.h"
#include "packaging/specifier.h"
#include "solve/library_needs.h"

namespace whygpu {
namespace {

bool admits_python(const Listing& listing, const Version& python) {
  const std::string series = python.first(2).text();
  const auto is_its_patch = [&series](const Clause& one) { return one.bound.starts_with(series + "."); };
  return satisfies(series + ".0", listing.pythons) || satisfies(series + ".99", listing.pythons) ||
         std::ranges::any_of(split_clauses(listing.pythons), [&](const Clause& one) {
           return is_its_patch(one) && satisfies(one.bound, listing.pythons);
         });
}

/// Markers need one. Most packages have wheels for 3.12, so that comes first, and then those next to it.
Version guessed_python(const Listing& listing) {
  for (const int minor : {12, 11, 13, 10, 14, 9, 15, 8, 7, 6}) {
    if (admits_python(listing, {3, minor})) {
      return {3, minor};
    }
  }
  return {3, 12};
}

std::string machine_in_words(const Target& target, const std::string& python_source, const Machine& machine) {
  Strings parts = {std::string(target.os == Os::windows ? "Windows" : "Linux") +
                       (target.arch == Arch::aarch64 ? " on ARM" : "") +
                       (target.glibc ? " with glibc " + target.glibc->text() : ""),
                   target.python ? fmt::format("Python {} ({})", target.python_name(), python_source) : "any Python"};
  if (!machine.other_gpu && !machine.lacks_gpu()) {
    parts.push_back(target.capability ? "compute capability " + target.capability->text() : "any NVIDIA GPU");
    parts.push_back(target.driver_cuda ? "a driver for CUDA up to " + target.driver_cuda->text() : "any driver");
  }
  return join(parts, ", ");
}

/// Such a lock has each system's packages side by side, so their wheels have to tell.
void drop_other_systems(const Target& target, std::vector<Entry>& entries, Facts& facts) {
  const Target any_python{.os = target.os, .arch = target.arch};
  std::erase_if(entries, [&any_python](const Entry& entry) {
    return !entry.wheels.empty() && std::ranges::none_of(entry.wheels, [&any_python](const std::string& file) {
      const auto wheel = WheelName::parse(file);
      return wheel && wheel_fits(*wheel, any_python);
    });
  });
  std::map<std::string, int> count;
  for (const Entry& entry : entries) {
    if (++count[entry.name] == 2 && bears_on_gpu(entry.name)) {
      append(facts.unanswered, framework_with_package(entry.name) != nullptr ? Strings{entry.name} : Strings());
      facts.not_judged.emplace_back(Package{entry.name},
                                    "the lock has several, and only Poetry 2 writes which is for which machine");
    }
  }
  std::erase_if(entries, [&count](const Entry& entry) { return count[entry.name] > 1; });
}

/// Those of NVIDIA's packages that the file lists by name. They come first, since their versions are the real ones.
void add_listed_supplies(const std::vector<Entry>& entries, Manifest& manifest) {
  static const RE2 kLibrary(R"(nvidia-(cublas|cudnn)(?:-cu(\d\d))?)");
  std::map<int, Supply> by_cuda;
  for (const Entry& entry : entries) {
    std::string library;
    std::string major;
    if (entry.name.starts_with("nvidia-") && RE2::FullMatch(entry.name, kLibrary, &library, &major)) {
      const Version version = Version::of(trim(entry.versions, "=<>~"));
      const Version cuda = major.empty() ? Version{std::max(version[0], 13)} : Version::of(major);
      Supply& supply = by_cuda[cuda[0]];
      if (library == "cublas") {
        supply.by = entry.name;
        supply.cuda = cuda;
      } else {
        supply.cudnn = version.empty() ? Version{9} : version.first(entry.versions.starts_with("==") ? 2 : 1);
      }
    }
  }
  for (auto& [major, supply] : by_cuda) {
    const Supply* host =
        first_where(manifest.supplies, [major = major](const Supply& one) { return one.cuda[0] == major; });
    supply.by = host != nullptr ? host->by : supply.by;
    if (!supply.cuda.empty() && (host == nullptr || !supply.cudnn.empty())) {
      manifest.supplies.insert(manifest.supplies.begin(), supply);
    }
  }
}

/// Whether the framework's own requirements let in a NumPy that breaks it.
bool lets_in_late_numpy(const Framework& framework) {
  const auto row = std::find_if(std::rbegin(data::kReleases), std::rend(data::kReleases), [&](const auto& one) {
    return one.framework == framework.name && Version::of(one.version) <= framework.build.release();
  });
  return row != std::rend(data::kReleases) &&
         std::ranges::any_of(row->pins, [](std::string_view pin) { return pin.starts_with("numpy"); });
}

void pick_numpy(const Picking& picking, bool has_other_packages) {
  const Ask* listed = picking.ask_for("numpy");
  const Framework* open_to_any = first_where(picking.facts.frameworks, [has_other_packages](const Framework& one) {
    return lets_in_late_numpy(one) && (has_other_packages || !one.traits().runs_without_numpy);
  });
  // TensorFlow 2.12 to 2.19 hold it back themselves, which no table lists.
  const bool is_held_back = std::ranges::any_of(picking.facts.frameworks, [](const Framework& one) {
    return !one.traits().name.empty() && one.build.release() < Version::of(one.traits().numpy_2_from) &&
           !lets_in_late_numpy(one);
  });
  const bool is_pinned = listed != nullptr && !listed->pinned.empty();
  if (!is_pinned && (open_to_any == nullptr || is_held_back || !picking.target.python || picking.listing.is_resolved)) {
    return;
  }
  const Ask ask = listed != nullptr ? *listed : Ask{.name = "numpy"};
  const std::vector<PublishedWheels> releases =
      allowed_releases(ask, published_wheels(ask.name, picking.target), picking.target);
  if (!is_pinned && releases.empty()) {
    return;
  }
  Pick pick = picking.start_pick(ask, ask.name, is_pinned ? ask.pinned : releases.front().version);
  pick.implied = listed == nullptr;
  if (pick.implied) {
    pick.guesses = {
        fmt::format("the file does not name NumPy, so it is taken to be {}, the newest; another package may "
                    "hold it back",
                    pick.version)};
  }
  if (is_pinned && !releases.empty() && ask.wheels.empty() && !picking.listing.is_resolved &&
      !picking.facts.frameworks.empty()) {
    picking.require_wheel(releases.front(), pick);
  }
  if (!pick.no_wheel.empty() && ask.wheels.empty()) {
    pick.guesses.emplace_back("it does not compile from source here");
    picking.add(std::move(pick), {.name = ask.name, .title = "NumPy", .gpu_package = GpuPackage()});
    return;
  }
  picking.facts.python.value().packages.push_back({pick.name, pick.version});
  picking.manifest().picks.push_back(std::move(pick));
}

void pick_libraries_for_linux(const Picking& picking) {
  for (const Ask& ask : picking.asks) {
    if (is_only_for_linux(ask.name) && picking.target.os == Os::windows) {
      Pick pick = picking.start_pick(ask, ask.name, ask.pinned);
      pick.no_wheel = "has no wheel for Windows";
      picking.add(std::move(pick), {.name = ask.name, .title = ask.name, .gpu_package = GpuPackage()});
    }
  }
}

void list_unjudged(const Listing& listing, const Selection& selection, Facts& facts) {
  std::set<std::string> listed;
  for (const Package& package : facts.python.value().packages) {
    listed.insert(package.name);
  }
  for (const Entry& entry : selection.entries) {
    const std::string name = entry.name.empty() ? without_path(entry.address) : entry.name;
    const bool is_part = (name.starts_with("nvidia-") && listing.is_resolved) || name == "numpy" ||
                         framework_with_package(name) != nullptr;
    if (entry.role != Entry::Role::constraint && entry.role != Entry::Role::overriding && !is_part &&
        listed.insert(name).second) {
      facts.not_judged.emplace_back(
          Package{name, entry.versions.starts_with("==") ? entry.versions.substr(2) : ""},
          bears_on_gpu(name) ? "only the installed files tell; run `whygpu` then" : "not in whygpu's tables");
    }
  }
  append(facts.unchecked, listing.unfollowed);
  append(facts.unchecked, listing.ignored);
  facts.manifest.value().has_unread_part = !listing.unfollowed.empty();
  if (!listing.with_pypi && listing.indexes.size() == 1 && !facts.not_judged.empty()) {
    facts.manifest->has_unread_part = true;
    facts.unchecked.emplace_back(
        "whether PyTorch's index has the other packages, which it seldom does: --index-url switches PyPI off, and "
        "--extra-index-url does not");
  }
  if (!selection.other_lists.empty()) {
    constexpr std::size_t kMostNamed = 12;
    facts.unchecked.push_back(
        fmt::format("the extras and groups that are not installed by default ({}); add one with --extra",
                    list_in_words(selection.other_lists, kMostNamed)));
  }
}

}  // namespace

void foresee(const Listing& listing, const Listing* project, const Foresight& foresight, Facts& facts) {
  Target target = foresight.target;
  std::string python_source = foresight.python_source;
  const bool is_guess = !target.python || !admits_python(listing, *target.python);
  if (is_guess) {
    python_source = target.python
                        ? fmt::format("a guess: the file is for {}, not {}", listing.pythons, target.python_name())
                        : "a guess";
    target.python = guessed_python(listing);
    target.free_threaded = false;
  }
  Selection selection = select_entries(listing, target, foresight.lists);
  const Target for_markers = target;
  facts.python = Python{.free_threaded = target.free_threaded};
  // What a project allows is what it has to work with, but any Python would be a guess for a list of requirements.
  if (is_guess && listing.pythons.empty()) {
    facts.unchecked.push_back(fmt::format(
        "whether there are wheels for the Python; name one with --assume-python. Markers were read as for {}",
        target.python_name()));
    target.python.reset();
  } else {
    facts.python->version = {target.python.value(), Basis::stated, python_source};
  }
  Manifest& manifest =
      facts.manifest.emplace(Manifest{.kind = listing.kind,
                                      .files = listing.files,
                                      .is_resolved = listing.is_resolved,
                                      .judged_for = machine_in_words(target, python_source, facts.machine)});
  manifest.is_for_other_systems = selection.is_for_other_systems;
  if (project != nullptr) {
    manifest.editable = select_entries(*project, for_markers, foresight.lists).editable;
    manifest.editable->first_file = manifest.files.size();
    append(manifest.files, project->files);
  } else if (!listing.is_resolved) {
    manifest.editable = std::move(selection.editable);
  }
  if (listing.lacks_markers) {
    drop_other_systems(target, selection.entries, facts);
  }
  Picking picking{listing, asks_of(listing, selection.entries), target, facts, selection.entries};
  pick_pytorch(picking);
  for (const auto& framework : data::kFrameworks) {
    if (framework.name != kHostOfAddons) {
      pick_framework(picking, framework);
    }
  }
  pick_numpy(picking, selection.entries.size() > 1);
  pick_libraries_for_linux(picking);
  add_listed_supplies(selection.entries, manifest);
  list_unjudged(listing, selection, facts);
}

}  // namespace whygpu
