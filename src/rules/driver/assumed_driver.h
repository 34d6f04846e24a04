#pragma once

#include <optional>

#include "facts/facts.h"
#include "rules/finding.h"
#include "solve/solve.h"

namespace whygpu {

/// If the assumed driver is too old or too new to run the assumed card at all.
std::optional<Finding> assumed_driver_misfit(const Machine& machine, const Target& target);

}  // namespace whygpu
