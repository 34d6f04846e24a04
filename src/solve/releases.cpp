// Reads data/releases.toml.

#include "data/releases.h"

#include <fmt/format.h>

#include "solve/solve.h"

namespace whygpu {
namespace {

bool row_covers(const data::ReleasesRow& row, const Version& version) {
  const Version last = Version::of(row.version);
  const Version first = row.from.empty() ? last.first(2) : Version::of(row.from);
  return first.first(version.size()) <= version && version.first(2) <= last.first(2);
}

/// Where a series has several rows, the last that starts at or before the version.
const data::ReleasesRow* release_row(std::string_view framework, const Version& version) {
  const data::ReleasesRow* found = nullptr;
  for (const auto& row : data::kReleases) {
    // A bare major, as in "tensorflow==1", stands for its last release.
    if (row.framework == framework &&
        (version.size() == 1 ? Version::of(row.version)[0] == version[0] : row_covers(row, version))) {
      found = &row;
    }
  }
  return found;
}

bool build_exists(const data::BuildsRow& build, const Version& version, Os os) {
  const Version last = Version::of(build.last);
  const bool on_system = os == Os::linux || (os == Os::windows && build.windows);
  return on_system && Version::of(build.first) <= version && version.first(last.size()) <= last;
}

GpuCode listed_gpu_code(std::string_view gpus) {
  GpuCode code;
  for (const std::string& word : words(gpus)) {
    (word.starts_with('+') ? code.ptx : code.cubins).push_back({Version::of(trim(word, "+"))[0]});
  }
  return code;
}

Release make_release(const data::ReleasesRow& row, const data::BuildsRow& build, const Version& version, Os os) {
  const Strings pythons = split(row.python, "-");
  Release release{.version = version,
                  .cuda = Version::of(build.cuda),
                  .cudnn = Version::of(build.cudnn),
                  .first_python = Version::of(pythons.front()),
                  .last_python = Version::of(pythons.back()),
                  .companions = Strings(row.companions.begin(), row.companions.end()),
                  .gpu_code = listed_gpu_code(build.gpus),
                  .usual = build.usual,
                  .any_cudnn = build.any_cudnn};
  if (build.separate) {
    // The oldest wheels are of CUDA 11.7, whose cuSOLVER has another name than 11.0's.
    const bool has_wheels = release.cuda.size() == 1 || release.cuda >= Version{11, 2};
    release.libraries = has_wheels ? Release::Libraries::by_fix : Release::Libraries::by_hand;
  }
  // With the local version in it, pip does not take an installed CPU build for the one that is asked for.
  const bool from_pypi = build.index.empty() || (build.usual && os == Os::linux);
  release.pip_arguments = {from_pypi ? fmt::format("{}=={}", build.install, version.text())
                                     : fmt::format("{}=={}+{}", build.install, version.text(), build.index)};
  release.pip_arguments.insert(release.pip_arguments.end(), row.pins.begin(), row.pins.end());
  if (!from_pypi) {
    append(release.pip_arguments, {"--index-url", fmt::format("{}{}", kPytorchIndex, build.index)});
  }
  return release;
}

/// "2.10" means that series' last patch, where the row names it.
Version exact_version(const data::ReleasesRow& row, const Version& asked) {
  const Version last = Version::of(row.version);
  if (asked.size() >= 3) {
    return asked;
  }
  return last.first(asked.size()) == asked ? last : Version{asked[0], asked[1], 0};
}

}  // namespace

std::vector<Release> published_builds(std::string_view framework, Os os, const Version& version) {
  const data::ReleasesRow* only = version.empty() ? nullptr : release_row(framework, version);
  std::vector<Release> builds;
  for (const auto& row : data::kReleases) {
    if (row.framework != framework || (!version.empty() && &row != only)) {
      continue;
    }
    const Version exact = version.empty() ? Version::of(row.version) : exact_version(row, version);
    for (const auto& build : data::kBuilds) {
      if (build.framework == framework && build_exists(build, exact, os)) {
        builds.push_back(make_release(row, build, exact, os));
      }
    }
  }
  std::reverse(builds.begin(), builds.end());
  return builds;
}

bool is_known_release(std::string_view framework, const Version& version) {
  return !version.empty() && release_row(framework, version) != nullptr;
}

std::optional<Version> last_known_before(std::string_view framework, const Version& version) {
  const data::ReleasesRow* row = version.empty() ? nullptr : release_row(framework, version);
  const Version last = Version::of(row != nullptr ? row->version : "");
  return row != nullptr && last < version.first(last.size()) ? std::optional(last) : std::nullopt;
}

std::optional<Release> tested_build(std::string_view framework, const Version& version, Os os) {
  std::vector<Release> builds = published_builds(framework, os, version);
  std::erase_if(builds, [](const Release& build) { return has(build.pip_arguments, "--index-url"); });
  return builds.size() == 1 && !version.empty() ? std::optional(builds.front()) : std::nullopt;
}

std::string bound_for_gpu(std::string_view package, const std::optional<Version>& capability) {
  for (const auto& row : data::kNewerGpuOnly) {
    if (row.package == package && capability && *capability < Version::of(row.capability)) {
      return fmt::format("<{}", row.version);
    }
  }
  return "";
}

}  // namespace whygpu
