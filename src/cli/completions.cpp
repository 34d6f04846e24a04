#include "cli/help.h"
#include "data/causes.h"
#include "data/frameworks.h"

namespace whygpu {
namespace {

constexpr const char* kBashScript = R"sh(_whygpu() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" "--complete=$2" "${COMP_WORDS[@]:1:COMP_CWORD-1}" 2>/dev/null | cut -f1)
}
complete -o default -F _whygpu whygpu
)sh";

constexpr const char* kZshScript = R"sh(#compdef whygpu
_whygpu() {
  local -a offers
  offers=(${(f)"$(${(Q)~words[1]} "--complete=$PREFIX" "${(@Q)words[2,CURRENT-1]}" 2>/dev/null)"})
  offers=("${(@)offers/$'\t'/:}")
  _describe whygpu offers || { compset -P '--*='; _files }
}
# This file is either found on fpath, or sourced.
if [[ $funcstack[1] == _whygpu ]]; then _whygpu; else compdef _whygpu whygpu; fi
)sh";

constexpr const char* kFishScript = R"sh(function __whygpu_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] "--complete=$typed" $words[2..-1] 2>/dev/null | string match '*'
    or __fish_complete_path "$typed"
end
complete -c whygpu -f -k -a '(__whygpu_offers)'
)sh";

constexpr const char* kPowerShellScript =
    R"sh(Register-ArgumentCompleter -Native -CommandName whygpu, whygpu.exe -ScriptBlock {
    param($typed, $command, $cursor)
    $before = $command.CommandElements | Where-Object { $_.Extent.EndOffset -lt $cursor }
    $earlier = @($before | Select-Object -Skip 1 | ForEach-Object { $_.Extent.Text })
    & $command.GetCommandName() "--complete=$typed" @earlier | ForEach-Object {
        $word, $summary = $_ -split "`t"
        [System.Management.Automation.CompletionResult]::new($word, $word, 'ParameterValue', "$summary ")
    }
}
)sh";

class CompletionOffers {
 public:
  explicit CompletionOffers(std::string_view typed) : typed_(typed) {}

  void add(std::string_view word, std::string_view summary) {
    if (word.starts_with(typed_)) {
      text_.append(word).append("\t").append(summary).append("\n");
    }
  }

  void add_options(const CommandHelp& command) {
    for (const OptionHelp& option : command.options) {
      if (!option.names.empty()) {
        add(option.names.back(), option.summary);
      }
    }
  }

  void add_values(const OptionHelp& option) {
    if (option.value == "PACKAGE" || (option.value == "NAME" && option.names.empty())) {
      for (const auto& framework : data::kFrameworks) {
        add(framework.name, framework.title);
      }
    } else if (option.value == "CAUSE") {
      for (const auto& cause : data::kCauses) {
        add(cause.name, cause.summary);
      }
    } else if (option.value.starts_with('{')) {
      for (const std::string& choice : words(option.value, "{,}")) {
        add(choice, "");
      }
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string_view typed_;
  std::string text_;
};

/// The option whose value comes after this word.
const OptionHelp* option_awaiting_value(const CommandHelp& command, const std::string& word) {
  return first_where(command.options,
                     [&word](const OptionHelp& option) { return has(option.names, word) && !option.value.empty(); });
}

}  // namespace

std::string completion_script(std::string_view shell) {
  if (shell == "bash" || shell == "zsh") {
    return shell == "bash" ? kBashScript : kZshScript;
  }
  return shell == "fish" ? kFishScript : kPowerShellScript;
}

std::string completions(const ProgramHelp& help, Strings earlier, const std::string& typed) {
  // bash splits "--python=x" into three words.
  std::erase(earlier, "=");
  const auto named = [&help](const std::string& name) {
    return first_where(help.commands, [&name](const CommandHelp& command) { return command.name == name; });
  };
  const CommandHelp* chosen = earlier.empty() ? nullptr : named(earlier.front());
  const CommandHelp& command = chosen != nullptr ? *chosen : *named("check");

  CompletionOffers offers(typed);
  if (has(earlier, "--")) {
    return {};
  }
  if (const OptionHelp* option = earlier.empty() ? nullptr : option_awaiting_value(command, earlier.back())) {
    offers.add_values(*option);
  } else if (typed.starts_with('-')) {
    offers.add_options(command);
    if (earlier.empty()) {
      offers.add_options(help.program);
    }
    offers.add("--help", "Show the options");
  } else if (earlier.empty()) {
    for (const CommandHelp& one : help.commands) {
      offers.add(one.name, one.summary);
    }
  } else if (const auto* word = first_where(command.options, [](const OptionHelp& one) { return one.names.empty(); })) {
    offers.add_values(*word);
  }
  return offers.text();
}

}  // namespace whygpu
