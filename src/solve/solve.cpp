// The builds are sifted by what is hardest to change first: the system, its glibc, the GPU, the driver, the Python. The
// sieve that leaves nothing is the obstacle, and what was left before it tells what would do instead.

#include "solve/solve.h"

#include <set>
#include <tuple>

#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/gpus.h"
#include "data/frameworks.h"
#include "data/releases.h"
#include "solve/jetson.h"

namespace whygpu {
namespace {

using Builds = std::vector<Release>;

/// The oldest first.
std::vector<Version> capabilities_of(const Target& target) {
  std::vector<Version> capabilities;
  for (const std::optional<Version>& capability : {target.capability, target.other_capability}) {
    if (capability) {
      capabilities.push_back(*capability);
    }
  }
  std::ranges::sort(capabilities);
  return capabilities;
}

bool needs_ptx(const Release& build, const Target& target) {
  return std::ranges::any_of(capabilities_of(target), [&build](const Version& capability) {
    return runs_on(build.gpu_code, capability, build.cuda) == Runs::by_ptx;
  });
}

std::string cudnn_package(const Release& build) { return fmt::format("nvidia-cudnn-cu{}", build.cuda[0]); }

bool has_code_for(const Release& build, const Version& capability) {
  if (!build.gpu_code.cubins.empty()) {
    return runs_on(build.gpu_code, capability, build.cuda) != Runs::no;
  }
  const std::optional<Version> first = first_cuda_for(capability);
  const std::optional<Version> last = last_cuda_for(capability);
  return first && first->first(build.cuda.size()) <= build.cuda && (!last || build.cuda <= *last);
}

/// From CUDA 11 on, any driver of the same major runs compiled code. PTX takes one that is as new as the build.
Version least_driver_cuda(const Release& build, const Target& target) {
  if (needs_ptx(build, target)) {
    return cuda_of_ptx(build.gpu_code.ptx_version).value_or(Version{build.cuda[0], build.cuda[1]});
  }
  return {build.cuda[0], build.cuda[0] >= 11 ? 0 : build.cuda[1]};
}

bool lacks_numpy(const Version& python, const Target& target) {
  return target.os == Os::linux && target.glibc && std::ranges::any_of(data::kNumpyWheels, [&](const auto& row) {
           return python >= Version::of(row.python) && *target.glibc < Version::of(row.glibc);
         });
}

bool breaks(Constraint constraint, const Release& build, const Target& target) {
  switch (constraint) {
    case Constraint::glibc:
      return target.glibc && *target.glibc < build.glibc;
    case Constraint::gpu:
      if (target.is_jetson() &&
          (target.needs_jetpack_builds() || build.cuda < first_server_cuda_on_jetson(target.capability))) {
        return true;
      }
      return std::ranges::any_of(capabilities_of(target), [&build](const Version& capability) {
        return !has_code_for(build, capability) || has_left_gpu(cudnn_package(build), build.cudnn, capability);
      });
    case Constraint::driver:
      return !target.driver_misfit.empty() ||
             (target.driver_cuda && *target.driver_cuda < least_driver_cuda(build, target));
    case Constraint::python:
      return target.python && (!has(build.pythons, target.python_name()) || lacks_numpy(*target.python, target));
    default:
      return false;
  }
}

constexpr Constraint kSieves[] = {Constraint::glibc, Constraint::gpu, Constraint::driver, Constraint::python};

auto preference(const Release& build, const Target& target) {
  const bool driver_is_as_new = !target.driver_cuda || *target.driver_cuda >= build.cuda;
  const int cuda = build.cuda[0] * 100 + build.cuda[1];
  return std::tuple(build.version, !needs_ptx(build, target), build.usual, driver_is_as_new,
                    driver_is_as_new ? cuda : -cuda);
}

Solution choose_build(const Builds& builds, const Target& target) {
  Release best = *std::ranges::max_element(builds, {}, [&](const Release& one) { return preference(one, target); });
  const std::vector<Version> gpus = capabilities_of(target);
  const std::string bound = gpus.empty() ? "" : bound_for_gpu(cudnn_package(best), gpus.front());
  if (best.any_cudnn && !bound.empty()) {
    best.pip_arguments.push_back(cudnn_package(best) + bound);
  }
  return {.release = best, .by_ptx = needs_ptx(best, target)};
}

std::string name_of_system(const Target& target) {
  const std::string on = target.arch == Arch::aarch64 ? " on ARM" : "";
  if (target.os == Os::linux) {
    return "Linux" + on;
  }
  return target.os == Os::windows ? "native Windows" + on : "macOS";
}

std::string title_in_table(std::string_view framework) {
  const auto* row = first_where(data::kFrameworks, [&](const auto& one) { return one.name == framework; });
  return std::string(row == nullptr ? framework : row->title);
}

/// The tables hold what PyPI has for ARM servers, which is not all that there is.
Solution no_known_build_for_arm(const std::string& subject, const Target& target) {
  return {
      .obstacle = target.is_jetson()
                      ? fmt::format("whygpu knows no build of {} on PyPI for this Jetson: those for ARM are made for "
                                    "servers. Take the build for your JetPack release.",
                                    subject)
                      : fmt::format("whygpu knows no GPU build of {} on PyPI for {}. Its makers or NVIDIA may "
                                    "publish one elsewhere.",
                                    subject, name_of_system(target)),
      .constraint = Constraint::unknown};
}

/// "3.9 to 3.13", among the Pythons of one kind. Empty if the builds have none.
std::string pythons_in_words(const Builds& builds, const Target& target, bool free_threaded) {
  std::set<Version> pythons;
  for (const Release& build : builds) {
    for (const std::string& python : build.pythons) {
      if (python.ends_with('t') == free_threaded && !lacks_numpy(Version::of(python), target)) {
        pythons.insert(Version::of(python));
      }
    }
  }
  if (pythons.empty()) {
    return "";
  }
  const auto name = [free_threaded](const Version& python) { return python.text() + (free_threaded ? "t" : ""); };
  return name(*pythons.begin()) + (pythons.size() == 1 ? "" : " to " + name(*pythons.rbegin()));
}

/// Which of a release's builds was compiled with that CUDA. The tables give the oldest that a build takes, or its
/// major.
std::optional<Release> listed_as(Builds builds, const Version& cuda) {
  std::erase_if(builds, [&cuda](const Release& build) { return build.cuda[0] != cuda[0]; });
  const Release* found =
      first_where(builds, [&](const Release& one) { return one.cuda.text() == cuda.first(2).text(); });
  if (found == nullptr) {
    found = first_where(builds, [&](const Release& one) { return builds.size() == 1 || one.cuda.size() == 1; });
  }
  return found == nullptr ? std::nullopt : std::optional(*found);
}

/// One run of the sieves.
class Sifting {
 public:
  Sifting(std::string_view framework, const Target& target, const Version& version)
      : framework_(framework),
        target_(target),
        one_release_(!version.empty()),
        subject_(title_in_table(framework) + (one_release_ ? " " + version.text() : "")),
        builds_(published_builds(framework, target.os, version, target.arch)) {}

