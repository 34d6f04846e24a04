#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/repair_report.h"
#include "cli/replay.h"
#include "inspect/inspect.h"
#include "repair/offer.h"
#include "report/diagnosis.h"
#include "report/html/diagnosis_html.h"
#include "report/markdown.h"
#include "snapshot/allow_list.h"
#include "snapshot/redaction.h"

namespace whygpu {
namespace {

/// `more_fields` and `more_text` follow the diagnosis.
std::string whole_report(const Diagnosis& diagnosis, const Facts& facts, const Output& output,
                         const Json& more_fields = Json::object(), const std::string& more_text = "") {
  const std::string text = (output.brief ? brief_text : diagnosis_text)(diagnosis, facts, output.style) + more_text;
  if (output.json) {
    Json json = diagnosis_json(diagnosis, facts);
    json.update(more_fields);
    if (!output.with_text) {
      return json_text(json);
    }
    json["text"] = text;
    return json_text(json, diagnosis_html(diagnosis, facts, more_text));
  }
  if (output.html) {
    return html_page(diagnosis_html(diagnosis, facts, more_text));
  }
  return output.markdown ? diagnosis_markdown(diagnosis, facts, text, WHYGPU_VERSION) : text;
}

std::string for_a_bug_tracker(const std::string& report, const Facts& facts, Redaction redaction) {
  redaction.notice(report);
  for (const auto& [name, value] : allowed_variables(facts.process.variables, {})) {
    redaction.notice(value);
  }
  redaction.notice(facts.process.working_folder);
  redaction.notice(facts.python ? facts.python->executable : "");
  return redaction.apply_to_report(report);
}

}  // namespace

int exit_code_of(Verdict verdict) {
  if (verdict == Verdict::unknown) {
    return kExitUnknown;
  }
  return verdict == Verdict::problem ? kExitProblem : kExitOk;
}

Redaction redaction_here(std::optional<int> pid) {
  const std::unique_ptr<System> here = open_system();
  return {here->os(), with_names_from(*here, pid, account_names(pid))};
}

int write_diagnosis(const Diagnosis& diagnosis, const Facts& facts, const Output& output, Redaction* redaction) {
  const std::string report = whole_report(diagnosis, facts, output);
  output.stream << (redaction != nullptr ? for_a_bug_tracker(report, facts, *redaction) : report);
  return exit_code_of(diagnosis.verdict);
}

int run_check(System& system, InspectRequest request, bool verify, const Output& output) {
  request.require_gpu |= verify;
  Facts facts = inspect(*with_credentials_hidden(system), request);
  Diagnosis diagnosis = diagnose(facts);
  offer_repair(find_repair_offer(system, facts, diagnosis), request, facts, diagnosis);
  std::string report;
  if (verify) {
    for (const std::optional<int> pid : {request.pid, std::optional<int>()}) {
      put_credentials_back(facts.process.variables, system.process(pid).or_empty().variables);
    }
    const std::vector<Proof> proofs = verify_frameworks(facts);
    add_proofs(proofs, diagnosis);
    if (proofs.empty()) {
      diagnosis.unchecked.emplace_back("a real computation, since this Python has no framework to run one in");
    }
    report = whole_report(diagnosis, facts, output, {{"verification", proofs_json(proofs)}},
                          proofs_text(proofs, output.style));
  } else {
    report = whole_report(diagnosis, facts, output);
  }
  output.stream << (output.markdown ? for_a_bug_tracker(report, facts, redaction_here(request.pid)) : report);
  return exit_code_of(diagnosis.verdict);
}

int run_check_from(Snapshot& snapshot, const InspectRequest& request, const Output& output) {
  const Checked checked = check_snapshot(snapshot, request);
  const Json about{{"written_by", snapshot.header().written_by}, {"not_recorded", snapshot.not_recorded()}};
  const std::string report = whole_report(
      checked.diagnosis, checked.facts, output, {{"snapshot", about}},
      "\n" + output.style.dim("From a snapshot: the commands are for that machine, with its own names put back.") +
          "\n");
  // An earlier release may have left more in its snapshot.
  output.stream << (output.markdown ? for_a_bug_tracker(report, checked.facts, redaction_here()) : report);
  return exit_code_of(checked.diagnosis.verdict);
}

}  // namespace whygpu
