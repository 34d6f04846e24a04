#include <iostream>

#include "cli/commands.h"
#include "cli/input.h"
#include "logs/read_log.h"
#include "remedy/diagnose.h"
#include "snapshot/redaction.h"
#include "system/terminal.h"

namespace whygpu {
namespace {

Facts read_log_file(const std::string& name, const LogReader& also) {
  // People also pass the message itself.
  std::ifstream stream =
      open_input(name, "log file", contains(name, " ") ? "; to paste text, run `whygpu explain` alone" : "");
  return read_log(stream, also);
}

}  // namespace

int run_explain(const std::string& file, const Output& output) {
  const bool from_input = file.empty() || file == "-";
  if (const std::string keys = from_input ? keys_that_end_input() : ""; !keys.empty()) {
    accept_long_lines();
    std::cerr << "Paste the program's output, and anything else that you know. Then press " << keys << ".\n"
              << std::flush;
  }
  std::optional<Redaction> redaction = output.markdown ? std::optional(redaction_here()) : std::nullopt;
  // A line that is not quoted may show that a word in a quoted one is a name.
  const auto notice = [&redaction](std::string_view text) {
    constexpr std::size_t kMostNames = 10'000;
    if (redaction && redaction->number_of_names() < kMostNames) {
      redaction->notice(text);
    }
  };
  const Facts facts = from_input ? read_log(std::cin, notice) : read_log_file(file, notice);
  return write_diagnosis(diagnose(facts), facts, output, redaction ? &*redaction : nullptr);
}

}  // namespace whygpu
