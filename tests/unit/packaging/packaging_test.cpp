// What tests/e2e/test_packaging.py cannot ask of Python's `packaging`, and the cases that decide what `fix` installs.

#include <gtest/gtest.h>

#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "packaging/wheel.h"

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

TEST(Specifiers, OnlyAWholeVersionIsAPin) {
  const std::vector<Clause> clauses = split_clauses("==9.1.0.70, == 9.*,<10");
  ASSERT_EQ(clauses.size(), 3U);
  EXPECT_TRUE(clauses[0].pins());
  EXPECT_FALSE(clauses[1].pins());
  EXPECT_EQ(clauses[1].bound, "9.*");
  EXPECT_TRUE(clauses[2].is_upper_bound());
}

TEST(MetadataNames, AreReadHoweverTheirToolSpeltThem) {
  const auto read = [](const char* file_name) {
    const auto [name, version] = MetadataName::parse(file_name);
    return name + " " + version;
  };
  EXPECT_EQ(read("nvidia_cudnn_cu12-9.1.0.70.dist-info"), "nvidia-cudnn-cu12 9.1.0.70");
  EXPECT_EQ(read("tensorflow-gpu-2.4.1+nv.dist-info"), "tensorflow-gpu 2.4.1+nv");
  EXPECT_EQ(read("torch-1.13.0-py3.8-linux-x86_64.egg"), "torch 1.13.0");
  EXPECT_EQ(read("zope.interface.egg-info"), "zope-interface ");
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
