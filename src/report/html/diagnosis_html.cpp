#include "report/html/diagnosis_html.h"

#include <fmt/format.h>

#include "report/chain.h"
#include "report/diagnosis.h"
#include "report/finding_text.h"
#include "report/fine_parts.h"
#include "report/html/markup.h"
#include "scripts/copy_button.h"
#include "scripts/report_style.h"

namespace whygpu {
namespace {

/// Each has a sign and words of its own, so that nothing rests on its colour.
struct Look {
  std::string_view colour;  ///< A class of report_style.css.
  std::string_view sign;
  std::string_view words;
};

/// In the order of ChainLink::State. `{}` is the link's trouble.
constexpr Look kLinkLooks[] = {
    {"bad", "✕", "{}"},          {"bad", "✕", "likely {}"}, {"warn", "!", "maybe {}"},      {"warn", "!", "warning"},
    {"grey", "–", "none found"}, {"grey", "?", "assumed"},  {"grey", "?", "not confirmed"}, {"good", "✓", "ok"}};

Look verdict_look(const Diagnosis& diagnosis, const Facts& facts, const Chain& chain) {
  if (diagnosis.verdict == Verdict::problem) {
    return {"bad", "✕", "Problem found"};
  }
  if (diagnosis.verdict != Verdict::ok) {
    return diagnosis.verdict == Verdict::unknown ? Look{"grey", "?", "Cannot tell"}
                                                 : Look{"grey", "i", "Not about the GPU"};
  }
  if (first_where(diagnosis.findings, [](const Finding& one) { return one.severity == Severity::warning; })) {
    return {"warn", "!", "No error, but a warning"};
  }
  // The verdict is also ok where there is no GPU or no framework. Green would say that a GPU will be used.
  const bool reaches_gpu = facts.log
                               ? is(facts.log->gpu_listed, true)
                               : facts.machine.has_any_gpu() && chain[kFrameworkLink].state == ChainLink::State::ok;
  if (reaches_gpu) {
    return {"good", "✓", "No fault found"};
  }
  if (chain[kCardLink].state == ChainLink::State::absent) {
    return {"grey", "i", "No GPU to use"};
  }
  return {"grey", "i",
          chain[kFrameworkLink].state == ChainLink::State::absent ? "No framework installed" : "No fault found"};
}

Markup styled(std::string_view tag, std::string_view name, const Markup& inside) {
  return Markup::element(fmt::format(R"({} class="wg-{}")", tag, name), inside);
}

Markup sign_html(const Look& look) {
  return Markup::element(R"(span class="wg-sign" aria-hidden="true")", Markup::text(look.sign)) + Markup::text(" ");
}

/// An <h2> would be listed in a notebook's table of contents.
Markup heading_html(std::string_view name, int level, const Markup& inside) {
  return Markup::element(fmt::format(R"(p class="wg-{}" role="heading" aria-level="{}")", name, level), inside);
}

Markup fold_html(const Markup& title, const Markup& inside, bool open = false) {
  return inside.empty() ? inside
                        : Markup::element(open ? "details open" : "details",
                                          Markup::element("summary", title) + Markup::element("div", inside));
}

Markup list_html(const Strings& sentences) {
  Markup items;
  for (const std::string& sentence : sentences) {
    items += Markup::element("li", Markup::sentence(sentence));
  }
  return items.empty() ? items : Markup::element("ul", items);
}

Markup row_html(std::string_view label, const Markup& value) {
  return Markup::element("dt", Markup::text(label)) + Markup::element("dd", value);
}

Markup rows_html(const Markup& rows) { return rows.empty() ? rows : Markup::element("dl", rows); }

Markup lines_html(const Strings& lines) {
  Markup block;
  for (const std::string& line : lines) {
    // Each word is one box, or a browser would break --index-url after a hyphen.
    Markup boxes;
    for (const std::string& word : split(printable(line), " ")) {
      boxes += Markup::text(boxes.empty() ? "" : " ") + Markup::element("span", Markup::text(word));
    }
    block += Markup::element("div", boxes);
  }
  return block;
}

Markup chain_html(const Chain& chain) {
  Markup items;
  for (const ChainLink& link : chain) {
    const Look& look = kLinkLooks[static_cast<std::size_t>(link.state)];
    items += styled("li", look.colour,
                    sign_html(look) + Markup::element("b", Markup::text(link.title)) + Markup::text(" ") +
                        styled("span", "state", Markup::text(fmt::format(fmt::runtime(look.words), link.trouble))) +
                        Markup::text(" ") + styled("span", "detail", Markup::text(link.detail)));
  }
  return Markup::element(R"(ol class="wg-chain" aria-label="What a program needs to use a GPU")", items);
}

Markup copyable_html(const Strings& lines, std::string_view caption) {
  if (lines.empty()) {
    return {};
  }
  const Markup button =
      Markup::element(R"(button type="button" class="wg-copy" aria-live="polite")", Markup::text("Copy"));
  return styled("div", "command",
                styled("div", "caption", Markup::element("span", Markup::text(caption)) + button) +
                    Markup::element("pre", lines_html(lines)));
}

std::string_view where_to_paste(Shell shell) {
  if (shell == Shell::cmd) {
    return "In the Command Prompt";
  }
  return shell == Shell::powershell || shell == Shell::pwsh ? "In PowerShell" : "In a terminal";
}

/// A fix starts with a verb in lower case, to follow its label in a terminal. A command's name keeps its case.
std::string capitalised(std::string text) {
  const std::string first = text.substr(0, text.find_first_of(" ,:"));
  const bool is_word = std::ranges::all_of(first, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  if (is_word && !first.empty() && !has(words("whygpu pip uv conda pixi nvcc"), first)) {
    text.front() = static_cast<char>(text.front() - 'a' + 'A');
  }
  return text;
}

Markup advice_html(const Advice& fix, Shell shell) {
  const bool leads_on = fix.edits.empty() && (!fix.commands.empty() || !fix.lines.empty());
  Markup html = Markup::element("p", Markup::sentence(capitalised(fix.summary) + (leads_on ? ":" : "")));
  for (const LineEdit& edit : fix.edits) {
    const std::string step = capitalised(edit_in_words(edit));
    html += edit.lines.empty() ? Markup::element("p", Markup::text(step)) : copyable_html(edit.lines, step);
  }
  if (!fix.edits.empty() && !fix.commands.empty()) {
    html += Markup::element("p", Markup::text("Then run:"));
  }
  html += copyable_html(fix.commands, where_to_paste(shell));
  if (!fix.then.empty()) {
    html += Markup::element("p", Markup::sentence("Then " + fix.then + ":"));
  }
  return styled("div", "fix", html + copyable_html(fix.lines, ""));
}

Markup all_advice_html(std::span<const Advice> fixes, Shell shell) {
  Markup html;
  for (const Advice& fix : fixes) {
    html += advice_html(fix, shell);
  }
  return html;
}

Markup evidence_html(const Finding& finding) {
  Markup rows;
  for (const Evidence& evidence : finding.evidence) {
    rows += row_html(evidence.label, Markup::text(evidence.text));
  }
  return rows_html(rows);
}

/// As the terminal heads it. The page makes a link of the cause's name.
Markup cause_html(const Finding& finding) {
  const std::string doubt =
      finding.certainty == Certainty::certain ? "" : fmt::format(" ({})", name_of(finding.certainty));
  return styled("p", "kind",
                Markup::text(fmt::format("{}{}: ", name_of(finding.severity), doubt)) +
                    styled("code", "cause", Markup::text(finding.cause.name())));
}

std::string_view lead_of(const Finding& finding) {
  if (!finding.is_error()) {
    return finding.severity == Severity::warning ? "Warning: " : "Note: ";
  }
  if (finding.certainty == Certainty::certain) {
    return "The cause: ";
  }
  return finding.certainty == Certainty::likely ? "The likely cause: " : "A possible cause: ";
}

Markup first_finding_html(const Finding& finding, const Diagnosis& diagnosis, Shell shell) {
  const std::span<const Advice> fixes = finding.advice;
  // The verdict on a text ends with this very sentence, but for its first words.
  const bool is_told = diagnosis.summary.ends_with(finding.summary.substr(finding.summary.size() / 2) + ".");
  Markup html =
      is_told ? Markup() : styled("p", "finding", Markup::text(lead_of(finding)) + Markup::sentence(finding.summary));
  html += cause_html(finding);
  if (!fixes.empty()) {
    html += heading_html("title", 3, Markup::text("What to do")) + advice_html(fixes.front(), shell);
    html += fold_html(Markup::text(fmt::format("Other ways ({})", fixes.size() - 1)),
                      all_advice_html(fixes.subspan(1), shell));
  }
  return html +
         fold_html(Markup::text(fmt::format("Good to know ({})", finding.notes.size())), list_html(finding.notes),
                   fixes.empty()) +
         fold_html(Markup::text("The evidence"), evidence_html(finding));
}

Markup later_finding_html(const Finding& finding, const Facts& facts) {
  const Shell shell = facts.machine.host.shell;
  const bool is_alternative = finding.is_error() && finding.certainty == Certainty::possible && !facts.manifest;
  const Markup lead = Markup::element("b", Markup::text(is_alternative ? "If that is not it: " : "Also: "));
  return fold_html(
      lead + Markup::sentence(finding.summary),
      cause_html(finding) + evidence_html(finding) + list_html(finding.notes) + all_advice_html(finding.advice, shell));
}

Markup noted_lines_html(std::string_view title, const std::vector<NotedLine>& lines) {
  Markup rows;
  for (const NotedLine& line : lines) {
    rows += row_html(line.quote.place(), Markup::element("samp", Markup::text(line.quote.text)) +
                                             Markup::element("div", Markup::sentence(line.note)));
  }
  return fold_html(Markup::text(fmt::format("{} ({})", title, lines.size())), rows_html(rows));
}

Markup what_was_read_html(const Diagnosis& diagnosis, const Facts& facts) {
  if (facts.log) {
    return noted_lines_html("Lines that matter", facts.log->lines) +
           noted_lines_html("Lines that you can ignore", facts.log->noise);
  }
  Markup rows;
  for (const FinePart& part : (facts.manifest ? fine_picks : fine_parts)(diagnosis, facts)) {
    rows += row_html(part.label, Markup::text(part.value));
  }
  return fold_html(Markup::text(facts.manifest ? "Packages without a finding" : "What is fine"), rows_html(rows));
}

}  // namespace

std::string diagnosis_html(const Diagnosis& diagnosis, const Facts& facts, const std::string& afterword) {
  const Chain chain = chain_of(diagnosis, facts);
  const Look look = verdict_look(diagnosis, facts, chain);
  Markup html = styled("p", fmt::format("verdict wg-{}", look.colour), sign_html(look) + Markup::text(look.words)) +
                heading_html("summary", 2, Markup::sentence(diagnosis.summary));
  if (facts.python && facts.python->in_place_of) {
    html += Markup::element("p", Markup::text(why_this_python(*facts.python)));
  }
  if (facts.manifest) {
    html += Markup::element("p", Markup::text("Judged for " + facts.manifest->judged_for + "."));
  }
  html += chain_html(chain);
  const Shell shell = facts.machine.host.shell;
  for (const Finding& finding : diagnosis.findings) {
    html += &finding == &diagnosis.findings.front() ? first_finding_html(finding, diagnosis, shell)
                                                    : later_finding_html(finding, facts);
  }
  html += what_was_read_html(diagnosis, facts);
  // Where there is no fault, the limits are half of the answer.
  html += fold_html(Markup::text(fmt::format("Not checked ({})", diagnosis.unchecked.size())),
                    list_html(diagnosis.unchecked), diagnosis.verdict != Verdict::problem);
  html += afterword.empty() ? Markup() : styled("div", "afterword", lines_html(lines(afterword)));
  // Jupyter would set what stands between two dollar signs as mathematics.
  const Markup report = Markup::element(R"(div class="whygpu mathjax_ignore tex2jax_ignore")", html);
  return fmt::format("<style>\n{}</style>\n{}\n<script>\n{}</script>\n", scripts::report_style, report.html(),
                     scripts::copy_button);
}

std::string html_page(const std::string& fragment) {
  return R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>whygpu</title>
</head>
<body style="max-width: 52rem; margin: 1.5rem auto; padding: 0 1rem">
)" + fragment +
         "</body>\n</html>\n";
}

}  // namespace whygpu
