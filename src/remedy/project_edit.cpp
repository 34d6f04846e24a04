#include "remedy/project_edit.h"

#include <algorithm>
#include <map>

#include <fmt/format.h>

#include "base/path.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "remedy/shell.h"

namespace whygpu {
namespace {

using Dependency = Project::Dependency;

std::string pin_of(const Requirement& wanted) {
  const std::vector<Clause> clauses = split_clauses(wanted.versions);
  const Clause* pin = first_where(clauses, [](const Clause& one) { return one.pins(); });
  return pin != nullptr ? pin->bound : "";
}

std::string without_marker(const std::string& requirement) { return trim(split(requirement, ";").front()); }

/// A TOML string. Markers have apostrophes.
std::string in_quotes(const std::string& text) {
  return "\"" + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + "\"";
}

bool is_frameworks_module(const std::string& name) {
  return first_where(data::kFrameworks, [&name](const auto& row) { return row.module == name; }) != nullptr;
}

class Editor {
 public:
  Editor(const Facts& facts, const PackageChange& change)
      : python_(facts.python.value()),
        project_(python_.project.value()),
        change_(change),
        system_(facts.on_windows() ? "win32" : "linux") {
    for (const std::string& text : change.requirements) {
      // The lock holds the host of an add-on as it is.
      const Requirement one = parse_requirement(text);
      const Package* installed = python_.package(one.name);
      const bool is_so = installed != nullptr && one.extras.empty() && !pin_of(one).empty() &&
                         !has(change.removed, one.name) && satisfies(installed->version, one.versions) &&
                         (change.index.empty() || text != change.requirements.front());
      append(wanted_, is_so && !change.upgrade ? Strings() : Strings{text});
    }
    choose_markers();
  }

  ProjectEdit run() {
    if (std::string obstacle = wanted_.empty() ? "" : find_obstacle(); !obstacle.empty() || wanted_.empty()) {
      return {.obstacle = std::move(obstacle)};
    }
    for (const std::string& name : change_.removed) {
      if (!is_wanted(name)) {
        make_way(name);
      }
    }
    for (const std::string& text : wanted_) {
      project_.tool == Project::Tool::uv ? ask_uv_for(text) : ask_poetry_for(text);
    }
    return finish();
  }

 private:
  /// A release has wheels for some Pythons only, and a lock has to serve all that the project allows. Poetry heeds a
  /// package's upper bound too.
  void choose_markers() {
    here_ = fmt::format("sys_platform == '{}'", system_);
    elsewhere_ = fmt::format("sys_platform != '{}'", system_);
    const Version python = python_.version ? python_.version->value.first(2) : Version();
    const bool pins_a_build = std::ranges::any_of(wanted_, [](const std::string& text) {
      return !text.starts_with("nvidia-") && !pin_of(parse_requirement(text)).empty();
    });
    const auto allows = [&](int minor) {
      return satisfies(fmt::format("{}.{}.9", python[0], minor), project_.pythons);
    };
    const bool uv = project_.tool == Project::Tool::uv;
    if (pins_a_build && !python.empty() &&
        (uv ? !project_.pythons.empty() && allows(python[1] - 1) : allows(python[1] - 1) || allows(python[1] + 1))) {
      here_ += fmt::format(" and python_version {} '{}'", uv ? ">=" : "==", python.text());
      elsewhere_ += fmt::format(" or python_version {} '{}'", uv ? "<" : "!=", python.text());
    }
  }

  bool is_wanted(const std::string& name) const {
    return std::ranges::any_of(wanted_,
                               [&name](const std::string& text) { return parse_requirement(text).name == name; });
  }

  bool holds_on(const std::string& marker, const std::string& system) const {
    const std::map<std::string, const char*> names = {{"linux", "Linux"}, {"win32", "Windows"}, {"darwin", "Darwin"}};
    return marker.empty() ||
           evaluate_marker(marker, {{"sys_platform", system}, {"platform_system", names.at(system)}}) != Truth::no;
  }

