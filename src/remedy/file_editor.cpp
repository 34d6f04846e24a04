#include "remedy/file_editor.h"

#include <span>
#include <utility>

#include <fmt/format.h>

#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "solve/solve.h"

namespace whygpu {
namespace {

using TomlFields = std::vector<std::pair<std::string, std::string>>;

std::string toml_string(const std::string& text) {
  return '"' + replace_all(replace_all(text, "\\", "\\\\"), "\"", "\\\"") + '"';
}

/// Those with an empty value are left out.
std::string toml_table(const TomlFields& fields, bool as_lines = false) {
  Strings pairs;
  for (const auto& [key, value] : fields) {
    append(pairs, value.empty() || value == "\"\"" ? Strings() : Strings{key + " = " + value});
  }
  return as_lines ? join(pairs, "\n") : "{ " + join(pairs, ", ") + " }";
}

/// The new line says which of these it needs.
bool is_for_a_build(const std::string& extra) { return contains(extra, "cuda") || extra == "cpu" || extra == "ctk"; }

struct Splice {
  Place place;
  std::string text;
};

std::size_t start_of_line(const std::string& text, std::size_t at) {
  return at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
}
std::size_t end_of_line(const std::string& text, std::size_t at) { return std::min(text.find('\n', at), text.size()); }
bool appends(const std::string& text, const Splice& splice) {
  return splice.place.begin == text.size() && splice.text.starts_with('\n');
}

/// Those on one line do, and those that change neighbouring lines.
bool are_one_edit(const std::string& text, const Splice& one, const Splice& next) {
  const bool both_change = one.place.begin < one.place.end && next.place.begin < next.place.end;
  return one.place.file == next.place.file && appends(text, one) == appends(text, next) &&
         start_of_line(text, next.place.begin) <= end_of_line(text, one.place.end) + (both_change ? 1 : 0);
}

/// Takes the first edit's splices off the list.
LineEdit merge_splices(const ManifestFile& file, std::span<const Splice>& splices) {
  const std::string& text = file.text;
  const bool at_end = appends(text, splices.front());
  const std::size_t begin = at_end ? text.size() : start_of_line(text, splices.front().place.begin);
  std::size_t done = begin;
  std::string result;
  for (bool goes_on = true; goes_on; splices = splices.subspan(1)) {
    const Splice& splice = splices.front();
    result += text.substr(done, std::max(splice.place.begin, done) - done) + splice.text;
    done = std::max(done, splice.place.end);
    goes_on = splices.size() > 1 && are_one_edit(text, splice, splices[1]);
  }
  const std::size_t end = end_of_line(text, done);
  result += text.substr(done, end - done);
  const auto lines_in = [&text](std::size_t from, std::size_t to) {
    return static_cast<std::size_t>(std::ranges::count(std::string_view(text).substr(from, to - from), '\n'));
  };
  LineEdit edit{file.name, lines_in(0, begin) + 1, at_end ? 0 : lines_in(begin, end) + 1, at_end};
  // Only at the end are empty lines new: elsewhere they are what is left of those that go.
  edit.lines = split(at_end ? trim(result, "\n") : result, "\n");
  std::erase_if(edit.lines, [at_end](const std::string& line) { return !at_end && trim(line).empty(); });
  // A line that only has others put before it stays.
  if (edit.replaced == 1 && edit.lines.size() > 1 && edit.lines.back() == text.substr(begin, end - begin)) {
    edit.lines.pop_back();
    edit.replaced = 0;
  }
  return edit;
}

class FileEditor {
 public:
  FileEditor(const Manifest& manifest, Os os)
      : manifest_(manifest),
        file_(manifest.editable.value()),
        here_(fmt::format("sys_platform == '{}'", os == Os::windows ? "win32" : "linux")) {}

