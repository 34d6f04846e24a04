// pyproject.toml: the standard tables, and those of uv, Poetry and PDM that say where a package comes from.

#include <fmt/format.h>

#include "manifest/readers.h"
#include "manifest/toml_listing.h"
#include "manifest/toml_places.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

/// Poetry has keys of its own for what a marker says.
std::string poetry_marker(TomlView item) {
  Strings conditions;
  if (item["markers"]) {
    conditions.push_back(text_at(item["markers"]));
  }
  if (item["platform"]) {
    conditions.push_back(fmt::format("sys_platform == '{}'", text_at(item["platform"])));
  }
  for (const Clause& clause : split_clauses(versions_from_poetry(text_at(item["python"])))) {
    const bool has_patch = std::ranges::count(clause.bound, '.') > 1;
    conditions.push_back(fmt::format("python{}_version {} '{}'", has_patch ? "_full" : "", clause.test, clause.bound));
  }
  return conditions.size() > 1 ? "(" + join(conditions, ") and (") + ")" : join(conditions, "");
}

std::string address_in(TomlView source) {
  return text_at(source["url"]) + text_at(source["path"]) + text_at(source["git"]) + (source["workspace"] ? "." : "");
}

class PyprojectReader {
 public:
  PyprojectReader(const toml::table& file, Listing& listing)
      : top_(file),
        uv_(top_["tool"]["uv"]),
        poetry_(top_["tool"]["poetry"]),
        listing_(listing),
        editable_(listing.editable),
        places_(listing.files.front().text) {}

  void read() {
    const TomlView project = top_["project"];
    listing_.kind = Manifest::Kind::project;
    listing_.pythons =
        project["requires-python"].value_or(versions_from_poetry(text_at(poetry_["dependencies"]["python"])));
    if (const TomlView pythons =
            project["requires-python"] ? project["requires-python"] : poetry_["dependencies"]["python"];
        pythons.is_string()) {
      editable_.pythons = listing_.pythons;
      editable_.place_of_pythons = places_.of(pythons);
    }
    own_name_ = normal_package_name(project["name"].value_or(text_at(poetry_["name"])));
    const bool names_indexes = uv_["index"] || uv_["sources"];
    editable_.tool = poetry_ && !names_indexes ? Editable::Tool::poetry : Editable::Tool::uv;
    read_standard_lists(project);
    if (editable_.tool == Editable::Tool::poetry) {
      read_poetry(project);
    } else {
      read_uv();
    }
    for (const TomlView source : items_of(top_["tool"]["pdm"]["source"])) {
      listing_.indexes.push_back(text_at(source["url"]));
      listing_.first_index_wins = false;
    }
    if (std::ranges::any_of(items_of(project["dynamic"]),
                            [](TomlView one) { return text_at(one) == "dependencies"; }) &&
        !poetry_["dependencies"]) {
      listing_.unfollowed.emplace_back(
          "its dependencies, which its build takes from elsewhere; give that requirements file to -r");
    }
  }

 private:
  void read_standard_lists(TomlView project) {
    add_requirements(project["dependencies"], {});
    for (const TomlView table : {project["optional-dependencies"], top_["dependency-groups"]}) {
      for (const auto& [name, list] : entries_of(table)) {
        add_requirements(list, add_list(name));
      }
    }
    if (project["dependencies"].is_array()) {
      editable_.new_declaration = places_.in_list(project["dependencies"], "");
    }
  }

  Strings add_list(const std::string& written) {
    const std::string name = normal_package_name(written);
    listing_.lists[name] = name;
    return {name};
  }

  void add_requirements(TomlView list, const Strings& lists, Entry::Role role = Entry::Role::asked) {
    for (const TomlView item : items_of(list)) {
      const std::string group = text_at(item["include-group"]);
      // PDM writes "-e ADDRESS" among them.
      const std::string text = text_at(item).starts_with("-e ") ? text_at(item).substr(3) : text_at(item);
      std::optional<Entry> entry = entry_from_requirement(group.empty() ? text : "project[" + group + "]");
      if (!entry) {
        refuse_line(listing_.files.front(), places_.of(item).line,
                    quoted_line(text) + " is no requirement; one reads like \"torch==2.8.0\"");
      }
      // So one list takes in another.
      entry->role = !group.empty() || (entry->name == own_name_ && !own_name_.empty()) ? Entry::Role::project : role;
      entry->place = places_.of(item);
      entry->lists = lists;
      listing_.entries.push_back(std::move(*entry));
    }
  }

  void add_index(TomlView index) {
    const std::string url = text_at(index["url"]);
    editable_.indexes.push_back({text_at(index["name"]), url, build_of_index(url), places_.of(index)});
  }

  void add_source(const std::string& package, TomlView source, const std::string& index, const std::string& marker) {
    listing_.sources.push_back({package,
                                address_in(source),
                                {.opening = places_.in_place_of(source),
                                 .index = index,
                                 .marker = marker,
                                 .extra = normal_package_name(text_at(source["extra"])),
                                 .group = normal_package_name(text_at(source["group"])),
                                 .exists = true}});
  }