  Solution run() {
    if (target_.is_jetson() && target_.arch != Arch::aarch64) {
      return {.obstacle = "This GPU is only in Jetson boards, which run no program for x86-64.",
              .constraint = Constraint::unknown};
    }
    if (builds_.empty()) {
      return target_.arch == Arch::aarch64 ? no_known_build_for_arm(subject_, target_) : without_builds();
    }
    for (const Constraint sieve : kSieves) {
      Builds passing = builds_;
      std::erase_if(passing, [&](const Release& build) { return breaks(sieve, build, target_); });
      if (passing.empty()) {
        return target_.arch == Arch::aarch64 ? stopped_on_arm_by(sieve) : stopped_by(sieve);
      }
      if (passing.front().version != builds_.front().version || passing.back().version != builds_.back().version) {
        narrowed_to_.push_back(fmt::format("this {}", name_of_constraint(sieve)));
      }
      builds_ = std::move(passing);
    }
    if (target_.unfit) {
      pass_over(*target_.unfit);
    }
    if (builds_.empty()) {
      return {.obstacle = fmt::format("The installed {} should fit by whygpu's tables, but its files show that it does "
                                      "not, and no older build fits.",
                                      title_in_table(framework_)),
              .constraint = Constraint::unknown};
    }
    return choose_build(builds_, target_);
  }

