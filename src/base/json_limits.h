// Only a header, because `base` is part of the library, which must build without nlohmann-json.
#pragma once

#include <cstddef>
#include <string_view>

#include <nlohmann/json.hpp>

namespace whygpu {

constexpr std::size_t kDeepestJson = 200;
constexpr std::size_t kMostJsonValues = 2'000'000;  ///< Keys count too.

/// Listens to the JSON parser, and stops it at a limit. A callback of `parse` would take quadratic time.
class JsonCounter {
 public:
  bool within_limits() const { return depth_ <= kDeepestJson && values_ <= kMostJsonValues; }

  bool null() { return count(); }
  bool boolean(bool /*value*/) { return count(); }
  bool number_integer(std::int64_t /*value*/) { return count(); }
  bool number_unsigned(std::uint64_t /*value*/) { return count(); }
  bool number_float(double /*value*/, std::string_view /*text*/) { return count(); }
  bool string(std::string_view /*value*/) { return count(); }
  bool binary(const nlohmann::json::binary_t& /*value*/) { return count(); }
  bool key(std::string_view /*name*/) { return count(); }
  bool start_array(std::size_t /*size*/) {
    ++depth_;
    return count();
  }
  bool start_object(std::size_t size) { return start_array(size); }
  bool end_array() {
    --depth_;
    return true;
  }
  bool end_object() { return end_array(); }
  static bool parse_error(std::size_t /*at*/, std::string_view /*token*/, const std::exception& /*error*/) {
    return false;
  }

 private:
  bool count() {
    ++values_;
    return within_limits();
  }

  std::size_t depth_ = 0;
  std::size_t values_ = 0;
};

/// Ask before parsing. A parsed value takes up to a hundred times the bytes of its text, and copying or printing one
/// recurses as deep as it is nested. A text that is not valid is judged up to its first error, where parsing ends.
inline bool json_within_limits(std::string_view text) {
  JsonCounter counter;
  nlohmann::json::sax_parse(text, &counter);
  return counter.within_limits();
}

}  // namespace whygpu
