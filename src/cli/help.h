// The shell completions and the man page. Both are made from what the parser of the command line knows.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/text.h"

namespace whygpu {

struct OptionHelp {
  Strings names;      ///< Such as "-y" and "--yes". None for a word that stands by itself.
  std::string value;  ///< Such as "PATH", or "{linux,windows}" for a choice. Empty for a flag.
  std::string summary;
  bool required = false;
  bool repeats = false;
};

struct CommandHelp {
  std::string name;
  std::string summary;
  std::string footer;
  std::vector<OptionHelp> options;
};

struct ProgramHelp {
  std::string version;
  CommandHelp program;
  std::vector<CommandHelp> commands;
};

/// A command and what it does. `whygpu --help` starts with these.
constexpr std::pair<std::string_view, std::string_view> kHelpExamples[] = {
    {"whygpu", "Say why Python does not use the GPU here"},
    {"whygpu fix", "Repair that, after showing the plan"},
    {"whygpu explain error.log", "Say what an error message means, from any machine"}};

/// Each shell's script runs `whygpu --complete=TYPED EARLIER...`, and so never differs from the program that is
/// installed.
constexpr std::string_view kCompleteArgument = "--complete=";

/// For bash, zsh, fish or powershell.
std::string completion_script(std::string_view shell);
/// A line of "word<TAB>summary" for each word that starts with `typed` and may follow `earlier`. With none, the shell
/// offers files.
std::string completions(const ProgramHelp& help, Strings earlier, const std::string& typed);
/// In roff.
std::string man_page(const ProgramHelp& help);

}  // namespace whygpu
