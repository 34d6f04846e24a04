#include "base/path.h"
#include "cuda/visible_devices.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

/// `import cv2` adds a folder of its own to LD_LIBRARY_PATH, which is no mistake of the user's.
Strings entries_chosen_by_user(const std::string& list) {
  Strings entries = words(list, ":");
  std::erase_if(entries, [](const std::string& entry) { return contains(entry, "/cv2/"); });
  return entries;
}

bool is_about_loading(const Finding& finding) {
  return finding.cause.row().of_a_library || finding.cause == "driver-stub" || finding.cause == "driver-shadowed";
}

Finding variable_set_too_late(const ChangedVariable& variable, bool may_matter) {
  Finding finding{
      .cause = "variable-set-too-late",
      .severity = may_matter ? Severity::warning : Severity::note,
      .summary = "this program changed " + variable.name + " after it had started, which has no effect on it"};
  finding.show("now", variable.now.empty() ? "not set" : variable.now);
  finding.show("counts", variable.at_start.empty() ? "nothing: it was not set at the start" : variable.at_start);
  finding.show("why",
               "the loader reads it once, before Python starts; os.environ and %env reach only the programs that this "
               "one starts");
  if (may_matter) {
    finding.fixes = {{"set it in the terminal, and start Python, Jupyter or the IDE again from there"}};
  }
  return finding;
}

/// Whether the driver has read the variable already cannot be seen, only that it is loaded.
Finding devices_chosen_late() {
  return {.cause = "variable-set-too-late",
          .severity = Severity::note,
          .certainty = Certainty::possible,
          .summary = "this program changed CUDA_VISIBLE_DEVICES, and has loaded the driver",
          .notes = {"the driver reads it once, at the first question about a GPU; this report takes it to have been "
                    "changed before that"}};
}

Findings judge_changed_variables(const Facts& facts, const Findings& found) {
  Findings findings;
  const auto is_driver = [](const std::string& file) { return path::name(file).starts_with("libcuda.so"); };
  for (const ChangedVariable& variable : facts.changed_variables) {
    if (variable.name == kVisibleDevices) {
      if (std::ranges::any_of(facts.process.modules, is_driver)) {
        findings.push_back(devices_chosen_late());
      }
    } else if (entries_chosen_by_user(variable.now) != entries_chosen_by_user(variable.at_start)) {
      findings.push_back(variable_set_too_late(variable, std::ranges::any_of(found, is_about_loading)));
    }
  }
  return findings;
}

}  // namespace

extern const Rule changed_variables_rule{.afterwards = judge_changed_variables};

}  // namespace whygpu