  void read_uv() {
    if (uv_["dev-dependencies"]) {
      add_requirements(uv_["dev-dependencies"], add_list("dev"));
    }
    add_requirements(uv_["constraint-dependencies"], {}, Entry::Role::constraint);
    add_requirements(uv_["override-dependencies"], {}, Entry::Role::overriding);
    for (const auto& [group, list] : entries_of(top_["dependency-groups"])) {
      const auto is_named = [&group = group](TomlView one) { return text_at(one) == "all" || text_at(one) == group; };
      append(listing_.default_lists,
             std::ranges::any_of(items_of(uv_["default-groups"]), is_named) ? add_list(group) : Strings());
    }
    append(listing_.default_lists, uv_["default-groups"] ? Strings() : Strings{"dev"});

    std::ranges::transform(items_of(uv_["environments"]), std::back_inserter(listing_.systems), text_at);
    listing_.first_index_wins = text_at(uv_["index-strategy"]) != "unsafe-best-match";
    for (const TomlView index : items_of(uv_["index"])) {
      add_index(index);
      append(listing_.indexes, index["explicit"].value_or(false) ? Strings() : Strings{text_at(index["url"])});
    }
    for (const char* key : {"extra-index-url", "index-url", "find-links"}) {
      std::ranges::transform(items_of(uv_[key]), std::back_inserter(listing_.indexes), text_at);
    }
    for (const auto& [key, sources] : entries_of(uv_["sources"])) {
      const std::string name = normal_package_name(key);
      for (const TomlView source : items_of(sources)) {
        if (source.is_table()) {
          add_source(name, source, text_at(source["index"]), text_at(source["marker"]));
        }
      }
      listing_.more_sources[name] = places_.in_list(sources, "tool.uv.sources." + key);
    }
    editable_.new_index = places_.in_list(uv_["index"], "tool.uv.index");
    editable_.new_binding = places_.in_table(uv_["sources"], "tool.uv.sources");
  }

  void read_poetry(TomlView project) {
    for (const TomlView source : items_of(poetry_["source"])) {
      add_index(source);
      const std::string priority = source["priority"].value_or("primary");
      // Those of the lower priorities are asked only for what PyPI lacks.
      if (priority != "explicit" && priority != "supplemental") {
        listing_.indexes.push_back(text_at(source["url"]));
      }
    }
    std::map<std::string, Strings> extras_with;
    for (const auto& [extra, members] : entries_of(poetry_["extras"])) {
      for (const TomlView member : items_of(members)) {
        append(extras_with[parse_requirement(text_at(member)).name], add_list(extra));
      }
    }
    // Beside the standard lists, its own table only adds to their entries.
    const bool only_adds = project["dependencies"].is_array();
    add_poetry_table(poetry_["dependencies"], {}, extras_with, only_adds);
    add_poetry_table(poetry_["dev-dependencies"], {}, extras_with, false);
    for (const auto& [name, group] : entries_of(poetry_["group"])) {
      const bool optional = group["optional"].value_or(false);
      add_poetry_table(group["dependencies"], optional ? add_list(name) : Strings(), extras_with, false);
    }
    for (const auto& [name, list] : entries_of(top_["dependency-groups"])) {
      append(listing_.default_lists, poetry_["group"][name]["optional"].value_or(false) ? Strings() : add_list(name));
    }
    editable_.new_index = places_.in_list(poetry_["source"], "tool.poetry.source");
    editable_.new_binding = places_.in_table(poetry_["dependencies"], "tool.poetry.dependencies");
    if (!only_adds) {
      editable_.new_declaration = editable_.new_binding;
      editable_.new_form = Declaration::Form::poetry;
    }
  }

  void add_poetry_table(TomlView table, const Strings& lists, std::map<std::string, Strings>& extras_with,
                        bool only_adds) {
    if (!table.is_table()) {
      return;
    }
    for (const auto& [key, items] : *table.as_table()) {
      const std::string name = normal_package_name(key.str());
      for (const TomlView item : name == "python" ? std::vector<TomlView>() : items_of(TomlView(items))) {
        if (only_adds && item.is_table()) {
          add_source(name, item, text_at(item["source"]), poetry_marker(item));
          listing_.more_sources[name] = places_.in_list(TomlView(items), "tool.poetry.dependencies." + name);
        } else if (!only_adds) {
          Entry& entry = add_poetry_entry(name, item);
          entry.key = items.is_array() ? std::nullopt : std::optional(places_.of(key.source()));
          entry.lists = entry.optional ? extras_with[name] : lists;
          entry.role = entry.optional && entry.lists.empty() ? Entry::Role::needed : Entry::Role::asked;
        }
      }
    }
  }

  Entry& add_poetry_entry(const std::string& name, TomlView item) {
    Entry& entry = listing_.entries.emplace_back();
    entry.name = name;
    entry.versions = versions_from_poetry(text_at(item.is_string() ? item : item["version"]));
    std::ranges::transform(items_of(item["extras"]), std::back_inserter(entry.extras),
                           [](TomlView extra) { return normal_package_name(text_at(extra)); });
    entry.marker = poetry_marker(item);
    entry.address = address_in(item);
    entry.place = places_.of(item);
    entry.form = places_.is_inline(item) ? Declaration::Form::poetry : Declaration::Form::fixed;
    entry.source = text_at(item["source"]);
    entry.optional = item["optional"].value_or(false);
    if (const std::string source = lower(entry.source); !source.empty()) {
      const auto* index =
          first_where(editable_.indexes, [&source](const auto& one) { return lower(one.name) == source; });
      entry.index = index != nullptr && !index->url.empty() ? index->url : "https://pypi.org/simple";
    }
    return entry;
  }

  TomlView top_;
  TomlView uv_;
  TomlView poetry_;
  Listing& listing_;
  Editable& editable_;
  TomlPlaces places_;
  std::string own_name_;
};

}  // namespace

void read_pyproject(const toml::table& top, Listing& listing) { PyprojectReader(top, listing).read(); }

}  // namespace whygpu