 private:
  /// Where the tables are wrong of one build they may be wrong of the next, which would lead back to this one. So all
  /// that is preferred to it goes with it, and a chain of such advice runs one way.
  void pass_over(const InstalledBuild& unfit) {
    const std::optional<Release> same =
        listed_as(published_builds(framework_, target_.os, unfit.version, target_.arch), unfit.cuda);
    if (same && broken_constraint(*same, target_) == Constraint::none) {
      std::erase_if(builds_,
                    [&](const Release& one) { return preference(one, target_) >= preference(*same, target_); });
    }
  }

  Solution without_builds() const {
    const Builds others = published_builds(framework_, target_.os);
    const std::string last = others.empty() ? "" : "; the last release with one is " + others.front().version.text();
    return {.obstacle = fmt::format("{} has no GPU build for {}{}.", subject_, name_of_system(target_), last),
            .constraint = Constraint::system};
  }

  /// Whether a release after the last in the tables could be what is missing here.
  bool may_have_newer() const { return !one_release_ && builds_.front().version == last_known_release(framework_, {}); }

  std::string those_builds() const {
    const std::string narrowed = narrowed_to_.empty() ? "" : " that suit " + list_in_words(narrowed_to_);
    return fmt::format("The GPU builds of {} for {}{}", subject_, name_of_system(target_), narrowed);
  }

  Solution stopped_by(Constraint sieve) const {
    if (sieve == Constraint::glibc) {
      return stopped_by_glibc(target_.glibc.value_or(Version()));
    }
    if (sieve == Constraint::gpu) {
      return stopped_by_gpu(target_.capability.value_or(Version()));
    }
    return sieve == Constraint::driver ? stopped_by_driver(target_.driver_cuda.value_or(Version()))
                                       : stopped_by_python(target_.python.value_or(Version()).first(2));
  }

  Solution stopped_on_arm_by(Constraint sieve) const {
    if (target_.needs_jetpack_builds() || (target_.is_jetson() && sieve == Constraint::gpu)) {
      return no_known_build_for_arm(subject_, target_);
    }
    Solution stopped = stopped_by(sieve);
    stopped.obstacle += " whygpu knows only those on PyPI; its makers or NVIDIA may publish others.";
    return stopped;
  }

  Solution stopped_by_glibc(const Version& glibc) const {
    const Version least = std::ranges::min_element(builds_, {}, &Release::glibc)->glibc;
    return {.obstacle = fmt::format("{} need glibc {} or later, and this system has {}.", those_builds(), least.text(),
                                    glibc.text()),
            .constraint = Constraint::glibc};
  }

  Solution stopped_by_gpu(const Version& capability) const {
    if (!first_cuda_for(capability) && capability > Version{3}) {
      return {.obstacle = fmt::format("Compute capability {} is not in whygpu's tables.", capability.text()),
              .constraint = Constraint::unknown};
    }
    std::string lack = "have no code for compute capability " + capability.text();
    if (target_.other_capability) {
      lack = fmt::format("do not serve compute capabilities {} and {} at once", target_.other_capability->text(),
                         capability.text());
    } else if (first_where(builds_, [&](const Release& build) { return has_code_for(build, capability); })) {
      lack = "need a cuDNN that has no code for compute capability " + capability.text();
    }
    return {.obstacle = fmt::format("{} {}.", those_builds(), lack), .constraint = Constraint::gpu};
  }

