#pragma once

#include <gtest/gtest.h>

#include "inspect/inspect.h"
#include "machine_checks.h"
#include "remedy/diagnose.h"
#include "support/fake_frameworks.h"
#include "support/replayed.h"

namespace whygpu {

/// Runs the whole of `check` on a made-up machine.
class CheckFixture : public testing::Test {
 protected:
  FakeSystem system;
  Variables& variables = system.own_process.variables;

  Diagnosis check(const InspectRequest& request = {}) { return diagnose(inspect(system, request)); }

  static std::string words_of(const Diagnosis& diagnosis) {
    std::string text = diagnosis.summary + "\n";
    for (const Finding& finding : diagnosis.findings) {
      text += finding.summary + "\n" + join(finding.notes, "\n") + "\n";
      for (const Evidence& evidence : finding.evidence) {
        text += evidence.label + " " + evidence.text + "\n";
      }
      for (const Advice& fix : finding.advice) {
        text += fix.summary + "\n" + join(fix.commands, "\n") + "\n";
      }
    }
    return text;
  }

  /// `causes` is as `causes_in_brief` writes them.
  void expect_check(const std::string& causes, const Strings& says = {}, const InspectRequest& request = {}) {
    const Diagnosis diagnosis = diagnose(inspect_and_replay(system, request));
    const std::string text = words_of(diagnosis);
    EXPECT_EQ(causes_in_brief(diagnosis.findings), causes) << text;
    for (const std::string& part : says) {
      EXPECT_TRUE(contains(text, part)) << part << " is not in:\n" << text;
    }
  }

  /// What a user pastes: the first fix of each finding.
  Strings first_commands() {
    Strings commands;
    for (const Finding& finding : diagnose(inspect_and_replay(system, {})).findings) {
      append(commands, finding.advice.empty() ? Strings() : finding.advice.front().commands);
    }
    return commands;
  }
};

}  // namespace whygpu
