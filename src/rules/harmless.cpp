// What needs no mending, and the answers to what a writer believes.

#include <fmt/format.h>

#include "cuda/drivers.h"
#include "rules/verdict.h"

namespace whygpu {
namespace {

Finding idle_gpu(const Facts& facts, const Quote& line, Severity severity) {
  const Framework& framework = facts.frameworks.front();
  const auto& traits = framework.traits();
  Finding finding =
      finding_at(line, "gpu-unused",
                 severity == Severity::error
                     ? "it was not told to use the GPU, which works"
                     : "a GPU that is listed but idle is working: the program has put little or nothing on it");
  finding.severity = severity;
  finding.certainty = Certainty::likely;
  if (!traits.show_device.empty()) {
    finding.notes = {framework.title +
                     " uses a listed GPU by itself, but a small model or slow data loading leaves it mostly idle"};
    finding.fixes = {
        {"run a real operation: if this prints GPU:0, the GPU is used", {Type{std::string(traits.show_device)}}}};
  } else if (framework.is_program()) {
    finding.fixes = {
        {std::string(severity == Severity::error ? facts.symptoms.idle_note : "tell the program to use the GPU")}};
  } else {
    finding.fixes = {
        {R"(send the model and its data there: in PyTorch with .to("cuda"), in Lightning with accelerator="gpu")"}};
  }
  if (facts.on_windows() && !facts.machine.other_gpu) {
    finding.notes.emplace_back("Task Manager's usual graphs do not show CUDA work: watch nvidia-smi instead");
  }
  return finding;
}

Finding partly_on_cpu(const Quote& line) {
  Finding finding = finding_at(line, "gpu-unused",
                               "only some of the model's layers are on the GPU, and the CPU does the rest slowly");
  finding.severity = Severity::warning;
  finding.notes = {"the GPU and its driver work: reinstalling them will not help"};
  finding.fixes = {
      {"if the GPU has memory to spare, ask for all layers: -ngl 99, n_gpu_layers=-1 in Python, or num_gpu in Ollama"},
      {"if it has not, use a smaller or more quantised model, or a shorter context"}};
  return finding;
}

Finding only_warnings(const Facts& facts, const Log& log, const Quote& line) {
  const Framework& framework = facts.frameworks.front();
  Finding finding = finding_at(line, "harmless",
                               "these warnings only say that no NVIDIA GPU can be used, so the CPU is used instead");
  if (log.progress) {
    finding.show("then", log.progress->cited());
  }
  finding.notes = {
      "the results are the same on the CPU, only slower. If this machine has no NVIDIA GPU, there is nothing to do"};
  if (!log.first_fault_library.empty()) {
    finding.notes.push_back(log.first_fault_library + " is needed only for an NVIDIA GPU");
  }
  const Driver& driver = facts.machine.driver;
  const bool no_driver = is(driver.library_loads, false) || is(driver.module.loaded, false) || driver.error;
  const Fact<Version>& cuda = framework.build.cuda;
  const std::string libraries = cuda ? "CUDA " + cuda->value.text() + " and cuDNN" : "CUDA and cuDNN";
  if (const Fact<OtherGpu>& other = facts.machine.other_gpu) {
    finding.notes.push_back(fmt::format("this build cannot use {}'s GPUs", other->value.maker()));
  } else if (is(driver.error, cuda_error::kNoDevice) && !is(driver.module.loaded, false)) {
    finding.fixes = {{"if you expected a GPU: see whether this lists one. If it does, CUDA_VISIBLE_DEVICES may hide it",
                      {Type{"nvidia-smi"}}}};
  } else if (no_driver) {
    finding.notes.emplace_back("the text cannot tell a machine without a GPU from one without NVIDIA's driver");
    finding.fixes = {
        {"if you expected a GPU: see whether there is one. If not, choose a machine type that has one; if so, "
         "install NVIDIA's driver",
         {ListCards{}}}};
  } else {
    finding.fixes = {
        {fmt::format("if you do have an NVIDIA GPU and want it used, {} needs to find {}; this says what is lacking",
                     framework.title, libraries),
         {Type{"whygpu"}}}};
  }
  return finding;
}

/// Something in the text speaks against an all-clear, though it shows no cause.
bool leaves_doubt(const Facts& facts, const Log& log) {
  const Remarks& remarks = facts.remarks;
  // A run on the GPU answers a complaint that leads up to it, and not one that is made in spite of it.
  const bool complains_after_run =
      remarks.gpu_fails && log.gpu_works && remarks.gpu_fails->position > log.gpu_works->position;
  const bool complains =
      complains_after_run || ((remarks.gpu_fails || remarks.has_trouble) && !is(log.ran_on, Log::Device::gpu));
  const bool fault_stands = log.first_fault && (!log.gpu_works || log.gpu_works->position < log.first_fault->position);
  return log.stopped_by_fault || log.unread_error || remarks.misbehaves || complains || fault_stands;
}

}  // namespace

Finding harmless_warnings(const Framework& framework) {
  Finding finding{.cause = "harmless",
                  .severity = Severity::note,
                  .framework = framework.name,
                  .summary = framework.title + "'s warnings about libcuda and CUDA are harmless here"};
  finding.show("such as",
               "\"Could not load dynamic library\", \"failed call to cuInit\", \"Could not find cuda drivers\"");
  finding.notes.emplace_back("it looks for a GPU, finds none, and runs on the CPU with the same results");
  return finding;
}

void answer_remarks(const Facts& facts, Findings& findings) {
  const Remarks& remarks = facts.remarks;
  Finding& first = findings.front();
  const bool of_libraries = first.cause.row().of_a_library;
  if (of_libraries && !facts.symptoms.runtime_note.empty()) {
    first.notes.emplace_back(facts.symptoms.runtime_note);
  }
  const Fact<Version>& ceiling = facts.machine.driver.cuda;
  if (ceiling && remarks.smi_quoted && (of_libraries || first.cause == "cpu-only-build")) {
    first.notes.push_back(
        fmt::format("nvidia-smi's \"CUDA Version: {0}\" is the newest CUDA that the driver can run. It does not "
                    "mean that CUDA {0} is installed, or that it is the one to install",
                    ceiling->value.text()));
  }
  if (facts.symptoms.fell_back_beside_gpu && first.cause != "cpu-only-build" && first.cause != "platform-unsupported") {
    first.notes.emplace_back(
        "JAX says \"a CUDA-enabled jaxlib is not installed\" whenever it falls back to the CPU; here that is not the "
        "reason");
  }
  if (const Driver& driver = facts.machine.driver;
      driver.library && driver.library->value.version && driver.module.version) {
    first.notes.push_back(fmt::format("the library that was loaded is version {}, and the kernel module {}",
                                      driver.library->value.version->text(), driver.module.version->value.text()));
  }
  if (remarks.asks_to_delete && facts.installations) {
    first.notes.emplace_back(
        "there is no need to delete the other CUDA versions: they sit side by side, and removing them mends nothing");
  }
  if (remarks.renamed_library) {
    first.notes.emplace_back(
        "a library that was renamed to another version, or came from a download site, may load and then "
        "crash or give wrong results: remove it once the right one is installed");
  }
  if (const Fact<bool>& listed = facts.log.value().gpu_listed;
      remarks.gpu_idle && is(listed, true) && first.cause != "gpu-unused") {
    Strings& notes = findings.emplace_back(idle_gpu(facts, *remarks.gpu_idle, Severity::note)).notes;
    notes.insert(notes.begin(), listed->source + " lists a GPU, so by then the libraries did load");
  }
}

Findings reassure(const Facts& facts) {
  const Log& log = facts.log.value();
  if (facts.symptoms.gpu_left_idle) {
    return {idle_gpu(facts, *facts.symptoms.gpu_left_idle, Severity::error)};
  }
  if (facts.symptoms.layers_left_on_cpu && !log.stopped_by_fault && !log.unread_error) {
    return {partly_on_cpu(*facts.symptoms.layers_left_on_cpu)};
  }
  if (facts.remarks.gpu_idle && is(log.gpu_listed, true)) {
    return {idle_gpu(facts, *facts.remarks.gpu_idle, Severity::note)};
  }
  const auto harmless = [](const Quote& line, const char* summary, const char* next) {
    Finding finding = finding_at(line, "harmless", summary);
    finding.fixes = {{next, {Type{"whygpu"}}}};
    return Findings{finding};
  };
  Findings findings;
  if (log.first_fault && !log.gpu_works && !facts.gpu_required && !log.unread_error) {
    findings = {only_warnings(facts, log, *log.first_fault)};
  } else if (leaves_doubt(facts, log)) {
    return {};
  } else if (log.gpu_works) {
    findings = harmless(*log.gpu_works, "the GPU is found, and no line shows a fault in its set-up",
                        "if the program fails all the same, this looks at the installed files");
  } else if (!log.noise.empty()) {
    findings = harmless(log.noise.front().quote, "these messages need no action",
                        "the text does not show whether a GPU is used; this does");
    findings.front().notes = {std::string(log.noise.front().note)};
  } else if (facts.remarks.smi_table && facts.remarks.nvcc_shown) {
    findings = {finding_at(*facts.remarks.smi_table, "harmless",
                           "the driver works, and nvidia-smi and nvcc need not show the same CUDA version")};
    findings.front().notes = {
        "nvidia-smi shows the newest CUDA that the driver can run, and nvcc the toolkit that is installed"};
  } else if (log.information) {
    findings = harmless(*log.information, "this line only informs, and none shows a fault",
                        "if the GPU is not used all the same, this looks at the installed files");
  }
  for (Finding& finding : findings) {
    finding.severity = Severity::note;
    finding.certainty = Certainty::likely;
  }
  return findings;
}

}  // namespace whygpu
