// Runs other programs on this machine.
#pragma once

#include <functional>
#include <string>
#include <utility>

#include "base/process.h"
#include "base/text.h"

namespace whygpu {

struct ChildRequest {
  enum class Streams {
    captured,  ///< No input. Both of its outputs are kept, and not shown.
    /// No input. Both are kept, and go to this program's standard error a line at a time. The child never notices
    /// if that is closed.
    shown,
    /// For `run_in_our_place`: it has this program's streams. Standard error is also kept.
    passed_through,
  };

  std::string program;  ///< A path.
  Strings arguments;    ///< With the program's name first.
  Variables variables;
  Streams streams = Streams::captured;
  int seconds_allowed = 0;     ///< Zero for no limit.
  std::string working_folder;  ///< Empty for this program's.
  /// With `shown`: what to show and keep in place of a line. The \n or \r that ends the line is not part of either.
  std::function<std::string(std::string_view)> filter;
};

/// Holds a child's output back until a line is whole, so that a filter never sees a secret cut in two.
class WholeLines {
 public:
  explicit WholeLines(std::function<std::string(std::string_view)> filter) : filter_(std::move(filter)) {}

  /// The lines that `more` completes, filtered.
  std::string add(std::string_view more) {
    std::string lines;
    for (const char letter : more) {
      if (letter == '\n' || letter == '\r') {
        lines += rest() + letter;
      } else {
        line_ += letter;
      }
    }
    return lines;
  }

  /// The line that has no end yet, filtered.
  std::string rest() {
    const std::string line = std::exchange(line_, {});
    return filter_ && !line.empty() ? filter_(line) : line;
  }

 private:
  std::function<std::string(std::string_view)> filter_;
  std::string line_;
};

struct ChildResult {
  std::string start_error;  ///< Why it did not start; empty if it did.
  int status = 0;           ///< As a shell reports it: 128 and the signal's number if one killed it.
  int signal = 0;
  bool timed_out = false;
  std::string output;  ///< Of a long one, the beginning and the end.
  /// With `passed_through`: it, or a process that it started, was seen to have the GPU open.
  bool opened_gpu = false;
  /// With `passed_through`: a process that it started has outlived it.
  bool left_running = false;

  bool succeeded() const { return start_error.empty() && status == 0; }
  /// 126 if it did not start, as env and timeout have it.
  int exit_code() const { return start_error.empty() ? status : 126; }
  void keep(std::string_view more) {
    constexpr std::size_t kKeptAtEachEnd = 1 << 20;
    output += more;
    if (output.size() > 3 * kKeptAtEachEnd) {
      output.replace(kKeptAtEachEnd, kKeptAtEachEnd, "\n");
    }
  }
};

/// Waits for it to end. Ctrl-C ends the child and not this program, and the child does not outlive this program.
ChildResult run_child(const ChildRequest& request);

/// What this program still does once the command that ran in its place has ended.
struct Epilogue {
  /// It may be run in another process, so only what it writes has any effect.
  std::function<void(const ChildResult&)> run;
  /// For standard error, if that crashes or is interrupted.
  std::string if_cut_short;
};

/// The command gets each signal that is sent to this program, once. What it leaves running goes on, and keeps its
/// standard error. This program then ends as the command did, by the same code or signal, whatever the epilogue does.
[[noreturn]] void run_in_our_place(const ChildRequest& request, const Epilogue& epilogue);

/// From now on, a write to a closed standard stream or pipe only fails. Children do not inherit this.
void survive_closed_pipes();

/// Whether someone can be asked a question.
bool input_is_terminal();

}  // namespace whygpu
