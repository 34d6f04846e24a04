#include "report/html/markup.h"

#include <fmt/format.h>

#include "base/text.h"
#include "report/output.h"

namespace whygpu {

Markup Markup::escaped(std::string_view text) {
  Markup markup;
  markup.html_ = replace_all(replace_all(replace_all(std::string(text), "&", "&amp;"), "<", "&lt;"), ">", "&gt;");
  return markup;
}

Markup Markup::text(std::string_view text) { return escaped(printable(text)); }

Markup Markup::sentence(std::string_view text) {
  const Strings pieces = split(printable(text), "`");
  if (pieces.size() % 2 == 0) {
    return Markup::text(text);
  }
  Markup markup;
  for (std::size_t at = 0; at < pieces.size(); ++at) {
    markup += at % 2 == 0 ? escaped(pieces[at]) : element("code", escaped(pieces[at]));
  }
  return markup;
}

Markup Markup::element(std::string_view opening, const Markup& inside) {
  Markup markup;
  markup.html_ = fmt::format("<{}>{}</{}>", opening, inside.html_, opening.substr(0, opening.find(' ')));
  return markup;
}

Markup& Markup::operator+=(const Markup& more) {
  html_ += more.html_;
  return *this;
}

}  // namespace whygpu
