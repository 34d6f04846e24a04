// conda's packages are replaced by conda. It does not notice pip's files in their place, and its next install would
// link its own over them.
#pragma once

#include <string>

#include "facts/facts.h"
#include "rules/finding.h"

namespace whygpu {

bool is_from_conda(const Facts& facts, std::string_view name, const Version& version);
bool is_from_conda(const Facts& facts, const Framework& framework);

/// `program` may be mamba or micromamba too.
std::string conda_install_command(const Facts& facts, const Strings& arguments, const std::string& program = "conda");
/// `versions` is such as ">=1.26,<2".
Advice conda_replacement_fix(const Facts& facts, const std::string& name, const std::string& versions,
                             const std::string& program = "conda");
Advice conda_reinstall_fix(const Facts& facts, const Framework& framework);
/// Replaces the framework with conda-forge's build for a CUDA that fits this machine.
Advice conda_build_fix(const Facts& facts, const Framework& framework, const std::string& program = "conda");

}  // namespace whygpu
