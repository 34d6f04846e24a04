#include "report/machine_table.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "report/finding_text.h"
#include "report/markdown.h"

namespace whygpu {
namespace {

std::string table_summary(const std::vector<JudgedMachine>& machines) {
  const auto count = [&machines](Verdict verdict) {
    return std::ranges::count(machines, verdict, [](const JudgedMachine& one) { return one.diagnosis.verdict; });
  };
  return fmt::format(
      "{} suits {} of {} machines{}.", machines.front().facts.manifest.value().files.front().name, count(Verdict::ok),
      machines.size(),
      count(Verdict::unknown) == 0 ? "" : fmt::format("; {} could not be judged in full", count(Verdict::unknown)));
}

std::string gpu_cell(const JudgedMachine& judged) {
  const Machine& machine = judged.facts.machine;
  if (machine.other_gpu) {
    return machine.other_gpu->value.label();
  }
  if (machine.has_gpu() && machine.gpus && !machine.gpus->value.empty()) {
    return machine.gpus->value.front().name.empty() ? judged.gpu : machine.gpus->value.front().name;
  }
  return machine.lacks_gpu() ? "none" : "any";
}

Strings machine_cells(const JudgedMachine& judged) {
  const Facts& facts = judged.facts;
  const Python& python = facts.python.value();
  return {printable(gpu_cell(judged)),
          std::string(facts.on_windows() ? "Windows" : "Linux") +
              (is(facts.machine.host.arch, Arch::aarch64) ? " on ARM" : ""),
          python.version ? python.version->value.text() + (python.free_threaded ? "t" : "") : "any"};
}

std::string result_cell(const Diagnosis& diagnosis, const Style& style) {
  const Finding* alarm =
      first_where(diagnosis.findings, [](const Finding& one) { return one.severity != Severity::note; });
  const std::string cause = alarm != nullptr ? std::string(alarm->cause.name()) : "";
  if (diagnosis.verdict == Verdict::problem) {
    return style.red("fails: " + cause);
  }
  const std::string warning = cause.empty() ? "" : ", with a warning: " + cause;
  return diagnosis.verdict == Verdict::ok ? style.green("ok" + warning) : style.yellow("unknown" + warning);
}

/// Each different text once, with the rows that have it.
class ByRows {
 public:
  void add(const std::string& text, std::size_t row) {
    auto* known = first_where(texts_, [&text](const auto& one) { return one.first == text; });
    add_once((known != nullptr ? *known : texts_.emplace_back(text, Strings())).second, std::to_string(row + 1));
  }

  template <class Write>
  std::string written(std::size_t rows, Write write) const {
    std::string all;
    for (const auto& [text, having] : texts_) {
      all += write(text, having.size() == rows
                             ? "each row"
                             : (having.size() > 1 ? "rows " : "row ") + list_in_words(having, having.size()));
    }
    return all;
  }

 private:
  std::vector<std::pair<std::string, Strings>> texts_;
};

}  // namespace

Verdict worst_verdict(const std::vector<JudgedMachine>& machines) {
  for (const Verdict verdict : {Verdict::problem, Verdict::unknown}) {
    if (std::ranges::any_of(machines, [verdict](const auto& one) { return one.diagnosis.verdict == verdict; })) {
      return verdict;
    }
  }
  return Verdict::ok;
}

std::string machine_table_text(const std::vector<JudgedMachine>& machines, const Style& style) {
  std::size_t gpu_width = 3;
  std::size_t system_width = 7;
  for (const JudgedMachine& machine : machines) {
    gpu_width = std::max(gpu_width, machine_cells(machine)[0].size());
    system_width = std::max(system_width, machine_cells(machine)[1].size());
  }
  const auto row = [&](const std::string& number, const Strings& cells, const std::string& result) {
    return fmt::format("  {:>3}  {:<{}}  {:<{}}  {:<6}  {}\n", number, cells[0], gpu_width, cells[1], system_width,
                       cells[2], result);
  };
  std::string text = style.bold(table_summary(machines)) + "\n\n" + row("row", {"GPU", "system", "Python"}, "result");
  ByRows findings;
  ByRows limits;
  for (std::size_t at = 0; at < machines.size(); ++at) {
    const Diagnosis& diagnosis = machines[at].diagnosis;
    text += row(std::to_string(at + 1), machine_cells(machines[at]), result_cell(diagnosis, style));
    for (const Finding& finding : diagnosis.findings) {
      findings.add(finding_text(finding, style), at);
    }
    for (const Pick& pick : machines[at].facts.manifest.value().picks) {
      for (const std::string& guess : diagnosis.verdict == Verdict::problem ? Strings() : pick.guesses) {
        limits.add("assumed: " + guess, at);
      }
    }
    for (const std::string& phrase : diagnosis.unchecked) {
      limits.add("not checked: " + phrase, at);
    }
  }
  text += findings.written(machines.size(), [&style](const std::string& finding, const std::string& rows) {
    return "\n" + style.bold("In " + rows + ":") + finding;
  });
  const std::string rest = limits.written(machines.size(), [](const std::string& limit, const std::string& rows) {
    return "  " + wrapped(rows + ", " + limit, 4) + "\n";
  });
  return text + (rest.empty() ? "" : "\n" + rest);
}

std::string machine_table_markdown(const std::vector<JudgedMachine>& machines) {
  return fmt::format("**whygpu: {}**\n\n{}", name_of(worst_verdict(machines)),
                     fenced(machine_table_text(machines, Style())));
}

Json machine_table_json(const std::vector<JudgedMachine>& machines) {
  Json rows = Json::array();
  for (const JudgedMachine& machine : machines) {
    const Strings cells = machine_cells(machine);
    Json row = {{"gpu", cells[0]}, {"os", machine.facts.on_windows() ? "windows" : "linux"}, {"python", cells[2]}};
    row.update(diagnosis_json(machine.diagnosis, machine.facts));
    rows.push_back(std::move(row));
  }
  return {{"schema", kJsonSchema},
          {"verdict", name_of(worst_verdict(machines))},
          {"summary", table_summary(machines)},
          {"machines", rows}};
}

}  // namespace whygpu
