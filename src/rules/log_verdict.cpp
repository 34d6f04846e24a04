#include <fmt/format.h>

#include "rules/verdict.h"

namespace whygpu {
namespace {

/// Each cause once, and few mere possibilities.
void drop_repeats(Findings& findings) {
  constexpr int kMostPossibilities = 2;
  Findings kept;
  int possibilities = 0;
  for (Finding& finding : findings) {
    const bool possible = finding.certainty == Certainty::possible;
    if (!first_where(kept, [&finding](const Finding& one) { return one.cause == finding.cause; }) &&
        (!possible || ++possibilities <= kMostPossibilities)) {
      if (possible && !kept.empty()) {
        std::erase_if(finding.evidence, [](const Evidence& one) { return one.label == "saw"; });
      }
      kept.push_back(std::move(finding));
    }
  }
  findings = std::move(kept);
}

/// Whether the faults only made the program fall back to the CPU, and the writer does not ask about that.
bool failure_is_elsewhere(const Facts& facts, const Log& log, const Findings& findings) {
  const bool asked_about = facts.remarks.gpu_fails || facts.symptoms.gpu_not_listed;
  return log.other_failure && log.faults_only_fell_back && !(has_error(findings) && asked_about) &&
         !first_where(findings, [](const Finding& one) { return one.cause == "wrong-environment" && one.is_error(); });
}

/// A finding's summary, to follow a clause that has named the framework already.
std::string with_pronoun(const Framework& framework, const std::string& summary) {
  for (const std::string& name : {framework.label(), framework.title}) {
    if (summary.starts_with(name + " ") && !contains(summary, " after ")) {
      return "it" + summary.substr(name.size());
    }
  }
  return summary;
}

bool is_nameless(const Facts& facts) { return facts.frameworks.front().is_program() && !facts.remarks.names_program; }

std::string problem_headline(const Facts& facts, const Log& log, const Finding& first, const std::string& subject) {
  std::string what = subject + " could not use the GPU";
  if (first.cause == "out-of-memory" || first.cause == "gpu-unused" || first.cause == "wrong-environment" ||
      first.cause == "toolchain-mismatch" || first.cause == "module-shadowed" || first.cause == "gpu-fault") {
    what = subject + (first.cause == "gpu-unused" ? " ran on the CPU" : " failed");
  } else if (first.cause == "addon-mismatch") {
    what = "An add-on does not work";
  } else if (is_nameless(facts) && !log.stopped_by_fault) {
    what = "The GPU cannot be used";
  } else if (facts.symptoms.import_failed && log.stopped_by_fault) {
    what = subject + " failed to load";
  } else if (is(log.ran_on, Log::Device::cpu)) {
    what = subject + " fell back to the CPU";
  }
  const char* because = first.certainty == Certainty::certain  ? "because"
                        : first.certainty == Certainty::likely ? "most likely because"
                                                               : "perhaps because";
  return fmt::format("{}, {} {}.", what, because,
                     what.starts_with(subject) ? with_pronoun(facts.frameworks.front(), first.summary) : first.summary);
}

std::string log_headline(const Facts& facts, const Log& log, const Diagnosis& diagnosis) {
  const Framework& framework = facts.frameworks.front();
  const Fact<std::string>& version = framework.build.version;
  const std::string name =
      framework.label() + (version && version->basis == Basis::inferred ? " (going by its log)" : "");
  const std::string subject = is_nameless(facts) ? "The program" : name;
  switch (diagnosis.verdict) {
    case Verdict::unrelated:
      return fmt::format("This failure is not about the GPU set-up: look at {}, \"{}\".", log.other_failure->place(),
                         log.other_failure->text) +
             (log.ended_in.empty() ? "" : " It was raised in the package " + log.ended_in + ".") +
             (log.other_cure.empty() ? "" : " " + std::string(log.other_cure));
    case Verdict::unknown:
      if (log.cut_traceback) {
        return fmt::format(
            "The traceback at {} is cut off before its last line, which names the error. Paste all of it.",
            log.cut_traceback->place());
      }
      if (log.unread_error && !log.stopped_by_fault) {
        return fmt::format(
            "Something failed at {}, and the text does not show why. Run `whygpu` on that machine, or paste "
            "the program's whole output.",
            log.unread_error->place());
      }
      return "This text does not show why a GPU is not used. Run `whygpu` on that machine, or paste the program's "
             "whole output together with that of `nvidia-smi` and `python -m pip list`.";
    case Verdict::ok:
      if (facts.symptoms.layers_left_on_cpu) {
        return subject + " ran partly on the GPU, and partly on the CPU.";
      }
      if (is(log.ran_on, Log::Device::gpu) || is(log.gpu_listed, true)) {
        return subject + (is(log.ran_on, Log::Device::gpu) ? " ran on the GPU" : " sees the GPU") +
               ", and nothing here needs mending.";
      }
      if (is(log.ran_on, Log::Device::cpu)) {
        return log.progress
                   ? "The run succeeded: " + name + " did its work on the CPU, and its GPU warnings stopped nothing."
                   : subject + " runs on the CPU. Its GPU warnings are harmless, unless you expected it to use a GPU.";
      }
      return "Nothing in this text shows a fault in the GPU set-up.";
    case Verdict::problem:
      break;
  }
  return problem_headline(facts, log, diagnosis.findings.front(), subject);
}

}  // namespace

Diagnosis verdict_on_log(const Facts& facts, Findings findings) {
  const Log& log = facts.log.value();
  const bool elsewhere = failure_is_elsewhere(facts, log, findings);
  // What only remarks suggest is no error in a run that used the GPU, or that nobody meant to.
  const bool content = (is(log.gpu_listed, true) && !facts.remarks.misbehaves) || !facts.gpu_required;
  if (elsewhere || (!log.first_fault && content)) {
    for (Finding& finding : findings) {
      finding.severity = std::max(finding.severity, Severity::warning);
    }
    std::erase_if(findings, [](const Finding& one) { return one.certainty == Certainty::possible; });
  }
  if (!has_error(findings)) {
    std::erase_if(findings, [](const Finding& one) { return one.cause == "no-gpu"; });
    append(findings, elsewhere || log.cut_traceback ? Findings() : reassure(facts));
    std::ranges::stable_sort(findings, {}, &Finding::severity);
  }
  drop_repeats(findings);

  Diagnosis diagnosis;
  if (elsewhere) {
    diagnosis.verdict = Verdict::unrelated;
  } else if (has_error(findings)) {
    diagnosis.verdict = Verdict::problem;
    answer_remarks(facts, findings);
    if (findings.front().certainty != Certainty::certain) {
      diagnosis.unchecked.emplace_back(
          "the machine itself. Run `whygpu` there: it reads the installed files, and can say for certain");
    }
  } else if (findings.empty() || log.stopped_by_fault || log.cut_traceback) {
    diagnosis.verdict = Verdict::unknown;
  }
  diagnosis.findings = std::move(findings);
  diagnosis.summary = log_headline(facts, log, diagnosis);
  return diagnosis;
}

}  // namespace whygpu
