// Reads data/releases.toml, which says how each release was built, and data/published.toml, which says that it exists.

#include "data/releases.h"

#include <tuple>

#include <fmt/format.h>

#include "data/published.h"
#include "solve/solve.h"

namespace whygpu {
namespace {

/// Whether the first fields of `version` are those of `start`. It is asked often, and `Version::first` parses anew.
bool starts_as(const Version& version, const Version& start) {
  for (std::size_t field = 0; field < start.size(); ++field) {
    if (version[field] != start[field]) {
      return false;
    }
  }
  return true;
}

/// "2.10" names each of its patches, and "1" each release of that major. No version names all.
bool names_release(const Version& asked, const Version& release) {
  return asked.size() >= 3 ? asked == release : starts_as(release, asked);
}

/// A row of `builds`, with its versions read.
struct BuildSpan {
  const data::BuildsRow* row;
  std::string_view package;
  Version first;
  Version last;

  bool covers(const Version& version) const {
    return first <= version && (version <= last || starts_as(version, last));
  }
};

std::string_view listed_package(const data::BuildsRow& build) {
  return build.listed.empty() ? build.install.substr(0, build.install.find('[')) : build.listed;
}

std::vector<BuildSpan> build_spans(std::string_view framework) {
  std::vector<BuildSpan> spans;
  for (const auto& row : data::kBuilds) {
    if (row.framework == framework) {
      spans.push_back({&row, listed_package(row), Version::of(row.first), Version::of(row.last)});
    }
  }
  return spans;
}

bool is_built_for(const data::BuildsRow& build, Os os, Arch arch) {
  return arch_named(build.arch).value_or(Arch::x86_64) == arch &&
         (os == Os::linux || (os == Os::windows && build.windows));
}

bool is_on_pypi(const data::BuildsRow& build, Os os) { return build.index.empty() || (build.usual && os == Os::linux); }

/// Calls `visit(build, wheels, version)` for each build of each published release that `asked` names.
template <class Visit>
void for_each_published(std::string_view framework, const Version& asked, Visit visit) {
  const std::vector<BuildSpan> spans = build_spans(framework);
  for (const auto& wheels : data::kPublished) {
    const bool is_its = std::ranges::find(spans, wheels.package, &BuildSpan::package) != spans.end();
    for (const std::string& text : is_its ? words(wheels.versions) : Strings()) {
      const Version version = Version::of(text);
      for (const BuildSpan& span : spans) {
        if (span.package == wheels.package && names_release(asked, version) && span.covers(version)) {
          visit(*span.row, wheels, version);
        }
      }
    }
  }
}

/// "90a" is code for sm_90a, and "+90" PTX.
GpuCode listed_gpu_code(std::string_view gpus) {
  GpuCode code;
  for (const std::string& word : words(gpus)) {
    const GpuTarget target{static_cast<int>(to_integer(trim(word, "+af")).value_or(0)),
                           word.ends_with('a') || word.ends_with('f') ? word.back() : '\0'};
    (word.starts_with('+') ? code.ptx : code.cubins).push_back(target);
  }
  return code;
}

data::ReleasesRow release_row(std::string_view framework, const Version& version) {
  const auto found = std::find_if(std::rbegin(data::kReleases), std::rend(data::kReleases), [&](const auto& row) {
    return row.framework == framework && Version::of(row.version) <= version;
  });
  return found == std::rend(data::kReleases) ? data::ReleasesRow() : *found;
}

Release make_release(const data::BuildsRow& build, const Version& version, Os os) {
  const data::ReleasesRow row = release_row(build.framework, version);
  const bool differs = os == Os::windows && !build.windows_gpus.empty();
  Release release{.package = std::string(listed_package(build)),
                  .version = version,
                  .cuda = Version::of(build.cuda),
                  .cudnn = Version::of(build.cudnn),
                  .index = std::string(build.index),
                  .companions = Strings(row.companions.begin(), row.companions.end()),
                  .gpu_code = listed_gpu_code(differs ? build.windows_gpus : build.gpus),
                  .usual = build.usual,
                  .any_cudnn = build.any_cudnn};
  release.gpu_code.ptx_version = Version::of(build.ptx);
  if (build.separate) {
    // The oldest wheels are of CUDA 11.7, whose cuSOLVER has another name than 11.0's.
    const bool has_wheels = release.cuda.size() == 1 || release.cuda >= Version{11, 2};
    release.libraries = has_wheels ? Release::Libraries::by_fix : Release::Libraries::by_hand;
  }
  // With the local version in it, pip does not take an installed CPU build for the one that is asked for.
  const bool from_pypi = is_on_pypi(build, os);
  release.pip_arguments = {from_pypi ? fmt::format("{}=={}", build.install, version.text())
                                     : fmt::format("{}=={}+{}", build.install, version.text(), build.index)};
  release.pip_arguments.insert(release.pip_arguments.end(), row.pins.begin(), row.pins.end());
  if (!from_pypi) {
    append(release.pip_arguments, {"--index-url", fmt::format("{}{}", kPytorchIndex, build.index)});
  }
  return release;
}

}  // namespace

std::vector<Release> published_builds(std::string_view framework, Os os, const Version& version, Arch arch) {
  const bool arm = arch == Arch::aarch64;
  std::vector<Release> builds;
  for_each_published(framework, version, [&](const auto& build, const auto& wheels, const Version& exact) {
    const std::string_view on_linux = arm ? wheels.on_arm : wheels.on_linux;
    const Strings pythons = words(os == Os::windows ? wheels.on_windows : on_linux);
    if (pythons.empty() || !is_built_for(build, os, arch)) {
      return;
    }
    Release& release = builds.emplace_back(make_release(build, exact, os));
    release.pythons = pythons;
    release.first_python = Version::of(pythons.front());
    release.last_python = Version::of(pythons.back());
    const Version glibc = Version::of(arm ? wheels.arm_glibc : wheels.glibc);
    release.glibc = os == Os::linux ? std::max(glibc, Version::of(build.glibc)) : Version();
  });
  std::ranges::stable_sort(builds, [](const Release& one, const Release& other) {
    return std::tie(one.version, one.cuda) > std::tie(other.version, other.cuda);
  });
  return builds;
}

Version last_known_release(std::string_view framework, const Version& version) {
  Version last;
  for_each_published(framework, version, [&last](const auto& /*build*/, const auto& /*wheels*/, const Version& exact) {
    last = std::max(last, exact);
  });
  return last;
}

bool is_known_release(std::string_view framework, const Version& version) {
  return !version.empty() && !last_known_release(framework, version).empty();
}

std::optional<Release> tested_build(std::string_view framework, const Version& version, Os os) {
  const Version last = version.empty() ? Version() : last_known_release(framework, version.first(2));
  const Version& exact = version.size() >= 3 ? version : last;
  std::vector<Release> builds;
  for (const BuildSpan& span : build_spans(framework)) {
    if (span.covers(exact) && is_built_for(*span.row, os, Arch::x86_64) && is_on_pypi(*span.row, os)) {
      builds.push_back(make_release(*span.row, exact, os));
    }
  }
  return builds.size() == 1 && !last.empty() ? std::optional(builds.front()) : std::nullopt;
}

std::optional<Version> first_without_gpu(std::string_view package, const std::optional<Version>& capability) {
  for (const auto& row : data::kNewerGpuOnly) {
    if (row.package == package && capability && *capability < Version::of(row.capability)) {
      return Version::of(row.version);
    }
  }
  return std::nullopt;
}

std::string bound_for_gpu(std::string_view package, const std::optional<Version>& capability) {
  const std::optional<Version> first = first_without_gpu(package, capability);
  return first ? "<" + first->text() : "";
}

}  // namespace whygpu
