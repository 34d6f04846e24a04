// What tests/e2e/test_packaging.py cannot ask of Python's `packaging`, and the cases that decide what `fix` installs.

#include <gtest/gtest.h>

#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

TEST(Specifiers, ABuildMeetsOnlyItsOwnLocalVersion) {
  EXPECT_FALSE(satisfies("2.4.1+cpu", "==2.4.1+cu121"));
  EXPECT_FALSE(satisfies("2.4.1", "==2.4.1+cu121"));
  EXPECT_TRUE(satisfies("2.4.1+cpu", "==2.4.1"));
  EXPECT_FALSE(satisfies("2.0.0rc1", "<2"));
}

TEST(Specifiers, AClauseThatIsNotValidRulesNothingOut) {
  EXPECT_TRUE(satisfies("1.0", ">=1.2.*,<2"));
  EXPECT_FALSE(satisfies("2.0", ">=1.2.*,<2"));
}

TEST(Markers, AVariableThatIsNotKnownDecidesOnlyWhatRestsOnIt) {
  const MarkerVariables known = {{"sys_platform", "linux"}};
  EXPECT_EQ(evaluate_marker("sys_platform == 'win32' or sys_platform == 'darwin'", known), Truth::no);
  EXPECT_EQ(evaluate_marker("sys_platform == 'win32' and platform_machine == 'AMD64'", known), Truth::no);
  EXPECT_EQ(evaluate_marker("sys_platform == 'linux' and platform_machine == 'x86_64'", known), Truth::unknown);
  EXPECT_EQ(evaluate_marker("sys_platform == 'linux' or platform_machine == 'x86_64'", known), Truth::yes);
}

TEST(Markers, EndlessBracketsAreRefused) {
  EXPECT_EQ(evaluate_marker(std::string(100'000, '(') + "extra == ''" + std::string(100'000, ')'), {}), std::nullopt);
}

TEST(Requirements, ApplyWithAnyOfTheirExtras) {
  const Requirement requirement = parse_requirement("nvidia-cublas; extra == 'cuda' or extra == 'All_GPU'");
  EXPECT_FALSE(requirement.applies({}));
  EXPECT_TRUE(requirement.applies({}, {"all-gpu"}));
}

}  // namespace
}  // namespace whygpu
