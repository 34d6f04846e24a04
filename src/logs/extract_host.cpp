#include "logs/extract.h"

namespace whygpu {
namespace {

Os os_named(std::string_view name) {
  if (name == "windows") {
    return Os::windows;
  }
  return name == "macos" ? Os::macos : Os::linux;
}

/// A text may speak of two systems, as with WSL. The one on which something failed counts.
Fact<Os> logged_os(const Scan& scan) {
  for (const Sighting* load : every(scan, {"load-failed", "symbol-missing", "loaded"})) {
    if (const std::string name = (*load)["library"]; !name.empty()) {
      return load->tells(name.ends_with(".dll") ? Os::windows : Os::linux);
    }
  }
  if (const Sighting* windows = first_of(scan, {"import-failed", "bundled-dll-failed"})) {
    return windows->tells(Os::windows);
  }
  if (const Sighting* linux_only = first_of(scan, {"wsl", "module-version", "module-absent", "container-hook"})) {
    return inferred_from(*linux_only, Os::linux);
  }
  // A Mac's paths look like Linux's, but for the capital in /Users.
  const Sighting* mac = with_value(scan, "os", "macos");
  mac = mac != nullptr && !contains(mac->quote.text, "/users/") ? mac : with_value(scan, "says-os", "macos");
  for (const Sighting* named :
       {with_value(scan, "os", "windows"), mac, with_value(scan, "os", "linux"), first_of(scan, {"says-os"})}) {
    if (named != nullptr) {
      return named->tells(os_named((*named)["value"]));
    }
  }
  const Sighting* hint = first_of(scan, {"distribution", "container", "says-container", "job", "says-hosted"});
  return hint != nullptr ? Fact<Os>(inferred_from(*hint, Os::linux)) : std::nullopt;
}

Container container_named(std::string_view name) {
  if (name == "podman" || name == "apptainer") {
    return name == "podman" ? Container::podman : Container::apptainer;
  }
  return name == "kubernetes" ? Container::kubernetes : Container::docker;
}

void extract_surroundings(const Scan& scan, Host& host) {
  if (const Sighting* wsl = first_of(scan, {"wsl"})) {
    // Forms for bug reports name both.
    const Sighting* first = with_value(scan, "wsl", "2") == nullptr ? with_value(scan, "wsl", "1") : nullptr;
    host.wsl = first != nullptr ? inferred_from(*first, Wsl::wsl1) : inferred_from(*wsl, Wsl::wsl2);
  }
  if (const Sighting* hook = first_of(scan, {"container-hook"});
      hook != nullptr && shows(scan, {"nvml-error", "cuda-error"})) {
    // It runs on the host, so the driver's error is the host's.
    host.container = hook->tells(Container::none);
  } else if (const Sighting* container =
                 first_of(scan, {"container", "says-container", "container-given-gpu", "image-build"})) {
    host.container = inferred_from(*container, container_named((*container)["value"]));
  }
  host.container_given_gpu = shows(scan, {"container-given-gpu"});
  host.building_image = shows(scan, {"image-build"});
  host.jetson = shows(scan, {"jetson"});
  if (const Sighting* job = first_of(scan, {"job"})) {
    host.cluster = inferred_from(*job, Cluster{"Slurm", "of this log", shows(scan, {"job-given-gpu"})});
  } else if (const Sighting* login = first_of(scan, {"login-node"})) {
    host.cluster = inferred_from(*login, Cluster{"Slurm"});
  }
  if (const Sighting* distribution = first_of(scan, {"distribution"})) {
    const std::string version = (*distribution)["version"];
    host.distribution = distribution->tells(Distribution{"ubuntu", {"debian"}, version, "Ubuntu " + version});
  }
}

Fact<Version> logged_python_version(const Scan& scan) {
  // A traceback's paths are of the Python that ran, whatever else the writer has.
  if (const Sighting* folder = first_of(scan, {"python-folder"})) {
    const std::string digits = replace_all((*folder)["version"], ".", "");
    return folder->tells(Version::of(digits.substr(0, 1) + "." + digits.substr(1)));
  }
  const Sighting* named = first_of(scan, {"python"});
  return named != nullptr ? Fact<Version>({Version::of((*named)["version"]), Basis::stated, named->quote.place()})
                          : std::nullopt;
}

std::optional<Python> logged_python(const Scan& scan) {
  Python python{.executable = "python", .version = logged_python_version(scan)};
  if (const Sighting* narrow = first_of(scan, {"python-32-bit"})) {
    python.bits = narrow->tells(32);
  }
  python.kind = shows(scan, {"conda"}) ? Python::Kind::conda : Python::Kind::system;
  python.store_app = shows(scan, {"store-python"});
  for (const Sighting* row : every(scan, {"package"})) {
    const std::string name = replace_all((*row)["package"], "_", "-");
    const std::string local = (*row)["local"];
    if (python.package(name) == nullptr) {
      python.packages.push_back({name, (*row)["version"] + (local.empty() ? "" : "+" + local)});
    }
  }
  const bool known =
      python.version || python.bits || python.store_app || !python.packages.empty() || shows(scan, {"conda"});
  return known ? std::optional(python) : std::nullopt;
}

}  // namespace

void extract_host(const Scan& scan, Facts& facts) {
  Host& host = facts.machine.host;
  host.os = logged_os(scan);
  facts.process.windows = is(host.os, Os::windows);
  host.shell = facts.process.windows ? Shell::cmd : Shell::sh;
  if (!facts.process.windows) {
    extract_surroundings(scan, host);
  }
  facts.python = logged_python(scan);
  if (const Sighting* path = first_of(scan, {"library-path"})) {
    facts.process.variables["LD_LIBRARY_PATH"] = split((*path)["list"], " ").front();
  }
}

}  // namespace whygpu
