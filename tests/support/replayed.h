#pragma once

#include <gtest/gtest.h>

#include "inspect/inspect.h"
#include "remedy/diagnose.h"
#include "snapshot/snapshot.h"
#include "support/gap_sweep.h"

namespace whygpu {

inline std::string record_snapshot(System& system, const InspectRequest& request) {
  const auto recorder = start_recording(system);
  inspect(*recorder, request);
  return recorder->write({.request = request}).text;
}

/// Inspects the machine, and expects a snapshot of it to answer every question and give the same causes. No answer
/// that is taken away may lead to another cause.
inline Facts inspect_and_replay(System& system, const InspectRequest& request) {
  const auto causes = [](const Facts& facts) {
    Strings names;
    for (const Finding& finding : diagnose(facts).findings) {
      names.push_back(std::string(finding.cause.name()) + (finding.is_error() ? "" : ", no error"));
    }
    return names;
  };
  const auto recorder = start_recording(system);
  Facts facts = inspect(*recorder, request);
  const auto snapshot = open_snapshot(recorder->write({.request = request}).text, "the snapshot");
  EXPECT_EQ(causes(inspect(*snapshot, snapshot->header().request)), causes(facts));
  EXPECT_EQ(snapshot->not_recorded(), Strings());
  GapSweep(system, request).run();
  return facts;
}

}  // namespace whygpu
