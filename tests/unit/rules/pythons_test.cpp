#include "remedy/diagnose.h"

#include <gtest/gtest.h>

namespace whygpu {
namespace {

class ForeignPythons : public testing::Test {
 protected:
  void add(OtherPython::Role role) { facts.other_pythons.push_back({role, "/usr/bin/python3", "pip", "/usr/bin/pip"}); }

  Findings findings() {
    facts.python = python;
    return diagnose(facts).findings;
  }

  Facts facts;
  Python python{
      .executable = "/My App/.venv/bin/python", .prefix = "/My App/.venv", .path = {{"/lib"}}, .active = true};
};

TEST_F(ForeignPythons, PipOfAnotherPythonIsAWarning) {
  add(OtherPython::Role::pip);
  ASSERT_EQ(findings().size(), 1U);
  EXPECT_EQ(findings()[0].severity, Severity::warning);
  EXPECT_EQ(findings()[0].advice[0].commands, Strings{"'/My App/.venv/bin/python' -m pip list"});
  python.has_pip = false;
  EXPECT_EQ(findings()[0].advice[0].commands[0], "'/My App/.venv/bin/python' -m ensurepip --default-pip");
  python.installer = Python::Installer::uv;
  EXPECT_TRUE(findings().empty());
}

TEST_F(ForeignPythons, KernelsOfAnotherPythonAreAWarning) {
  add(OtherPython::Role::jupyter_kernel);
  ASSERT_EQ(findings().size(), 1U);
  EXPECT_EQ(findings()[0].advice[0].commands,
            (Strings{"'/My App/.venv/bin/python' -m pip install ipykernel",
                     "'/My App/.venv/bin/python' -m ipykernel install --user --name python-myapp"}));
  python.externally_managed = true;
  EXPECT_EQ(findings()[0].advice[0].commands, Strings{"whygpu check --python /usr/bin/python3"});
}

TEST_F(ForeignPythons, ANewKernelReplacesNoOther) {
  facts.other_pythons.push_back({OtherPython::Role::jupyter_kernel, "/other/myapp/.venv/bin/python", "python-myapp"});
  EXPECT_TRUE(findings().at(0).advice[0].commands.back().ends_with("--name python-myapp-2"));
}

TEST_F(ForeignPythons, NearbyOnesAndAnUnactivatedEnvironmentAreNoFinding) {
  add(OtherPython::Role::nearby);
  EXPECT_TRUE(findings().empty());
  add(OtherPython::Role::pip);
  add(OtherPython::Role::jupyter_kernel);
  python.active = false;
  EXPECT_TRUE(findings().empty());
}

TEST_F(ForeignPythons, OfRunningProcessesOnlyANotebookHearsOfPip) {
  add(OtherPython::Role::pip);
  facts.process = {.pid = 7, .arguments = {"python", "train.py"}};
  EXPECT_TRUE(findings().empty());
  facts.process.arguments = {"python", "-m", "ipykernel_launcher"};
  ASSERT_EQ(findings().size(), 1U);
  EXPECT_EQ(findings()[0].severity, Severity::note);
}

}  // namespace
}  // namespace whygpu
