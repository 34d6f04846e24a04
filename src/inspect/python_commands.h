// From a command's name to the program that does its work, past whatever stands in between.
#pragma once

#include <optional>
#include <string>

#include "system/system.h"

namespace whygpu {

/// What the shell's `command` runs, through the shims of pyenv and asdf and Windows's `py`. The alias that only opens
/// the Microsoft Store runs nothing.
std::optional<std::string> find_command(System& system, const Process& process, const std::string& command);
/// The same for a file.
std::optional<std::string> see_through(System& system, const Process& process, const std::string& file);

/// Whether the working folder can have supplied what `command` runs: through a relative entry of PATH, cmd's look into
/// it, or a version file that names a folder of its own.
bool is_found_through_working_folder(System& system, const Process& process, const std::string& command);
/// Whether the file is a shim that leads to neither an installation of its tool nor a Python on PATH.
bool shim_leads_astray(System& system, const Process& process, const std::string& file);

/// The interpreter that runs a package's command, such as `pip` or `jupyter`.
std::optional<std::string> interpreter_of_script(System& system, const Process& process, const std::string& script);

/// The letters of the options that come before the script, the `-m` or the `-c`.
std::string interpreter_options(const Strings& arguments);
/// Empty with `-m`, `-c`, standard input or the prompt.
std::string script_argument(const Strings& arguments);

/// The interpreters in Windows's registry (PEP 514): python.org's and the Store's from the newest down, then others.
Strings registered_pythons(System& system);

}  // namespace whygpu
