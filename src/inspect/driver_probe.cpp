#include "base/input_error.h"
#include "base/path.h"
#include "cuda/drivers.h"
#include "cuda/visible_devices.h"
#include "inspect/driver.h"
#include "inspect/working_folder.h"

namespace whygpu {
namespace {

constexpr const char* kProbeSource = "the driver";

bool gave_device(const Answer<Probe>& probe) { return probe && probe->init_error == 0 && !probe->devices.empty(); }

/// The driver may succeed and still count no device.
int error_of_probe(const Probe& probe) {
  return probe.init_error == 0 && probe.devices.empty() ? cuda_error::kNoDevice : probe.init_error;
}

std::vector<Gpu> probed_gpus(const Probe& probe) {
  std::vector<Gpu> gpus;
  for (const ProbedDevice& device : probe.devices) {
    gpus.push_back(
        {device.name, device.capability, device.memory_bytes, device.multiprocessors, device.bus_id, device.uuid});
  }
  return gpus;
}

/// The probe would run the other user's libraries, LD_PRELOAD among them, with our rights.
bool may_be_another_users(System& system, const Process& process) {
  if (system.os() == Os::windows) {
    // Only an administrator can read another user's process.
    return process.pid && system.process(std::nullopt).or_empty().superuser;
  }
  const auto users = [&system](const std::string& pid) {
    return system.setting("/proc/" + pid + "/status", "Uid", ':').or_empty();
  };
  return process.pid && users(std::to_string(*process.pid)) != users("self");
}

/// The files that the search for the driver library meets or loads, and those that are preloaded.
Strings files_in_driver_search(const Loader& loader, const OpenRequest& request) {
  Strings files;
  for (const auto& libraries :
       {loader.clone()->candidates(request), loader.clone()->open(request).libraries, loader.startup().libraries}) {
    for (const Resolution& library : libraries) {
      files.push_back(library.path);
    }
  }
  return files;
}

/// Notes each file that the process gets only because of its working folder, by searching again from elsewhere.
/// Returns whether the copy that wins is one of them, or needs one.
bool note_what_is_not_probed(System& system, Process elsewhere, const Loader& loader, Driver& driver) {
  if (const auto program = elsewhere.executable.empty() ? Gap::absent : system.binary(elsewhere.executable);
      program && (*program)->bits == 32) {
    elsewhere.executable.clear();
  }
  const OpenRequest request{.name = elsewhere.windows ? "nvcuda.dll" : "libcuda.so.1"};
  const Strings trusted = files_in_driver_search(*start_process(system, elsewhere), request);
  const auto note = [&](const std::string& file) {
    // Not the file's identity: a link to the real driver would have its dependencies looked for beside the link.
    const auto is_in_same_folder = [&](const std::string& other) {
      return path::name(other) == path::name(file) && system.same_file(path::parent(other), path::parent(file));
    };
    if (file.empty() || has(trusted, file) || std::ranges::any_of(trusted, is_in_same_folder)) {
      return false;
    }
    add_once(driver.not_probed, file);
    return true;
  };
  // What the first such file needs in turn would not be met from elsewhere, wherever it lies.
  const bool winner_is_affected = std::ranges::any_of(loader.clone()->open(request).libraries, note, &Resolution::path);
  for (const Resolution& library : loader.startup().libraries) {
    note(library.rule == SearchRule::preload ? library.path : "");
  }
  for (const DriverLibrary& copy : driver.other_libraries->value) {
    note(copy.rule == SearchRule::none ? "" : copy.path);
  }
  return winner_is_affected;
}

void record_first_answer(const Probe& probe, Machine& machine) {
  Driver& driver = machine.driver;
  DriverLibrary& library = driver.library->value;
  machine.visible_gpus = seen(probe.init_error == 0 ? probed_gpus(probe) : std::vector<Gpu>(), kProbeSource);
  library.works = !machine.visible_gpus->value.empty();
  driver.library_loads = seen(probe.outcome != Probe::Outcome::not_loaded, kProbeSource);
  if (probe.cuda) {
    driver.cuda = seen(*probe.cuda, "cuDriverGetVersion");
  }
  if (probe.outcome == Probe::Outcome::not_loaded) {
    library.damage = "does not load: " + probe.detail;
  } else if (probe.outcome != Probe::Outcome::answered) {
    driver.breakdown = seen(probe.detail, kProbeSource);
  } else {
    driver.error = seen(error_of_probe(probe), "cuInit");
    // Its answer outranks its looks. Old stubs return -1.
    if (probe.init_error == cuda_error::kStub) {
      library.kind = DriverLibrary::Kind::stub;
    } else if (probe.cuda && probe.init_error >= 0 && library.kind == DriverLibrary::Kind::stub) {
      library.kind = DriverLibrary::Kind::driver;
    }
  }
}

void probe_other_copies(System& system, ProbeRequest request, Machine& machine) {
  std::vector<DriverLibrary*> copies;
  for (DriverLibrary& copy : machine.driver.other_libraries->value) {
    if (copy.damage.empty() && copy.kind != DriverLibrary::Kind::stub && !has(machine.driver.not_probed, copy.path)) {
      copies.push_back(&copy);
      request.library = copy.path;
      system.begin_probe(request);
    }
  }
  for (DriverLibrary* copy : copies) {
    request.library = copy->path;
    const Answer<Probe> answer = system.probe(request);
    if (answer) {
      copy->works = gave_device(answer);
    }
    if (gave_device(answer) && !machine.offered_gpus) {
      machine.offered_gpus = seen(probed_gpus(*answer), copy->path);
      // The copy that wins says nothing true about the driver.
      machine.driver.cuda = answer->cuda ? Fact<Version>(seen(*answer->cuda, copy->path)) : std::nullopt;
    }
  }
}

}  // namespace

std::optional<ProbeRequest> plan_probe(System& system, const Process& process, const Loader& loader, Driver& driver) {
  const auto binary = driver.library ? system.binary(driver.library->value.path) : Gap::absent;
  const bool is_32_bit = binary && (*binary)->bits == 32;
  if (!driver.other_libraries || is_32_bit || may_be_another_users(system, process)) {
    return std::nullopt;
  }
  const Process elsewhere = away_from_working_folder(process);
  const bool loads = is(driver.library_loads, true);
  const bool has_copies = driver.library || !driver.other_libraries->value.empty();
  // That another copy answers would prove nothing against one that was not asked.
  if (has_copies && note_what_is_not_probed(system.aside(), elsewhere, loader, driver) && loads) {
    return std::nullopt;
  }
  ProbeRequest request{loads ? driver.library->value.path : "", elsewhere.variables};
  if (const auto limit = system.process(std::nullopt).or_empty().variable("WHYGPU_PROBE_SECONDS")) {
    const auto seconds = to_integer(trim(*limit));
    if (!seconds || *seconds < 1 || *seconds > 3600) {
      throw InputError(InputError::Kind::usage, "WHYGPU_PROBE_SECONDS must be from 1 to 3600, not '" + *limit + "'");
    }
    request.seconds_allowed = static_cast<int>(*seconds);
  }
  return request;
}

void probe_driver(System& system, const ProbeRequest& request, Machine& machine) {
  Driver& driver = machine.driver;
  ProbeRequest unhidden = request;
  const bool was_set = std::erase_if(unhidden.variables, [&system](const auto& variable) {
                         return system.os() == Os::windows ? lower(variable.first) == lower(kVisibleDevices)
                                                           : variable.first == kVisibleDevices;
                       }) > 0;
  if (!request.library.empty()) {
    const Answer<Probe> first = system.probe(request);
    if (!first) {
      return;
    }
    record_first_answer(*first, machine);
    if (gave_device(first)) {
      machine.offered_gpus = was_set ? std::nullopt : machine.visible_gpus;
      return;
    }
  }
  const bool variable_may_matter = was_set && driver.error && !is(driver.error, cuda_error::kStub);
  if (const Answer<Probe> second = variable_may_matter ? system.probe(unhidden) : Gap::not_recorded) {
    driver.works_without_variable = seen(gave_device(second), kProbeSource);
    if (gave_device(second)) {
      machine.offered_gpus = seen(probed_gpus(*second), kProbeSource);
      return;
    }
    // This is the fault that lies under the variable.
    record_first_answer(*second, machine);
  }
  probe_other_copies(system, unhidden, machine);
}

}  // namespace whygpu
