// Why a library did not load.

#include "rules/build/fit.h"
#include "rules/libraries/loads.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Findings judge_loads(const Facts& facts, const Framework& framework) {
  Findings findings = judge_searched_loads(facts, framework);
  const auto of_a_library = [](const Finding& finding) { return finding.cause.row().of_a_library; };
  if (build_must_go(facts, framework)) {
    // Another build needs other libraries.
    std::erase_if(findings, of_a_library);
  }
  for (Finding& finding : findings) {
    if (of_a_library(finding) && driver_is_too_old(facts, framework)) {
      finding.notes.emplace_back(
          "mend the driver's fault first; if you install another build for it, this no longer applies");
    }
  }
  // Frameworks also report what they do not find where nobody wants a GPU.
  const Symptoms& symptoms = facts.symptoms;
  if (facts.log && (facts.gpu_required || symptoms.import_failed || symptoms.refused_version)) {
    for (Finding& finding : judge_reported_loads(facts, framework)) {
      finding.tie = symptoms.import_failed ? Tie::ended_run : Tie::shown;
      findings.push_back(std::move(finding));
    }
  }
  return findings;
}

}  // namespace

extern const Rule loads_rule{.for_each_framework = judge_loads};

}  // namespace whygpu
