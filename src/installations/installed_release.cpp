#include "installations/installed_release.h"

#include <map>

#include "base/path.h"
#include "cuda/library_names.h"

namespace whygpu {
namespace {

/// The major and minor release that come next after `marker`.
std::optional<Version> release_after(std::string_view text, std::string_view marker) {
  const std::size_t at = text.find(marker);
  const std::size_t digit = at == std::string_view::npos ? at : text.find_first_of("0123456789", at + marker.size());
  const Version version = digit == std::string_view::npos ? Version() : Version::of(text.substr(digit));
  return version.size() < 2 ? std::nullopt : std::optional(version.first(2));
}

std::optional<Version> release_of_library(System& system, const std::string& file) {
  const auto name = parse_library_name(file);
  const bool builtins = name && name->is("nvrtc") && name->part == "builtins";
  if (!builtins && !(name && name->is("cudart"))) {
    return std::nullopt;
  }
  if (name->os == Os::windows) {
    if (builtins) {
      const std::string& tag = name->tag;  // 128 is 12.8.
      return tag.size() < 2 ? std::nullopt : release_after(tag.substr(0, tag.size() - 1) + "." + tag.back(), "");
    }
    const auto binary = system.binary(file);
    return binary ? release_after((*binary)->product, "CUDA") : std::nullopt;
  }
  // libcudart.so.11.0 is the name in every release of CUDA 11.
  return !builtins && name->tag == "11.0" ? std::nullopt : release_after(name->tag, "");
}

class AgreedRelease {
 public:
  void add(const std::optional<Version>& release) {
    if (release && !has(releases_, *release)) {
      releases_.push_back(*release);
    }
  }
  std::optional<Version> get() const { return releases_.size() == 1 ? std::optional(releases_[0]) : std::nullopt; }

 private:
  std::vector<Version> releases_;
};

}  // namespace

std::optional<Version> release_of_toolkit(System& system, const std::string& root) {
  constexpr std::size_t kFirstEntry = 512;
  for (const auto& place : {std::pair("version.json", "\"version\""), std::pair("version.txt", "CUDA Version")}) {
    const auto take = [&place](const std::string& text) {
      return Strings{release_after(text, place.second).value_or(Version()).text()};
    };
    if (auto release = Version::parse(
            system.field(path::join(root, place.first), {"release", take, kFirstEntry, true}).or_empty())) {
      return release;
    }
  }
  const std::string name = lower(path::name(root));
  const bool below_cuda = lower(path::name(path::parent(root))) == "cuda";
  return below_cuda || name.starts_with("cuda") ? release_after(name, "") : std::nullopt;
}

std::optional<Version> release_of_packages(const Strings& records) {
  AgreedRelease release;
  for (const std::string& record : records) {
    if (record.starts_with("nvidia_cuda_runtime")) {
      release.add(release_after(record, "-"));
    }
    for (const std::string_view package : {"cudatoolkit-", "cuda-cudart-"}) {
      if (record.starts_with(package) && Version::parse(record.substr(package.size()))) {
        release.add(release_after(record, package));
      }
    }
  }
  return release.get();
}

std::optional<Version> release_of_libraries(System& system, const Strings& libraries) {
  AgreedRelease release;
  for (const std::string& file : libraries) {
    release.add(release_of_library(system, file));
  }
  return release.get();
}

bool mixes_releases(const Strings& libraries) {
  std::map<std::string_view, int> majors;
  return std::any_of(libraries.begin(), libraries.end(), [&majors](const std::string& file) {
    const auto name = parse_library_name(file);
    if (!name || name->tag.empty() || !(name->is("cudart") || name->is("cublas"))) {
      return false;
    }
    const int major = Version::of(name->tag)[0];
    return majors.emplace(name->component->name, major).first->second != major;
  });
}

}  // namespace whygpu
