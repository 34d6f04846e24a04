#include "rules/verdict.h"

#include <fmt/format.h>
#include <map>

#include "rules/manifest/supplies.h"
#include "rules/packages/weight.h"
#include "rules/unread.h"

namespace whygpu {
namespace {

std::string the_gpu(const Machine& machine) {
  if (machine.other_gpu) {
    const std::string name = machine.other_gpu->value.label();
    return (machine.host.assumed ? "the assumed " : (machine.host.image ? "an " : "your ")) + name;
  }
  std::vector<Gpu> gpus = machine.usable_gpus();
  if (gpus.empty() && machine.gpus) {
    gpus = machine.gpus->value;
  }
  if (gpus.size() > 1) {
    return fmt::format("your {} GPUs", gpus.size());
  }
  if (gpus.empty()) {
    return "an NVIDIA GPU";
  }
  return (machine.host.assumed ? "the assumed " : "your ") + (gpus.front().name.empty() ? "GPU" : gpus.front().name);
}

/// The errors that touch this framework, or the machine alone.
std::vector<const Finding*> errors_of(const Findings& findings, const std::string& framework) {
  std::vector<const Finding*> errors;
  for (const Finding& finding : findings) {
    if (finding.severity == Severity::error && (finding.framework.empty() || finding.is_about(framework))) {
      errors.push_back(&finding);
    }
  }
  return errors;
}

bool any_is_certain(const std::vector<const Finding*>& errors) {
  return std::ranges::any_of(errors, [](const Finding* error) { return error->certainty == Certainty::certain; });
}

bool is_service_unread(const Facts& facts) { return facts.service && facts.service->source.empty(); }

/// Of another maker's driver, only AMD's on Linux itself is judged. Empty if nothing is left open.
std::string unjudged_driver(const Facts& facts) {
  const Machine& machine = facts.machine;
  if (!machine.other_gpu || machine.host.assumed || machine.host.image) {
    return "";
  }
  if (machine.maker() == Vendor::intel) {
    return "Intel's driver, Level Zero, and the variables that choose among its GPUs; `whygpu --verify` tries them";
  }
  if (is(machine.host.wsl, Wsl::wsl2)) {
    return "which card this is, and AMD's driver for WSL, which from ROCm 7.2 takes librocdxg and "
           "HSA_ENABLE_DXG_DETECTION=1 (https://rocm.docs.amd.com); `whygpu --verify` tries them";
  }
  return facts.on_windows() ? "AMD's driver for Windows, and HIP_VISIBLE_DEVICES; `whygpu --verify` tries them" : "";
}

bool seems_without_gpu(const Findings& findings) {
  return std::ranges::any_of(findings, [](const Finding& one) { return one.cause == "no-gpu" && !one.is_error(); });
}

bool is_toned_down(const Findings& findings, const Framework& package) {
  return std::ranges::any_of(findings,
                             [&package](const Finding& one) { return one.toned_down && one.is_about(package.name); });
}

/// The frameworks, and of the packages only those that were named or are at fault, unless there is nothing else.
std::vector<const Framework*> headline_subjects(const Facts& facts, const Findings& findings) {
  constexpr std::size_t kMostPackages = 3;
  std::vector<const Framework*> subjects;
  std::size_t packages = 0;
  for (const bool any_package : {false, true}) {
    for (const Framework& one : facts.frameworks) {
      const auto is_its_fault = [&one](const Finding& it) {
        return it.framework == one.name && (it.is_error() || it.toned_down);
      };
      const bool is_news = one.asked_for() || std::ranges::any_of(findings, is_its_fault) ||
                           (any_package && !is_taken_for_cpu(facts, one));
      if (one.interest != Interest::bystander && (!one.gpu_package || (is_news && ++packages <= kMostPackages))) {
        subjects.push_back(&one);
      }
    }
    if (!subjects.empty()) {
      break;
    }
  }
  return subjects;
}

std::string fate_without_error(const Facts& facts, const Framework& framework, const Findings& findings) {
  const Machine& machine = facts.machine;
  if (framework.misfits_host() && framework.build.lacks_cuda()) {
    return "will run without its compiled part";
  }
  if (!framework.left_open.empty() || (!unjudged_driver(facts).empty() && framework.build.is_for(machine.maker()))) {
    return framework.build.other_maker ? fmt::format("is built for {}'s GPUs, and could not be judged in full",
                                                     OtherGpu{machine.maker()}.maker())
                                       : "could not be judged in full";
  }
  if (seems_without_gpu(findings) || (framework.build.lacks_cuda() && !framework.build.is_for(machine.maker()))) {
    const bool falls_back = !framework.traits().needs_gpu && !framework.is_program();
    return falls_back ? "will run on the CPU" : "has no GPU to run on";
  }
  if (std::ranges::any_of(framework.loads, [](const auto& load) { return load.outcome == Outcome::unknown; }) ||
      !framework.build.kind || (facts.manifest && !has_own_libraries(facts, framework))) {
    return "could not be judged in full";
  }
  const bool warned = std::ranges::any_of(findings, [&](const Finding& finding) {
    const Framework* about = facts.framework(finding.framework);
    return finding.severity == Severity::warning && about != nullptr &&
           (finding.is_about(framework.name) || facts.host_of(*about) == &framework);
  });
  if (is_toned_down(findings, framework)) {
    return "is not set up to use " + the_gpu(machine);
  }
  if (facts.manifest) {
    return "suits " + the_gpu(machine) + (warned ? ", with a warning" : "");
  }
  return (machine.has_any_gpu() ? "is set up to use " + the_gpu(machine)
                                : "has the libraries that it needs for a GPU") +
         (warned ? ", with a warning" : "");
}

/// What follows the framework's name.
std::string fate_of(const Facts& facts, const Framework& framework, const Findings& findings) {
  const Machine& machine = facts.machine;
  const auto errors = errors_of(findings, framework.name);
  const auto fails_at = [&framework](Stage stage) {
    return std::ranges::any_of(framework.loads,
                               [stage](const auto& load) { return load.failed() && load.stage == stage; });
  };
  if (errors.empty() && (is_machine_unread(facts) || is_service_unread(facts) ||
                         is_framework_unread(facts, framework, seems_without_gpu(findings)))) {
    return "could not be judged in full";
  }
  if (!framework.installed && !is_build_unread(facts, framework)) {
    return "is not installed";
  }
  if (errors.empty()) {
    return fate_without_error(facts, framework, findings);
  }
  const char* will = any_is_certain(errors) ? "will" : "will probably";
  if (std::ranges::any_of(errors, &Finding::stops_installer)) {
    return fmt::format("{} fail to install", will);
  }
  if (std::ranges::any_of(errors, &Finding::stops_program)) {
    return fmt::format("{} fail to {}", will, framework.gpu_package ? "import" : "start");
  }
  const bool only_late =
      std::ranges::all_of(errors, [](const Finding* error) { return error->cause.row().of_a_library; });
  if (only_late && !fails_at(Stage::gpu) && !facts.manifest) {
    return fmt::format("{} find {}, and then fail", will, the_gpu(machine));
  }
  return fmt::format("{} not use {}", will, the_gpu(machine));
}

std::string headline_without_framework(const Facts& facts, const Findings& findings) {
  const Machine& machine = facts.machine;
  const auto errors = errors_of(findings, "");
  if (facts.python && errors.size() == 1 && errors.front()->cause == "platform-unsupported") {
    return "No GPU framework can run in " + facts.python->executable + ".";
  }
  std::string sentence = "Nothing can be said of a GPU or its driver from these files";
  if (machine.lacks_any_gpu()) {
    sentence = "This machine has no NVIDIA GPU";
  } else if (seems_without_gpu(findings)) {
    sentence = "No NVIDIA GPU was found";
  } else if (!errors.empty()) {
    sentence =
        fmt::format("Programs {} use {}", any_is_certain(errors) ? "cannot" : "probably cannot", the_gpu(machine));
  } else if (is_machine_unread(facts)) {
    sentence = "The GPU and its driver could not be judged in full";
  } else if (!unjudged_driver(facts).empty()) {
    sentence = fmt::format("The driver of {} is not judged", the_gpu(machine));
  } else if (machine.has_any_gpu()) {
    sentence = fmt::format("No fault was found in {} or the driver", the_gpu(machine));
  }
  if (facts.python && (facts.python->path.empty() || is_python_unread(facts))) {
    return sentence + ", but what " + facts.python->executable + " has installed could not be read.";
  }
  if (is_python_unread(facts)) {
    return sentence + ", but which Python this is could not be read.";
  }
  return sentence + (facts.python ? ", and " + facts.python->executable + " has no GPU framework installed." : ".");
}

std::string machine_headline(const Facts& facts, const Findings& findings) {
  const std::vector<const Framework*> subjects = headline_subjects(facts, findings);
  const std::string unanswered =
      facts.unanswered.empty() ? "" : list_in_words(facts.unanswered) + " could not be judged";
  if (subjects.empty() && !has_error(findings) && facts.unanswered.size() + facts.without_gpu_code.size() > 0) {
    return (unanswered.empty() ? "Nothing that uses a GPU was found in " + list_in_words(facts.without_gpu_code)
                               : unanswered) +
           ".";
  }
  if (subjects.empty()) {
    return headline_without_framework(facts, findings);
  }
  std::string place;
  if (facts.manifest) {
    place = " from " + facts.manifest->files.front().name;
  } else if (facts.python) {
    const bool has_own_folder = facts.python->kind != Python::Kind::system;
    place = " in " + (has_own_folder ? facts.python->prefix : facts.python->executable);
  }
  Strings clauses;
  for (const Framework* subject : subjects) {
    const Framework& framework = *subject;
    const std::string fate = fate_of(facts, framework, findings);
    if (!clauses.empty()) {
      clauses.push_back(framework.label() + " " + fate);
    } else {
      clauses.push_back(framework.installed ? framework.label() + place + " " + fate
                                            : framework.label() + " " + fate + place);
    }
  }
  append(clauses, are_packages_unread(facts) ? Strings{"some of the other packages could not be read"} : Strings());
  append(clauses, unanswered.empty() ? Strings() : Strings{unanswered});
  // A program that does not start would not start with a GPU either.
  if (std::ranges::any_of(findings, [](const Finding& one) { return one.is_error() && one.stops_program; })) {
    return join(clauses, "; ") + ".";
  }
  if (facts.machine.lacks_any_gpu()) {
    return join(clauses, "; ") + ": this machine has no NVIDIA GPU.";
  }
  return join(clauses, "; ") + (seems_without_gpu(findings) ? ": no NVIDIA GPU was found." : ".");
}

/// A CPU build beside another framework's GPU build has mostly come in as some package's dependency.
void tone_down_bystanders(const Facts& facts, Findings& findings) {
  const bool has_gpu_build = std::ranges::any_of(facts.frameworks, [&facts](const Framework& one) {
    const bool is_for_gpu = !one.gpu_package || (package_traits(one.name).takes_gpu && !one.is_addon());
    return is_for_gpu && one.interest != Interest::bystander &&
           (one.build.is_for(facts.machine.maker()) || is_build_unread(facts, one));
  });
  for (Finding& finding : findings) {
    const Framework* framework = facts.framework(finding.framework);
    if (has_gpu_build && framework != nullptr && !framework->asked_for() && !framework->gpu_package &&
        framework->build.lacks_cuda() && (finding.cause == "cpu-only-build" || finding.cause == "wrong-environment")) {
      finding.severity = Severity::note;
      finding.notes = {"this matters only if you want it on the GPU too" +
                       (facts.manifest ? "" : "; then run: whygpu check " + framework->name)};
      finding.fixes.resize(facts.manifest ? finding.fixes.size() : 0);
    }
  }
  std::ranges::stable_sort(findings, {}, &Finding::severity);
}

/// Where there is no GPU and none is asked for, only what stops a program on the CPU too is a fault.
void keep_what_matters_without_gpu(const Facts& facts, bool without_gpu, Diagnosis& diagnosis) {
  const auto dropped = std::erase_if(diagnosis.findings, [](const Finding& finding) {
    return (!finding.framework.empty() || (finding.cause == "platform-unsupported" && finding.is_error())) &&
           !finding.stops_program;
  });
  if (without_gpu && dropped > 0) {
    diagnosis.unchecked.emplace_back(
        "whether this would work on a machine with a GPU; --require-gpu lists what is lacking");
  }
  for (const Framework& framework : facts.frameworks) {
    if (without_gpu && framework.traits().warns_and_goes_on && framework.build.uses_cuda() &&
        !has_error(diagnosis.findings)) {
      diagnosis.findings.push_back(harmless_warnings(framework));
    }
  }
}

void list_unjudged_packages(const Facts& facts, Diagnosis& diagnosis) {
  constexpr std::size_t kMostNamed = 12;
  std::map<std::string, Strings> by_reason;
  for (const auto& [package, why] : facts.not_judged) {
    by_reason[why].push_back(package.name);
  }
  for (const Framework& package : facts.frameworks) {
    if (is_taken_for_cpu(facts, package)) {
      by_reason["only the import was judged, since most people use it on the CPU"].push_back(package.name);
    } else if (package.gpu_package && package.build.uses_cuda() && !package.build.cuda &&
               package.gpu_package->host.empty()) {
      by_reason["the driver's version, since no file tells which CUDA it needs"].push_back(package.name);
    }
  }
  for (const std::string& name : facts.without_gpu_code) {
    by_reason["it has no GPU code, and imports or requires no installed package that has"].push_back(name);
  }
  for (const auto& [why, names] : by_reason) {
    diagnosis.unchecked.push_back(fmt::format("{} ({})", list_in_words(names, kMostNamed), why));
  }
}

void list_limits_of_program(const Facts& facts, const Framework& program, Diagnosis& diagnosis) {
  if (!program.build.kind && program.left_open.empty() && !is_build_unread(facts, program) &&
      diagnosis.verdict == Verdict::unknown) {
    diagnosis.unchecked.push_back(
        fmt::format("how {} uses a GPU: it names the driver, but no GPU code, CUDA library or back end of it was "
                    "found. If it has one, name that file",
                    program.title));
  }
  if (is_service_unread(facts)) {
    diagnosis.unchecked.push_back(fmt::format(
        "the variables of the running {0}, which belongs to another user; `sudo whygpu check {0}` reads them",
        program.title));
  }
}

void list_limits(const Facts& facts, Diagnosis& diagnosis) {
  const Machine& machine = facts.machine;
  append(diagnosis.unchecked, unread_phrases(facts, seems_without_gpu(diagnosis.findings)));
  append(diagnosis.unchecked, facts.unchecked);
  if (diagnosis.verdict != Verdict::problem) {
    list_unjudged_packages(facts, diagnosis);
  }
  if (const Framework* program = facts.framework("program")) {
    list_limits_of_program(facts, *program, diagnosis);
  }
  for (const Framework& framework : facts.frameworks) {
    if (!framework.left_open.empty() && diagnosis.verdict != Verdict::problem) {
      diagnosis.unchecked.push_back(fmt::format("of {}, {}", framework.title, framework.left_open));
    }
  }
  if (const std::string driver = unjudged_driver(facts); !driver.empty()) {
    diagnosis.unchecked.push_back(driver);
  } else if (machine.other_gpu && machine.amd.visible && diagnosis.verdict == Verdict::ok) {
    diagnosis.unchecked.emplace_back(
        "whether AMD's runtime answers: which GPUs it gives is worked out from the kernel's files");
  } else if (!machine.gpus && !machine.has_any_gpu()) {
    diagnosis.unchecked.emplace_back(kMachineUnchecked);
  } else if (machine.has_gpu() && !machine.host.assumed && !machine.driver.error && diagnosis.verdict == Verdict::ok) {
    diagnosis.unchecked.emplace_back("whether the driver answers, since it was not asked");
  }
  if (diagnosis.verdict == Verdict::ok && machine.has_any_gpu() && !facts.frameworks.empty()) {
    diagnosis.unchecked.emplace_back(kComputationUnchecked);
  }
}

bool nothing_was_judged(const Facts& facts, const Findings& findings) {
  const auto is_unread = [](const Framework& framework) {
    return !framework.build.kind || std::ranges::any_of(framework.loads, [](const LoadAttempt& load) {
      return load.outcome == Outcome::unknown && load.stage != Stage::optional;
    });
  };
  const bool without_gpu = seems_without_gpu(findings);
  const auto has_gap = [&](const Framework& framework) {
    return framework.interest != Interest::bystander && (is_framework_unread(facts, framework, without_gpu) ||
                                                         (!framework.left_open.empty() && !framework.is_addon()));
  };
  if (!facts.unanswered.empty() || (facts.frameworks.empty() && !facts.without_gpu_code.empty()) ||
      is_service_unread(facts) || !unjudged_driver(facts).empty()) {
    return true;
  }
  if (is_machine_unread(facts) || is_python_unread(facts) || are_packages_unread(facts) ||
      std::ranges::any_of(facts.frameworks, has_gap)) {
    return true;
  }
  if (without_gpu) {
    return false;
  }
  if (facts.frameworks.empty()) {
    return (!facts.machine.gpus && !facts.machine.has_any_gpu()) || (facts.python && facts.python->path.empty());
  }
  return std::ranges::any_of(
      facts.frameworks, [&](const Framework& one) { return one.interest != Interest::bystander && is_unread(one); });
}

}  // namespace

Diagnosis verdict_on_machine(const Facts& facts, Findings findings) {
  tone_down_bystanders(facts, findings);
  const bool without_gpu = seems_without_gpu(findings);
  Diagnosis diagnosis{.findings = std::move(findings)};
  if (without_gpu || is_gpu_unread(facts)) {
    keep_what_matters_without_gpu(facts, without_gpu, diagnosis);
  }
  if (has_error(diagnosis.findings)) {
    diagnosis.verdict = Verdict::problem;
  } else if (nothing_was_judged(facts, diagnosis.findings)) {
    diagnosis.verdict = Verdict::unknown;
  }
  diagnosis.summary = machine_headline(facts, diagnosis.findings);
  list_limits(facts, diagnosis);
  return diagnosis;
}

}  // namespace whygpu
