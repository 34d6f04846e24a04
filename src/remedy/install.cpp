#include "remedy/install.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/path.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "remedy/from_text.h"
#include "remedy/install_conda.h"
#include "remedy/jetson.h"
#include "remedy/other_gpu.h"
#include "remedy/packages.h"
#include "remedy/shell.h"
#include "secrets/credentials.h"

namespace whygpu {
namespace {

bool uses_uv(const Facts& facts) {
  return facts.python && facts.python->installer == Python::Installer::uv && !facts.python->has_pip;
}

std::string python_command(const Facts& facts) {
  return facts.python && !facts.python->executable.empty() ? facts.python->executable : "python";
}

Strings pip_commands(const Facts& facts, Strings words, const Strings& arguments) {
  const Shell shell = facts.machine.host.shell;
  const std::string python = python_command(facts);
  Strings commands;
  if (uses_uv(facts)) {
    words.insert(words.begin(), {"uv", "pip"});
    append(words, facts.log && python == "python" ? Strings() : Strings{"--python", python});
  } else {
    // An embedded Python has no ensurepip, and would take the user's own packages for its.
    const bool embedded = facts.python && facts.python->kind == Python::Kind::embedded;
    if (facts.python && !facts.python->has_pip && !embedded) {
      commands.push_back(command_line({python, "-m", "ensurepip"}, shell));
    }
    words.insert(words.begin(), {"-m", "pip"});
    words.insert(words.begin(), embedded ? 1 : 0, "-s");
    words.insert(words.begin(), python);
  }
  append(words, arguments);
  // UV_INDEX, and each index in uv's settings, would come before one that --index-url names.
  std::ranges::replace(words, std::string("--index-url"), uses_uv(facts) ? "--index" : "--index-url");
  commands.push_back(command_line(words, shell));
  return commands;
}

/// Those that no requirement replaces by its name.
Strings only_removed(const PackageChange& change) {
  Strings names = change.removed;
  for (const std::string& requirement : change.requirements) {
    std::erase(names, parse_requirement(requirement).name);
  }
  return names;
}

/// A text does not tell which build is there, so only a requirement that names its build is sure to replace it.
Strings to_remove_first(const Facts& facts, PackageChange change) {
  if (facts.log) {
    std::erase_if(change.requirements, [](const std::string& one) { return !contains(one, "+"); });
  }
  return only_removed(change);
}

Strings index_arguments(const Facts& facts, const PackageChange& change) {
  if (change.index.empty() || change.from_pypi.empty()) {
    return change.index.empty() ? Strings() : Strings{"--index-url", change.index};
  }
  // PyTorch's index has other releases of some of those packages, and uv would look no further.
  return uses_uv(facts) ? Strings{"--index", change.index, "--index-strategy", "unsafe-best-match"}
                        : Strings{"--extra-index-url", change.index};
}

/// For an environment that nothing else keeps in step.
Strings environment_commands(const Facts& facts, const PackageChange& change) {
  const Strings index = index_arguments(facts, change);
  Strings arguments = change.upgrade ? Strings{"--upgrade"} : Strings();
  append(arguments, change.alone ? Strings{"--no-deps"} : Strings());
  append(arguments, change.requirements);
  append(arguments, index);
  if (is_externally_managed(facts)) {
    const Shell shell = facts.machine.host.shell;
    const auto& folder = facts.python.value().new_venv;
    Strings commands = folder ? Strings{command_line({python_command(facts), "-m", "venv", *folder}, shell),
                                        activate_command(*folder, shell)}
                              : Strings{guarded_venv_command(python_command(facts), "gpu-env", shell)};
    arguments.insert(arguments.begin(), {"python", "-m", "pip", "install"});
    commands.push_back(command_line(arguments, shell));
    return commands;
  }
  Strings commands;
  // An installer takes the build that is there for any other of its release. It fetches before it removes.
  Strings seem_installed;
  for (const std::string& text : change.requirements) {
    const Requirement one = parse_requirement(text);
    const Package* installed = facts.python ? facts.python->package(one.name) : nullptr;
    if (installed != nullptr && has(change.removed, one.name) && satisfies(installed->version, one.versions)) {
      seem_installed.push_back(text);
    }
  }
  if (const Strings first_out = to_remove_first(facts, change); !first_out.empty()) {
    commands = uninstall_commands(facts, first_out);
  }
  if (!seem_installed.empty() && !facts.log) {
    append(seem_installed, index);
    append(commands, reinstall_commands(facts, seem_installed));
  }
  append(commands, pip_commands(facts, {"install"}, arguments));
  // Each may begin by installing pip.
  Strings each_once;
  std::ranges::for_each(commands, [&each_once](const std::string& command) { add_once(each_once, command); });
  return each_once;
}

Strings pixi_commands(const Facts& facts, const Project& project, const PackageChange& change) {
  const Shell shell = facts.machine.host.shell;
  Strings commands;
  for (const std::string& name : only_removed(change)) {
    append(commands, name.starts_with("nvidia-")
                         ? Strings()
                         : Strings{project_command(project, {"remove", "--pypi", name}, shell)});
  }
  Strings add = {"add", "--pypi", "--platform", conda_platform(facts)};
  append(add, change.requirements);
  commands.push_back(project_command(project, add, shell));
  return commands;
}

}  // namespace

bool is_externally_managed(const Facts& facts) { return facts.python && facts.python->externally_managed; }

std::string pytorch_index(const Process& process, const std::string& build) {
  const std::string mirror = trim(process.variable_or_empty("WHYGPU_PYTORCH_INDEX"), "/ ");
  return (mirror.empty() ? std::string(kPytorchIndex) : mirror + "/") + build;
}

Advice install_advice(const Facts& facts, std::string summary, PackageChange change) {
  if (const std::string mirror = pytorch_index(facts.process, path::name(change.index));
      !change.index.empty() && without_credentials(mirror) == mirror && !contains(mirror, "@")) {
    change.index = mirror;
  }
  const Project* project = facts.python && facts.python->project ? &*facts.python->project : nullptr;
  if (project == nullptr) {
    return {std::move(summary), environment_commands(facts, change)};
  }
  if (project->tool == Project::Tool::pixi && !change.index.empty()) {
    return {
        fmt::format("{}. No command of pixi's names an index, so write {} into {}, each with index = \"{}\", and then",
                    summary, list_in_words(change.requirements), project->file, change.index),
        {project_command(*project, {"install"}, facts.machine.host.shell)}};
  }
  if (project->tool == Project::Tool::pixi) {
    return {std::move(summary), pixi_commands(facts, *project, change)};
  }
  const ProjectEdit edit = edit_project(facts, change);
  if (!edit.obstacle.empty()) {
    return {fmt::format("{}. The project's next sync takes that back, unless you also {}", summary, edit.obstacle),
            environment_commands(facts, change)};
  }
  const Shell shell = facts.machine.host.shell;
  Advice advice{summary + (edit.steps.empty() ? "" : ", through the project, so that it lasts"),
                edit_commands(*project, edit, shell)};
  // A sync would leave two builds in one folder, and takes a package that is damaged for a whole one.
  const Strings others = only_removed(change);
  const bool is_whole = !edit.steps.empty() && std::ranges::all_of(others, shares_folder_across_cudas);
  if (const Strings& first_out = is_whole ? others : change.removed; !first_out.empty()) {
    append(advice.commands, uninstall_commands(facts, first_out));
  }
  // Without --inexact, uv would remove the extras and groups that it is not told of.
  advice.commands.push_back(project_command(
      *project, project->tool == Project::Tool::uv ? Strings{"sync", "--inexact"} : Strings{"install"}, shell));
  return advice;
}

Strings install_commands(const Facts& facts, const Strings& arguments) {
  return install_advice(facts, "", change_from_arguments(arguments)).commands;
}

PackageChange change_from_arguments(const Strings& arguments) {
  PackageChange change{.upgrade = has(arguments, "--upgrade"), .alone = has(arguments, "--no-deps")};
  for (std::size_t at = 0; at < arguments.size(); ++at) {
    if (arguments[at] == "--index-url") {
      change.index = arguments.at(++at);
    } else if (!arguments[at].starts_with('-')) {
      change.requirements.push_back(arguments[at]);
    }
  }
  return change;
}

Strings reinstall_commands(const Facts& facts, const Strings& requirements) {
  return pip_commands(facts, {"install", uses_uv(facts) ? "--reinstall" : "--force-reinstall", "--no-deps"},
                      requirements);
}

Strings uninstall_commands(const Facts& facts, const Strings& packages) {
  return pip_commands(facts, uses_uv(facts) ? Strings{"uninstall"} : Strings{"uninstall", "-y"}, packages);
}

Advice gpu_build_fix(const Facts& facts, const Framework& framework) {
  if (facts.machine.other_gpu) {
    return other_gpu_build_fix(facts, framework);
  }
  if (needs_jetpack_builds(facts)) {
    return jetson_build_fix(facts, framework.title);
  }
  if (is_from_conda(facts, framework)) {
    return conda_build_fix(facts, framework);
  }
  Target target = target_of(facts);
  // A text seldom lists the packages.
  const bool from_own_index = facts.log && framework.traits().bundles_libraries;
  if (from_own_index && !facts.machine.host.os && target.arch == Arch::x86_64) {
    // The command for Windows names the framework's own index, and is right on Linux too.
    target.os = Os::windows;
  }
  const BuildChange change = choose_gpu_build(facts, framework, target);
  const Solution& solution = change.solution;
  if (!solution.release) {
    const char* first = solution.constraint == Constraint::driver ? "update the NVIDIA driver first. " : "";
    return {first + solution.obstacle};
  }
  const bool has_cpu_twin = facts.log && has(framework.traits().cpu_packages, framework.traits().module);
  Strings installed = (from_own_index || has_cpu_twin) && framework.installed
                          ? Strings{std::string(framework.traits().module)}
                          : Strings();
  for (const std::string& name : change.removed) {
    add_once(installed, name);
  }
  append(installed, change.companions);
  const Release& release = *solution.release;
  Advice fix = install_advice(
      facts,
      fmt::format(
          "{}install {} {} for CUDA {}{}",
          is_externally_managed(facts) ? "pip may not change this Python, so make an environment, and there " : "",
          framework.title, release.version.text(), release.cuda.text(),
          framework.installed && release.version < framework.build.release()
              ? ", a step back from " + framework.build.release().text()
              : ""),
      {.requirements = change.requirements, .removed = installed, .index = change.index});
  if (solution.release->libraries != Release::Libraries::included) {
    fix.summary += ", then run whygpu again to set up NVIDIA's libraries for it";
  }
  fix.summary += facts.log ? assumptions_of(facts, release) : "";
  return fix;
}

Advice reinstall_fix(const Facts& facts, const Framework& framework) {
  Strings requirements;
  for (const Package& package : framework.packages) {
    requirements.push_back(package.name + "==" + package.version);
  }
  if (framework.is_program()) {
    return {"install or build " + framework.title + " again"};
  }
  // PyPI's wheel of the same name and version is another build.
  if (needs_jetpack_builds(facts)) {
    return jetson_build_fix(facts, framework.title);
  }
  if (framework.gpu_package && is_from_conda(facts, framework.name, framework.build.release())) {
    return {"reinstall " + framework.title, conda_commands(facts, {.specs = {framework.name}, .reinstall = true})};
  }
  if (framework.gpu_package &&
      (is_externally_managed(facts) || framework.gpu_package->compiled_here || contains(requirements.front(), "+"))) {
    return {"install " + framework.title + " again, the way that you got it"};
  }
  if (is_from_conda(facts, framework)) {
    return conda_reinstall_fix(facts, framework);
  }
  // A version such as 2.4.1+cu118 is not on PyPI.
  if (requirements.empty() || is_externally_managed(facts) || contains(requirements.front(), "+")) {
    return gpu_build_fix(facts, framework);
  }
  return {"reinstall " + framework.title, reinstall_commands(facts, requirements)};
}

}  // namespace whygpu