  /// What is left of a marker once this system is taken out. Nothing if it was for this system alone.
  std::optional<std::string> narrowed(const std::string& marker) const {
    if (marker.empty() || !holds_on(marker, system_)) {
      return marker.empty() ? elsewhere_ : marker;
    }
    const bool is_ours = !holds_on(marker, "darwin") && !holds_on(marker, system_ == "linux" ? "win32" : "linux");
    return is_ours ? std::nullopt : std::optional(fmt::format("({}) and ({})", marker, elsewhere_));
  }

  std::vector<Dependency> entries_for(const std::string& name) const {
    std::vector<Dependency> entries = project_.dependencies;
    std::erase_if(entries, [&name](const Dependency& one) { return one.name != name; });
    return entries;
  }

  std::vector<Project::Source> sources_for(const std::string& name) const {
    std::vector<Project::Source> sources = project_.sources;
    std::erase_if(sources, [&name](const Project::Source& one) { return one.name != name; });
    return sources;
  }

  std::string find_obstacle() const {
    const std::string lines = list_in_words(wanted_) + (change_.index.empty() ? "" : ", from " + change_.index + ",");
    if (!project_.has_dependencies) {
      return fmt::format("write {} into the project that lists the packages", lines);
    }
    for (const Project::Source& source : project_.sources) {
      if (!is_wanted(source.name) && !has(change_.removed, source.name)) {
        continue;
      }
      const auto index = project_.indexes.find(source.index);
      if (!source.extra.empty() && index != project_.indexes.end() && index->second == path::name(change_.index)) {
        return fmt::format(
            "give `uv sync` and `uv run` the option --extra {}, with which the project asks for that build",
            source.extra);
      }
    }
    for (const Project::Source& source : project_.sources) {
      if ((is_wanted(source.name) || has(change_.removed, source.name)) &&
          (source.index.empty() || !source.extra.empty())) {
        return fmt::format("write {} into {}, in place of its own choice of a source for {}", lines, project_.file,
                           source.name);
      }
    }
    for (const auto& [name, asker] : project_.brought_by) {
      if (has(change_.removed, name) && !is_wanted(name) &&
          (project_.tool != Project::Tool::uv || project_.has_uv_table)) {
        return project_.tool == Project::Tool::uv
                   ? fmt::format(
                         "add {} to the project, and write override-dependencies = [\"{}; {}\"] under [tool.uv] in {}, "
                         "since {} requires {}",
                         lines, name, elsewhere_, project_.file, asker, name)
                   : fmt::format("do without {}, which requires {}: Poetry cannot leave that out", asker, name);
      }
    }
    return "";
  }

  void add(const std::string& list, const std::string& requirement, const std::string& marker,
           const std::string& source = "") {
    const std::string line = requirement + (marker.empty() ? "" : "; " + marker);
    auto* same = first_where(additions_, [&](const Addition& one) { return one.list == list && one.source == source; });
    add_once((same != nullptr ? *same : additions_.emplace_back(Addition{list, source})).requirements, line);
    add_once(edit_.shown, "+ " + line);
  }

  void remove(const Dependency& entry) {
    add_once(removals_[entry.list], entry.name);
    add_once(edit_.shown, "- " + entry.requirement);
  }

  /// Leaves that package to the other systems.
  void make_way(const std::string& name) {
    for (const Dependency& entry : entries_for(name)) {
      remove(entry);
      add_once(lists_of_replaced_, entry.list);
      if (const auto marker = narrowed(parse_requirement(entry.requirement).marker)) {
        add(entry.list, without_marker(entry.requirement), *marker);
      }
    }
    // uv forgets a package's sources with its last entry.
    for (const Project::Source& source :
         project_.tool == Project::Tool::uv ? sources_for(name) : std::vector<Project::Source>()) {
      if (const auto marker = narrowed(source.marker)) {
        write_source(name, source.index, *marker);
      }
    }
    if (project_.brought_by.contains(name) && !is_wanted(name)) {
      overrides_.push_back(in_quotes(name + "; " + elsewhere_));
    }
  }

