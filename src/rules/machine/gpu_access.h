#pragma once

#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

/// Why the driver gives this process no GPU, whatever the framework: one cause, or its candidates, the likeliest
/// first. A fault that would still stand after that one is fixed follows. Empty if no fact speaks of a fault.
Findings diagnose_machine(const Facts& facts);

}  // namespace whygpu
