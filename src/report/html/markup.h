// HTML that is safe by its type: a text becomes Markup only by being escaped.
#pragma once

#include <string>
#include <string_view>

namespace whygpu {

class Markup {
 public:
  Markup() = default;

  /// Anything at all, made printable.
  static Markup text(std::string_view text);
  /// The same for a sentence of whygpu's, in which `this` is code.
  static Markup sentence(std::string_view text);
  /// `opening` is a tag's name and its attributes, and must hold nothing of the user's.
  static Markup element(std::string_view opening, const Markup& inside);

  bool empty() const { return html_.empty(); }
  const std::string& html() const { return html_; }
  Markup& operator+=(const Markup& more);
  friend Markup operator+(Markup first, const Markup& second) { return first += second; }

 private:
  /// For text that is printable already.
  static Markup escaped(std::string_view text);

  std::string html_;
};

}  // namespace whygpu
