// The command line. This is the only file that includes CLI11, which is slow to compile.

#include <filesystem>
#include <iostream>
#include <new>

#include <fmt/format.h>
#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "cli/replay.h"
#include "cli/suggestions.h"
#include "runtime/probe_child.h"
#include "system/probe_protocol.h"
#include "system/terminal.h"

namespace whygpu {
namespace {

struct Arguments {
  InspectRequest inspect;
  TraceRequest trace;
  VersionsRequest versions;
  RequirementsRequest requirements;
  RepairRequest repair;
  RunRequest run;
  bool verify = false;
  std::string cause;
  std::string log;
  std::string root;
  std::string shell;
  std::optional<std::string> from;
  std::string snapshot = "whygpu-snapshot.json";
  Strings compared;
  bool json = false;
  bool markdown = false;
  bool html = false;
  bool with_text = false;
  bool verbose = false;
};

void add_root_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--root", arguments.root, "Inspect an unpacked Linux image or a mounted disk")->type_name("DIR");
}

void add_assumptions(CLI::App& command, Arguments& arguments) {
  command
      .add_option("--assume-driver", arguments.inspect.assumed_driver,
                  "Judge for this driver, such as 550.54, or its CUDA Version, such as 12.4")
      ->type_name("VERSION");
  const std::string help = "Judge for this GPU, such as 1060, \"RTX 4090\", sm_89 or gfx1100";
  auto* gpu = command.get_name() == "check" ? command.add_option("--assume-gpu", arguments.requirements.gpus, help)
                                                  ->allow_extra_args(false)
                                                  ->delimiter(',')
                                            : command.add_option("--assume-gpu", arguments.inspect.assumed_gpu, help);
  gpu->type_name("GPU");
}

/// `Value` is a list where several may be given.
template <class Value>
std::vector<CLI::Option*> add_assumed_system(CLI::App& command, Value& os, std::string& arch, Value& python,
                                             std::string& glibc) {
  return {command.add_option("--assume-os", os, "Answer for this system")
              ->check(CLI::IsMember({"linux", "windows"}, CLI::ignore_case)),
          command.add_option("--assume-arch", arch, "Answer for this processor")
              ->check(CLI::IsMember({"x86_64", "aarch64", "amd64", "arm64"}, CLI::ignore_case)),
          command.add_option("--assume-python", python, "Answer for this Python, such as 3.10")->type_name("VERSION"),
          command.add_option("--assume-glibc", glibc, "Answer for a Linux with this glibc, such as 2.17")
              ->type_name("VERSION")};
}

void add_requirements_options(CLI::App& check, RequirementsRequest& request) {
  auto* file =
      check.add_option("-r,--requirements", request.file,
                       "Judge a requirements file, pyproject.toml or lock file before installing; - is standard input");
  file->type_name("FILE")->each([](const std::string& name) {
    if (name.empty()) {
      throw CLI::ValidationError("name a file");
    }
  });
  file->excludes("--program")->excludes("--verify");
  auto options = add_assumed_system(check, request.systems, request.arch, request.pythons, request.glibc);
  options.push_back(
      check.add_option("--extra", request.extras, "With -r: also judge this extra or group")->type_name("NAME"));
  for (CLI::Option* option : options) {
    option->needs(file)->allow_extra_args(false)->delimiter(option->get_expected_max() > 1 ? ',' : '\0');
  }
}

void add_machine_options(CLI::App& command, Arguments& arguments) {
  InspectRequest& request = arguments.inspect;
  command.add_option("--pid", request.pid, "A running process, such as a notebook's kernel")->type_name("N");
  command.add_flag("--require-gpu", request.require_gpu, "Count a machine without a GPU as a problem");
  command.add_flag("--no-probe", request.no_probe, "Start no other process and load no vendor code");
  add_assumptions(command, arguments);
  add_root_option(command, arguments);
}

void add_subject_options(CLI::App& command, Arguments& arguments) {
  InspectRequest& request = arguments.inspect;
  command.add_option("NAME", request.frameworks,
                     "Frameworks, packages or scripts, in the order of their import; or one program");
  auto* python = command.add_option("--python", request.python, "An interpreter, or an environment's folder");
  auto* program = command.add_option("--program", request.program, "A native program or library");
  add_machine_options(command, arguments);
  python->type_name("PATH")->excludes(program);
  program->type_name("FILE")->excludes("NAME");
}

void describe_snapshot_commands(CLI::App& app, Arguments& arguments) {
  CLI::App& snapshot = *app.add_subcommand("snapshot", "Record this machine in a file, for someone else to check");
  add_subject_options(snapshot, arguments);
  snapshot
      .add_option("-o,--output", arguments.snapshot, "Where to write it, if not to whygpu-snapshot.json; - prints it")
      ->type_name("FILE");

  CLI::App& compare = *app.add_subcommand("compare", "Show how the machines in two or more snapshots differ");
  compare.add_option("FILE", arguments.compared, "Snapshots, or a folder of them")->required();
  compare.add_flag("--require-gpu", arguments.inspect.require_gpu, "Count a machine without a GPU as a problem");

  for (const char* name : {"check", "devices", "versions"}) {
    CLI::App& command = *app.get_subcommand(name);
    auto* from = command.add_option("--from", arguments.from, "Inspect a snapshot in place of this machine");
    from->type_name("FILE");
    for (const char* other : {"--python", "--program", "--pid", "--root", "--verify"}) {
      if (auto* option = command.get_option_no_throw(other)) {
        from->excludes(option);
      }
    }
  }
  // Only so that it can be refused with a reason.
  for (const char* name : {"fix", "undo"}) {
    app.get_subcommand(name)->add_option("--from", arguments.from)->group("");
  }
}

void describe_repair_commands(CLI::App& app, Arguments& arguments) {
  InspectRequest& subject = arguments.inspect;
  CLI::App& fix = *app.add_subcommand("fix", "Repair one Python environment, and test the result");
  CLI::App& undo = *app.add_subcommand("undo", "Take a repair back");
  CLI::App& run = *app.add_subcommand("run", "Run a command with the right libraries, changing nothing");
  CLI::App& versions = *app.add_subcommand("versions", "Show what each release needs, and which one fits here");
  for (CLI::App* command : {&fix, &undo, &versions, &run}) {
    command
        ->add_option("--python", command == &run ? arguments.run.python : subject.python,
                     "An interpreter, or an environment's folder")
        ->type_name("PATH");
  }
  for (CLI::App* command : {&fix, &undo}) {
    command->add_flag("--dry-run", arguments.repair.dry_run, "Show what would change, and stop");
    command->add_flag("-y,--yes", arguments.repair.yes, "Do not ask");
  }

  undo.add_flag("--force", arguments.repair.force,
                "Also take back what you have changed since, and keep your files in a folder");
  fix.add_option("NAME", subject.frameworks, "Repair only these");
  fix.add_flag("--no-verify", arguments.repair.no_verify, "Do not end with a computation on the GPU");
  fix.add_flag("--no-probe", subject.no_probe, "Load no vendor code; implies --no-verify");
  fix.add_flag("--require-gpu", subject.require_gpu, "Repair even though this machine has no GPU");
  add_assumptions(fix, arguments);

  run.add_option("--report", arguments.run.report, "Write the findings to this file, as JSON")->type_name("FILE");
  // As a positional option, the command would have "[a,b]" split and its empty words dropped.
  run.prefix_command()->footer("The command follows the options, as in: whygpu run -- python train.py");

  versions
      .add_option("PACKAGE", arguments.versions.packages,
                  "Such as pytorch or tensorflow==2.10; several give one set that fits together")
      ->required();
  versions.add_flag("--all", arguments.versions.all, "List the older releases too");
  AssumedSystem& assumed = arguments.versions.assumed;
  add_assumed_system(versions, assumed.os, assumed.arch, assumed.python, assumed.glibc);
  add_machine_options(versions, arguments);
}

/// What only the Python API passes. An empty group keeps an option out of the help.
void describe_python_api(CLI::App& app, Arguments& arguments) {
  CLI::App& check = *app.get_subcommand("check");
  check.add_flag("--by-caller", arguments.inspect.by_caller)->needs("--pid")->group("");
  check.add_option("--sys-path", arguments.inspect.sys_path)->allow_extra_args(false)->group("");
  for (const char* command : {"check", "explain"}) {
    app.get_subcommand(command)->add_flag("--with-text", arguments.with_text)->group("");
  }
}

void describe_commands(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "whygpu " WHYGPU_VERSION);

