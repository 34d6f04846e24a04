#include "cuda/library_names.h"
#include "data/messages.h"
#include "logs/extract.h"

namespace whygpu {
namespace {

/// The framework that the line names, or else the one that the text is about; empty for none.
std::string framework_in(const Sighting& line, const Facts& facts) {
  const auto* row = first_where(data::kFrameworks, [module = line["module"]](const auto& one) {
    return !module.empty() && (module == one.module || module == one.plugins);
  });
  return row != nullptr                          ? std::string(row->name)
         : facts.frameworks.front().is_program() ? ""
                                                 : facts.frameworks.front().name;
}

std::vector<KnownMessage> known_messages(const Scan& scan, const Facts& facts) {
  std::vector<KnownMessage> messages;
  for (const Sighting& line : scan) {
    if (!line.message) {
      continue;
    }
    const data::MessagesRow& row = data::kMessages[*line.message];
    if (row.unless_work_goes_on && facts.log.value().progress) {
      continue;
    }
    const std::string package = !row.about.empty()      ? std::string(row.about)
                                : row.remedy == "addon" ? addon_in(line, scan)
                                                        : "";
    const std::vector<Gpu> gpus = facts.machine.usable_gpus();
    const auto filled = [&](std::string_view written) {
      std::string text = replace_all(std::string(written), "{card}", gpus.empty() ? "this GPU" : gpus.front().name);
      text = replace_all(text, "{about}", package.empty() ? "a package" : package);
      for (const auto& [name, value] : line.values) {
        text = replace_all(text, "{" + name + "}", value);
      }
      return text;
    };
    KnownMessage& message = messages.emplace_back(
        KnownMessage{*line.message, line.quote, filled(row.summary), filled(row.why), filled(row.fix)});
    message.package = package;
    message.version = Version::parse(line["version"]);
    const std::string framework = framework_in(line, facts);
    for (const std::string_view command : row.commands) {
      if (!framework.empty() || !contains(command, "{framework}")) {
        message.commands.push_back(replace_all(std::string(command), "{framework}", framework));
      }
    }
  }
  std::ranges::stable_sort(messages, {}, &KnownMessage::row);
  return messages;
}

/// The message is in the user's language, and may have no number. "Not found" is by far the commonest.
int windows_error_in(const Scan& scan) {
  constexpr int kModuleNotFound = 126;
  const Sighting* error = first_of(scan, {"windows-error"});
  return error == nullptr ? kModuleNotFound
                          : static_cast<int>(to_integer((*error)["value"] + (*error)["code"]).value_or(0));
}

void read_failed_loads(const Scan& scan, const Framework& framework, Symptoms& symptoms) {
  symptoms.import_failed =
      shows(scan, {"import-failed", "bundled-dll-failed", "symbol-missing"}) ||
      first_where(framework.loads, [](const auto& one) { return one.failed() && one.stage == Stage::import; });
  for (const Sighting* line : every(scan, {"symbol-missing", "load-failed", "import-failed"})) {
    symptoms.failed_addon = symptoms.failed_addon.empty() ? addon_in(*line, scan) : symptoms.failed_addon;
  }
  const bool explained = shows(scan, {"import-message", "illegal-instruction"});
  const Sighting* dll = first_of(scan, {"bundled-dll-failed"});
  if (dll = dll != nullptr ? dll : first_of(scan, {"import-failed"}); dll != nullptr && !explained) {
    symptoms.failed_dll = {dll->quote, (*dll)["library"], windows_error_in(scan)};
  }
  const auto is_unexplained_symbol = [&scan](const Sighting& one) {
    return means(one, {"symbol-missing"}) &&
           !first_where(scan, [&one](const auto& other) { return other.message && other.first == one.first; });
  };
  if (const Sighting* line = first_where(scan, is_unexplained_symbol)) {
    symptoms.missing_symbol = {line->quote, (*line)["symbol"], library_in(*line), library_in(*line, "needed"),
                               contains(line->quote.text, "/nvidia/")};
  }
  if (const Sighting* line = first_of(scan, {"version-refused"})) {
    const std::string name = (*line)["value"] + (*line)["component"];
    const auto* component = first_where(data::kComponents, [&name](const auto& row) { return row.name == name; });
    symptoms.refused_version = {line->quote, std::string(name == "cuda" ? "CUDA" : component->title),
                                replace_all((*line)["wanted"], ",", "."), replace_all((*line)["found"], ",", ".")};
  }
  if (const Sighting* line = first_of(scan, {"libraries-skipped", "provider-failed", "component-missing"})) {
    symptoms.unnamed_library_failed = line->quote;
    symptoms.cusparse_failed = (*line)["component"] == "cusparse";
  }
  for (const Sighting* line : every(scan, {"runtime-placeholder", "runtime-missing"})) {
    symptoms.runtime_note = symptoms.runtime_note.empty() ? line->note : symptoms.runtime_note;
    if (!symptoms.runtime_missing && line->role == Sighting::Role::fault) {
      symptoms.runtime_missing = line->quote;
    }
  }
  const auto lacks_package = [](const Sighting& one) {
    return means(one, {"not-installed"}) && one["tail"].starts_with('\'');
  };
  if (const Sighting* line = first_where(scan, lacks_package)) {
    symptoms.module_not_found = line->quote;
    symptoms.absent_module = (*line)["module"];
  }
}

}  // namespace

Symptoms extract_symptoms(const Scan& scan, const Facts& facts) {
  const auto sign = [&scan](Meanings meanings) { return sign_of(first_of(scan, meanings)); };
  Symptoms symptoms{
      .messages = known_messages(scan, facts),
      .no_build_offered = sign({"no-build-offered"}),
      .illegal_instruction = sign({"illegal-instruction"}),
      .vc_runtime_missing = sign({"vc-runtime-missing"}),
      .cudnn_mixed = sign({"cudnn-mixed"}),
      .cudnn_part_failed = sign({"cudnn-part-failed"}),
      .all_libraries_tried = shows(scan, {"libraries-skipped"}),
      .cpu_build = sign({"build-cpu"}),

      .gpu_not_listed = sign({"gpu-not-listed"}),
      .only_cpu_listed = sign({"cpu-listed"}),
      .fell_back_beside_gpu = sign({"jax-fell-back"}),
      .gpu_once_listed = shows(scan, {"gpu-listed"}),
      .silent_about_cuda = shows(scan, {"source-line"}) && !shows(scan, {"runtime-missing", "runtime-placeholder"}),
      .no_driver_library = sign({"no-driver-library"}),
      .cuda_error = sign({"cuda-error"}),
      .access_error = sign({"nvml-error", "nodes-denied"}),
      .driver_refused = sign({"driver-too-old"}),
      .driver_suspected = sign({"driver-suspected"}),
      .container_hook_failed = sign({"container-hook"}),
      .smi_is_silent = shows(scan, {"smi-silent"}),
      .asks_for_cuda = sign({"asks-for-cuda"}),
      .no_other_gpu = sign({"no-other-gpu"}),
      .gpu_reached = is(facts.machine.driver.nvml_error, 0) ||
                     shows(scan, {"gpu-listed", "gpu-used", "gpu-found", "check-passed"}),
      .gpu_not_in_build = sign({"gpu-not-in-build"}),
      .no_kernel_image = sign({"no-kernel-image", "bad-kernel-image"}),
      .compiler_lacks_gpu = sign({"compiler-lacks-gpu"}),
      .compiled_at_start = sign({"gpu-needs-jit"}),
      .execution_failed = sign({"execution-failed"}),
      .nvcc_missing = sign({"nvcc-absent"}),
      .libdevice_missing = sign({"libdevice-missing"}),
      .ptxas_missing = sign({"ptxas-missing"}),
      .driver_replaced_ptxas = shows(scan, {"ptxas-fallback"})};
  read_failed_loads(scan, facts.frameworks.front(), symptoms);
  if (const Sighting* line = first_of(scan, {"provider-absent"})) {
    symptoms.no_cuda_provider = line->quote;
    symptoms.provider_framework = line->framework;
  }
  if (const Sighting* line = first_of(scan, {"container-needs-driver"})) {
    symptoms.container_needs_driver = line->quote;
    symptoms.container_cuda = Version::parse((*line)["version"]);
  }
  if (const Sighting* line = first_of(scan, {"library-start-failed"})) {
    const std::string text = lower(line->quote.text);
    symptoms.failed_start = {
        line->quote, (*line)["value"],
        contains(text, "not_initialized") || contains(text, "dnn library") || contains(text, "nullptr")};
  }
  if (const Sighting* line = first_of(scan, {"gpu-idle"})) {
    symptoms.gpu_left_idle = line->quote;
    symptoms.idle_note = line->note;
  }
  for (const Sighting* line : every(scan, {"gpu-used"})) {
    if (const std::string all = (*line)["wanted"]; !all.empty()) {
      symptoms.layers_left_on_cpu = to_integer((*line)["found"]) < to_integer(all) ? Sign(line->quote) : std::nullopt;
    }
  }
  return symptoms;
}

Remarks extract_remarks(const Scan& scan) {
  const auto sign = [&scan](Meanings meanings) { return sign_of(first_of(scan, meanings)); };
  Remarks remarks{.toolkit = sign({"toolkit", "toolkit-and-cudnn", "toolkit-folder", "says-toolkit"}),
                  .toolkit_claimed = shows(scan, {"says-toolkit", "toolkit-and-cudnn"}),
                  .nvcc_shown = shows(scan, {"toolkit"}),
                  .smi_table = sign({"smi-table"}),
                  .smi_quoted = shows(scan, {"smi-table", "smi-remark"}),
                  .package_list = sign({"package"}),
                  .files_exist = shows(scan, {"says-file-exists"}),
                  .on_path = shows(scan, {"says-on-path"}),
                  .renamed_library = shows(scan, {"says-renamed"}),
                  .gpu_package = shows(scan, {"says-gpu-package"}),
                  .cuda_extra = shows(scan, {"cuda-extra"}),
                  .names_program = shows(scan, {"program"}),
                  .lacks_avx = shows(scan, {"says-no-avx"}),
                  .uses_qt = shows(scan, {"uses-qt"}),
                  .has_vc_runtime = shows(scan, {"says-vc-installed"}),
                  .works_elsewhere = shows(scan, {"says-works-elsewhere"}),
                  .works_as_root = shows(scan, {"says-root-works"}),
                  .after_suspend = shows(scan, {"says-suspended"}),
                  .after_kernel_update = shows(scan, {"says-kernel-updated"}),
                  .hosted = shows(scan, {"says-hosted"}),
                  .gpu_fails = sign({"says-gpu-fails"}),
                  .gpu_expected = sign({"says-wants-gpu", "says-has-gpu"}),
                  .gpu_idle = sign({"says-gpu-idle"}),
                  .misbehaves = sign({"says-misbehaves"}),
                  .has_trouble = shows(scan, {"says-trouble"}),
                  .cpu_is_fine = shows(scan, {"says-cpu-is-fine"}),
                  .asks_to_delete = shows(scan, {"asks-to-delete"})};
  for (const Sighting* one : every(scan, {"says-cudnn", "toolkit-and-cudnn", "cudnn", "package"})) {
    // 8, 8902 and 90100 are all written for a version.
    const int written =
        Version::of(means(*one, {"toolkit-and-cudnn"}) ? (*one)["other"] : (*one)["version"] + (*one)["code"])[0];
    if (written > 0 && (!means(*one, {"package"}) || contains((*one)["package"], "cudnn"))) {
      add_once(remarks.cudnn_majors, std::to_string(written / (written >= 10000 ? 10000 : written >= 1000 ? 1000 : 1)));
    }
  }
  for (const Sighting* file : every(scan, {"library-file"})) {
    add_once(remarks.library_files, (*file)["library"]);
  }
  return remarks;
}

}  // namespace whygpu
