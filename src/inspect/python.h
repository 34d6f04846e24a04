// Python environments, worked out from their files. No interpreter is ever started.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "facts/python.h"
#include "system/system.h"

namespace whygpu {

/// The Python to judge. `asked` is an interpreter, a command's name or an environment's folder; a bad one throws
/// InputError. Without it: the one that a running process is, or else the one that `python` or `python3` would start.
std::optional<Python> find_python(System& system, const Process& process, const std::string& asked);

/// Throws InputError for a Python that the user has not chosen, and that must therefore not be run.
void require_leave_to_run(const Python& python);

/// The environment that `executable` has when it is started with the process's variables.
Python read_python(System& system, const Process& process, const std::string& executable);

/// The Pythons, other than `judged`, of the Jupyter kernels, of the `pip` on PATH, and those nearby. Kernels are listed
/// only if none of them runs `judged`. One Python may come in several roles, but is `nearby` only if it has no other.
std::vector<OtherPython> find_other_pythons(System& system, const Process& process, const Python* judged);

/// The folder or file that `import name` gets, for a name with or without dots. Of a namespace package, such as
/// `nvidia`, the first of its folders.
std::optional<std::string> find_module(System& system, const Python& python, std::string_view name);

/// The conda environments of this user, the active one first.
Strings conda_prefixes(System& system, const Process& process);

}  // namespace whygpu
