#include <fmt/format.h>

#include "report/diagnosis.h"
#include "report/finding_text.h"
#include "report/fine_parts.h"
#include "report/log_lines.h"

namespace whygpu {
namespace {

std::string fine_parts_text(const std::vector<FinePart>& parts, const Style& style) {
  constexpr std::size_t kValueColumn = 15;
  std::string text = parts.empty() ? "" : "\n";
  for (const auto& [label, value] : parts) {
    text += fmt::format("  {}  {:<8} {}\n", style.green("ok"), label,
                        label == "packages" ? wrapped(value, kValueColumn) : printable(value));
  }
  return text;
}

std::string fine_picks_text(const std::vector<FinePart>& picks, const Style& style) {
  constexpr std::size_t kValueColumn = 6;
  std::string text = picks.empty() ? "" : "\n";
  for (const auto& [label, value] : picks) {
    text +=
        fmt::format("  {}  {}\n", label == "ok" ? style.green("ok") : style.dim(" ?"), wrapped(value, kValueColumn));
  }
  return text;
}

}  // namespace

std::string why_this_python(const Python& python) {
  const std::string active = python.in_place_of.value_or("");
  return fmt::format("This is the environment of the {} that you are in. It was chosen since {}.",
                     python.project ? python.project->title() + " project" : "folder",
                     active.empty() ? "no Python is on PATH" : "the active Python, " + active + ", has no GPU package");
}

std::string diagnosis_text(const Diagnosis& diagnosis, const Facts& facts, const Style& style) {
  std::string text = style.bold(diagnosis.summary) + "\n";
  text += facts.python && facts.python->in_place_of ? wrapped(why_this_python(*facts.python), 0) + "\n" : "";
  text += facts.manifest ? labelled("for", facts.manifest->judged_for, style) : "";
  for (const Finding& finding : diagnosis.findings) {
    if (&finding != &diagnosis.findings.front() && finding.certainty == Certainty::possible &&
        finding.severity == Severity::error && !facts.manifest) {
      text += "\nIf that is not it:";
    }
    text += finding_text(finding, style);
  }
  if (facts.log) {
    text += log_lines_text(*facts.log, diagnosis.findings, style);
  } else {
    text += facts.manifest ? fine_picks_text(fine_picks(diagnosis, facts), style)
                           : fine_parts_text(fine_parts(diagnosis, facts), style);
  }
  text += diagnosis.unchecked.empty() ? "" : "\n";
  for (const std::string& phrase : diagnosis.unchecked) {
    constexpr std::string_view kLabel = "  not checked: ";
    text += style.dim(kLabel) + wrapped(phrase, kLabel.size()) + "\n";
  }
  return text;
}

}  // namespace whygpu
