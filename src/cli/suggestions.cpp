#include "cli/suggestions.h"

#include <utility>

#include <fmt/format.h>

#include "base/nearest_name.h"
#include "cli/file_kind.h"
#include "facts/framework_names.h"
#include "inspect/user_shell.h"
#include "remedy/shell.h"

namespace whygpu {
namespace {

/// What other tools call each command. Several are programs on PATH too, which nobody means to check for a GPU.
constexpr std::pair<std::string_view, std::string_view> kOtherWordsForCommands[] = {
    {"check", "diagnose doctor status"},
    {"check --verify", "test verify"},
    {"fix", "install repair setup update upgrade"},
    {"undo", "restore revert rollback uninstall"},
    {"devices", "gpu gpus info list ls"},
    {"explain", "log logs"},
    {"compare", "diff"},
    {"manual", "man"},
    {"--version", "version"}};

/// A word that is no option's name, or an option's name with its value.
struct TypedArgument {
  std::size_t place = 0;  ///< In the words.
  std::string option;
  std::string value;
};

bool has_option(const CommandHelp& command, const std::string& name) {
  return first_where(command.options, [&name](const OptionHelp& option) { return has(option.names, name); });
}

class Suggester {
 public:
  Suggester(const TypedCommand& typed, const ProgramHelp& help) : typed_(typed), help_(help) {
    const auto* found = first_where(help.commands, [&typed](const auto& one) { return one.name == typed.command; });
    command_ = found != nullptr ? found : &help.program;
    read_arguments();
  }

  std::optional<InputError> for_other_word() const {
    const TypedArgument* first = word_in_place_of_command();
    for (const auto& [meant, others] : kOtherWordsForCommands) {
      if (first != nullptr && has(words(others), lower(first->value))) {
        Strings line = words(meant);
        // `fix` changes things, so it gets no words that were meant for something else, such as a package to install.
        if (meant != "fix" && meant != "undo") {
          line = replaced(first->place, line);
        }
        return suggest(fmt::format("`{0}` is no command (`whygpu check {0}` judges a program or package of that name)",
                                   first->value),
                       line);
      }
    }
    return std::nullopt;
  }

  /// `unknown` is what `check` made of the names, if it got so far.
  std::optional<InputError> for_mistyped_command(const UnknownName* unknown) const {
    const TypedArgument* first = word_in_place_of_command();
    if (first == nullptr || (unknown != nullptr && unknown->typed() != first->value)) {
      return std::nullopt;
    }
    Strings commands = {"help"};
    for (const CommandHelp& command : help_.commands) {
      commands.push_back(command.name);
    }
    const std::string meant = nearest_name(first->value, commands);
    const auto slips = [first](const std::string& name) { return typing_distance(lower(first->value), name); };
    if (meant.empty() ||
        (unknown != nullptr && !unknown->nearest().empty() && slips(unknown->nearest()) < slips(meant))) {
      return std::nullopt;
    }
    return suggest(fmt::format("`{}` is no command. The nearest is `{}`", first->value, meant),
                   replaced(first->place, {meant}));
  }

  std::optional<InputError> for_mistyped_name(const UnknownName& unknown) const {
    // `versions` takes NAME==VERSION.
    const TypedArgument* word = first_where(arguments_, [&unknown](const TypedArgument& one) {
      return one.option.empty() && (one.value == unknown.typed() || one.value.starts_with(unknown.typed() + "="));
    });
    // The Python API's caller has typed no command.
    if (word == nullptr || unknown.nearest().empty() || has(typed_.words, "--by-caller")) {
      return std::nullopt;
    }
    return suggest(unknown.what(),
                   replaced(word->place, {unknown.nearest() + word->value.substr(unknown.typed().size())}));
  }

  std::optional<InputError> for_mistyped_option() const {
    Strings known = {"help"};
    for (const CommandHelp* command : {command_, typed_.is_named ? command_ : &help_.program}) {
      for (const OptionHelp& option : command->options) {
        append(known, option.names.empty() ? Strings() : Strings{trim(option.names.back(), "-")});
      }
    }
    for (const auto& [place, option, value] : arguments_) {
      const std::string meant = option.size() > 2 ? "--" + nearest_name(trim(option, "-"), known) : option;
      if (meant == option) {
        continue;
      }
      const std::string message = fmt::format("`{}` has no option {}", typed_.command, option);
      if (const Strings owners = commands_with(option); !owners.empty()) {
        return InputError(InputError::Kind::usage, message + ", which is for " + list_in_words(owners, owners.size()));
      }
      if (meant != "--") {
        return suggest(fmt::format("{}. The nearest is {}", message, meant),
                       replaced(place, {meant + typed_.words[place].substr(option.size())}));
      }
    }
    return std::nullopt;
  }

  /// Without an error, only for a file that would be taken for something else.
  std::optional<InputError> for_misplaced_file(const InputError* error) const {
    for (const TypedArgument& argument : arguments_) {
      const std::string& file = argument.value;
      const bool may_be_file = argument.option.empty() || argument.option == "--from" || argument.option == "--program";
      if (!may_be_file || typed_.command == "run" || (error == nullptr && !would_mislead(argument))) {
        continue;
      }
      const FileKind kind = kind_of_file(file);
      if (kind == FileKind::other || reads(argument, kind) || (error == nullptr && kind == FileKind::program)) {
        continue;
      }
      const auto [what, line] = reader_of(argument, kind);
      const bool says_why = error != nullptr && error->kind() == "invalid-input";
      return suggest(says_why ? error->what() : fmt::format("{} is {}", file, what), line, InputError::Kind::invalid);
    }
    return std::nullopt;
  }

