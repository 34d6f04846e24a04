#include "cli/assumptions.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "remedy/install_driver.h"
#include "rules/driver/assumed_driver.h"
#include "rules/target.h"
#include "solve/jetson.h"

namespace whygpu {
namespace {

std::string_view system_word(Os os) {
  if (os == Os::macos) {
    return "macOS";
  }
  return os == Os::windows ? "Windows" : "Linux";
}

/// Without the flag, Windows is taken to be on x86-64, and a GPU that only ARM machines have to be in one.
void assume_arch(const std::string& typed, Target& target, Facts& facts) {
  Host& host = facts.machine.host;
  const bool gpu_is_assumed = facts.machine.gpus && facts.machine.gpus->basis == Basis::stated;
  Arch arch = target.arch;
  if (target.os != facts.os()) {
    arch = Arch::x86_64;
  }
  if (gpu_is_assumed && target.os == Os::linux && std::ranges::any_of(facts.machine.gpus->value, is_only_on_arm)) {
    arch = Arch::aarch64;
  }
  arch = arch_named(lower(typed)).value_or(arch);
  if (arch == target.arch) {
    return;
  }
  facts.python.reset();  // The commands are then for another Python than this one.
  if (target.is_jetson() && !gpu_is_assumed) {
    target.capability.reset();
    target.driver_cuda.reset();
  }
  target.arch = arch;
  target.jetson = false;
  host.jetson_linux.reset();
}

}  // namespace

Version typed_version(const std::string& text, const std::string& what) {
  const auto version = Version::parse(trim(text, " =v"));
  if (!version) {
    throw InputError(InputError::Kind::usage, fmt::format("{}: `{}` is not a version, such as 3.10", what, text));
  }
  return *version;
}

Target assumed_target(const AssumedSystem& assumed, Facts& facts) {
  Target target = target_of(facts);
  const Os os = lower(assumed.os) == "windows" ? Os::windows : Os::linux;
  if (os == Os::windows && !assumed.glibc.empty()) {
    throw InputError(InputError::Kind::usage, "--assume-glibc is for Linux, not for --assume-os windows");
  }
  const bool other_system = !assumed.os.empty() || (!assumed.glibc.empty() && target.os != os);
  if (other_system || !assumed.python.empty()) {
    facts.python.reset();  // The commands are then for another Python than this one.
  }
  if (other_system) {
    target.os = os;
    target.glibc = os == Os::linux ? target.glibc : std::nullopt;
    facts.machine.host.shell = os == Os::windows ? Shell::cmd : Shell::sh;
  }
  assume_arch(assumed.arch, target, facts);
  if (!assumed.python.empty()) {
    // As `python --version` prints it, or as the program is called.
    target.python = typed_version(replace_all(lower(assumed.python), "python", ""), "--assume-python").first(2);
    target.free_threaded = lower(trim(assumed.python)).ends_with('t');
  }
  if (!assumed.glibc.empty()) {
    const Version glibc = Version::of(trim(assumed.glibc)).first(2);
    if (glibc.size() != 2 || glibc[0] != 2) {
      throw InputError(
          InputError::Kind::usage,
          fmt::format("--assume-glibc takes what `ldd --version` shows, such as 2.17, not '{}'", assumed.glibc));
    }
    target.glibc = glibc;
  }
  if (const std::optional<Finding> misfit = assumed_driver_misfit(facts.machine, target)) {
    target.driver_misfit = misfit->summary;
  }
  return target;
}

std::string step_past(Constraint constraint, bool is_pinned) {
  const std::string unpin = is_pinned ? ", or leave out the versions to see which release fits" : "";
  switch (constraint) {
    case Constraint::driver:
      return "Change the driver" + unpin + ". NVIDIA's are at " + std::string(kDriverDownloads);
    case Constraint::python:
      return "Make an environment with a Python that it is built for" + unpin + ".";
    case Constraint::gpu:
      return "No setting or driver changes that. Use the CPU or another card" + unpin + ".";
    default:
      return is_pinned ? "Leave out the versions to see which releases fit." : "";
  }
}

std::string target_text(const Target& target) {
  const auto known = [](const std::optional<Version>& version, const char* before, const char* otherwise) {
    return version ? before + version->text() : otherwise;
  };
  const char* processor = target.arch != Arch::aarch64 ? "" : (target.is_jetson() ? " on a Jetson" : " on ARM");
  return fmt::format("{}{}{}, {}, {}, {}", system_word(target.os), processor, known(target.glibc, " with glibc ", ""),
                     target.python ? "Python " + target.python_name() : "any Python",
                     known(target.driver_cuda, "a driver for CUDA up to ", "any driver"),
                     known(target.capability, "compute capability ", "any GPU"));
}

Json target_json(const Target& target) {
  const auto known = [](const std::optional<Version>& version) { return version ? Json(version->text()) : Json(); };
  return {{"os", lower(system_word(target.os))},
          {"arch", arch_name(target.arch)},
          {"jetson", target.is_jetson()},
          {"python", known(target.python)},
          {"free_threaded", target.free_threaded},
          {"glibc", known(target.glibc)},
          {"driver_cuda", known(target.driver_cuda)},
          {"compute_capability", known(target.capability)}};
}

}  // namespace whygpu