  CLI::App& check = *app.add_subcommand("check", "Diagnose this machine and the active Python");
  add_subject_options(check, arguments);
  auto* verify =
      check.add_flag("--verify", arguments.verify, "Also run a computation on the GPU, in the framework itself");
  for (const char* other : {"--program", "--root", "--no-probe", "--assume-driver", "--assume-gpu"}) {
    verify->excludes(other);
  }
  add_requirements_options(check, arguments.requirements);
  describe_repair_commands(app, arguments);

  CLI::App& explain =
      *app.add_subcommand("explain", "Diagnose a log, a notebook or pasted text, without looking at this machine");
  explain.add_option("FILE", arguments.log,
                     "Or the message itself, in quotes. Leave it out, or write -, to paste or pipe");
  explain.add_flag("--verbose", arguments.verbose, "Show every finding, and the lines that were read");

  add_machine_options(*app.add_subcommand("devices", "List the CPU, each GPU and the driver"), arguments);

  CLI::App& trace = *app.add_subcommand("trace", "Show which file each of a binary's libraries resolves to, and why");
  trace.add_option("FILE", arguments.trace.file, "A program or library")->required();
  trace.add_option("--load", arguments.trace.loads, "Also follow FILE's dlopen of this library; may be repeated")
      ->type_name("NAME")
      ->allow_extra_args(false);
  trace
      .add_option("--caller", arguments.trace.caller, "The library that makes those dlopen calls; FILE opens it first")
      ->type_name("NAME");
  trace
      .add_option("--search", arguments.trace.search, "Windows: standard, altered or restricted, the order for --load")
      ->type_name("ORDER");
  trace
      .add_option("--add-dll-folder", arguments.trace.dll_folders, "Windows: as os.add_dll_directory; may be repeated")
      ->type_name("DIR")
      ->allow_extra_args(false);
  trace.add_flag("--symbols", arguments.trace.symbols, "Also check that every imported symbol is defined");
  trace.add_option("--pid", arguments.trace.pid, "Use the variables of this running process")->type_name("N");
  add_root_option(trace, arguments);

