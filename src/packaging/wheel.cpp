#include "packaging/wheel.h"

#include <re2/re2.h>

#include "packaging/package_version.h"
#include "packaging/requirement.h"

namespace whygpu {
namespace {

/// "cp38", "cp39" and "cp310" for "cp3", 8 and 10.
Strings numbered_tags(const std::string& start, int first, int last, const std::string& end = "") {
  Strings tags;
  for (int number = first; number <= last; ++number) {
    tags.push_back(start + std::to_string(number) + end);
  }
  return tags;
}

Strings platform_tags(const WheelTarget& target) {
  constexpr std::string_view kLinux = "linux_";
  if (!target.platform.starts_with(kLinux)) {
    return {target.platform};
  }
  const std::string machine = "_" + target.platform.substr(kLinux.size());
  const int oldest = machine == "_x86_64" || machine == "_i686" ? 5 : 17;
  Strings tags = numbered_tags("manylinux_2_", oldest, target.glibc[1], machine);
  for (const auto& [name, glibc] : {std::pair("manylinux1", 5), {"manylinux2010", 12}, {"manylinux2014", 17}}) {
    if (oldest <= glibc && glibc <= target.glibc[1]) {
      tags.push_back(name + machine);
    }
  }
  tags.push_back(target.platform);
  return tags;
}

bool share_a_tag(const Strings& some, const Strings& others) {
  return std::ranges::find_first_of(some, others) != some.end();
}

}  // namespace

std::string WheelTarget::abi() const {
  const char* flags = free_threaded ? "t" : python < Version{3, 8} ? "m" : "";
  return "cp" + std::to_string(python[0]) + std::to_string(python[1]) + flags;
}

std::optional<WheelTags> WheelTags::parse(std::string_view text) {
  static const RE2 pattern(R"(([a-z_]\w*(?:\.[a-z_]\w*)*)-([^-.]+(?:\.[^-.]+)*)-([^-.]+(?:\.[^-.]+)*))", RE2::Latin1);
  std::string pythons;
  std::string abis;
  std::string platforms;
  if (!RE2::FullMatch(lower(text), pattern, &pythons, &abis, &platforms)) {
    return std::nullopt;
  }
  return WheelTags{split(pythons, "."), split(abis, "."), split(platforms, ".")};
}

bool WheelTags::fit(const WheelTarget& target) const {
  const int minor = target.python[1];
  const bool for_this_python = has(pythons, "cp3" + std::to_string(minor));
  const bool needs_no_abi = has(abis, "none") && (for_this_python || has(pythons, "py3") ||
                                                  share_a_tag(pythons, numbered_tags("py3", 0, minor)));
  const bool needs_stable_abi =
      has(abis, target.free_threaded ? "abi3t" : "abi3") && share_a_tag(pythons, numbered_tags("cp3", 2, minor));
  if (share_a_tag(platforms, platform_tags(target))) {
    return needs_no_abi || needs_stable_abi || (for_this_python && has(abis, target.abi()));
  }
  return needs_no_abi && has(platforms, "any");
}

std::optional<WheelName> WheelName::parse(std::string_view file_name) {
  static const RE2 pattern(R"(([\w.]+)-([^-]+)(?:-(\d[^-]*))?-([^-]+-[^-]+-[^-]+)\.whl)", RE2::Latin1);
  std::string name;
  std::string version;
  std::string build;
  std::string tag_text;
  const bool matches = RE2::FullMatch(std::string(file_name), pattern, &name, &version, &build, &tag_text);
  auto tags = WheelTags::parse(tag_text);
  if (!matches || !tags || contains(name, "__") || !PackageVersion::parse(version)) {
    return std::nullopt;
  }
  return WheelName{normal_package_name(name), version, build, std::move(*tags)};
}

MetadataName MetadataName::parse(std::string_view file_name) {
  // NAME-VERSION, then for an egg -pyX.Y and more.
  const std::string_view stem = file_name.substr(0, file_name.rfind('.'));
  std::size_t dash = stem.find('-');
  // Some builds leave the dashes of a name as they are.
  while (dash != std::string_view::npos && !Version::parse(stem.substr(dash + 1))) {
    dash = stem.find('-', dash + 1);
  }
  return {normal_package_name(stem.substr(0, dash)),
          dash == std::string_view::npos ? "" : split(stem.substr(dash + 1), "-").front()};
}

}  // namespace whygpu
