// What each installed distribution holds, from its RECORD and the headers of its compiled files.
#pragma once

#include <string>

#include "facts/framework.h"
#include "facts/python.h"
#include "system/system.h"

namespace whygpu {

/// Fills `python.files` and `python.shared_files`. A package without a RECORD is looked for in its folders only if it
/// has a row in data/packages.toml, requires a framework, or is `named`.
void survey_packages(System& system, Python& python, const Strings& named);

/// The framework whose library this is, if add-ons link it; or null.
const data::FrameworksRow* host_with_library(const std::string& file_name);

/// "cudart" for libcudart-1a2b.so.12, libcudart.1a2b.so.12 and cudart.dll. Wheels put such hashes in what they bundle.
std::string library_stem(const std::string& file);

/// Whether Python imports it as a module.
bool is_extension_module(const std::string& file);

}  // namespace whygpu