  describe_snapshot_commands(app, arguments);

  app.add_subcommand("causes", "List the causes, or explain one")->add_option("CAUSE", arguments.cause);

  for (CLI::App* command : app.get_subcommands({})) {
    if (command->get_name() != "run") {
      command->add_flag("--json", arguments.json, "Print one JSON object");
    }
  }
  for (const char* name : {"check", "explain", "causes"}) {
    app.get_subcommand(name)->add_flag("--markdown", arguments.markdown, "Write for a bug tracker")->excludes("--json");
  }
  for (const char* name : {"check", "explain"}) {
    CLI::Option* html = app.get_subcommand(name)->add_flag("--html", arguments.html, "Write a page for a browser");
    html->excludes("--json")->excludes("--markdown");
  }

  app.add_subcommand("completions", "Print the script that completes whygpu's words in a shell")
      ->add_option("SHELL", arguments.shell, "The shell that will load it")
      ->check(CLI::IsMember({"bash", "zsh", "fish", "powershell"}))
      ->required();
  app.add_subcommand("manual", "Print the man page")->footer("Read it with: whygpu manual | man -l -");
  describe_python_api(app, arguments);
  // Last, since a command that is added later would inherit it.
  app.require_subcommand(1)->footer("With no command, whygpu runs `check`.");
}

CommandHelp command_help(const CLI::App& command) {
  CommandHelp help{command.get_name(), command.get_description(), command.get_footer(), {}};
  for (const CLI::Option* option : command.get_options()) {
    if (option->get_group().empty() || option == command.get_help_ptr()) {
      continue;
    }
    const std::string names = option->get_name(option->get_positional(), !option->get_positional());
    // A choice reads "TEXT:{a,b}".
    const std::string type = option->get_expected_max() == 0 ? "" : split(option->get_type_name(), ":").back();
    help.options.push_back({.names = option->get_positional() ? Strings() : split(names, ","),
                            .value = option->get_positional() && !type.starts_with('{') ? names : type,
                            .summary = option->get_description(),
                            .required = option->get_required(),
                            .repeats = option->get_expected_max() > 1});
  }
  return help;
}

ProgramHelp program_help(CLI::App& app) {
  ProgramHelp help{WHYGPU_VERSION, command_help(app), {}};
  for (const CLI::App* command : app.get_subcommands({})) {
    help.commands.push_back(command_help(*command));
  }
  return help;
}

