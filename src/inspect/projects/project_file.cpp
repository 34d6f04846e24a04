// The file is one question, whose answer is records of five fields. So a snapshot holds no address, and no name that
// the environment does not show.
#include "inspect/projects/project_file.h"

#include <re2/re2.h>

#include "inspect/packages/requirements.h"
#include "inspect/packages/survey.h"
#include "manifest/toml_values.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

constexpr std::size_t kProjectFields = 5;

class ProjectRecords {
 public:
  ProjectRecords(const Python& python, const toml::table& file) : python_(python) {
    const TomlView top(file);
    const TomlView poetry = top["tool"]["poetry"];
    name_ = normal_package_name(top["project"]["name"].value_or(text_at(poetry["name"])));
    add({"project", top["project"] || poetry ? "own" : "",
         top["project"]["requires-python"].value_or(versions_from_poetry(text_at(poetry["dependencies"]["python"]))),
         matters(name_) ? name_ : ""});
    add_list(top["project"]["dependencies"], "");
    add_list(top["tool"]["uv"]["dev-dependencies"], "--dev");
    for (const auto& [extra, list] : entries_of(top["project"]["optional-dependencies"])) {
      add_list(list, "--optional=" + extra);
    }
    for (const auto& [group, list] : entries_of(top["dependency-groups"])) {
      add_list(list, "--group=" + group);
    }
    add_poetrys(poetry["dependencies"], "");
    add_poetrys(poetry["dev-dependencies"], "--group=dev");
    for (const auto& [group, table] : entries_of(poetry["group"])) {
      add_poetrys(table["dependencies"], "--group=" + group);
    }
    add_uv_sources(top["tool"]["uv"]["sources"]);
    for (const TomlView indexes : {top["tool"]["uv"]["index"], poetry["source"]}) {
      for (const TomlView index : items_of(indexes)) {
        static const RE2 build(R"(/(cpu|cu\d+)/?$)");
        std::string last;
        if (RE2::PartialMatch(text_at(index["url"]), build, &last)) {
          add({"index", text_at(index["name"]), last});
        }
      }
    }
  }

  const std::string& name() const { return name_; }
  const Strings& fields() const { return fields_; }

 private:
  void add(Strings record) {
    record.resize(kProjectFields);
    append(fields_, record);
  }

  bool matters(const std::string& name) const {
    return python_.package(name) != nullptr || framework_with_package(name) != nullptr;
  }

  void add_list(TomlView list, const std::string& option) {
    for (const TomlView item : items_of(list)) {
      const std::string text = text_at(item);
      if (const std::string name = parse_requirement(text).name; matters(name)) {
        add({"dependency", name, contains(text, "@") ? name : text, option});
        if (contains(text, "@")) {
          add({"source", name});
        }
      }
    }
  }

  void add_poetrys(TomlView table, const std::string& option) {
    for (const auto& [key, entry] : entries_of(table)) {
      const std::string name = normal_package_name(key);
      if (!matters(name)) {
        continue;
      }
      Strings extras;
      std::ranges::transform(items_of(entry["extras"]), std::back_inserter(extras), text_at);
      const bool is_plain = !entry.is_array() && !entry["url"] && !entry["path"] && !entry["git"] && !entry["optional"];
      // An entry without a version only adds to one in the standard lists.
      if (!is_plain || entry.is_string() || entry["version"]) {
        const std::string marker = text_at(entry["markers"]);
        add({"dependency", name,
             name + (extras.empty() ? "" : "[" + join(extras, ",") + "]") +
                 versions_from_poetry(text_at(entry.is_string() ? entry : entry["version"])) +
                 (marker.empty() ? "" : "; " + marker),
             option});
      }
      if (!is_plain || entry["source"]) {
        add({"source", name, is_plain ? text_at(entry["source"]) : "", option});
      }
    }
  }

  void add_uv_sources(TomlView table) {
    for (const auto& [key, sources] : entries_of(table)) {
      for (const TomlView one : matters(normal_package_name(key)) ? items_of(sources) : std::vector<TomlView>()) {
        add({"source", normal_package_name(key), one["group"] ? "" : text_at(one["index"]), text_at(one["marker"]),
             text_at(one["extra"])});
      }
    }
  }

  const Python& python_;
  std::string name_;
  Strings fields_;
};

/// A sync would put such a CPU build back over the GPU build that has replaced it.
Strings records_of_brought_builds(System& system, const Python& python, const std::string& project) {
  const auto is_cpu_build = [&python](const std::string& name) {
    const auto* framework = framework_with_package(name);
    return framework != nullptr && has(framework->cpu_packages, name) && python.package(name) != nullptr;
  };
  Strings fields;
  if (std::ranges::none_of(python.packages, is_cpu_build, &Package::name)) {
    return fields;
  }
  for (const Package& package : python.packages) {
    const bool is_other = framework_with_package(package.name) == nullptr && package.name != project;
    for (const Requirement& one : is_other ? plain_requirements(system, python, package) : std::vector<Requirement>()) {
      append(fields, is_cpu_build(one.name) ? Strings{"brought", one.name, package.name, "", ""} : Strings());
    }
  }
  return fields;
}

Strings project_records(System& system, const Python& python, const std::string& text) {
  try {
    const ProjectRecords records(python, parse_as_ascii(text));
    Strings fields = records.fields();
    static const RE2 uv_table(R"((?m)^\s*\[\s*tool\.uv\s*\])");
    append(fields, RE2::PartialMatch(text, uv_table) ? Strings{"uv", "", "", "", ""} : Strings());
    append(fields, records_of_brought_builds(system, python, records.name()));
    return fields;
  } catch (const toml::parse_error&) {
    return {};
  }
}

}  // namespace

void read_project_file(System& system, const Python& python, Project& project) {
  const auto take = [&](const std::string& text) { return project_records(system, python, text); };
  const Strings fields = system.excerpt(project.file, {"dependencies", take, kTextLimit, true}).or_empty();
  for (std::size_t at = 0; at + kProjectFields <= fields.size(); at += kProjectFields) {
    const std::string& kind = fields[at];
    const std::string& name = fields[at + 1];
    if (kind == "project") {
      project.has_dependencies = !name.empty();
      project.pythons = fields[at + 2];
      project.package = fields[at + 3];
    } else if (kind == "dependency") {
      project.dependencies.push_back({name, fields[at + 2], fields[at + 3]});
    } else if (kind == "source") {
      project.sources.push_back({name, fields[at + 2], fields[at + 3], fields[at + 4]});
    } else if (kind == "index") {
      project.indexes[name] = fields[at + 2];
    } else if (kind == "brought") {
      project.brought_by.try_emplace(name, fields[at + 2]);
    }
    project.has_uv_table |= kind == "uv";
  }
}

}  // namespace whygpu
