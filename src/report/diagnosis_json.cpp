#include <nlohmann/json.hpp>

#include "cuda/gpus.h"
#include "report/diagnosis.h"
#include "report/log_lines.h"
#include "report/machine.h"

namespace whygpu {
namespace {

/// `names` are in the order of the enumeration.
template <class Enum>
std::string_view enum_name(Enum value, std::initializer_list<std::string_view> names) {
  return names.begin()[static_cast<int>(value)];
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }
Json version_or_null(const Fact<Version>& fact) { return fact ? Json(fact->value.text()) : Json(); }

template <class Range, class Convert>
Json json_list(const Range& items, Convert convert) {
  Json list = Json::array();
  for (const auto& item : items) {
    list.push_back(convert(item));
  }
  return list;
}

Json fix_json(const Advice& fix, Shell shell) {
  Json json = {{"summary", fix.summary},
               {"commands", fix.commands},
               {"shell", enum_name(shell, {"sh", "cmd", "powershell", "fish", "powershell"})},
               {"automatic", fix.automatic},
               {"then", text_or_null(fix.then)},
               {"lines", fix.lines}};
  for (const LineEdit& edit : fix.edits) {
    json["edits"].push_back({{"file", edit.file},
                             {"line", edit.at_end ? Json() : Json(edit.line)},
                             {"replaces", edit.replaced},
                             {"lines", edit.lines}});
    json["lines"].insert(json["lines"].begin(), json["edits"].back()["lines"].begin(),
                         json["edits"].back()["lines"].end());
  }
  return json;
}

Json finding_json(const Facts& facts, const Finding& finding) {
  const Shell shell = facts.machine.host.shell;
  Json json = {
      {"cause", finding.cause.name()},
      {"severity", name_of(finding.severity)},
      {"certainty", name_of(finding.certainty)},
      {"framework", framework_field(facts, finding.framework)},
      {"package", text_or_null(finding.package)},
      {"summary", finding.summary},
      {"evidence", json_list(finding.evidence, [](const Evidence& one) { return one.label + ": " + one.text; })},
      {"notes", finding.notes},
      {"fixes", json_list(finding.advice, [shell](const Advice& fix) { return fix_json(fix, shell); })}};
  if (finding.place && facts.manifest) {
    json["file"] = facts.manifest->files.at(finding.place->file).name;
    json["line"] = finding.place->line;
  }
  return json;
}

Json manifest_json(const Manifest& manifest) {
  const auto pick_json = [&manifest](const Pick& pick) {
    return Json{{"name", pick.name},
                {"version", text_or_null(pick.version)},
                {"index", text_or_null(pick.index)},
                {"file", manifest.files.at(pick.place.file).name},
                {"line", pick.place.line == 0 ? Json() : Json(pick.place.line)},
                {"assumed", pick.guesses}};
  };
  return {{"file", manifest.files.front().name},
          {"format", enum_name(manifest.kind, {"requirements", "pyproject", "uv-lock", "poetry-lock", "pylock"})},
          {"resolved", manifest.is_resolved},
          {"judged_for", manifest.judged_for},
          {"packages", json_list(manifest.picks, pick_json)}};
}

Json load_json(const LoadAttempt& load) {
  Json json = {{"name", load.name},
               {"path", text_or_null(load.outcome == Outcome::not_found ? "" : load.path)},
               {"requester", text_or_null(load.requester)},
               {"stage", enum_name(load.stage, {"import", "gpu", "first-use", "optional"})},
               {"outcome", enum_name(load.outcome, {"loaded", "blocked", "not-found", "wrong-architecture", "damaged",
                                                    "version-missing", "symbol-missing", "too-old", "unknown"})},
               {"rule", name_of(load.rule)}};
  if (load.copies) {
    json["copies"] = json_list(load.copies->value, [](const LibraryCopy& copy) { return copy.path; });
  }
  return json;
}

Json framework_json(const Framework& framework) {
  const Build& build = framework.build;
  const GpuCode code = build.gpu_code ? build.gpu_code->value : GpuCode();
  Json json = {{"name", framework.name},
               {"installed", framework.installed},
               {"version", text_or_null(build.version ? build.version->value : "")},
               {"folder", text_or_null(build.folder)},
               {"build", build.kind ? Json(enum_name(build.kind->value, {"cuda", "cpu", "other-gpu"})) : Json()},
               {"cuda", version_or_null(build.cuda)},
               {"cudnn", version_or_null(build.cudnn)},
               {"cubins", json_list(code.cubins, target_name)},
               {"ptx", json_list(code.ptx, target_name)},
               {"repaired_by", text_or_null(framework.repaired_by)},
               {"loads", json_list(framework.loads, load_json)},
               {"libraries", framework.libraries}};
  if (build.amd_targets) {
    json["amd_targets"] = build.amd_targets->value;
  }
  if (build.rocblas_targets) {
    json["rocblas_targets"] = build.rocblas_targets->value;
  }
  return json;
}

Json python_json(const Python& python) {
  return {
      {"executable", text_or_null(python.executable)},
      {"version", version_or_null(python.version)},
      {"kind", enum_name(python.kind, {"system", "venv", "uv", "conda", "pyenv", "embedded"})},
      {"prefix", text_or_null(python.prefix)},
      {"path", json_list(python.path, [](const PythonPathEntry& entry) { return entry.folder; })},
      {"unfollowed", python.unfollowed},
      {"project", python.project ? Json{{"tool", python.project->command()}, {"file", python.project->file}} : Json()},
      {"of_working_folder", python.in_place_of.has_value()}};
}

Json installation_json(const Installation& installation) {
  return {{"kind", enum_name(installation.kind, {"toolkit", "conda", "wheels", "folder"})},
          {"root", installation.root},
          {"cuda", text_or_null(installation.cuda ? installation.cuda->text() : "")}};
}

}  // namespace

Json framework_field(const Facts& facts, const std::string& name) {
  const Framework* about = facts.framework(name);
  if (about != nullptr && about->gpu_package) {
    const bool is_hosts = about->is_addon() ||
                          (facts.host_of(*about) != nullptr && package_traits(name).imports.empty() &&
                           package_traits(name).may_import.empty()) ||
                          !about->gpu_package->wanted_by_host.empty();
    return text_or_null(is_hosts ? about->gpu_package->host : "");
  }
  return text_or_null(name == "program" ? "" : name);
}

std::string_view name_of(Severity severity) { return enum_name(severity, {"error", "warning", "note"}); }
std::string_view name_of(Certainty certainty) { return enum_name(certainty, {"certain", "likely", "possible"}); }
std::string_view name_of(Verdict verdict) { return enum_name(verdict, {"ok", "problem", "unrelated", "unknown"}); }

Json diagnosis_json(const Diagnosis& diagnosis, const Facts& facts) {
  Json frameworks = Json::array();
  Json packages = Json::array();
  for (const Framework& one : facts.frameworks) {
    Json json = framework_json(one);
    if (one.gpu_package) {
      json["host"] = framework_field(facts, one.name);
    } else if (one.is_program()) {
      json["back_end"] = text_or_null(one.back_end);
    }
    (one.gpu_package ? packages : frameworks).push_back(std::move(json));
  }
  const auto unjudged_json = [](const auto& one) {
    return Json{{"name", one.first.name}, {"version", one.first.version}, {"why", one.second}};
  };
  Json json = {
      {"schema", kJsonSchema},
      {"verdict", name_of(diagnosis.verdict)},
      {"summary", diagnosis.summary},
      {"findings", json_list(diagnosis.findings, [&facts](const Finding& one) { return finding_json(facts, one); })},
      {"unchecked", diagnosis.unchecked},
      {"facts",
       {{"machine", machine_json(facts.machine)},
        {"log", facts.log ? log_json(*facts.log) : Json()},
        {"python", facts.python ? python_json(*facts.python) : Json()},
        {"frameworks", frameworks},
        {"packages", packages},
        {"not_judged", json_list(facts.not_judged, unjudged_json)},
        {"installations", facts.installations ? json_list(facts.installations->value, installation_json) : Json()}}}};
  if (facts.manifest) {
    json["facts"]["requirements"] = manifest_json(*facts.manifest);
  }
  return json;
}

}  // namespace whygpu
