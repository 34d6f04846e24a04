#include "packaging/record.h"

#include "base/text.h"

namespace whygpu {
namespace {

/// Takes one field off the text, without what ends it. In quotation marks it may hold anything, and those doubled.
std::string take_csv_field(std::string_view& text) {
  std::string field;
  for (bool is_doubled = false; text.starts_with('"'); is_doubled = true) {
    const std::size_t end = std::min(text.find('"', 1), text.size());
    field.append(is_doubled ? "\"" : "").append(text.substr(1, end - 1));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  const auto ends = [](char letter) { return letter == ',' || letter == '\r' || letter == '\n'; };
  const auto size = static_cast<std::size_t>(std::ranges::find_if(text, ends) - text.begin());
  field.append(text.substr(0, size));
  text.remove_prefix(size);
  return field;
}

}  // namespace

std::vector<RecordedFile> parse_record(std::string_view text) {
  text = without_byte_order_mark(text);
  std::vector<RecordedFile> files;
  while (!text.empty()) {
    Strings fields = {take_csv_field(text)};
    while (text.starts_with(',')) {
      text.remove_prefix(1);
      fields.push_back(take_csv_field(text));
    }
    text.remove_prefix(text.empty() ? 0 : 1);
    // PATH,HASH,SIZE. A line that was cut short could name another file.
    if (fields.size() > 2 && !fields[0].empty()) {
      const auto size = to_integer(fields[2]);
      files.push_back({std::move(fields[0]), size ? std::optional(static_cast<std::uint64_t>(*size)) : std::nullopt});
    }
  }
  return files;
}

}  // namespace whygpu