std::string help_text(const CLI::App& app, const CLI::App& command) {
  if (&command != &app) {
    return command.help(app.get_name());
  }
  std::string text = "Examples:\n";
  for (const auto& [example, meaning] : kHelpExamples) {
    text += fmt::format("  {:<28}{}\n", example, meaning);
  }
  return text + "\n" + app.help();
}

/// Takes the command's name out of the words, and returns what is to parse the rest. Only --json may come before it.
CLI::App& take_command(Strings& words, CLI::App& app) {
  const auto first = std::ranges::find_if(words, [](const std::string& word) { return word != "--json"; });
  const std::string name = first == words.end() ? "" : *first;
  for (CLI::App* command : app.get_subcommands({})) {
    if (command->check_name(name)) {
      words.erase(first);
      return *command;
    }
  }
  return !words.empty() && app.get_option_no_throw(words.front()) != nullptr ? app : *app.get_subcommand("check");
}

std::unique_ptr<System> system_at(const std::string& root) {
  if (root.empty()) {
    return open_system();
  }
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(root, error);
  if (error || !std::filesystem::is_directory(folder, error)) {
    throw InputError(InputError::Kind::not_found, "--root " + root + ": " + (error ? error.message() : "not a folder"));
  }
  return open_system(folder.string());
}

/// Only a file is judged for several GPUs, and only an environment by its names.
void settle_check_arguments(Arguments& arguments) {
  const RequirementsRequest& file = arguments.requirements;
  if (!file.file.empty() && !arguments.inspect.frameworks.empty()) {
    throw InputError(InputError::Kind::usage,
                     "-r judges one whole file, and takes no `" + arguments.inspect.frameworks.front() +
                         "`. For several machines, repeat the flag or use commas: --assume-gpu 1060,4090");
  }
  if (file.file.empty() && file.gpus.size() > 1) {
    throw InputError(InputError::Kind::usage, "--assume-gpu takes several GPUs only beside -r");
  }
  if (file.gpus.size() == 1) {
    arguments.inspect.assumed_gpu = file.gpus.front();
  }
}

int run_on_snapshot(const std::string& command, const Arguments& arguments, const Output& output) {
  if (command == "fix" || command == "undo") {
    throw InputError(InputError::Kind::usage,
                     "`" + command + "` never acts on a snapshot; run it on the machine that the snapshot is of");
  }
  const std::unique_ptr<Snapshot> snapshot = read_snapshot(*arguments.from);
  if (!arguments.requirements.file.empty()) {
    return run_check_requirements(*snapshot, replayed_request(*snapshot, arguments.inspect), arguments.requirements,
                                  output);
  }
  if (command == "check") {
    return run_check_from(*snapshot, arguments.inspect, output);
  }
  const InspectRequest request = replayed_request(*snapshot, arguments.inspect);
  return command == "devices" ? run_devices(*snapshot, request, output)
                              : run_versions(*snapshot, request, arguments.versions, output);
}

int run_command(const std::string& command, const Arguments& arguments) {
  const Output output{
      .stream = std::cout,
      .json = arguments.json,
      .style = Style(!arguments.json && !arguments.markdown && !arguments.html && terminal_wants_colour()),
      .markdown = arguments.markdown,
      .with_text = arguments.with_text,
      .html = arguments.html};
  if (arguments.from) {
    return run_on_snapshot(command, arguments, output);
  }
  if (command == "compare") {
    return run_compare(arguments.compared, arguments.inspect, output);
  }
  if (command == "explain") {
    Output for_text = output;
    for_text.brief = !arguments.verbose && !arguments.markdown && !arguments.json;
    return run_explain(arguments.log, for_text);
  }
  const std::unique_ptr<System> system = system_at(arguments.root);
  if (command == "devices") {
    return run_devices(*system, arguments.inspect, output);
  }
  if (command == "snapshot") {
    return run_snapshot(*system, arguments.inspect, arguments.snapshot, output);
  }
  if (command == "trace") {
    return run_trace(*system, arguments.trace, output);
  }
  if (command == "causes") {
    return run_causes(arguments.cause, output);
  }
  if (command == "versions") {
    return run_versions(*system, arguments.inspect, arguments.versions, output);
  }
  if (!arguments.requirements.file.empty()) {
    return run_check_requirements(*system, arguments.inspect, arguments.requirements, output);
  }
  InspectRequest subject = arguments.inspect;
  subject.runs_python = command == "fix" || arguments.verify;
  if (command == "fix" || command == "undo") {
    return (command == "fix" ? run_fix : run_undo)(*system, subject, arguments.repair, output);
  }
  return run_check(*system, subject, arguments.verify, output);
}

