#include <fmt/format.h>

#include "rules/build/fit.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Findings judge_processor(const Facts& facts, const Framework& framework) {
  if (facts.symptoms.illegal_instruction) {
    Finding finding = no_avx_finding(*facts.symptoms.illegal_instruction);
    finding.tie = Tie::ended_run;
    return in_this_order({finding});
  }
  const Fact<Cpu>& cpu = facts.machine.host.cpu;
  // Only x86 processors have SSE2, and only their builds use AVX.
  if (!framework.installed || !framework.traits().needs_avx || !cpu || facts.machine.host.assumed ||
      has(cpu->value.features, "avx") || !(has(cpu->value.features, "sse2") || has(cpu->value.features, "sse4_1"))) {
    return {};
  }
  Finding finding{
      .cause = "cpu-feature-missing",
      .certainty = Certainty::likely,
      .summary = fmt::format("this processor lacks AVX, which the official builds of {} use", framework.title),
      .stops_program = true};
  finding.show("seen", fmt::format("{} does not list avx among its features", cpu->value.name));
  finding.notes.push_back(fmt::format("the import dies with \"{}\", before any GPU is looked for",
                                      facts.on_windows() ? "DLL load failed" : "Illegal instruction"));
  finding.fixes.push_back({"in a virtual machine, set the CPU type to \"host\""});
  finding.fixes.push_back({"use conda-forge's build, or one compiled on this machine"});
  return {finding};
}

}  // namespace

Finding no_avx_finding(const Quote& line) {
  Finding finding =
      finding_at(line, "cpu-feature-missing", "the processor lacks AVX instructions, which the build uses");
  finding.notes = {"old and low-end processors lack AVX, and virtual machines and emulators often hide it"};
  finding.fixes = {
      {"see whether the processor lists avx", {Type{"whygpu devices"}}},
      {"in a virtual machine, set the CPU type to \"host\"; otherwise use conda-forge's build, or another machine"}};
  return finding;
}

extern const Rule processor_rule{.for_each_framework = judge_processor};

}  // namespace whygpu
