#pragma once

#include "diagnose/finding.h"
#include "facts/facts.h"

namespace whygpu {

/// Why the driver gives this process no GPU, whatever the framework: one cause, or its candidates, the likeliest
/// first. A fault that would still stand after that one is fixed follows. Empty if no fact speaks of a fault.
Findings diagnose_machine(const Facts& facts);

}  // namespace whygpu
