// Whether the run that a text tells of used another Python than its writer set up.

#include "rules/rule.h"

namespace whygpu {
namespace {

Finding lacks_module(const Quote& line, const std::string& module) {
  Finding finding = finding_at(line, "wrong-environment", module + " is not installed in the Python that ran this");
  finding.notes = {"each Python has its own packages, and `pip`, a notebook and an editor may each use another"};
  finding.fixes = {
      {"where it fails, print sys.executable; then install with that Python's own `-m pip`, or choose the "
       "Python that has it"}};
  return finding;
}

Finding lacks_gpu_build(const Quote& line) {
  Finding finding =
      finding_at(line, "wrong-environment", "this run uses another Python than the one where the GPU works");
  finding.notes = {"each Python has its own packages, and a terminal, a notebook and an editor may each use another"};
  finding.fixes = {
      {"this decides it: print sys.executable in both places; then choose the Python that works as the "
       "notebook's kernel or the editor's interpreter"}};
  return finding;
}

Findings judge_python_of_run(const Facts& facts, const Framework& framework) {
  const Symptoms& symptoms = facts.symptoms;
  const Remarks& remarks = facts.remarks;
  const Sign no_gpu =
      earliest({symptoms.cpu_build, symptoms.no_cuda_provider, symptoms.fell_back_beside_gpu, symptoms.gpu_not_listed});
  // One that goes on without its libraries more often lacks the terminal's search path.
  const bool has_other_reason =
      (framework.traits().warns_and_goes_on && !symptoms.cpu_build) || facts.machine.visible_devices ||
      symptoms.cuda_error || symptoms.no_driver_library || symptoms.unnamed_library_failed ||
      first_where(framework.loads,
                  [](const LoadAttempt& load) { return load.failed() && load.stage != Stage::optional; });
  Findings findings;
  // Unless the text shows that it was installed, this is a missing package like any other.
  if (symptoms.module_not_found && (framework.build.version || remarks.works_elsewhere || remarks.gpu_package)) {
    findings = {lacks_module(*symptoms.module_not_found, symptoms.absent_module)};
  } else if (no_gpu && remarks.works_elsewhere && !framework.is_program() && !has_other_reason) {
    findings = {lacks_gpu_build(*no_gpu)};
  }
  for (Finding& finding : findings) {
    finding.tie = Tie::ended_run;
  }
  return in_this_order(findings);
}

}  // namespace

extern const Rule wrong_python_rule{.for_each_framework = judge_python_of_run};

}  // namespace whygpu
