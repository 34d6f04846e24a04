#include "logs/extract.h"

#include <re2/re2.h>

#include "cuda/library_names.h"

namespace whygpu {
namespace {

/// A message about a library that has nothing to do with the GPU or a framework is just the program's own failure.
bool is_foreign(const Sighting& sighting, const Scan& scan) {
  static const RE2 kOurs(
      "cud|nccl|cublas|cupti|cusparse|nvjit|nvml|torch|tensorflow|c10|caffe2|zlibwapi|msvcp|vcruntime|"
      "libomp|libiomp|mkl|onnx|jax|xla|cupy|^_c$|^_zn2at|^ijit|stdc|^libc.so|^libm.so|ggml|llama");
  if (!means(sighting, {"load-failed", "symbol-missing", "import-failed"})) {
    return false;
  }
  const Strings names = {library_in(sighting), sighting["module"], sighting["symbol"], lower(sighting["path"])};
  if (join(names, "").empty()) {
    return !shows(scan, {"frame", "import-wrapper", "mention", "program"});
  }
  const auto links_toolkit = [](const Sighting* one) { return traits_of((*one)["value"]).links_toolkit; };
  const bool of_framework = means(sighting, {"import-failed"})
                                ? std::ranges::any_of(every(scan, {"mention"}), links_toolkit)
                                : shows(scan, {"import-step"});
  return !of_framework && !parse_library_name(names[0]) &&
         std::ranges::none_of(names, [](const std::string& name) { return RE2::PartialMatch(name, kOurs); });
}

/// No table names every exception. Whatever error follows the last traceback is one.
void recognise_exception(Scan& scan) {
  const Sighting* traceback = last_among(every(scan, {"traceback"}));
  const auto after_traceback = [&](Meaning meaning) {
    return first_where(scan, [&](const Sighting& one) {
      return traceback != nullptr && meaning == one && one.last > traceback->last;
    });
  };
  if (Sighting* error = after_traceback("error-line"); error != nullptr && after_traceback("exception") == nullptr) {
    error->meaning = "exception";
  }
  std::erase_if(scan, [](const Sighting& one) { return means(one, {"error-line"}); });
}

/// Lines that alarm only until the rest of the text is read.
void reconsider(Scan& scan) {
  const Scan before = scan;
  std::erase_if(scan, [&before](const Sighting& one) { return is_foreign(one, before); });
  // A warning may name an exception that it has caught.
  std::erase_if(scan, [&before](const Sighting& one) {
    constexpr std::uint64_t kShortestLine = 40;
    return means(one, {"exception"}) && first_where(before, [&one](const Sighting& noise) {
             return noise.role == Sighting::Role::noise && contains(noise.quote.text, "Warning: ") &&
                    std::min(one.last - noise.first, one.last - noise.last) < kShortestLine;
           });
  });
  // llama.cpp reports its layers as offloaded even where it has found no GPU.
  if (first_where(before, [](const Sighting& one) { return means(one, {"cuda-error"}) && one["value"] == "100"; })) {
    std::erase_if(scan, [](const Sighting& one) { return means(one, {"gpu-used"}) && one.framework == "program"; });
  }

  const Sighting* answer = last_among(every(scan, {"gpu-listed", "gpu-used", "gpu-idle", "gpu-not-listed"}));
  const bool gpu_works = answer != nullptr && !means(*answer, {"gpu-not-listed"});
  const bool work_went_on = shows(scan, {"progress"}) && !shows(scan, {"exception"});
  for (Sighting& one : scan) {
    const std::string library = library_in(one);
    const bool optional = traits_of(one.framework).warns_and_goes_on &&
                          (is_component(library, "nvinfer") || is_component(library, "cupti"));
    if (means(one, {"load-failed"}) && optional) {
      one.role = Sighting::Role::noise;
      one.note = is_component(library, "cupti")
                     ? "CUPTI serves only the profiler. The GPU works without it."
                     : "TensorRT is an optional add-on for faster inference. The GPU works without it.";
    } else if (means(one, {"runtime-missing"}) && gpu_works && answer->framework == one.framework) {
      one.role = Sighting::Role::noise;
    } else if (means(one, {"out-of-memory"}) && work_went_on && contains(lower(one.quote.text), "failed to alloc")) {
      one.role = Sighting::Role::noise;
      one.note = "TensorFlow asks for nearly all of the GPU's memory, and then settles for less.";
    }
  }
}

/// Whether a fault is the message of this exception.
bool is_about_fault(const Sighting& exception, const Scan& scan) {
  return first_where(scan, [&](const Sighting& one) {
           // ONNX Runtime puts whole C++ signatures ahead of CUDA's error.
           const std::uint64_t length = means(one, {"cuda-error", "out-of-memory"}) ? 1200 : 400;
           const auto follows = [length](std::uint64_t at, std::uint64_t start) {
             return at >= start && at < start + length;
           };
           // A line of TensorFlow's own log starts with its source file, and is no part of an exception.
           const bool is_warning = means(one, {"runtime-missing"}) || first_where(scan, [&](const Sighting& start) {
                                     return means(start, {"source-line"}) && follows(start.first, exception.first) &&
                                            start.first < one.first;
                                   });
           return one.role == Sighting::Role::fault && !is_warning &&
                  (follows(one.first, exception.first) || follows(one.last, exception.last));
         }) != nullptr;
}

/// Returns the failure that is not about the GPU set-up, if one ended the run.
const Sighting* extract_ending(const Scan& scan, Log& log) {
  const Sighting* other = nullptr;
  static const RE2 kGpuWords("(?i)cuda|gpu|cudnn|cublas|cufft|cusolver|nvidia|nccl");
  const Sightings exceptions = every(scan, {"exception"});
  log.stopped_by_fault =
      std::ranges::any_of(exceptions, [&scan](const Sighting* one) { return is_about_fault(*one, scan); });
  const Sighting* last = last_among(exceptions);
  if (const Sighting* known = first_of(scan, {"program-error"}); known != nullptr && !log.stopped_by_fault) {
    other = known;
  } else if (last != nullptr && !log.stopped_by_fault) {
    // Paths often have "gpu" in them, and a short message is followed by the next line.
    constexpr std::size_t kOpeningWords = 40;
    const std::string tail = replace_all((*last)["tail"], " ", "");
    const std::string message = tail.substr(0, std::min(kOpeningWords, tail.find_first_of("/\\")));
    const bool of_python =
        contains(message, "hasnoattribute") || contains(message, "Nomodulenamed") || contains(message, "isnotdefined");
    if (of_python || !RE2::PartialMatch(message, kGpuWords)) {
      other = last;
    } else {
      log.stopped_by_fault = true;
    }
  }
  log.other_failure = sign_of(other);
  const Sighting* progress = last_among(every(scan, {"progress"}));
  if (progress != nullptr && !log.other_failure && !log.stopped_by_fault) {
    log.progress = progress->quote;
  }
  return other;
}

void extract_lines(const Scan& scan, const Sighting* other_failure, Log& log) {
  for (const Sighting& one : scan) {
    const std::string_view note =
        &one == other_failure && means(one, {"exception"}) ? "This is what ended the run." : one.note;
    std::vector<NotedLine>& lines = one.role == Sighting::Role::noise ? log.noise : log.lines;
    if (!note.empty() && !first_where(lines, [note](const NotedLine& known) { return known.note == note; })) {
      lines.push_back({one.quote, note});
    }
  }
  const auto is_fault = [](const Sighting& one) { return one.role == Sighting::Role::fault; };
  if (const Sighting* fault = first_where(scan, is_fault)) {
    log.first_fault = fault->quote;
    log.first_fault_library = library_in(*fault);
  }
  log.faults_only_fell_back = std::ranges::all_of(scan, [&](const Sighting& one) {
    return !is_fault(one) || means(one, {"load-failed", "libraries-skipped", "runtime-missing", "cuda-error",
                                         "module-absent", "nodes-absent", "no-driver-library", "jax-fell-back",
                                         "gpu-not-listed", "ptxas-missing", "bus-error", "provider-absent"});
  });
  log.gpu_works = sign_of(last_among(every(scan, {"gpu-used", "gpu-listed", "check-passed"})));
  log.information = sign_of(first_of(scan, {"device-named", "loaded", "gpu-found", "smi-table"}));
  const Sighting* traceback = last_among(every(scan, {"traceback"}));
  const auto ends_it = [&](const Sighting& one) {
    return one.last > traceback->last && (is_fault(one) || means(one, {"exception", "program-error", "progress"}));
  };
  log.cut_traceback = traceback != nullptr && !first_where(scan, ends_it) ? sign_of(traceback) : std::nullopt;
}

void extract_device(const Scan& scan, Log& log, const Framework& framework) {
  Sightings answers =
      every(scan, {"gpu-listed", "gpu-used", "gpu-idle", "gpu-not-listed", "libraries-skipped", "jax-fell-back"});
  std::erase_if(answers, [&framework](const Sighting* one) { return one->framework != framework.name; });
  if (const Sighting* answer = last_among(answers)) {
    log.gpu_listed = answer->tells(answer->role != Sighting::Role::fault);
  } else if (const Sighting* cpu = first_of(scan, {"cpu-listed"});
             cpu != nullptr && framework.traits().warns_and_goes_on) {
    log.gpu_listed = cpu->tells(false);
  }
  const Sighting* used = first_of(scan, {"gpu-used"});
  const Sighting* fell_back =
      first_of(scan, {"libraries-skipped", "jax-fell-back", "provider-failed", "provider-absent", "gpu-idle",
                      "module-absent", "cuda-error", "gpu-too-old"});
  const auto* lacking =
      first_where(framework.loads, [](const LoadAttempt& load) { return load.failed() && load.stage == Stage::gpu; });
  if (fell_back == nullptr && lacking != nullptr && framework.traits().warns_and_goes_on && !is(log.gpu_listed, true)) {
    fell_back = first_of(scan, {"load-failed"});
  }
  if (used != nullptr && !is(log.gpu_listed, false)) {
    log.ran_on = used->tells(Log::Device::gpu);
  } else if (fell_back != nullptr && !log.stopped_by_fault &&
             (!fell_back->framework.empty() || framework.traits().warns_and_goes_on)) {
    log.ran_on = fell_back->tells(Log::Device::cpu);
  }
}

/// TensorFlow warns of CUDA on every machine without a GPU, so its warnings alone do not show that one is wanted.
bool gpu_is_wanted(const Facts& facts, const Scan& scan, const Log& log) {
  if (log.stopped_by_fault) {
    return true;
  }
  if (shows(scan, {"says-cpu-is-fine", "says-no-gpu"})) {
    return false;
  }
  const bool only_warns = std::ranges::all_of(scan, [](const Sighting& one) {
    const bool wraps_its_own =
        means(one, {"load-failed", "cuda-error", "module-absent", "nodes-absent", "no-driver-library"});
    return one.role != Sighting::Role::fault || wraps_its_own || means(one, {"runtime-missing"});
  });
  const bool may_be_idle_warnings =
      shows(scan, {"source-line", "release-range", "runtime-missing", "noise"}) ||
      first_where(scan, [](const Sighting& one) {
        return traits_of(one.framework).warns_and_goes_on && one.role == Sighting::Role::fault;
      });
  const bool has_toolkit = shows(scan, {"says-toolkit", "toolkit", "toolkit-and-cudnn", "says-cudnn",
                                        "says-file-exists", "library-file", "says-on-path", "says-works-elsewhere"}) ||
                           (shows(scan, {"loaded", "toolkit-folder"}) &&
                            !is(facts.machine.driver.library_loads, false) && !shows(scan, {"cuda-error"}));
  // Only a driver that is installed can answer that it has no device, and machines without a GPU seldom have one.
  const bool driver_finds_none =
      with_value(scan, "cuda-error", "100") != nullptr &&
      !shows(scan, {"progress", "exception", "module-absent", "nodes-absent", "says-hosted"});
  return driver_finds_none || !only_warns || !may_be_idle_warnings || facts.machine.has_gpu() || has_toolkit ||
         is(log.gpu_listed, false) ||
         shows(scan, {"says-wants-gpu", "says-gpu-fails", "asks-for-gpu", "says-gpu-package", "cuda-extra",
                      "container-given-gpu", "job-given-gpu", "says-driver", "module-version", "says-smi-works"});
}

}  // namespace

Facts extract_facts(Scan scan) {
  recognise_exception(scan);
  reconsider(scan);
  Facts facts;
  extract_host(scan, facts);
  extract_machine(scan, facts);
  extract_framework(scan, facts);
  Log& log = facts.log.emplace();
  extract_lines(scan, extract_ending(scan, log), log);
  extract_device(scan, log, facts.frameworks.front());
  facts.gpu_required = gpu_is_wanted(facts, scan, log);
  facts.symptoms = extract_symptoms(scan, facts);
  facts.remarks = extract_remarks(scan);
  return facts;
}

}  // namespace whygpu