  void write_source(const std::string& name, const std::string& index, const std::string& marker) {
    append(lines_,
           {"", "[[tool.uv.sources." + name + "]]", "index = " + in_quotes(index), "marker = " + in_quotes(marker)});
  }

  bool rules_out(const Dependency& entry, const Requirement& wanted) const {
    const Requirement declared = parse_requirement(entry.requirement);
    return holds_on(declared.marker, system_) && !declared.versions.empty() && !wanted.versions.empty() &&
           (pin_of(wanted).empty() || !satisfies(pin_of(wanted), declared.versions));
  }

  /// A framework that is new to the project is wanted on every system, as its usual build.
  bool is_new_framework(const std::string& name) const {
    return is_frameworks_module(name) && python_.package(name) == nullptr && !project_.declares(name) &&
           change_.removed.empty();
  }

  /// PyTorch's index also has old copies of other packages, such as NumPy.
  bool is_from_index(const Requirement& wanted) const {
    return !change_.index.empty() && wanted.name != "numpy" && wanted.name != "protobuf" &&
           !has(change_.from_pypi, wanted.name);
  }

  std::string named_index() const {
    const auto* known =
        first_where(project_.indexes, [this](const auto& one) { return one.second == path::name(change_.index); });
    return known != nullptr ? known->first : "pytorch-" + path::name(change_.index);
  }

  bool lacks_index() const { return !change_.index.empty() && !project_.indexes.contains(named_index()); }

  /// Each list that has asked for the package, or for the one that it replaces, has to bring it.
  Strings lists_for(const std::vector<Dependency>& entries) const {
    Strings lists = entries.empty() ? lists_of_replaced_ : Strings();
    for (const Dependency& entry : entries) {
      add_once(lists, entry.list);
    }
    return lists.empty() ? Strings{""} : lists;
  }

  void ask_uv_for(const std::string& text) {
    const Requirement wanted = parse_requirement(text);
    const std::vector<Dependency> entries = entries_for(wanted.name);
    const bool is_host = change_.upgrade && !pin_of(wanted).empty();
    const bool has_source = std::ranges::any_of(sources_for(wanted.name),
                                                [this](const auto& one) { return holds_on(one.marker, system_); });
    const bool moves = !is_host && (is_from_index(wanted) || has(change_.removed, wanted.name)) && has_source;
    const bool replaces =
        moves || std::ranges::any_of(entries, [&](const Dependency& one) { return rules_out(one, wanted); });
    if (replaces) {
      make_way(wanted.name);
    }
    if (is_new_framework(wanted.name)) {
      add("", wanted.name, "");
    }
    for (const std::string& list : lists_for(entries)) {
      add(list, text, here_);
    }
    if (is_from_index(wanted) && (replaces || !has_source)) {
      write_source(wanted.name, named_index(), here_);
      add_once(edit_.shown,
               fmt::format("+ {} from the index {}, which serves nothing else", wanted.name, named_index()));
    }
  }

  /// Poetry's `add` keeps one entry for a package in each group. So the entry for this system has a group of its own,
  /// and the general one only has to allow it.
  void ask_poetry_for(const std::string& text) {
    const Requirement wanted = parse_requirement(text);
    const std::string own_group = system_ == "linux" ? "--group=gpu" : "--group=gpu-windows";
    bool is_listed = is_new_framework(wanted.name);
    if (is_listed) {
      add("", wanted.name + ">=" + split(pin_of(wanted), "+").front(), "");
    }
    for (const Dependency& entry : entries_for(wanted.name)) {
      const Requirement declared = parse_requirement(entry.requirement);
      const bool has_source =
          std::ranges::any_of(sources_for(wanted.name), [&entry](const auto& one) { return one.marker == entry.list; });
      is_listed = true;
      if (entry.list == own_group) {
        remove(entry);
      } else if (holds_on(declared.marker, system_) && (has_source || rules_out(entry, wanted))) {
        const std::string least = split(pin_of(wanted), "+").front();
        remove(entry);
        add(entry.list,
            wanted.name + (declared.extras.empty() ? "" : "[" + join(declared.extras, ",") + "]") +
                (least.empty() ? "" : ">=" + least),
            declared.marker);
      }
    }
    for (const std::string& list : is_listed ? Strings{own_group} : lists_for({})) {
      add(list, text, here_, is_from_index(wanted) ? named_index() : "");
    }
  }

