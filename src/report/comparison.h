#pragma once

#include <string>
#include <vector>

#include "report/configuration.h"
#include "report/output.h"
#include "rules/judge.h"

namespace whygpu {

/// Machines that have the same causes and the same configuration.
struct MachineGroup {
  Strings files;
  Verdict verdict = Verdict::ok;
  /// Those of the errors and warnings, in order.
  Strings causes;
  /// What is wrong on the first of them.
  std::string summary;
  Configuration configuration;
};

/// A group of one.
MachineGroup describe_machine(const std::string& file, const Diagnosis& diagnosis, const Facts& facts);

struct Comparison {
  /// The first is the usual one, which the others are held against: the largest, or among equals one that works.
  std::vector<MachineGroup> groups;
  /// For each file that could not be read, why not.
  Strings unreadable;
};

/// Groups with the same causes come together.
std::vector<MachineGroup> group_machines(std::vector<MachineGroup> machines);

std::string comparison_text(const Comparison& comparison, const Style& style);
Json comparison_json(const Comparison& comparison);

}  // namespace whygpu
