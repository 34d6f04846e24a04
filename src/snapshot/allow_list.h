// What a snapshot may hold of a process and of the registry. Variables and arguments are where tokens live.
#pragma once

#include <memory>

#include "system/system.h"

namespace whygpu {

/// As data/snapshot.toml writes them.
Strings allowed_variable_names();
/// Those on the list, and those that are `also_allowed`, in lower case.
Variables allowed_variables(const Variables& variables, const Strings& also_allowed);
/// The names that these values bring in as %NAME%, in lower case.
Strings variables_named_in(const Variables& variables);
bool is_allowed_variable(const std::string& name);
/// Only those that tell how a Python was started.
Strings allowed_arguments(System& machine, const Process& process);

/// The machine, without credentials in its processes' listed variables. `check` cuts those into paths, and in a piece
/// of an address no login can be recognised.
std::unique_ptr<System> with_credentials_hidden(System& machine);
/// For a program that is to be started with variables which came from such a System.
void put_credentials_back(Variables& variables, const Variables& real);

}  // namespace whygpu
