// Where one file works, of several machines.
#pragma once

#include <string>
#include <vector>

#include "report/diagnosis.h"

namespace whygpu {

struct JudgedMachine {
  std::string gpu;  ///< As it was typed. Empty for this machine's.
  Facts facts;
  Diagnosis diagnosis;
};

Verdict worst_verdict(const std::vector<JudgedMachine>& machines);

/// A row for each, and then each different finding once.
std::string machine_table_text(const std::vector<JudgedMachine>& machines, const Style& style);
std::string machine_table_markdown(const std::vector<JudgedMachine>& machines);
Json machine_table_json(const std::vector<JudgedMachine>& machines);

}  // namespace whygpu
