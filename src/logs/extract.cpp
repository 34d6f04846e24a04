#include "logs/extract.h"
#include "data/messages.h"

#include <re2/re2.h>

namespace whygpu {
namespace {

bool is_fault(const Sighting& one) { return one.role == Sighting::Role::fault; }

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
  static const RE2 kGpuWords("(?i)cuda|gpu|cudnn|cublas|cufft|cusolver|nvidia|nccl|nvml|^hip|miopen|rocm|xpu");
  Sightings exceptions = every(scan, {"exception"});
  // One that only says that a part has failed is no error of its own.
  const auto passes_on = [&scan](const Sighting* one) {
    constexpr std::uint64_t kOpening = 80;
    return first_where(scan, [one](const Sighting& crash) {
             return means(crash, {"crash"}) &&
                    (crash.first - one->first < kOpening || crash.last - one->last < kOpening);
           }) != nullptr;
  };
  log.stopped_by_fault =
      std::ranges::any_of(exceptions, [&scan](const Sighting* one) { return is_about_fault(*one, scan); });
  log.stopped_by_fault |= first_where(scan, [](const Sighting& one) {
                            return one.message && data::kMessages[*one.message].ends_run && !one.quote.in_warning;
                          }) != nullptr;
  std::erase_if(exceptions, passes_on);
  const Sighting* last = last_among(exceptions);
  if (const Sighting* known = most_telling(every(scan, {"program-error"})); known != nullptr && !log.stopped_by_fault) {
    other = known;
  } else if (last != nullptr && !log.stopped_by_fault) {
    // Paths often have "gpu" in them, and a short message is followed by the next line.
    constexpr std::size_t kOpeningWords = 40;
    const std::string tail = replace_all((*last)["tail"], " ", "");
    const std::string message = tail.substr(0, std::min(kOpeningWords, tail.find_first_of("/\\")));
    const bool of_python =
        contains(message, "hasnoattribute") || contains(message, "Nomodulenamed") || contains(message, "isnotdefined");
    if (!of_python && RE2::PartialMatch(message, kGpuWords)) {
      log.stopped_by_fault = true;
    } else {
      other = last;
    }
  } else if (last == nullptr && !shows(scan, {"says-gpu-fails", "crash"}) && !first_where(scan, is_fault)) {
    other = last_among(every(scan, {"ordinary-error"}));
  }
  log.other_failure = sign_of(other);
  log.other_cure = other != nullptr && means(*other, {"program-error"}) ? other->note : "";
  const Sighting* ending = other != nullptr ? other : last;
  log.ended_in = ending != nullptr && !ending->frames.modules.empty() ? ending->frames.modules.front() : "";
  const Sighting* progress = last_among(every(scan, {"progress"}));
  if (progress != nullptr && !log.other_failure && !log.stopped_by_fault) {
    log.progress = progress->quote;
  }
  return other;
}

/// The failed load of a library that is not needed must not stand for those of the libraries that are.
bool is_harmless_load(const Scan& scan, const Sighting& load) {
  const auto excuses_it = [&load](const Sighting& other) {
    return other.role == Sighting::Role::noise && means(other, {"load-failed"}) &&
           library_in(other) == library_in(load);
  };
  return is_fault(load) && means(load, {"load-failed"}) && std::ranges::any_of(scan, excuses_it);
}

void extract_lines(const Scan& scan, const Sighting* other_failure, Log& log) {
  for (const Sighting& one : scan) {
    const std::string_view note =
        &one == other_failure && means(one, {"exception"}) ? "This is what ended the run." : one.note;
    std::vector<NotedLine>& lines = one.role == Sighting::Role::noise ? log.noise : log.lines;
    if (!note.empty() && !first_where(lines, [note](const NotedLine& known) { return known.note == note; }) &&
        !is_harmless_load(scan, one)) {
      lines.push_back({one.quote, note});
    }
  }
  if (const Sighting* fault = first_where(scan, is_fault)) {
    log.first_fault = fault->quote;
    log.first_fault_library = library_in(*fault);
  }
  log.faults_only_fell_back = std::ranges::all_of(scan, [&](const Sighting& one) {
    const bool addon_warns = one.quote.in_warning &&
                             (one.message ? !data::kMessages[*one.message].ends_run : means(one, {"symbol-missing"}));
    return !is_fault(one) || addon_warns ||
           means(one, {"load-failed", "libraries-skipped", "runtime-missing", "cuda-error", "module-absent",
                       "nodes-absent", "no-driver-library", "jax-fell-back", "gpu-not-listed", "ptxas-missing",
                       "bus-error", "provider-absent", "asks-for-cuda"});
  });
  log.gpu_works = sign_of(last_among(every(scan, {"gpu-used", "gpu-listed", "check-passed"})));
  log.unread_error = sign_of(last_among(every(scan, {"crash", "error-line"})));
  log.information = sign_of(first_of(scan, {"device-named", "loaded", "gpu-found", "smi-table"}));
  const Sighting* traceback = last_among(every(scan, {"traceback"}));
  const auto ends_it = [&](const Sighting& one) {
    return one.last > traceback->last &&
           (is_fault(one) || means(one, {"exception", "program-error", "progress", "crash"}));
  };
  log.cut_traceback = traceback != nullptr && !first_where(scan, ends_it) ? sign_of(traceback) : std::nullopt;
}

void extract_device(const Scan& scan, Log& log, const Framework& framework) {
  Sightings answers =
      every(scan, {"gpu-listed", "gpu-used", "gpu-idle", "gpu-not-listed", "libraries-skipped", "jax-fell-back"});
  std::erase_if(answers, [&framework](const Sighting* one) {
    return !one->framework.empty() && one->framework != framework.name;
  });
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
    const bool wraps_its_own = means(
        one, {"load-failed", "cuda-error", "module-absent", "nodes-absent", "no-driver-library", "asks-for-cuda"});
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
  const bool driver_finds_none = with_value(scan, "cuda-error", "100") != nullptr &&
                                 !shows(scan, {"progress", "exception", "nodes-absent", "says-hosted"});
  // A container without the driver is easy to start by mistake, and seldom pasted by someone who meant it.
  const bool container_lacks_driver =
      facts.machine.host.in_container() && !log.progress && is(facts.machine.driver.library_loads, false);
  return driver_finds_none || container_lacks_driver || !only_warns || !may_be_idle_warnings ||
         facts.machine.has_gpu() || has_toolkit || is(log.gpu_listed, false) ||
         shows(scan, {"says-wants-gpu", "says-gpu-fails", "asks-for-gpu", "says-gpu-package", "cuda-extra",
                      "container-given-gpu", "job-given-gpu", "says-driver", "module-version", "says-smi-works"});
}

}  // namespace

Facts extract_facts(Scan scan) {
  reconsider(scan);
  Facts facts;
  extract_host(scan, facts);
  extract_vendor(scan, facts);
  facts.python = extract_python(scan, facts.on_windows());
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
