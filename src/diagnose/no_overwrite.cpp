#include "diagnose/no_overwrite.h"

#include <fmt/format.h>

#include "base/path.h"
#include "diagnose/shell.h"

namespace whygpu {

std::string set_aside_command(const std::string& file, Shell shell) {
  // Unlike `move`, `ren` never replaces a file. PowerShell knows it too.
  return command_line(shell == Shell::sh ? Strings{"mv", "--backup=numbered", file, file + ".unused"}
                                         : Strings{"ren", file, path::name(file) + ".unused"},
                      shell);
}

std::string guarded_venv_command(const std::string& python, const std::string& folder) {
  return fmt::format("mkdir {1} && {0} -m venv {1} && . {1}/bin/activate", quote(python, Shell::sh), folder);
}

}  // namespace whygpu
