// A Python package's version, as PEP 440 defines it.
#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace whygpu {

struct PackageVersion {
  /// Of any size: some packages put a whole timestamp in one.
  class Number {
   public:
    explicit Number(std::string_view digits = "");
    auto operator<=>(const Number&) const = default;  // NOLINT(modernize-use-nullptr): clang-tidy 14 misreads it.

   private:
    std::size_t length_;
    std::string digits_;  ///< Without leading zeros.
  };
  enum class Phase { alpha, beta, candidate };

  Number epoch;
  std::vector<Number> release;
  std::optional<std::pair<Phase, Number>> pre;
  std::optional<Number> post;
  std::optional<Number> dev;
  /// What follows the "+". A number is above any word.
  std::vector<std::variant<std::string, Number>> local;

  /// Any spelling that pip takes, such as "v1.0-RC.1". Nothing if it is not a version.
  static std::optional<PackageVersion> parse(std::string_view text);

  bool is_prerelease() const { return pre || dev; }
  PackageVersion without_local() const;
  /// Whether it has that epoch, and its release starts with the first `count` numbers of that one's.
  bool starts_like(const PackageVersion& other, std::size_t count) const;

  std::weak_ordering operator<=>(const PackageVersion& other) const;
  bool operator==(const PackageVersion& other) const { return std::is_eq(*this <=> other); }
};

}  // namespace whygpu
