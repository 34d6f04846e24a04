#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string_view>

#include "system/terminal.h"

namespace whygpu {
namespace {

termios settings_before_paste;

void restore_terminal() { tcsetattr(STDIN_FILENO, TCSANOW, &settings_before_paste); }

}  // namespace

int run_in_terminal(int count, char** arguments, int (*run)(const Strings& words)) {
  return run({arguments + 1, arguments + count});
}

std::string keys_that_end_input() { return isatty(STDIN_FILENO) != 0 ? "Enter and Ctrl+D" : ""; }

// Linux drops what follows the 4,095th byte of a line. With the space as a second end of line, that limits only a word,
// and Ctrl+D and Ctrl+C work as ever.
void accept_long_lines() {
  if (tcgetattr(STDIN_FILENO, &settings_before_paste) != 0) {
    return;
  }
  std::atexit(restore_terminal);
  std::signal(SIGINT, [](int signal) {
    restore_terminal();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  });
  termios settings = settings_before_paste;
  settings.c_cc[VEOL] = ' ';
  tcsetattr(STDIN_FILENO, TCSANOW, &settings);
}

bool terminal_wants_colour(StandardStream stream) {
  const char* no_colour = std::getenv("NO_COLOR");
  const char* terminal = std::getenv("TERM");
  return isatty(stream == StandardStream::errors ? STDERR_FILENO : STDOUT_FILENO) != 0 &&
         (no_colour == nullptr || *no_colour == '\0') && terminal != nullptr && std::string_view(terminal) != "dumb";
}

}  // namespace whygpu
