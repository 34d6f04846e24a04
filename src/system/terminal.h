#pragma once

#include "base/text.h"

namespace whygpu {

/// Calls `run` with the program's arguments, less its name, and returns its exit code. The arguments are UTF-8, and so
/// is what `run` writes to std::cout and std::cerr. A window that was opened for this program alone stays until Enter.
int run_in_terminal(int count, char** arguments, int (*run)(const Strings& words));

enum class StandardStream { output, errors };

/// Whether that is a terminal that shows colour, and the user has not turned it off with NO_COLOR.
bool terminal_wants_colour(StandardStream stream = StandardStream::output);

/// What to press to end a paste. Empty unless standard input is a terminal.
std::string keys_that_end_input();

/// Until the program ends, the terminal on standard input loses nothing of a pasted line, however long.
void accept_long_lines();

}  // namespace whygpu