  void make(const FileChange& change) {
    Requirement wanted = parse_requirement(change.requirement);
    const bool is_pip = file_.tool == Editable::Tool::pip;
    const std::string version = wanted.versions.starts_with("==") ? wanted.versions.substr(2) : "";
    const std::string built = version + (change.index.empty() ? "" : "+" + change.index);
    // With the local version in it, pip does not take an installed CPU build for the one that is asked for.
    wanted.versions = is_pip && wanted.name == "torch" && !version.empty() ? "==" + built : wanted.versions;
    const std::string index = change.index.empty() ? "" : index_name(change.index);
    bool is_asked = false;
    for (const Declaration& declared : file_.declarations) {
      if (declared.name.empty() || (declared.name != wanted.name && !has(change.in_place_of, declared.name))) {
        continue;
      }
      const bool admits = declared.name == wanted.name && declared.address.empty() && !version.empty() &&
                          satisfies(built, declared.versions);
      if (!is_asked && !wanted.name.empty()) {
        is_asked = true;
        ask_in_place_of(declared, wanted, admits, index, change.only_where);
      } else if (declared.name != wanted.name) {
        remove(declared);
      } else if (!admits && !declared.versions.empty()) {
        write(declared, {wanted.name, declared.extras, wanted.versions}, index, declared.marker);
      }
    }
    if (!is_asked && !wanted.name.empty()) {
      failed_ |= !change.only_where.empty();
      add(wanted, index);
    }
    if (!index.empty() && !is_pip && !bound_in_entry_) {
      bind(wanted.name, index);
      move_other_systems(wanted.name, index, change.published_in);
    }
    bound_in_entry_ = false;
    if (!change.first_python.empty()) {
      raise_pythons(change.first_python);
    }
  }

  std::optional<std::vector<LineEdit>> finish() {
    if (failed_) {
      return std::nullopt;
    }
    std::ranges::stable_sort(
        splices_, {}, [](const Splice& one) { return std::tuple(one.place.file, one.place.begin, one.place.end); });
    std::vector<LineEdit> edits;
    for (std::span<const Splice> rest = splices_; !rest.empty();) {
      edits.push_back(merge_splices(manifest_.files.at(file_.first_file + rest.front().place.file), rest));
    }
    std::ranges::reverse(edits);
    return edits;
  }

 private:
  /// All that goes to one opening goes under one header.
  void put(const std::optional<Opening>& opening, const std::string& text) {
    if (!opening) {
      failed_ = true;
      return;
    }
    const bool has_header = opening->before.starts_with("\n[") && !opening->as_lines;
    Splice* same =
        first_where(splices_, [&](const Splice& one) { return has_header && one.text.starts_with(opening->before); });
    if (same != nullptr) {
      same->text += text + opening->after;
    } else {
      splices_.push_back({opening->place, opening->before + text + opening->after});
    }
    if (opening->end_of_list) {
      splices_.push_back({*opening->end_of_list, "]"});
    }
  }

  void put(const std::optional<Opening>& opening, const TomlFields& fields) {
    put(opening, toml_table(fields, opening && opening->as_lines));
  }

  void raise_pythons(const Version& first) {
    std::string pythons = ">=" + first.text();
    for (const Clause& clause : split_clauses(file_.pythons)) {
      pythons += clause.is_upper_bound() ? "," + clause.test + clause.bound : "";
    }
    splices_.push_back({file_.place_of_pythons.value(), toml_string(pythons)});
  }

  /// Has the file name that folder of PyTorch's index.
  std::string index_name(const std::string& build) {
    const bool is_new = !std::exchange(has_index_, true);
    const std::string url = std::string(kPytorchIndex) + build;
    const auto is_it = [&build](const Editable::Index& one) {
      return one.build == build && !contains(one.url, "nightly");
    };
    if (file_.tool == Editable::Tool::pip) {
      if (is_new) {
        name_only_index(url, is_it);
      }
      return build;
    }
    if (const auto* known = first_where(file_.indexes, is_it);
        known != nullptr && !known->name.empty() && !contains(known->name, "?")) {
      return known->name;
    }
    std::string name = "pytorch-" + build;
    const bool is_uv = file_.tool == Editable::Tool::uv;
    if (is_new) {
      put(file_.new_index, TomlFields{{"name", toml_string(name)},
                                      {"url", toml_string(url)},
                                      is_uv ? std::pair("explicit", "true") : std::pair("priority", "\"explicit\"")});
    }
    return name;
  }