 private:
  void read_arguments() {
    bool awaits_command = typed_.is_named;
    for (std::size_t place = 0; place < typed_.words.size() && typed_.words[place] != "--"; ++place) {
      const std::string& word = typed_.words[place];
      if (word.size() < 2 || word[0] != '-') {
        if (std::exchange(awaits_command, false)) {
          continue;
        }
        if (typed_.command == "run") {
          return;
        }
        arguments_.push_back({place, "", word});
      } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        arguments_.push_back({place, word.substr(0, equals), word.substr(equals + 1)});
      } else {
        const bool has_value =
            place + 1 < typed_.words.size() && first_where(command_->options, [&word](const OptionHelp& option) {
              return has(option.names, word) && !option.value.empty();
            });
        arguments_.push_back({place, word, has_value ? typed_.words[place + 1] : ""});
        place += has_value ? 1 : 0;
      }
    }
  }

  const TypedArgument* word_in_place_of_command() const {
    const auto* first = first_where(arguments_, [](const TypedArgument& one) { return one.option != "--json"; });
    return !typed_.is_named && first != nullptr && first->option.empty() ? first : nullptr;
  }

  Strings commands_with(const std::string& option) const {
    Strings owners;
    for (const CommandHelp& command : help_.commands) {
      append(owners, has_option(command, option) ? Strings{"`" + command.name + "`"} : Strings());
    }
    return owners;
  }

  bool takes_names() const {
    return first_where(command_->options,
                       [](const OptionHelp& one) { return one.names.empty() && one.value == "NAME"; });
  }

  /// `explain` reads any text, and `check` takes torch.log for a module of PyTorch.
  bool would_mislead(const TypedArgument& argument) const {
    const bool is_elsewhere = first_where(arguments_, [](const TypedArgument& one) {
      return one.option == "--from" || one.option == "--root" || one.option == "--pid";
    });
    return argument.option.empty() &&
           (typed_.command == "explain" || (takes_names() && !is_elsewhere && contains(argument.value, ".")));
  }

  bool reads(const TypedArgument& argument, FileKind kind) const {
    if (argument.option == "--from" || typed_.command == "compare") {
      return kind == FileKind::snapshot;
    }
    if (argument.option == "--program" || typed_.command == "trace") {
      return kind == FileKind::program;
    }
    if (typed_.command == "explain") {
      return kind == FileKind::log || kind == FileKind::notebook || kind == FileKind::requirements;
    }
    // A file that is called torch does not make that name a file's.
    const bool is_name = find_framework(argument.value) != nullptr;
    return is_name ||
           (takes_names() && kind != FileKind::log && kind != FileKind::snapshot && kind != FileKind::requirements);
  }

  /// What the file is, and the words that have it read.
  std::pair<std::string, Strings> reader_of(const TypedArgument& argument, FileKind kind) const {
    const std::string file = (argument.value.starts_with('-') ? "./" : "") + argument.value;
    if (kind == FileKind::log) {
      return {"text, such as a log", {"explain", file}};
    }
    if (kind == FileKind::requirements) {
      const bool keeps_options = typed_.command == "check" && argument.option.empty();
      return {"a list of packages",
              keeps_options ? replaced(argument.place, {"-r", file}) : Strings{"check", "-r", file}};
    }
    if (kind != FileKind::snapshot) {
      return {kind == FileKind::program  ? "a program or library"
              : kind == FileKind::script ? "a script"
                                         : "a notebook",
              {"check", file}};
    }
    const auto is_snapshot = [](const TypedArgument& one) { return kind_of_file(one.value) == FileKind::snapshot; };
    if (std::ranges::count_if(arguments_, is_snapshot) > 1) {
      Strings line = {"compare"};
      for (const TypedArgument& one : arguments_) {
        append(line, is_snapshot(one) ? Strings{one.value} : Strings());
      }
      return {"one of several snapshots", line};
    }
    if (!argument.option.empty() || !has_option(*command_, "--from")) {
      return {"a snapshot", {"check", "--from", file}};
    }
    Strings line = replaced(argument.place, {"--from", file});
    if (!typed_.is_named) {
      line.insert(line.begin(), "check");
    }
    return {"a snapshot", line};
  }

  Strings replaced(std::size_t place, const Strings& others) const {
    Strings line = typed_.words;
    line.insert(line.erase(line.begin() + static_cast<std::ptrdiff_t>(place)), others.begin(), others.end());
    return line;
  }

  /// The command comes last, where it is easy to copy.
  static InputError suggest(const std::string& message, Strings line, InputError::Kind kind = InputError::Kind::usage) {
    const Shell shell = find_user_shell(*open_system());
    line.insert(line.begin(), "whygpu");
    return {kind, message + "; try: " + command_line(line, shell)};
  }

  const TypedCommand& typed_;
  const ProgramHelp& help_;
  const CommandHelp* command_ = nullptr;
  std::vector<TypedArgument> arguments_;
};

}  // namespace

std::optional<InputError> misleading_words(const TypedCommand& typed, const ProgramHelp& help) {
  const Suggester suggester(typed, help);
  const std::optional<InputError> error = suggester.for_other_word();
  return error ? error : suggester.for_misplaced_file(nullptr);
}

InputError with_suggestion(const InputError& error, const TypedCommand& typed, const ProgramHelp& help) {
  const Suggester suggester(typed, help);
  const auto* unknown = dynamic_cast<const UnknownName*>(&error);
  std::optional<InputError> better = suggester.for_other_word();
  better = better ? better : suggester.for_mistyped_command(unknown);
  better = better ? better : suggester.for_mistyped_option();
  better = better ? better : suggester.for_misplaced_file(&error);
  better = better || unknown == nullptr ? better : suggester.for_mistyped_name(*unknown);
  return better.value_or(error);
}

}  // namespace whygpu
