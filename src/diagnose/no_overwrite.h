// Advice never replaces or deletes what the user has.
#pragma once

#include <string>

#include "facts/machine.h"

namespace whygpu {

/// Renames a file to NAME.unused. An earlier file of that name is kept.
std::string set_aside_command(const std::string& file, Shell shell);

/// For sh. Makes and activates a venv in a folder that could not be looked at, and stops if that folder exists.
/// `folder` is as the shell is to read it.
std::string guarded_venv_command(const std::string& python, const std::string& folder);

}  // namespace whygpu
