#include "diagnose/diagnose.h"

#include <tuple>

#include "diagnose/changed_variables.h"
#include "diagnose/frameworks.h"
#include "diagnose/headline.h"
#include "diagnose/local_module.h"
#include "diagnose/log.h"
#include "diagnose/machine.h"
#include "diagnose/pythons.h"
#include "diagnose/unread.h"
#include "diagnose/windows.h"

namespace whygpu {
namespace {

/// A CPU build beside another framework's GPU build has mostly come in as some package's dependency.
bool is_bystander(const Facts& facts, const Framework& framework) {
  return !facts.log && !framework.asked_for && framework.build.lacks_cuda() &&
         std::ranges::any_of(facts.frameworks, [&facts](const Framework& other) {
           return other.build.uses_cuda() || is_build_unread(facts, other);
         });
}

Findings diagnose_framework(const Facts& facts, const Framework& framework) {
  if (is_build_unread(facts, framework)) {
    return {};
  }
  Findings findings = diagnose_build(facts, framework, diagnose_libraries(facts, framework));
  Findings fit = diagnose_fit(facts, framework);
  if (build_must_go(fit)) {
    // Another build needs other libraries, so there is no use in mending these.
    std::erase_if(findings, [](const Finding& finding) { return finding.cause.name().starts_with("library-"); });
  }
  if (std::ranges::any_of(fit, [](const Finding& finding) { return finding.cause == "driver-too-old"; })) {
    for (Finding& finding : findings) {
      if (finding.cause.name().starts_with("library-")) {
        std::erase_if(finding.notes, [](const std::string& note) { return note.ends_with("do not reinstall it"); });
        finding.notes.emplace_back(
            "mend the driver's fault first; if you install another build for it, this no longer applies");
      }
    }
  }
  append(findings, fit);
  if (std::ranges::none_of(findings, &Finding::is_error) && !is_framework_unread(facts, framework, false)) {
    append(findings, diagnose_library_risks(facts, framework));
  }
  doubt_framework_findings(facts, framework, findings);
  if (auto finding = diagnose_local_module(framework)) {
    findings.push_back(std::move(*finding));
  }
  for (Finding& finding : findings) {
    finding.framework = framework.name;
    if (is_bystander(facts, framework) && (finding.cause == "cpu-only-build" || finding.cause == "wrong-environment")) {
      finding.severity = Severity::note;
      finding.notes = {"this matters only if you want it on the GPU too; then run: whygpu check " + framework.name};
      finding.fixes.clear();
    }
  }
  return findings;
}

Finding harmless_tensorflow_warnings() {
  Finding finding{.cause = "harmless",
                  .severity = Severity::note,
                  .framework = "tensorflow",
                  .summary = "TensorFlow's warnings about libcuda and CUDA are harmless here"};
  finding.show("such as",
               "\"Could not load dynamic library\", \"failed call to cuInit\", \"Could not find cuda drivers\"");
  finding.notes.emplace_back("it looks for a GPU, finds none, and runs on the CPU with the same results");
  return finding;
}

/// Where there is no GPU and none is asked for, only what stops a program on the CPU too is a fault.
void keep_what_matters_without_gpu(const Facts& facts, Diagnosis& diagnosis, Findings& about_frameworks) {
  const auto dropped = std::erase_if(about_frameworks, [](const Finding& finding) { return !finding.stops_program; });
  if (dropped > 0) {
    diagnosis.unchecked.emplace_back(
        "whether this would work on a machine with a GPU; --require-gpu lists what is lacking");
  }
  const auto warns = [](const Framework& one) { return one.name == "tensorflow" && one.build.uses_cuda(); };
  if (std::ranges::any_of(facts.frameworks, warns) && std::ranges::none_of(about_frameworks, &Finding::is_error)) {
    about_frameworks.push_back(harmless_tensorflow_warnings());
  }
}

void list_limits(const Facts& facts, Diagnosis& diagnosis) {
  const Machine& machine = facts.machine;
  append(diagnosis.unchecked, unread_phrases(facts, seems_without_gpu(diagnosis.findings)));
  append(diagnosis.unchecked, facts.unchecked);
  if (!machine.gpus && !machine.has_gpu()) {
    diagnosis.unchecked.emplace_back("the GPU and the driver; name them with --assume-gpu and --assume-driver");
  } else if (machine.has_gpu() && !machine.host.assumed && !machine.driver.error && diagnosis.verdict == Verdict::ok) {
    diagnosis.unchecked.emplace_back("whether the driver answers, since it was not asked");
  }
  if (diagnosis.verdict == Verdict::ok && machine.has_gpu() && !facts.frameworks.empty()) {
    diagnosis.unchecked.emplace_back(kComputationUnchecked);
  }
}

bool nothing_was_judged(const Facts& facts, const Findings& findings) {
  const auto is_unread = [](const Framework& framework) {
    return !framework.build.kind || std::ranges::any_of(framework.loads, [](const LoadAttempt& load) {
      return load.outcome == Outcome::unknown && load.stage != Stage::optional;
    });
  };
  const bool without_gpu = seems_without_gpu(findings);
  const auto has_gap = [&](const Framework& framework) { return is_framework_unread(facts, framework, without_gpu); };
  if (is_machine_unread(facts) || is_python_unread(facts) || std::ranges::any_of(facts.frameworks, has_gap)) {
    return true;
  }
  if (without_gpu) {
    return false;
  }
  if (facts.frameworks.empty()) {
    return (!facts.machine.gpus && !facts.machine.has_gpu()) || (facts.python && facts.python->path.empty());
  }
  return std::ranges::any_of(facts.frameworks, is_unread);
}

}  // namespace

Diagnosis diagnose(const Facts& facts) {
  Diagnosis diagnosis{.findings = diagnose_machine(facts)};
  Findings& findings = diagnosis.findings;
  doubt_machine_findings(facts, findings);
  // The machine's candidates come ranked, and nothing works until one of them is mended.
  const auto ranked = std::ranges::count_if(findings, &Finding::is_error);
  std::ranges::stable_sort(findings, {}, &Finding::severity);

  Findings about_frameworks;
  for (const Framework& framework : facts.frameworks) {
    append(about_frameworks, diagnose_framework(facts, framework));
  }
  if (auto finding = is_python_unread(facts) ? std::nullopt : python_of_32_bits(facts)) {
    about_frameworks = {std::move(*finding)};
  }
  if (seems_without_gpu(findings)) {
    keep_what_matters_without_gpu(facts, diagnosis, about_frameworks);
  } else if (is_gpu_unread(facts)) {
    std::erase_if(about_frameworks, [](const Finding& finding) { return !finding.stops_program; });
  }
  append(findings, about_frameworks);
  Findings about_pythons = is_python_unread(facts) ? Findings() : diagnose_pythons(facts);
  doubt_python_findings(facts, about_pythons);
  append(findings, about_pythons);
  diagnose_changed_variables(facts, findings);
  const bool machine_first = ranked > 0 && findings.front().certainty != Certainty::possible;
  std::stable_sort(findings.begin() + (machine_first ? ranked : 0), findings.end(),
                   [](const Finding& one, const Finding& other) {
                     // Candidates keep the order that their rule gave them.
                     const auto key = [](const Finding& finding) {
                       const bool candidate = finding.certainty == Certainty::possible;
                       return std::tuple(finding.severity, candidate, candidate ? 0 : finding.cause.rank());
                     };
                     return key(one) < key(other);
                   });

  if (facts.log) {
    return conclude_from_log(facts, std::move(findings));
  }
  if (std::ranges::any_of(findings, &Finding::is_error)) {
    diagnosis.verdict = Verdict::problem;
  } else if (nothing_was_judged(facts, findings)) {
    diagnosis.verdict = Verdict::unknown;
  }
  diagnosis.summary = machine_headline(facts, findings);
  list_limits(facts, diagnosis);
  return diagnosis;
}

}  // namespace whygpu
