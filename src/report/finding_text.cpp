#include "report/finding_text.h"

#include <fmt/format.h>

#include "report/diagnosis.h"

namespace whygpu {
namespace {

constexpr std::size_t kTextColumn = 10;

/// The pieces between spaces, but a path such as C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA is one.
Strings unbreakable_pieces(const std::string& text) {
  constexpr std::size_t kMostWordsInAFolder = 5;
  Strings pieces;
  std::optional<std::size_t> path;
  for (const std::string& word : split(text, " ")) {
    if (contains(word, ":\\")) {
      path = pieces.size();
    } else if (path && contains(word, "\\") && pieces.size() - *path < kMostWordsInAFolder) {
      const Strings parts(pieces.begin() + static_cast<std::ptrdiff_t>(*path), pieces.end());
      pieces.resize(*path);
      pieces.push_back(join(parts, " ") + " " + word);
      continue;
    }
    pieces.push_back(word);
  }
  return pieces;
}

}  // namespace

std::string wrapped(std::string_view text, std::size_t column) {
  std::string result;
  std::size_t used = column;
  for (const std::string& word : unbreakable_pieces(printable(text))) {
    if (used > column && used + 1 + word.size() > kLineWidth) {
      result += "\n" + std::string(column, ' ');
      used = column;
    } else if (used > column) {
      result += ' ';
      ++used;
    }
    result += word;
    used += word.size();
  }
  return result;
}

std::string edit_in_words(const LineEdit& edit) {
  if (edit.at_end) {
    return fmt::format("at the end of {}, add:", edit.file);
  }
  const std::string old = edit.replaced > 1 ? fmt::format("lines {} to {}", edit.line, edit.line + edit.replaced - 1)
                                            : fmt::format("line {}", edit.line);
  if (edit.lines.empty()) {
    return fmt::format("delete {} of {}", old, edit.file);
  }
  return fmt::format("{} {} of {}, write:", edit.replaced == 0 ? "above" : "in place of", old, edit.file);
}

std::string labelled(std::string_view label, std::string_view text, const Style& style) {
  return fmt::format("  {} {}\n", style.dim(fmt::format("{:<{}}", label, kTextColumn - 3)), wrapped(text, kTextColumn));
}

std::string fix_text(std::string_view label, const Advice& fix, const Style& style) {
  const auto indented = [&style](const Strings& lines) {
    std::string text;
    for (const std::string& line : lines) {
      text += std::string(kTextColumn + 2, ' ') + style.cyan(line) + "\n";
    }
    return text;
  };
  std::string edits;
  for (const LineEdit& edit : fix.edits) {
    edits += labelled("", edit_in_words(edit), style) + indented(edit.lines);
  }
  edits += edits.empty() || fix.commands.empty() ? "" : labelled("", "then run:", style);
  const bool has_more = !fix.commands.empty() || !fix.lines.empty();
  return labelled(label, fix.summary + (has_more && edits.empty() ? ":" : ""), style) + edits + indented(fix.commands) +
         (fix.then.empty() ? "" : labelled("then", fix.then + ":", style)) + indented(fix.lines);
}

std::string finding_head(const Finding& finding, const Style& style) {
  const std::string head = fmt::format("{}[{}]", name_of(finding.severity), finding.cause.name());
  const std::string painted = finding.severity == Severity::error     ? style.red(head)
                              : finding.severity == Severity::warning ? style.yellow(head)
                                                                      : style.cyan(head);
  const std::string doubt =
      finding.certainty == Certainty::certain ? "" : fmt::format(" ({})", name_of(finding.certainty));
  return fmt::format("\n{}{}: {}\n", painted, doubt, style.bold(finding.summary));
}

std::string finding_text(const Finding& finding, const Style& style) {
  std::string text = finding_head(finding, style);
  for (const Evidence& evidence : finding.evidence) {
    text += labelled(evidence.label, evidence.text, style);
  }
  for (const std::string& note : finding.notes) {
    text += labelled("note", note, style);
  }
  for (const Advice& fix : finding.advice) {
    text += fix_text(&fix == &finding.advice.front() ? "fix" : "or", fix, style);
  }
  return text;
}

}  // namespace whygpu