int fail(const InputError& error, bool json, int exit_code) {
  if (json) {
    std::cout << json_text({{"schema", kJsonSchema}, {"error", {{"kind", error.kind()}, {"message", error.what()}}}});
  } else {
    std::cerr << "whygpu: " << printable(error.what()) << "\n";
  }
  return exit_code;
}

/// It ends the process where it stands, since unwinding may itself need memory: a JSON value's destructor does.
void fail_when_memory_runs_out(bool json, int exit_code) {
  static const std::pair how(json, exit_code);
  static auto for_the_message = std::make_unique_for_overwrite<std::array<char, 1 << 16>>();
  std::set_new_handler([] {
    std::set_new_handler(nullptr);
    for_the_message.reset();
    fail({InputError::Kind::invalid, "out of memory: an input is too large for the memory that whygpu may use here"},
         how.first, how.second);
    std::cout.flush();
    std::_Exit(how.second);
  });
}

int run_other_program(Strings command, RunRequest request) {
  if (!command.empty() && command.front() == "--") {
    command.erase(command.begin());
  } else if (!command.empty() && command.front().starts_with('-')) {
    throw CLI::ExtrasError(Strings{command.front()});
  }
  if (command.empty()) {
    throw InputError(InputError::Kind::usage, "name a command, as in: whygpu run -- python train.py");
  }
  request.command = std::move(command);
  return run_program(*open_system(), request, {std::cerr, false, Style(terminal_wants_colour(StandardStream::errors))});
}

int run(const Strings& words) {
  if (words.size() == 2 && words[0] == kProbeArgument) {
    run_probe_child(words[1]);
  }
  Arguments arguments;
  CLI::App app("Says why a program does not use the NVIDIA GPU.", "whygpu");
  describe_commands(app, arguments);
  const bool asks_for_help = !words.empty() && words[0] == "help";
  Strings rest(words.begin() + (asks_for_help ? 1 : 0), words.end());
  CLI::App& parser = asks_for_help && rest.empty() ? app : take_command(rest, app);
  const std::string command = parser.get_name();
  const TypedCommand typed{words, command, rest.size() < words.size()};
  const bool json = command != "run" && has(words, "--json");
  const int failure_code = command == "run" ? kExitRunFailed : kExitBadInput;
  fail_when_memory_runs_out(json, failure_code);
  try {
    if (!words.empty() && words[0].starts_with(kCompleteArgument)) {
      std::cout << completions(program_help(app), {words.begin() + 1, words.end()},
                               words[0].substr(kCompleteArgument.size()));
      return kExitOk;
    }
    if (asks_for_help) {
      throw CLI::CallForHelp();
    }
    parser.parse(Strings(rest.rbegin(), rest.rend()));  // CLI11 takes them from the back.
    if (const auto mistake = misleading_words(typed, program_help(app))) {
      return fail(*mistake, json, failure_code);
    }
    if (command == "run") {
      return run_other_program(parser.remaining(), arguments.run);
    }
    if (command == "completions" || command == "manual") {
      std::cout << (command == "manual" ? man_page(program_help(app)) : completion_script(arguments.shell));
      return kExitOk;
    }
    settle_check_arguments(arguments);
    const int exit_code = run_command(command, arguments);
    if (!std::cout.flush()) {
      return fail({InputError::Kind::unreadable, "cannot write to standard output; is the disk full?"}, false,
                  failure_code);
    }
    return exit_code;
  } catch (const CLI::CallForHelp&) {
    std::cout << help_text(app, parser);
    return kExitOk;
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    const InputError usage(InputError::Kind::usage, std::string(error.what()) + "; see `whygpu --help`");
    return fail(with_suggestion(usage, typed, program_help(app)), json, failure_code);
  } catch (const InputError& error) {
    return fail(with_suggestion(error, typed, program_help(app)), json, failure_code);
  }
}

}  // namespace
}  // namespace whygpu

int main(int count, char** arguments) { return whygpu::run_in_terminal(count, arguments, whygpu::run); }