  /// Another of PyTorch's would win for some add-ons.
  template <class Test>
  void name_only_index(const std::string& url, Test is_it) {
    bool is_named = std::ranges::any_of(file_.indexes, is_it);
    for (const Editable::Index& index : file_.indexes) {
      if (!index.build.empty() && !is_it(index)) {
        splices_.push_back({index.place, std::exchange(is_named, true) ? "" : "--extra-index-url " + url});
      }
    }
    if (!is_named) {
      splices_.push_back({{}, "--extra-index-url " + url + "\n"});
    }
  }

  void ask_in_place_of(const Declaration& declared, Requirement wanted, bool admits, const std::string& index,
                       const std::string& only_where) {
    const auto has_extra = [&declared](const std::string& extra) { return has(declared.extras, extra); };
    const bool is_pinned = std::ranges::any_of(split_clauses(declared.versions), &Clause::pins);
    const bool lacks_local = contains(wanted.versions, "+") && !contains(declared.versions, "+");
    const bool needs_source = lacks_local || (declared.form == Declaration::Form::poetry && !index.empty());
    if (admits && is_pinned && std::ranges::all_of(wanted.extras, has_extra) &&
        (!has(declared.extras, "ctk") || has(wanted.extras, "ctk")) && !needs_source && only_where.empty()) {
      return;
    }
    for (const std::string& extra : declared.name == wanted.name ? declared.extras : Strings()) {
      if (!is_for_a_build(extra)) {
        add_once(wanted.extras, extra);
      }
    }
    wanted.versions = only_where.empty() ? wanted.versions : declared.versions;
    const std::string both =
        declared.marker.empty() ? only_where : fmt::format("({}) and {}", declared.marker, only_where);
    write(declared, wanted, index, only_where.empty() ? declared.marker : both);
  }

  static std::string requirement_text(const Requirement& wanted, const std::string& marker) {
    return wanted.name + (wanted.extras.empty() ? "" : "[" + join(wanted.extras, ",") + "]") + wanted.versions +
           (marker.empty() ? "" : "; " + marker);
  }

  /// `alone` if no other value for the package stands beside it. The other systems then keep their index.
  std::string poetry_value(const Requirement& wanted, const std::string& index, const std::string& marker,
                           bool optional, bool alone) {
    Strings extras;
    std::ranges::transform(wanted.extras, std::back_inserter(extras), toml_string);
    const std::string version = toml_string(wanted.versions.empty() ? "*" : trim(wanted.versions, "="));
    const auto table = [&](const std::string& source, const std::string& where) {
      return toml_table({{"version", version},
                         {"extras", extras.empty() ? "" : "[" + join(extras, ", ") + "]"},
                         {"source", toml_string(source)},
                         {"markers", toml_string(where)},
                         {"optional", optional ? "true" : ""}});
    };
    bound_in_entry_ = true;
    if (alone && !index.empty() && marker.empty()) {
      return fmt::format("[{}, {}]", table(index, here_), table("", replace_all(here_, "==", "!=")));
    }
    return alone && index.empty() && marker.empty() && extras.empty() && !optional ? version : table(index, marker);
  }

  void write(const Declaration& declared, const Requirement& wanted, const std::string& index,
             const std::string& marker) {
    if (declared.form == Declaration::Form::requirement) {
      const bool is_pip = file_.tool == Editable::Tool::pip;
      // A line that names macOS is meant to work there, where no such build exists.
      const bool keeps_mac =
          (wanted.name != declared.name || contains(wanted.versions, "+")) && contains(lower(marker), "darwin") &&
          evaluate_marker(marker, {{"sys_platform", "darwin"}, {"platform_system", "Darwin"}}) == Truth::yes;
      Strings texts = {requirement_text(wanted, keeps_mac ? "(" + marker + ") and sys_platform != 'darwin'" : marker)};
      append(texts, keeps_mac ? Strings{requirement_text({declared.name, declared.extras, declared.versions},
                                                         "sys_platform == 'darwin'")}
                              : Strings());
      for (std::string& text : texts) {
        text = is_pip ? text : toml_string(text);
      }
      splices_.push_back({declared.place, join(texts, is_pip ? "\n" : ", ")});
      return;
    }
    failed_ |= declared.form == Declaration::Form::fixed || (declared.name != wanted.name && !declared.key);
    if (declared.key && declared.name != wanted.name) {
      splices_.push_back({*declared.key, wanted.name});
    }
    splices_.push_back(
        {declared.place, poetry_value(wanted, index.empty() ? declared.source : index, marker, declared.optional,
                                      declared.key.has_value() && declared.source.empty())});
  }

