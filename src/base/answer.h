#pragma once

#include <optional>
#include <utility>

namespace whygpu {

/// Why a question to a System has no value. Only `absent` proves that a thing is missing.
enum class Gap { absent, denied, not_recorded };

template <class T>
class Answer {
 public:
  Answer(T value) : value_(std::move(value)) {}
  Answer(Gap gap) : gap_(gap) {}

  explicit operator bool() const { return value_.has_value(); }
  const T& operator*() const& { return *value_; }
  T operator*() && { return std::move(*value_); }
  const T* operator->() const { return &*value_; }
  T value_or(T fallback) const { return value_.value_or(std::move(fallback)); }
  T or_empty() const { return value_or(T()); }

  /// Meaningful only without a value.
  Gap gap() const { return gap_; }
  bool absent() const { return !value_ && gap_ == Gap::absent; }
  bool unknown() const { return !value_ && gap_ != Gap::absent; }

 private:
  std::optional<T> value_;
  Gap gap_ = Gap::absent;
};

}  // namespace whygpu
