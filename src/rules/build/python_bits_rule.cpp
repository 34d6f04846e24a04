#include "rules/build/fit.h"
#include "rules/rule.h"
#include "rules/unread.h"

namespace whygpu {
namespace {

Findings judge_python_bits(const Facts& facts) {
  if (!is_32_bit_python(facts)) {
    return {};
  }
  Finding finding{.cause = "platform-unsupported",
                  .summary = "this Python is 32-bit, and every GPU framework is 64-bit",
                  .stops_program = !facts.frameworks.empty()};
  finding.rests_on(facts.python->bits->basis);
  finding.show("seen", facts.python->executable + " is a 32-bit program");
  finding.notes.emplace_back("that is why pip says \"No matching distribution found\"");
  finding.fixes.push_back(
      {"install Python with the \"Windows installer (64-bit)\" from "
       "https://www.python.org/downloads/windows/, and the framework in that. For TensorFlow on the "
       "GPU, take Python 3.10"});
  finding.tie = Tie::ended_run;
  return {finding};
}

}  // namespace

bool is_32_bit_python(const Facts& facts) {
  return facts.on_windows() && facts.python && is(facts.python->bits, 32) && !is_python_unread(facts);
}

extern const Rule python_bits_rule{.once = judge_python_bits};

}  // namespace whygpu
