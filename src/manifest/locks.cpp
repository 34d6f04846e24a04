// uv.lock, poetry.lock and pylock.toml.

#include <fmt/format.h>
#include <unordered_map>

#include "manifest/readers.h"
#include "manifest/toml_listing.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

constexpr const char* kPypi = "https://pypi.org/simple";

Strings normal_names(TomlView list) {
  Strings names;
  for (const TomlView item : items_of(list)) {
    names.push_back(normal_package_name(text_at(item)));
  }
  return names;
}

Entry& add_locked(TomlView package, Listing& listing) {
  Entry& entry = listing.entries.emplace_back();
  entry.name = normal_package_name(text_at(package["name"]));
  entry.versions = package["version"] ? "==" + text_at(package["version"]) : "";
  entry.place.line = (package["name"] ? package["name"] : package).node()->source().begin.line;
  entry.form = Declaration::Form::fixed;
  if (entry.name.empty()) {
    refuse_line(listing.files.front(), entry.place.line, "this package has no name");
  }
  return entry;
}

/// Where there is source code too, an installer that finds no wheel goes on with that.
void add_wheel_names(TomlView files, Entry& entry) {
  for (const TomlView file : bears_on_gpu(entry.name) ? items_of(files) : std::vector<TomlView>()) {
    for (const char* key : {"file", "name", "filename", "url", "path"}) {
      if (file[key]) {
        entry.wheels.push_back(file_in_address(text_at(file[key])));
        break;
      }
    }
  }
  if (!std::ranges::all_of(entry.wheels, [](const std::string& name) { return name.ends_with(".whl"); })) {
    entry.wheels.clear();
  }
}

std::string uv_source_of(TomlView package) {
  const auto fields = entries_of(package["source"]);
  const auto* place = first_where(fields, [](const auto& field) { return field.first != "subdirectory"; });
  return place != nullptr ? text_at(place->second) : "";
}

/// uv names a dependency's version and source only where the lock has several.
class UvGraph {
 public:
  explicit UvGraph(const std::vector<TomlView>& packages) : packages_(packages) {
    for (std::size_t at = 0; at < packages.size(); ++at) {
      by_name_[text_at(packages[at]["name"])].push_back(at);
    }
  }

  void add_needs(TomlView list, const std::string& only_with, Entry& entry) const {
    constexpr std::size_t kMostOfAName = 1000;
    for (const TomlView need : items_of(list)) {
      const auto named = by_name_.find(text_at(need["name"]));
      if (named == by_name_.end() || named->second.size() > kMostOfAName) {
        continue;
      }
      const std::size_t* found = first_where(named->second, [&](std::size_t at) {
        return (!need["version"] || text_at(need["version"]) == text_at(packages_[at]["version"])) &&
               (!need["source"] || uv_source_of(need) == uv_source_of(packages_[at]));
      });
      if (found != nullptr) {
        entry.needs.push_back({*found, text_at(need["marker"]), normal_names(need["extra"]), only_with});
      }
    }
  }

 private:
  const std::vector<TomlView>& packages_;
  std::unordered_map<std::string, std::vector<std::size_t>> by_name_;
};

/// `uv sync` installs the project in the lock's own folder or, where there is none, each member of the workspace.
bool is_uv_project(TomlView package, const Strings& members, bool has_root) {
  return has_root ? uv_source_of(package) == "." : has(members, text_at(package["name"]));
}

}  // namespace

