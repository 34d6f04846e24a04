// What was looked at and has no error, so that the user knows what to leave alone.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "rules/judge.h"

namespace whygpu {

struct FinePart {
  std::string_view label;
  std::string value;
};

/// Of a machine. A label is "GPU", "driver", "Python", "service", "build", "back end", "repair" or "packages".
std::vector<FinePart> fine_parts(const Diagnosis& diagnosis, const Facts& facts);
/// The labels of the GPU packages among them.
Strings fine_packages(const Diagnosis& diagnosis, const Facts& facts);
/// Of a file: each package without a finding, and what was taken for granted of it. A label is "ok" or "?".
std::vector<FinePart> fine_picks(const Diagnosis& diagnosis, const Facts& facts);

}  // namespace whygpu
