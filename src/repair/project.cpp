#include "repair/project.h"

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/path.h"
#include "inspect/python_packages.h"
#include "remedy/shell.h"
#include "secrets/credentials.h"

namespace whygpu {
namespace {

bool only_reinstalls(const Python& python, const InstallStep& step) {
  return step.removed.empty() && std::ranges::all_of(step.requirements, [&python](const std::string& requirement) {
           const Package* installed = python.package(parse_requirement(requirement).name);
           return installed != nullptr && requirement == installed->name + "==" + installed->version;
         });
}

/// A list of requirements, or Poetry's table with a key for each package.
void add_declared(toml::node_view<const toml::node> dependencies, Strings& names) {
  if (const toml::table* table = dependencies.as_table()) {
    for (const auto& [name, versions] : *table) {
      names.push_back(normal_package_name(name.str()));
    }
  } else if (const toml::array* list = dependencies.as_array()) {
    for (const toml::node& item : *list) {
      if (const auto* requirement = item.as_string()) {
        names.push_back(parse_requirement(requirement->get()).name);
      }
    }
  }
}

/// None for a damaged file, from which no sync installs anything.
Strings declared_packages(const std::string& text) {
  Strings names;
  try {
    const toml::table file = toml::parse(text);
    for (const char* key : {"project.dependencies", "tool.uv.dev-dependencies", "tool.poetry.dependencies",
                            "tool.poetry.dev-dependencies"}) {
      add_declared(file.at_path(key), names);
    }
    const toml::table none;
    for (const char* key : {"project.optional-dependencies", "dependency-groups", "tool.poetry.group"}) {
      const toml::table* groups = file.at_path(key).as_table();
      for (const auto& [name, node] : groups != nullptr ? *groups : none) {
        const toml::node_view<const toml::node> group(node);
        add_declared(group.is_table() ? group["dependencies"] : group, names);
      }
    }
  } catch (const toml::parse_error&) {
    return {};
  }
  return names;
}

std::string project_command(const Project& project, Strings words, const Strings& more, Shell shell) {
  words.insert(words.begin(), {project.uv ? "uv" : "poetry", "--directory", project.folder});
  append(words, more);
  return command_line(words, shell);
}

/// Uninstalling it at once would delete files that the other build has in the same places.
Strings remove_without_uninstalling(const Project& project) { return {"remove", project.uv ? "--no-sync" : "--lock"}; }

}  // namespace

std::optional<Project> find_project(System& system, const Process& process, const Python& python) {
  // Poetry keeps its environments in its own folder unless it is told otherwise.
  std::string folder = path::parent(python.prefix);
  const auto holds = [&](const char* file) { return system.exists(path::join(folder, file)); };
  if (contains(python.prefix, "pypoetry")) {
    for (folder = process.working_folder; !holds("poetry.lock") && folder != path::parent(folder);) {
      folder = path::parent(folder);
    }
  }
  if (!holds("pyproject.toml") || (!holds("uv.lock") && !holds("poetry.lock"))) {
    return std::nullopt;
  }
  const std::string file = path::join(folder, "pyproject.toml");
  return Project{folder, holds("uv.lock"), file, declared_packages(system.read(file).or_empty())};
}

std::optional<Advice> project_edit(System& system, const Facts& facts, const InstallStep& step) {
  const bool changes_requirements = facts.python && !step.uses_conda() && !only_reinstalls(*facts.python, step);
  const auto project = changes_requirements ? find_project(system, facts.process, *facts.python) : std::nullopt;
  if (!project) {
    return std::nullopt;
  }
  Advice fix{fmt::format("write this into {}, or the project's next sync reverts it", project->file)};
  if (without_credentials(step.index_url) != step.index_url) {
    fix.summary += ". The index's address is shown without its secrets, so put those back first";
  }
  const auto command = [&](const Strings& words, const Strings& more) {
    fix.commands.push_back(project_command(*project, words, more, facts.machine.host.shell));
  };
  Strings dropped = step.removed;
  std::erase_if(dropped, [&](const auto& name) { return has(step.renewed, name) || !has(project->declared, name); });
  if (!dropped.empty()) {
    command(remove_without_uninstalling(*project), dropped);
  }
  if (step.index_url.empty()) {
    command({"add"}, step.requirements);
  } else if (project->uv) {
    command({"add", "--index", step.framework + "=" + step.index_url}, step.requirements);
  } else {
    command({"source", "add", "--priority=explicit", step.framework, step.index_url}, {});
    command({"add", "--source", step.framework}, step.requirements);
  }
  return fix;
}

Strings project_reversal(const Project& project, const Strings& added, const Strings& originals, Shell shell) {
  if (originals.empty()) {
    return {project_command(project, {"remove"}, added, shell)};
  }
  return {project_command(project, remove_without_uninstalling(project), added, shell),
          project_command(project, {"add"}, originals, shell)};
}

}  // namespace whygpu
