#include "inspect/python_commands.h"

#include "base/path.h"
#include "inspect/python_interpreter.h"
#include "inspect/working_folder.h"

namespace whygpu {
namespace {

/// The versions in the nearest file of this name that has any, from the working folder upwards, or else in the last.
Strings nearest_versions(System& system, const Process& process, const std::string& name, const std::string& last,
                         Strings (*take)(const std::string&)) {
  const Excerpt wanted{"Python versions", take};
  for (std::string folder = process.working_folder;; folder = path::parent(folder)) {
    if (Strings versions = system.excerpt(path::join(folder, name), wanted).or_empty(); !versions.empty()) {
      return versions;
    }
    if (path::parent(folder) == folder) {
      return system.excerpt(last, wanted).or_empty();
    }
  }
}

/// An empty file still ends the search, and stands for the system's Python.
Strings versions_in_pyenv_file(const std::string& text) {
  Strings versions;
  for (const std::string& line : lines(text)) {
    if (const Strings pieces = words(line); !pieces.empty() && !pieces[0].starts_with('#')) {
      versions.push_back(pieces[0]);
    }
  }
  return versions.empty() ? Strings{"system"} : versions;
}

/// A version is always read from pyenv's own folder on, even if it starts with a slash.
std::string folder_of_version(const std::string& installs, const std::string& version) {
  return path::normal(installs + "/" + version);
}

Strings pyenv_versions(System& system, const Process& process, const std::string& root) {
  if (Strings chosen = words(process.variable_or_empty("PYENV_VERSION"), ": "); !chosen.empty()) {
    return chosen;
  }
  Strings written =
      nearest_versions(system, process, ".python-version", path::join(root, "version"), versions_in_pyenv_file);
  // pyenv ignores a line that leads out of its own folder. pyenv-virtualenv's "3.12.1/envs/app" stays inside.
  std::erase_if(written, [installs = path::join(root, "versions")](const std::string& version) {
    return !path::is_inside(folder_of_version(installs, version), installs);
  });
  return words(join(written, ":"), ":");
}

Strings python_in_tool_versions(const std::string& text) {
  for (const std::string& line : lines(text)) {
    if (const Strings pieces = words(line.substr(0, line.find('#'))); !pieces.empty() && pieces[0] == "python") {
      return {pieces.begin() + 1, pieces.end()};
    }
  }
  return {};
}

Strings asdf_versions(System& system, const Process& process) {
  if (Strings chosen = words(process.variable_or_empty("ASDF_PYTHON_VERSION")); !chosen.empty()) {
    return chosen;
  }
  return nearest_versions(system, process, ".tool-versions", path::join(home_folder(process), ".tool-versions"),
                          python_in_tool_versions);
}

/// "3.11" and "python-3.11" stand for the newest 3.11.x, and "3.13t" for the newest 3.13.xt.
std::string pyenv_prefix(System& system, const std::string& installs, std::string wanted) {
  constexpr std::string_view kOptionalStart = "python-";
  if (wanted.starts_with(kOptionalStart) && !system.is_folder(folder_of_version(installs, wanted))) {
    wanted.erase(0, kOptionalStart.size());
  }
  std::string best = folder_of_version(installs, wanted);
  if (system.is_folder(best)) {
    return best;
  }
  const std::string ending = wanted == Version::of(wanted).text() + "t" ? "t" : "";
  Version newest;
  for (const std::string& folder :
       system.starting_with(installs, wanted.substr(0, wanted.size() - ending.size()) + ".")) {
    const Version version = Version::of(path::name(folder));
    if (version.text() + ending == path::name(folder) && version > newest) {
      newest = version;
      best = folder;
    }
  }
  return best;
}

/// asdf takes a version as it is written, "ref:TAG" for one that it has built, or "path:FOLDER".
std::string asdf_prefix(const Process& process, const std::string& installs, const std::string& wanted) {
  const std::string rest = wanted.substr(wanted.find(':') + 1);
  if (wanted.starts_with("path:")) {
    return path::normal(rest.starts_with("~/") ? path::join(home_folder(process), rest.substr(2))
                                               : path::join(process.working_folder, rest));
  }
  return folder_of_version(installs, wanted.starts_with("ref:") ? "ref-" + rest : wanted);
}

std::optional<std::string> which_in(System& system, Process process, const Strings& folders,
                                    const std::string& command) {
  process.variables = {{"PATH", join(folders, process.list_separator())}};
  process.from_powershell = true;  // Which leaves out the working folder.
  return folders.empty() ? std::nullopt : system.which(command, process);
}

std::string installs_of_shim(System& system, const std::string& shim) {
  const std::string root = path::parent(path::parent(shim));
  return path::join(root, system.is_folder(path::join(root, "versions")) ? "versions" : "installs/python");
}

std::optional<std::string> behind_shim(System& system, const Process& process, const std::string& shim) {
  const std::string shims = path::parent(shim);
  const std::string root = path::parent(shims);
  const std::string installs = installs_of_shim(system, shim);
  const bool pyenv = path::name(installs) == "versions";
  Strings versions = pyenv ? pyenv_versions(system, process, root) : asdf_versions(system, process);
  versions.emplace_back("system");

  Strings folders;
  for (const std::string& version : versions) {
    if (version == "system") {
      Strings others = words(process.variable_or_empty("PATH"), process.list_separator());
      std::erase_if(others, [&shims](const std::string& folder) { return path::same(folder, shims); });
      append(folders, others);
    } else {
      const std::string prefix =
          pyenv ? pyenv_prefix(system, installs, version) : asdf_prefix(process, installs, version);
      append(folders, process.windows ? Strings{prefix, path::join(prefix, "Scripts")} : Strings{prefix + "/bin"});
    }
  }
  return which_in(system, process, folders, replace_all(path::name(shim), ".bat", ""));
}

bool is_version_shim(System& system, const std::string& file) {
  constexpr std::size_t kShimSize = 1024;
  if (path::name(path::parent(file)) != "shims") {
    return false;
  }
  return system.mentions(file, "pyenv", kShimSize) || system.mentions(file, "asdf", kShimSize);
}

struct RegisteredPython {
  std::string tag;  ///< "3.10", "3.10-32".
  std::string executable;
};

std::vector<RegisteredPython> pythons_registered_by(System& system, const std::string& company) {
  std::vector<RegisteredPython> found;
  for (const std::string& tag : system.registry_keys(company).or_empty()) {
    const std::string key = company + "\\" + tag + "\\InstallPath";
    const std::string folder = system.registry_value(key, "").or_empty();
    const std::string file = system.registry_value(key, "ExecutablePath").value_or(path::join(folder, "python.exe"));
    if (path::is_absolute(file) && system.is_file(file)) {
      found.push_back({tag, file});
    }
  }
  return found;
}

std::vector<RegisteredPython> registrations(System& system) {
  std::vector<RegisteredPython> core;
  std::vector<RegisteredPython> others;
  for (const std::string root :
       {R"(HKCU\SOFTWARE\Python)", R"(HKLM\SOFTWARE\Python)", R"(HKLM\SOFTWARE\WOW6432Node\Python)"}) {
    for (const std::string& company : system.registry_keys(root).or_empty()) {
      append(lower(company) == "pythoncore" ? core : others, pythons_registered_by(system, root + "\\" + company));
    }
  }
  // "3.10" sorts before "3.10-32", so 64 bits come first.
  std::stable_sort(core.begin(), core.end(), [](const RegisteredPython& one, const RegisteredPython& other) {
    const auto order = Version::of(one.tag) <=> Version::of(other.tag);
    return std::is_eq(order) ? one.tag < other.tag : std::is_gt(order);
  });
  append(core, others);
  return core;
}

/// `py` takes the active venv, then the version that PY_PYTHON or py.ini names, then the newest.
std::optional<std::string> behind_py_launcher(System& system, const Process& process) {
  if (const auto venv = process.variable("VIRTUAL_ENV")) {
    if (auto executable = interpreter_in(system, *venv)) {
      return executable;
    }
  }
  const std::string settings = path::join(process.variable_or_empty("LOCALAPPDATA"), "py.ini");
  const std::string wanted = process.variable("PY_PYTHON").value_or(system.setting(settings, "python", '=').or_empty());
  for (const auto& [tag, executable] : registrations(system)) {
    if (wanted.empty() || tag == wanted || tag.starts_with(wanted + ".") || tag.starts_with(wanted + "-")) {
      return executable;
    }
  }
  return std::nullopt;
}

/// The interpreter's path, or the name that `env` is to look up.
std::string named_in_shebang(const std::string& script, const Strings& first_lines) {
  // A path that is long or has spaces does not fit a #! line, so installers write: '''exec' "PATH" "$0" "$@"
  constexpr std::string_view kExec = "'''exec' ";
  if (first_lines.size() > 1 && first_lines[1].starts_with(kExec)) {
    const std::string word = first_lines[1].substr(kExec.size(), first_lines[1].rfind(" \"$0\"") - kExec.size());
    return contains(word, "$(dirname") ? path::join(path::parent(script), trim(path::name(word), "'\""))
                                       : trim(word, "'\"");
  }
  const Strings pieces = words(first_lines[0].substr(2));
  if (pieces.size() > 1 && path::name(pieces[0]) == "env") {
    return pieces[1];
  }
  return pieces.empty() ? "" : pieces[0];
}

/// pip's commands are a small program, a #! line and a zip archive, in one file.
std::string named_in_launcher(System& system, const std::string& launcher) {
  constexpr std::size_t kLargestLauncher = 1 << 18;
  const std::string bytes = system.text(launcher, kLargestLauncher).or_empty();
  const std::size_t archive = bytes.rfind("\nPK\3\4");
  const std::size_t line = archive == std::string::npos ? archive : bytes.rfind("#!", archive);
  return line == std::string::npos ? "" : trim(bytes.substr(line + 2, archive - line - 2), "\"\r\n");
}

struct InterpreterArguments {
  std::string letters;
  std::string script;
};

InterpreterArguments read_interpreter_arguments(const Strings& arguments) {
  InterpreterArguments read;
  for (std::size_t index = 1; index < arguments.size(); ++index) {
    const std::string& argument = arguments[index];
    if (argument.size() < 2 || argument[0] != '-') {
      read.script = argument == "-" ? "" : argument;
      break;
    }
    if (argument[1] == '-') {
      index += argument == "--check-hash-based-pycs" ? 1 : 0;
      continue;
    }
    const std::size_t with_value = argument.find_first_of("cmWX");
    read.letters += argument.substr(0, with_value);
    if (with_value != std::string::npos && contains("cm", argument.substr(with_value, 1))) {
      break;
    }
    index += with_value == argument.size() - 1 ? 1 : 0;
  }
  return read;
}

}  // namespace

std::optional<std::string> see_through(System& system, const Process& process, const std::string& file) {
  if (is_version_shim(system, file)) {
    return behind_shim(system, process, file);
  }
  if (system.os() == Os::windows) {
    const std::string real = lower(system.real_path(file));
    if (contains(real, "appinstallerpythonredirector")) {
      return std::nullopt;
    }
    if (path::name(real) == "py.exe" || contains(real, "pythonsoftwarefoundation.pythonmanager")) {
      return behind_py_launcher(system, process);
    }
  }
  return path::normal(file);
}

std::optional<std::string> find_command(System& system, const Process& process, const std::string& command) {
  const auto file = system.which(command, process);
  return file ? see_through(system, process, *file) : std::nullopt;
}

bool is_found_through_working_folder(System& system, const Process& process, const std::string& command) {
  const auto file = system.which(command, process);
  return file && (!is_on_anchored_path(*file, process) || shim_leads_astray(system, process, *file));
}

bool shim_leads_astray(System& system, const Process& process, const std::string& file) {
  const auto target = is_version_shim(system, file) ? behind_shim(system, process, file) : std::nullopt;
  return target && !path::is_inside(*target, installs_of_shim(system, file)) && !is_on_anchored_path(*target, process);
}

std::optional<std::string> interpreter_of_script(System& system, const Process& process, const std::string& script) {
  const std::string real = system.real_path(script);
  if (system.os() == Os::windows) {
    if (const std::string named = named_in_launcher(system, real); path::is_absolute(named) && system.is_file(named)) {
      return named;
    }
    // A venv and the Store keep the interpreter beside the commands; other installations, above them.
    const auto beside = interpreter_in(system, path::parent(real));
    return beside ? beside : interpreter_in(system, path::parent(path::parent(real)));
  }
  constexpr std::size_t kFirstLines = 2048;
  const auto take = [&real](const std::string& text) {
    const std::string program = text.starts_with("#!") ? named_in_shebang(real, lines(text)) : "";
    return has_python_name(program) ? Strings{program} : Strings();
  };
  const std::string named = system.field(real, {"its Python", take, kFirstLines, true}).or_empty();
  if (named.empty()) {
    return std::nullopt;
  }
  if (!path::is_absolute(named)) {
    return find_command(system, process, named);
  }
  return system.is_file(named) ? see_through(system, process, named) : std::nullopt;
}

std::string interpreter_options(const Strings& arguments) { return read_interpreter_arguments(arguments).letters; }

std::string script_argument(const Strings& arguments) { return read_interpreter_arguments(arguments).script; }

Strings registered_pythons(System& system) {
  Strings executables;
  for (const RegisteredPython& python : registrations(system)) {
    executables.push_back(python.executable);
  }
  return executables;
}

}  // namespace whygpu
