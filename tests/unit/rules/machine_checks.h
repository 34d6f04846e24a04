#pragma once

#include <gtest/gtest.h>

#include "inspect/machine.h"
#include "remedy/diagnose.h"
#include "support/fake_gpu.h"
#include "support/gap_sweep.h"

namespace whygpu {

inline Facts inspect_fake_machine(FakeSystem& system, const InspectRequest& request = {}) {
  Facts facts{.process = *system.process(request.pid), .gpu_required = request.require_gpu};
  facts.machine = MachineInspection(system, facts.process, request, *start_process(system, facts.process)).finish();
  FakeSystem copy = system;  // Some tests count the probes.
  GapSweep(copy, request).run();
  return facts;
}

/// Like "driver-stub, no-gpu (likely note)". A certain error has no remark.
inline std::string causes_in_brief(const Findings& findings) {
  Strings causes;
  for (const Finding& finding : findings) {
    const std::string remark =
        trim(std::string(std::array{"", "likely", "possible"}.at(static_cast<std::size_t>(finding.certainty))) + " " +
             std::array{"", "warning", "note"}.at(static_cast<std::size_t>(finding.severity)));
    causes.push_back(std::string(finding.cause.name()) + (remark.empty() ? "" : " (" + remark + ")"));
  }
  return join(causes, ", ");
}

/// Checks the causes, that each has a fix, and that the first says these things.
inline void expect_machine_findings(const Facts& facts, const std::string& causes, const Strings& says = {}) {
  const Findings findings = diagnose(facts).findings;
  std::string text;
  for (const Finding& finding : findings) {
    EXPECT_FALSE(finding.advice.empty()) << finding.summary;
  }
  if (!findings.empty()) {
    text = findings[0].summary + "\n" + join(findings[0].notes, "\n");
    for (const Evidence& evidence : findings[0].evidence) {
      text += "\n" + evidence.text;
    }
    for (const Advice& fix : findings[0].advice) {
      text += "\n" + fix.summary + "\n" + join(fix.commands, "\n") + "\n";
    }
  }
  EXPECT_EQ(causes_in_brief(findings), causes) << text;
  for (const std::string& part : says) {
    EXPECT_TRUE(contains(text, part)) << part << " is not in:\n" << text;
  }
}

/// The probe must only confirm what the files predict.
inline void expect_with_and_without_probe(FakeSystem& system, const std::string& causes, const Strings& says = {}) {
  for (const bool no_probe : {false, true}) {
    SCOPED_TRACE(no_probe ? "without the probe" : "with the probe");
    expect_machine_findings(inspect_fake_machine(system, {.no_probe = no_probe}), causes, says);
  }
}

}  // namespace whygpu
