#include "snapshot/post.h"

#include "base/input_error.h"
#include "base/json_limits.h"
#include "base/limits.h"
#include "secrets/byte_pattern.h"

namespace whygpu {
namespace {

[[noreturn]] void refuse_post(const std::string& name, const std::string& why) {
  throw InputError(InputError::Kind::invalid, name + " " + why);
}

/// Each line of a snapshot but the first starts with a quotation mark. So what stands before that was put there: "> "
/// by a reply, or a time or a node's name by a log.
std::string without_line_marks(std::string_view text) {
  std::string result;
  for (const std::string& line : words(text, "\r\n")) {
    result.append(line, result.empty() ? 0 : std::min(line.find('"'), line.size()));
  }
  return result;
}

/// A snapshot that another program has indented has lines of other kinds too.
std::string without_reply_marks(std::string_view text) {
  std::string result;
  for (const std::string& line : words(text, "\r\n")) {
    result.append(line, std::min(line.find_first_not_of("> \t"), line.size()));
  }
  return result;
}

/// Up to the brace that closes the first.
std::string_view first_object(std::string_view text) {
  std::size_t depth = 0;
  bool in_string = false;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      in_string = !in_string;
    } else if (in_string) {
      at += text[at] == '\\' ? 1 : 0;
    } else if (text[at] == '{') {
      ++depth;
    } else if (text[at] == '}' && --depth == 0) {
      return text.substr(0, at + 1);
    }
  }
  return text;
}

/// The text, cut where a snapshot may start: as whygpu writes it, or with its keys sorted. Otherwise at the first
/// brace.
std::vector<std::string_view> possible_snapshots(std::string_view text) {
  static const BytePattern opening(R"((\{)[\s>]*"(?:format"\s*:\s*"whygpu-snapshot"|allowed_variables"\s*:))");
  std::vector<std::size_t> starts;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece brace; RE2::FindAndConsume(&rest, opening, &brace);) {
    starts.push_back(static_cast<std::size_t>(brace.data() - text.data()));
  }
  if (starts.empty()) {
    starts.push_back(std::min(text.find('{'), text.size()));
  }
  starts.push_back(text.size());
  std::vector<std::string_view> pieces;
  for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
    pieces.push_back(text.substr(starts[at], starts[at + 1] - starts[at]));
  }
  return pieces;
}

/// Null unless the text starts with a whole one.
stored::Value snapshot_at_start(std::string_view text, const std::string& name) {
  bool within_limits = false;
  for (const auto tidied : {without_reply_marks, without_line_marks}) {
    const std::string lines = tidied(text);
    const std::string_view json = first_object(lines);
    if (!json_within_limits(json)) {
      continue;
    }
    within_limits = true;
    stored::Value record = stored::Value::parse(json, nullptr, false);
    // Prose may show how a snapshot starts, in a few fields.
    if (record.is_object() && record["schema"].is_number_integer() && record["format"] == kSnapshotFormat &&
        (record.contains("answers") || record["schema"] > kSnapshotSchema)) {
      return record;
    }
  }
  if (!within_limits) {
    refuse_post(name, "is nested more deeply, or has more values, than any snapshot");
  }
  return {};
}

}  // namespace

stored::Value snapshot_in(std::string text, const std::string& name) {
  if (text.size() > kLargestSnapshot) {
    throw InputError(InputError::Kind::invalid, too_large(name, kLargestSnapshot));
  }
  // A snapshot is ASCII. So this reads PowerShell's UTF-16, even where `>>` has put it after other text.
  std::erase(text, '\0');
  if (!contains(text, kSnapshotFormat)) {
    refuse_post(name, contains(text, "\"verdict\"") ? "is a report, not a snapshot; `whygpu snapshot` writes one"
                      : trim(text).empty()          ? "is empty"
                                                    : "is not a snapshot. If it is a log, give it to `whygpu explain`");
  }
  stored::Value found;
  for (const std::string_view piece : possible_snapshots(text)) {
    stored::Value record = snapshot_at_start(piece, name);
    if (found.is_null()) {
      found = std::move(record);
    } else if (!record.is_null() && record != found) {
      refuse_post(name, "holds snapshots that differ; save each as a file of its own");
    }
  }
  if (found.is_null()) {
    refuse_post(name, "is cut short or damaged; ask for it again, as an attached file");
  }
  if (found["schema"] > kSnapshotSchema) {
    refuse_post(name, "was written by a later release of whygpu; update this one to read it");
  }
  return found;
}

}  // namespace whygpu
