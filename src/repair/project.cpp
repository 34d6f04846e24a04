// uv and Poetry make an environment match its project's files, which would revert a repair that those do not mention.

#include <fmt/format.h>

#include "base/path.h"
#include "diagnose/shell.h"
#include "inspect/python_packages.h"
#include "repair/package_steps.h"
#include "snapshot/credentials.h"

namespace whygpu {
namespace {

bool only_reinstalls(const Python& python, const InstallStep& step) {
  return step.removed.empty() && std::ranges::all_of(step.requirements, [&python](const std::string& requirement) {
           const Package* installed = python.package(parse_requirement(requirement).name);
           return installed != nullptr && requirement == installed->name + "==" + installed->version;
         });
}

/// Every word outside comments, spelt as package names are.
Strings words_of_project_file(const std::string& text) {
  Strings names;
  for (const std::string& line : lines(text)) {
    for (const std::string& word : words(line.substr(0, line.find('#')), " \t\"'=<>~!@[](){},;")) {
      names.push_back(normal_package_name(word));
    }
  }
  return names;
}

}  // namespace

std::optional<Fix> project_edit(System& system, const Facts& facts, const InstallStep& step) {
  if (!facts.python || step.uses_conda() || only_reinstalls(*facts.python, step)) {
    return std::nullopt;
  }
  // Poetry keeps its environments in its own folder unless it is told otherwise.
  std::string project = path::parent(facts.python->prefix);
  const auto holds = [&](const char* file) { return system.exists(path::join(project, file)); };
  if (contains(facts.python->prefix, "pypoetry")) {
    for (project = facts.process.working_folder; !holds("poetry.lock") && project != path::parent(project);) {
      project = path::parent(project);
    }
  }
  const bool uv = holds("uv.lock");
  if (!holds("pyproject.toml") || (!uv && !holds("poetry.lock"))) {
    return std::nullopt;
  }
  const std::string file = path::join(project, "pyproject.toml");
  Fix fix{fmt::format("write this into {}, or the project's next sync reverts it", file)};
  if (without_credentials(step.index_url) != step.index_url) {
    fix.summary += ". The index's address is shown without its secrets, so put those back first";
  }
  const auto command = [&](Strings words, const Strings& more) {
    words.insert(words.begin(), {uv ? "uv" : "poetry", "--directory", project});
    append(words, more);
    fix.commands.push_back(command_line(words, facts.machine.host.shell));
  };
  const Strings declared = words_of_project_file(system.read(file).or_empty());
  Strings dropped = step.removed;
  std::erase_if(dropped, [&](const std::string& name) { return has(step.renewed, name) || !has(declared, name); });
  if (!dropped.empty()) {
    // Uninstalling it now would delete files that the new build has in the same places.
    command({"remove", uv ? "--no-sync" : "--lock"}, dropped);
  }
  if (step.index_url.empty()) {
    command({"add"}, step.requirements);
  } else if (uv) {
    command({"add", "--index", "pytorch=" + step.index_url}, step.requirements);
  } else {
    command({"source", "add", "--priority=explicit", "pytorch", step.index_url}, {});
    command({"add", "--source", "pytorch"}, step.requirements);
  }
  return fix;
}

}  // namespace whygpu
