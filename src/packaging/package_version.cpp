#include "packaging/package_version.h"

#include <re2/re2.h>

#include <tuple>

#include "base/text.h"

namespace whygpu {
namespace {

using Number = PackageVersion::Number;

Number number_in(const std::string& part) {
  return Number(std::string_view(part).substr(std::min(part.find_first_of("0123456789"), part.size())));
}

std::optional<Number> number_if_given(const std::string& part) {
  return part.empty() ? std::nullopt : std::optional(number_in(part));
}

auto order_of(const PackageVersion& version) {
  std::vector<Number> release = version.release;
  while (!release.empty() && release.back() == Number()) {
    release.pop_back();
  }
  // 1.dev0 < 1a0 < 1 < 1.post0, and each of those is above its own .dev.
  const int stage = version.pre ? 1 : version.dev && !version.post ? 0 : 2;
  return std::tuple(version.epoch, release, stage, version.pre, version.post, !version.dev, version.dev, version.local);
}

}  // namespace

PackageVersion::Number::Number(std::string_view digits)
    : length_(digits.size() - std::min(digits.find_first_not_of('0'), digits.size())),
      digits_(digits.substr(digits.size() - length_)) {}

std::optional<PackageVersion> PackageVersion::parse(std::string_view text) {
  static const RE2 pattern(R"(v?(?:(\d+)!)?(\d+(?:\.\d+)*))"
                           R"((?:[-_.]?(alpha|beta|preview|pre|a|b|c|rc)([-_.]?\d*))?)"
                           R"((-\d+|[-_.]?(?:post|rev|r)[-_.]?\d*)?([-_.]?dev[-_.]?\d*)?)"
                           R"((?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?)");
  std::string epoch;
  std::string release;
  std::string phase;
  std::string pre;
  std::string post;
  std::string dev;
  std::string local;
  if (!RE2::FullMatch(lower(trim(text)), pattern, &epoch, &release, &phase, &pre, &post, &dev, &local)) {
    return std::nullopt;
  }
  PackageVersion version{.epoch = Number(epoch), .post = number_if_given(post), .dev = number_if_given(dev)};
  for (const std::string& digits : split(release, ".")) {
    version.release.emplace_back(digits);
  }
  if (!phase.empty()) {
    version.pre = {phase[0] == 'a' ? Phase::alpha : phase[0] == 'b' ? Phase::beta : Phase::candidate, number_in(pre)};
  }
  for (const std::string& part : words(local, "-_.")) {
    trim(part, "0123456789").empty() ? version.local.emplace_back(Number(part)) : version.local.emplace_back(part);
  }
  return version;
}

PackageVersion PackageVersion::without_local() const { return {epoch, release, pre, post, dev}; }

bool PackageVersion::starts_like(const PackageVersion& other, std::size_t count) const {
  const auto start_of = [count](std::vector<Number> numbers) {
    numbers.resize(count);
    return numbers;
  };
  return epoch == other.epoch && start_of(release) == start_of(other.release);
}

std::weak_ordering PackageVersion::operator<=>(const PackageVersion& other) const {
  return order_of(*this) <=> order_of(other);
}

}  // namespace whygpu