void read_uv_lock(const toml::table& top, Listing& listing) {
  listing.kind = Manifest::Kind::uv_lock;
  listing.is_resolved = true;
  listing.pythons = text_at(top["requires-python"]);
  listing.default_lists = {"dev"};
  std::ranges::transform(items_of(top["supported-markers"]), std::back_inserter(listing.systems), text_at);
  const std::vector<TomlView> packages = items_of(top["package"]);
  const UvGraph graph(packages);
  const Strings members = normal_names(top["manifest"]["members"]);
  const bool has_root = std::ranges::any_of(packages, [](TomlView one) { return uv_source_of(one) == "."; });
  for (const TomlView package : packages) {
    Entry& entry = add_locked(package, listing);
    const bool is_project = is_uv_project(package, members, has_root);
    // The lock of a script has no project.
    const bool all_count = !has_root && members.empty();
    entry.role = is_project ? Entry::Role::project : (all_count ? Entry::Role::asked : Entry::Role::needed);
    (package["source"]["registry"] ? entry.index : entry.address) = uv_source_of(package);
    add_wheel_names(package["sdist"] ? TomlView() : package["wheels"], entry);
    graph.add_needs(package["dependencies"], "", entry);
    for (const auto& [table, kind] : {std::pair("optional-dependencies", "extra"), {"dev-dependencies", "group"}}) {
      for (const auto& [list, needs] : entries_of(package[table])) {
        graph.add_needs(needs, list, entry);
        if (is_project) {
          listing.lists[list] = fmt::format("{}-{}-{}-{}", kind, entry.name.size(), entry.name, list);
        }
      }
    }
  }
}

void read_poetry_lock(const toml::table& top, Listing& listing) {
  listing.kind = Manifest::Kind::poetry_lock;
  listing.is_resolved = true;
  listing.pythons = versions_from_poetry(text_at(top["metadata"]["python-versions"]));
  listing.lacks_markers = Version::of(text_at(top["metadata"]["lock-version"])) < Version{2, 1};
  std::unordered_map<std::string, Strings> extras_with;
  for (const auto& [key, members] : entries_of(top["extras"])) {
    const std::string extra = normal_package_name(key);
    listing.lists[extra] = extra;
    for (const TomlView member : items_of(members)) {
      extras_with[parse_requirement(text_at(member)).name].push_back(extra);
    }
  }
  for (const TomlView package : items_of(top["package"])) {
    Entry& entry = add_locked(package, listing);
    const std::string url = text_at(package["source"]["url"]);
    const bool is_index = url.empty() || text_at(package["source"]["type"]) == "legacy";
    (is_index ? entry.index : entry.address) = url.empty() ? kPypi : url;
    add_wheel_names(package["files"] ? package["files"] : top["metadata"]["files"][entry.name], entry);
    // `poetry install` takes every group, so the marker of any one will do.
    Strings markers;
    for (const auto& [group, marker] : entries_of(package["markers"])) {
      markers.push_back("(" + text_at(marker) + ")");
    }
    entry.marker = markers.size() == items_of(package["groups"]).size() && !markers.empty()
                       ? join(markers, " or ")
                       : text_at(package["markers"]);
    if (listing.lacks_markers && package["optional"].value_or(false)) {
      entry.lists = extras_with[entry.name];
      entry.role = entry.lists.empty() ? Entry::Role::needed : Entry::Role::asked;
    }
  }
}

void read_pylock(const toml::table& top, Listing& listing) {
  listing.kind = Manifest::Kind::pylock;
  listing.is_resolved = true;
  listing.pythons = text_at(top["requires-python"]);
  listing.default_lists = normal_names(top["default-groups"]);
  std::ranges::transform(items_of(top["environments"]), std::back_inserter(listing.systems), text_at);
  for (const char* key : {"extras", "dependency-groups"}) {
    for (const std::string& list : normal_names(top[key])) {
      listing.lists[list] = list;
    }
  }
  for (const TomlView package : items_of(top["packages"])) {
    Entry& entry = add_locked(package, listing);
    entry.marker = text_at(package["marker"]);
    for (const char* kind : {"vcs", "directory", "archive"}) {
      entry.address += package[kind]["url"].value_or(text_at(package[kind]["path"]));
    }
    // pip writes no index, and the wheels' address then tells it.
    const std::string wheel = text_at(package["wheels"][0]["url"]);
    const std::string folder = wheel.substr(0, wheel.rfind('/'));
    entry.index = package["index"].value_or(build_of_index(folder).empty() ? std::string(kPypi) : folder);
    add_wheel_names(package["sdist"] ? TomlView() : package["wheels"], entry);
  }
}

}  // namespace whygpu
