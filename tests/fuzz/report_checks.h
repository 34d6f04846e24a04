// What must hold of any report.
#pragma once

#include <nlohmann/json.hpp>

#include "fuzz/target.h"
#include "report/diagnosis.h"
#include "report/html/diagnosis_html.h"
#include "report/markdown.h"
#include "snapshot/redaction.h"

namespace whygpu::fuzz {

/// Other than the line break. U+0080 to U+009F count too.
inline bool has_control_code(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = static_cast<unsigned char>(text[at]);
    const bool wide = byte == 0xC2 && at + 1 < text.size() && (text[at + 1] & 0xE0) == 0x80;
    if ((byte < ' ' && byte != '\n') || byte == 0x7F || wide) {
      return true;
    }
  }
  return false;
}

inline void check_reports(const Diagnosis& diagnosis, const Facts& facts) {
  expect(!diagnosis.summary.empty(), "there is an answer");
  expect(diagnosis.verdict != Verdict::problem || !diagnosis.findings.empty(), "a problem has a finding");
  const std::string text = diagnosis_text(diagnosis, facts, Style());
  expect(!has_control_code(text), "the text has no control code");
  const std::string page = diagnosis_markdown(diagnosis, facts, text, "1");
  Redaction redaction(Os::linux, {});
  redaction.notice(page);
  expect(!has_control_code(redaction.apply_to_report(page)), "the Markdown has no control code");
  expect(!has_control_code(diagnosis_html(diagnosis, facts)), "the HTML has no control code");
  // JSON leaves DEL as it is, and no terminal acts on it.
  const std::string json = json_text(diagnosis_json(diagnosis, facts));
  expect(!has_control_code(replace_all(json, "\x7F", "")), "the JSON has no control code");
}

}  // namespace whygpu::fuzz