  Solution stopped_by_driver(const Version& runs) const {
    if (!target_.driver_misfit.empty()) {
      return {.obstacle = "No build can work: " + target_.driver_misfit + ".", .constraint = Constraint::driver};
    }
    const auto need = [this](const Release& build) { return least_driver_cuda(build, target_); };
    const Version cuda = need(*std::ranges::min_element(builds_, {}, need));
    const std::optional<Version> driver =
        cuda[1] == 0 ? minimum_driver_for(cuda, target_.os) : paired_driver_for(cuda, target_.os);
    return {.obstacle = fmt::format("{} need a driver for CUDA {}{}, and this one runs CUDA up to {}.", those_builds(),
                                    cuda.text(), driver ? " (" + driver->text() + " or later)" : "", runs.text()),
            .constraint = Constraint::driver};
  }

  Solution stopped_by_python(const Version& python) const {
    const Version last = std::ranges::max_element(builds_, {}, &Release::last_python)->last_python;
    const std::string newest = builds_.front().version.text();
    if (python > last && may_have_newer()) {
      return {.obstacle = fmt::format("{} {}, the newest that whygpu knows, is built for Python up to {}, not {}.",
                                      subject_, newest, last.text(), target_.python_name()),
              .constraint = Constraint::unknown};
    }
    const std::string end = one_release_ || may_have_newer() ? "" : " end with " + newest + " and";
    const std::string free_threaded = target_.free_threaded ? pythons_in_words(builds_, target_, true) : "";
    return {.obstacle = fmt::format("{}{} need Python {}{}, not {}{}.", those_builds(), end,
                                    pythons_in_words(builds_, target_, false),
                                    free_threaded.empty() ? "" : " or " + free_threaded, target_.python_name(),
                                    lacks_numpy(python, target_) ? ", whose NumPy has no wheel for this glibc" : ""),
            .constraint = Constraint::python};
  }

  std::string_view framework_;
  const Target& target_;
  bool one_release_;
  std::string subject_;
  Builds builds_;
  Strings narrowed_to_;
};

}  // namespace

bool Target::is_jetson() const { return jetson || (capability && is_jetson_gpu(*capability)); }

bool Target::needs_jetpack_builds() const {
  const Version first = first_server_cuda_on_jetson(capability);
  // Thor's first JetPack had CUDA 13.0, and an older board is most likely on a JetPack from before that.
  return is_jetson() && driver_cuda.value_or(Version{13}) < first;
}

std::string_view name_of_constraint(Constraint constraint) {
  constexpr std::string_view kNames[] = {"none", "system", "glibc", "GPU", "driver", "Python", "unknown"};
  return kNames[static_cast<int>(constraint)];
}

Constraint broken_constraint(const Release& release, const Target& target) {
  const auto* broken = first_where(kSieves, [&](Constraint sieve) { return breaks(sieve, release, target); });
  return broken == nullptr ? Constraint::none : *broken;
}

std::vector<Release> fitting_builds(std::vector<Release> builds, const Target& target) {
  std::erase_if(builds, [&target](const Release& one) { return broken_constraint(one, target) != Constraint::none; });
  std::ranges::stable_sort(builds, std::greater(), [&target](const Release& one) { return preference(one, target); });
  for (Release& build : builds) {
    build = choose_build({build}, target).release.value();
  }
  return builds;
}

Solution solve_release(std::string_view framework, const Target& target, const Version& version) {
  if (!is_known_release(framework, version)) {
    const Version last = version.size() > 2 ? last_known_release(framework, version.first(2)) : Version();
    return {.obstacle = fmt::format("{} {} is not in whygpu's tables{}.", title_in_table(framework), version.text(),
                                    last.empty() ? "" : ", whose last of that series is " + last.text()),
            .constraint = Constraint::unknown};
  }
  return Sifting(framework, target, version).run();
}

Solution solve(std::string_view framework, const Target& target, const Version& keep) {
  Solution kept = solve_release(framework, target, keep);
  if (!kept.release && keep.size() > 2) {
    kept = solve_release(framework, target, keep.first(2));
  }
  return kept.release ? kept : Sifting(framework, target, {}).run();
}

}  // namespace whygpu
