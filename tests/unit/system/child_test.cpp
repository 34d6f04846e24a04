#include "system/child.h"

#include <gtest/gtest.h>

namespace whygpu {
namespace {

std::string in_brackets(std::string_view line) { return "[" + std::string(line) + "]"; }

TEST(WholeLines, AFilterSeesEachLineWholeAndWithoutItsEnd) {
  WholeLines lines(in_brackets);
  EXPECT_EQ(lines.add("one\r\nse"), "[one]\r\n");
  EXPECT_EQ(lines.add("cr"), "");
  EXPECT_EQ(lines.add("et\rlast"), "[secret]\r");
  EXPECT_EQ(lines.rest(), "[last]");
}

#ifndef _WIN32
TEST(RunChild, ShownOutputIsFilteredAndKept) {
  testing::internal::CaptureStderr();
  const ChildResult result = run_child({.program = "/bin/sh",
                                        .arguments = {"sh", "-c", "pwd; printf end >&2; exit 3"},
                                        .streams = ChildRequest::Streams::shown,
                                        .working_folder = "/dev",
                                        .filter = in_brackets});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "[/dev]\n[end]");
  EXPECT_EQ(result.output, "[/dev]\n[end]");
  EXPECT_EQ(result.status, 3);
}

TEST(RunChild, AMissingWorkingFolderIsAnError) {
  EXPECT_NE(run_child({.program = "/bin/sh", .arguments = {"sh"}, .working_folder = "/no/such/folder"}).start_error,
            "");
}
#endif

}  // namespace
}  // namespace whygpu