  ProjectEdit finish() {
    const bool uv = project_.tool == Project::Tool::uv;
    const auto step = [&](const char* verb, Strings options, const Strings& more) {
      std::erase(options, "");
      options.insert(options.begin(), {verb, uv ? "--frozen" : "--lock"});
      append(options, more);
      edit_.steps.push_back({options});
    };
    if (lacks_index() && uv) {
      append(lines_, {"", "[[tool.uv.index]]", "name = " + in_quotes(named_index()),
                      "url = " + in_quotes(change_.index), "explicit = true"});
    } else if (lacks_index()) {
      edit_.steps.push_back({{"source", "add", "--priority=explicit", named_index(), change_.index}});
    }
    append(edit_.shown,
           lacks_index() ? Strings{fmt::format("+ the index {}, at {}", named_index(), change_.index)} : Strings());
    for (const auto& [list, names] : removals_) {
      step("remove", {!uv && list.starts_with("--optional") ? "" : list}, names);
    }
    for (const Addition& addition : additions_) {
      step("add", {addition.list, addition.source.empty() ? "" : "--source=" + addition.source}, addition.requirements);
    }
    if (!overrides_.empty()) {
      append(lines_, {"", "[tool.uv]", "override-dependencies = [" + join(overrides_, ", ") + "]"});
      edit_.shown.push_back("+ " + lines_.back());
    }
    if (!lines_.empty()) {
      edit_.steps.push_back({.lines = lines_});
    }
    const std::string first = parse_requirement(wanted_.front()).name;
    if (uv) {
      edit_.steps.push_back({change_.upgrade ? Strings{"lock", "--upgrade-package", first} : Strings{"lock"}});
    } else if (change_.upgrade) {
      edit_.steps.push_back({{"update", "--lock", first}});
    }
    return std::move(edit_);
  }

  struct Addition {
    std::string list;
    std::string source;
    Strings requirements;
  };

  const Python& python_;
  const Project& project_;
  const PackageChange& change_;
  std::string system_;
  std::string here_;
  std::string elsewhere_;
  Strings wanted_;
  Strings lists_of_replaced_;

  std::map<std::string, Strings> removals_;  ///< By list.
  std::vector<Addition> additions_;
  Strings overrides_;
  Strings lines_;
  ProjectEdit edit_;
};

}  // namespace

ProjectEdit edit_project(const Facts& facts, const PackageChange& change) { return Editor(facts, change).run(); }

std::string project_command(const Project& project, const Strings& arguments, Shell shell) {
  Strings words = {project.command()};
  append(words, arguments);
  if (!project.is_working_folder) {
    const bool pixi = project.tool == Project::Tool::pixi;
    words.insert(pixi ? words.end() : words.begin() + 1,
                 {pixi ? "--manifest-path" : "--directory", pixi ? project.file : project.folder});
  }
  return command_line(words, shell);
}

Strings edit_commands(const Project& project, const ProjectEdit& edit, Shell shell) {
  Strings commands;
  for (const ProjectEdit::Step& step : edit.steps) {
    append(commands, step.lines.empty()
                         ? Strings{project_command(project, step.arguments, shell)}
                         : append_lines_commands(project.is_working_folder ? path::name(project.file) : project.file,
                                                 step.lines, shell));
  }
  return commands;
}

}  // namespace whygpu
