// From ranked findings to the answer in one sentence. What does not matter to this user is dropped or toned down.
#pragma once

#include "facts/facts.h"
#include "rules/judge.h"

namespace whygpu {

constexpr std::string_view kMachineUnchecked =
    "the GPU and the driver; name them with --assume-gpu and --assume-driver";

Diagnosis verdict_on_machine(const Facts& facts, Findings findings);
Diagnosis verdict_on_manifest(const Facts& facts, Findings findings);
/// Weighs the findings against how the run went.
Diagnosis verdict_on_log(const Facts& facts, Findings findings);

/// What a text without a fault gets: `harmless` or `gpu-unused`. Empty if it shows nothing at all.
Findings reassure(const Facts& facts);
/// For a framework that warns of CUDA on a machine without a GPU.
Finding harmless_warnings(const Framework& framework);
/// Answers what the writer asks or seems to believe, and explains the messages that mislead.
void answer_remarks(const Facts& facts, Findings& findings);

}  // namespace whygpu
