#include "base/json_limits.h"

#include <gtest/gtest.h>

namespace whygpu {
namespace {

TEST(JsonLimits, CountsNestingAndValuesOutsideStrings) {
  const std::string deepest(kDeepestJson, '[');
  const std::string nested = deepest.substr(1) + std::string(kDeepestJson - 1, ']');
  EXPECT_TRUE(json_within_limits("[" + nested + "," + nested + "]"));
  EXPECT_FALSE(json_within_limits(deepest + "{"));
  EXPECT_FALSE(json_within_limits("[{}, [], " + deepest));
  EXPECT_TRUE(json_within_limits(R"(["\")" + deepest + "\"]"));
  EXPECT_FALSE(json_within_limits(R"(["\\", )" + deepest));

  std::string most = "[";
  for (std::size_t values = 1; values < kMostJsonValues; ++values) {
    most += "0,";
  }
  EXPECT_TRUE(json_within_limits(most));
  EXPECT_FALSE(json_within_limits(most + "0]"));
}

TEST(JsonLimits, NothingAfterAnErrorIsParsed) {
  const std::string text = "]]" + std::string(kDeepestJson + 1, '[');
  EXPECT_TRUE(json_within_limits(text));
  EXPECT_TRUE(nlohmann::json::parse(text, nullptr, false).is_discarded());
}

}  // namespace
}  // namespace whygpu
