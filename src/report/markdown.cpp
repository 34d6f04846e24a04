#include "report/markdown.h"

#include <fmt/format.h>

#include "report/configuration.h"
#include "report/diagnosis.h"

namespace whygpu {

std::string fenced(const std::string& text) {
  std::string fence = "```";
  while (contains(text, fence)) {
    fence += fence;
  }
  return fmt::format("{0}text\n{1}{0}\n", fence, text);
}

std::string diagnosis_markdown(const Diagnosis& diagnosis, const Facts& facts, const std::string& text,
                               std::string_view version) {
  const std::string cause =
      diagnosis.verdict == Verdict::problem ? fmt::format(", `{}`", diagnosis.findings.front().cause.name()) : "";
  std::string page = fmt::format("**whygpu {}: {}{}**\n\n{}", version, name_of(diagnosis.verdict), cause, fenced(text));
  if (facts.log) {
    return page;
  }
  std::string traits;
  for (const Trait& trait : configuration_of(facts)) {
    traits += printable(fmt::format("{:<27} {}", trait.name, trait.value)) + "\n";
  }
  return page + fmt::format("\n<details><summary>Configuration</summary>\n\n{}\n</details>\n", fenced(traits));
}

}  // namespace whygpu