  void remove(const Declaration& declared) {
    const std::string& text = manifest_.files.at(file_.first_file + declared.place.file).text;
    Place place = declared.place;
    place.begin = declared.key ? declared.key->begin : place.begin;
    if (const std::size_t next = text.find_first_not_of(' ', place.end); next < text.size() && text[next] == ',') {
      place.end = next + 1;
    }
    failed_ |= declared.form != Declaration::Form::requirement && !declared.key;
    splices_.push_back({place, ""});
  }

  void add(const Requirement& wanted, const std::string& index) {
    if (file_.tool == Editable::Tool::pip) {
      const std::size_t end = manifest_.files.front().text.size();
      splices_.push_back({{.begin = end, .end = end}, "\n" + requirement_text(wanted, "")});
    } else if (file_.new_form == Declaration::Form::poetry) {
      put(file_.new_declaration, wanted.name + " = " + poetry_value(wanted, index, "", false, true));
    } else {
      put(file_.new_declaration, toml_string(requirement_text(wanted, "")));
    }
  }

  void bind(const std::string& name, const std::string& index) {
    const bool is_uv = file_.tool == Editable::Tool::uv;
    const auto found = file_.bindings.find(name);
    const Editable::Binding binding = found != file_.bindings.end() ? found->second : Editable::Binding();
    const TomlFields fields = {{is_uv ? "index" : "source", toml_string(index)},
                               {is_uv ? "marker" : "markers", toml_string(binding.exists ? binding.marker : here_)},
                               {"extra", toml_string(binding.extra)},
                               {"group", toml_string(binding.group)}};
    if (found == file_.bindings.end()) {
      // Poetry installs a package only where one of its values holds.
      const std::string elsewhere = toml_table({{"markers", toml_string(replace_all(here_, "==", "!="))}});
      put(file_.new_binding,
          name + " = " + (is_uv ? toml_table(fields) : "[" + toml_table(fields) + ", " + elsewhere + "]"));
    } else if (binding.index != index) {
      put(binding.opening, fields);
    }
  }

  void move_other_systems(const std::string& name, const std::string& index, const Strings& published_in) {
    const bool is_uv = file_.tool == Editable::Tool::uv;
    const auto [first, last] = file_.bindings_elsewhere.equal_range(name);
    for (const auto& [package, binding] : std::vector<std::pair<std::string, Editable::Binding>>(first, last)) {
      const auto* old = first_where(file_.indexes, [&at = binding.index](const auto& one) { return one.name == at; });
      if (old != nullptr && old->build.starts_with("cu") && !published_in.empty() && !has(published_in, old->build)) {
        put(binding.opening, TomlFields{{is_uv ? "index" : "source", toml_string(index)},
                                        {is_uv ? "marker" : "markers", toml_string(binding.marker)}});
      }
    }
  }

  const Manifest& manifest_;
  const Editable& file_;
  std::string here_;
  std::vector<Splice> splices_;
  bool has_index_ = false;
  bool bound_in_entry_ = false;
  bool failed_ = false;
};

}  // namespace

std::optional<std::vector<LineEdit>> edit_file(const Manifest& manifest, Os os,
                                               const std::vector<FileChange>& changes) {
  if (!manifest.editable) {
    return std::nullopt;
  }
  FileEditor editor(manifest, os);
  for (const FileChange& change : changes) {
    editor.make(change);
  }
  return editor.finish();
}

}  // namespace whygpu
