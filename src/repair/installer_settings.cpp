#include "repair/installer_settings.h"

#include <fmt/format.h>

#include <sstream>

#include "base/path.h"
#include "data/installers.h"
#include "manifest/toml_values.h"
#include "repair/error.h"

namespace whygpu {
namespace {

const data::InstallerSettingsRow& kept_settings() { return data::kInstallerSettings[0]; }

bool is_listed(const auto& patterns, const std::string& name) {
  return std::ranges::any_of(patterns, [small = lower(name)](std::string_view pattern) {
    return pattern.ends_with('*') ? small.starts_with(lower(pattern.substr(0, pattern.size() - 1)))
                                  : small == lower(pattern);
  });
}

/// A path that is relative to `folder`, made whole. An address stays as it is.
std::string anchored(const std::string& place, const std::string& folder) {
  return place.empty() || place.starts_with('~') || contains(place, ":") ? place : path::join(folder, place);
}

void anchor_paths(toml::node& node, const std::string& folder) {
  if (auto* text = node.as_string()) {
    *text = anchored(text->get(), folder);
  } else if (auto* index = node.as_table(); index != nullptr && index->contains("url")) {
    anchor_paths(*index->get("url"), folder);
  } else if (auto* list = node.as_array()) {
    for (toml::node& item : *list) {
      anchor_paths(item, folder);
    }
  }
}

/// One file may neither name two indexes alike nor have two default ones. Among several files, the first wins.
bool is_overruled(const toml::node& index, const toml::array& earlier) {
  const toml::node_view<const toml::node> later(index);
  return std::ranges::any_of(earlier, [&later](const toml::node& node) {
    const toml::node_view<const toml::node> one(node);
    return (later["name"] && later["name"].value<std::string>() == one["name"].value<std::string>()) ||
           (later["default"].value_or(false) && one["default"].value_or(false));
  });
}

/// As uv merges its files: a value that is set already stays, and a list grows.
void merge_kept_settings(toml::table& from, const std::string& folder, toml::table& into) {
  for (auto&& [key, value] : from) {
    const std::string name(key.str());
    if (name == "pip" && value.is_table()) {
      merge_kept_settings(*value.as_table(), folder, *into.emplace<toml::table>(name).first->second.as_table());
    } else if (has(kept_settings().uv_places, name) || has(kept_settings().uv_others, name)) {
      if (has(kept_settings().uv_places, name)) {
        anchor_paths(value, folder);
      }
      toml::array* earlier = into[name].as_array();
      if (earlier == nullptr || !value.is_array()) {
        into.insert(name, value);
        continue;
      }
      for (const toml::node& item : *value.as_array()) {
        if (!is_overruled(item, *earlier)) {
          earlier->push_back(item);
        }
      }
    }
  }
}

/// As uv's manual lists them, the strongest first.
Strings uv_files(System& system, const Process& process, const Python& python) {
  const auto variable = [&process](const char* name, const std::string& otherwise = "") {
    return process.variable_or_empty(name).empty() ? otherwise : process.variable_or_empty(name);
  };
  if (!variable("UV_CONFIG_FILE").empty()) {
    return {path::join(process.working_folder, variable("UV_CONFIG_FILE"))};
  }
  if (has(Strings{"1", "true", "yes", "on"}, lower(variable("UV_NO_CONFIG")))) {
    return {};
  }
  const std::string project = path::join(path::parent(python.prefix), "uv.toml");
  Strings files = {system.exists(project) ? project : path::join(path::parent(project), "pyproject.toml")};
  Strings folders = process.windows ? Strings{variable("APPDATA"), variable("PROGRAMDATA")}
                                    : Strings{variable("XDG_CONFIG_HOME", path::join(variable("HOME"), ".config"))};
  if (!process.windows) {
    const Strings shared = words(variable("XDG_CONFIG_DIRS", "/etc/xdg"), ":");
    const std::string* first = first_where(shared, [&](const auto& one) { return system.exists(one + "/uv/uv.toml"); });
    folders.push_back(first != nullptr ? *first : "/etc");
  }
  for (const std::string& folder : folders) {
    if (path::is_absolute(folder)) {
      files.push_back(path::join(folder, "uv/uv.toml"));
    }
  }
  return files;
}

}  // namespace

Variables installer_variables(System& system, const Process& process) {
  const auto& kept = kept_settings();
  Variables variables;
  for (const auto& [name, value] : process.variables) {
    if (is_listed(kept.dropped_variables, name) && !is_listed(kept.kept_variables, name)) {
      continue;
    }
    variables[name] = value;
    if (is_listed(kept.path_variables, name)) {
      variables[name] = anchored(value, process.working_folder);
    } else if (is_listed(kept.list_variables, name)) {
      const std::string separator = contains(value, ",") ? "," : " ";
      Strings places = split(value, separator);
      for (std::string& place : places) {
        place =
            system.exists(anchored(place, process.working_folder)) ? anchored(place, process.working_folder) : place;
      }
      variables[name] = join(places, separator);
    }
  }
  return variables;
}

std::string uv_settings(System& system, const Process& process, const Python& python) {
  toml::table merged;
  for (const std::string& file : uv_files(system, process, python)) {
    try {
      const std::string text = system.read(file).or_empty();
      parse_as_ascii(text);  // Only to refuse a damaged file safely: the paths must keep their letters.
      toml::table settings = toml::parse(text);
      if (toml::table* own = file.ends_with("pyproject.toml") ? settings["tool"]["uv"].as_table() : &settings) {
        merge_kept_settings(*own, path::parent(file), merged);
      }
    } catch (const toml::parse_error& error) {
      throw RepairError(fmt::format("{} is damaged in line {}, so the indexes that uv is to use are not known", file,
                                    error.source().begin.line));
    }
  }
  std::ostringstream text;
  text << merged << "\n";
  return text.str();
}

}  // namespace whygpu
