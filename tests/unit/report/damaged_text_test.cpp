#include <gtest/gtest.h>

#include "fuzz/json_mutation.h"
#include "fuzz/mutation.h"
#include "fuzz/report_targets.h"

namespace whygpu {
namespace {

TEST(DamagedText, ALogMayHoldAnyBytes) { EXPECT_EQ(fuzz::first_failure(fuzz::kReportTargets[0], 25), ""); }

TEST(DamagedText, SoMayANotebook) { EXPECT_EQ(fuzz::first_failure(fuzz::kReportTargets[1], 25), ""); }

TEST(DamagedText, SoMayAFileOfRequirements) { EXPECT_EQ(fuzz::first_failure(fuzz::kReportTargets[3], 25), ""); }

TEST(DamagedText, ASnapshotMayHoldAnyBytesOrValues) {
  std::mt19937 random(1);
  for (const std::string& text : fuzz::snapshot_seeds()) {
    EXPECT_NO_THROW(fuzz::try_snapshot(fuzz::mutated({text}, random)));
    EXPECT_NO_THROW(fuzz::try_snapshot(fuzz::with_changed_value(fuzz::with_changed_value(text, random), random)));
  }
}

}  // namespace
}  // namespace whygpu
