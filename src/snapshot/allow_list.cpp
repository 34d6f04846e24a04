#include "snapshot/allow_list.h"

#include "base/path.h"
#include "data/snapshot.h"
#include "inspect/python_commands.h"
#include "inspect/python_interpreter.h"
#include "secrets/credentials.h"
#include "snapshot/questions.h"

namespace whygpu {
namespace {

const data::VariablesRow* row_that_allows(const std::string& variable) {
  const std::string name = lower(variable);
  return first_where(data::kVariables, [&name](const auto& row) {
    return std::ranges::any_of(row.names, [&name](std::string_view pattern) {
      return pattern.ends_with('*') ? name.starts_with(lower(pattern.substr(0, pattern.size() - 1)))
                                    : name == lower(pattern);
    });
  });
}

/// With its /t/ left, whatever file `check` then looked for in that folder would be taken for a token.
std::string hidden_value(const std::string& value) {
  const std::string hidden = without_credentials(value);
  return hidden == value ? value : replace_all(hidden, "/t/TOKEN", "/TOKEN");
}

class CredentialsHider final : public NamedQuestions<CredentialsHider, System> {
 public:
  explicit CredentialsHider(System& machine) : machine_(machine) {}

  Os os() const override { return machine_.os(); }
  bool is_running() const override { return machine_.is_running(); }
  Answer<std::string> text(const std::string& path, std::size_t limit) override { return machine_.text(path, limit); }
  void begin_probe(const ProbeRequest& request) override { machine_.begin_probe(request); }

  template <class T>
  Answer<T> ask(const std::string& /*subject*/, const std::string& /*question*/, auto ask_machine) {
    Answer<T> answer = ask_machine(machine_);
    if constexpr (std::same_as<T, Process> || std::same_as<T, Variables>) {
      if (answer) {
        T value = *std::move(answer);
        hide_in(value);
        return value;
      }
    }
    return answer;
  }

 private:
  static void hide_in(Process& process) { hide_in(process.variables); }
  /// Windows's registry holds variables too.
  static void hide_in(Variables& variables) {
    for (auto& [name, value] : variables) {
      value = is_allowed_variable(name) ? hidden_value(value) : value;
    }
  }

  System& machine_;
};

/// A program may have put any text in place of its name, even one that ends in "/python".
std::string allowed_program(System& machine, const Process& process, const std::string& name) {
  if (!has_python_name(name)) {
    return "";
  }
  return name == path::name(name) || machine.is_file(path::join(process.working_folder, name)) ? name : "gone/python";
}

/// Python looks for modules in the script's folder, so that is kept, if it is one. The script's name is not.
std::string allowed_script(System& machine, const Process& process, const std::string& script) {
  const std::string file = path::join(process.working_folder, script);
  if (machine.is_folder(file)) {
    return script;
  }
  const std::string written = machine.link(file) ? machine.real_path(file) : script;
  const std::string folder = written.substr(0, written.size() - path::name(written).size());
  return (machine.is_folder(path::join(process.working_folder, folder + ".")) ? folder : "gone/") + "script.py";
}

}  // namespace

bool is_allowed_variable(const std::string& name) { return row_that_allows(name) != nullptr; }

Strings allowed_variable_names() {
  Strings names;
  for (const auto& row : data::kVariables) {
    names.insert(names.end(), row.names.begin(), row.names.end());
  }
  return names;
}

Variables allowed_variables(const Variables& variables, const Strings& also_allowed) {
  Variables allowed;
  for (const auto& [name, value] : variables) {
    if (const auto* row = row_that_allows(name); row != nullptr || has(also_allowed, lower(name))) {
      allowed[name] = row != nullptr && row->secret ? "set" : value;
    }
  }
  return allowed;
}

Strings variables_named_in(const Variables& variables) {
  Strings names;
  for (const auto& [name, value] : variables) {
    const Strings pieces = split(value, "%");
    for (std::size_t at = 1; at + 1 < pieces.size(); ++at) {
      add_once(names, lower(pieces[at]));
    }
  }
  return names;
}

Strings allowed_arguments(System& machine, const Process& process) {
  const Strings& given = process.arguments;
  if (given.empty() || !has_python_name(process.executable)) {
    return {};
  }
  Strings allowed = {allowed_program(machine, process, given.front())};
  for (const char letter : interpreter_options(given)) {
    if (contains("EIPsS", std::string(1, letter))) {
      allowed.push_back({'-', letter});
    }
  }
  if (const std::string script = script_argument(given); !script.empty()) {
    allowed.push_back(allowed_script(machine, process, script));
  }
  if (has(given, "ipykernel_launcher") || has(given, "ipykernel")) {
    append(allowed, {"-m", "ipykernel_launcher"});
  }
  return allowed;
}

std::unique_ptr<System> with_credentials_hidden(System& machine) { return std::make_unique<CredentialsHider>(machine); }

void put_credentials_back(Variables& variables, const Variables& real) {
  for (const auto& [name, value] : real) {
    if (const auto found = variables.find(name); found != variables.end() && found->second == hidden_value(value)) {
      found->second = value;
    }
  }
}

}  // namespace whygpu
