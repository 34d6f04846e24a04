// Which release of a framework fits which machine, from the tables of published builds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/gpu_code.h"
#include "base/platform.h"
#include "base/text.h"
#include "base/version.h"

namespace whygpu {

/// Has a package index for each CUDA below it, such as cu126.
constexpr std::string_view kPytorchIndex = "https://download.pytorch.org/whl/";

/// An installed build, by what its own files say.
struct InstalledBuild {
  Version version;
  Version cuda;
};

/// What a build has to fit. What is left out rules nothing out.
struct Target {
  Os os = Os::linux;
  std::optional<Version> python;
  std::optional<Version> driver_cuda;  ///< The newest CUDA that the driver runs.
  std::optional<Version> capability;
  Arch arch = Arch::x86_64;
  bool jetson = false;         ///< A GPU that only Jetson boards have says so too.
  bool free_threaded = false;  ///< Counts only beside `python`.
  std::optional<Version> glibc;
  /// A second GPU that it has to serve too.
  std::optional<Version> other_capability;
  /// It was found not to run here, whatever the tables say.
  std::optional<InstalledBuild> unfit;
  /// Why the driver does not run the GPU at all, whatever the build. Mostly empty.
  std::string driver_misfit;

  bool is_jetson() const;
  /// A Jetson on which the builds and NVIDIA's libraries on PyPI, which are for ARM servers, are not known to run.
  bool needs_jetpack_builds() const;
  /// "3.13", or "3.13t" if it is free-threaded. Empty if the Python is left out.
  std::string python_name() const { return python ? python->first(2).text() + (free_threaded ? "t" : "") : ""; }
};

/// A published GPU build.
struct Release {
  /// How it comes by NVIDIA's libraries.
  enum class Libraries {
    included,  ///< The installation brings them, and it finds them.
    by_fix,    ///< They are on PyPI, but it takes `whygpu fix` to install them or to have them found.
    by_hand,   ///< No wheels exist: they come from conda or NVIDIA's installers.
  };

  std::string package;  ///< As data/published.toml lists it.
  Version version;
  Version cuda;   ///< One field if any minor release serves.
  Version cudnn;  ///< Empty if it uses none.
  Version first_python;
  Version last_python;
  Strings pythons;  ///< Each that has a wheel, as `Target::python_name` writes it, in rising order.
  Version glibc;    ///< The oldest that it installs on. Empty on Windows.
  /// What follows `pip install` to get it: {"torch==2.7.1+cu118", "--index-url", "https://..."}.
  Strings pip_arguments;
  /// Its folder in PyTorch's index, such as "cu126", also where PyPI has the same build.
  std::string index;
  Libraries libraries = Libraries::included;
  /// Requirements for packages that are built against it, such as torchvision. They come from the same index.
  Strings companions;
  /// Empty where the tables do not list it.
  GpuCode gpu_code;
  /// It is the one to prefer among the builds of its release.
  bool usual = false;
  /// It takes the newest cuDNN, whether or not that still supports the GPU.
  bool any_cudnn = false;

  bool is_on_pypi() const { return !has(pip_arguments, "--index-url"); }
};

/// `unknown`: what was asked about lies past the end of the tables, so a build may well exist.
enum class Constraint { none, system, glibc, gpu, driver, python, unknown };

/// "GPU", "driver"
std::string_view name_of_constraint(Constraint constraint);

struct Solution {
  std::optional<Release> release;
  /// Without a release: the constraint that rules all out, as a sentence.
  std::string obstacle;
  Constraint constraint = Constraint::none;
  /// The GPU runs that release only through PTX, which the driver compiles at the first start.
  bool by_ptx = false;
};

/// The newest GPU build that fits, or one of the release `keep`, or else of its series, if that has one which does.
Solution solve(std::string_view framework, const Target& target, const Version& keep = {});

/// As `solve`, among the builds of one release alone, or of one series such as 2.10.
Solution solve_release(std::string_view framework, const Target& target, const Version& version);

/// The GPU build that PyPI has of that release for that system on x86-64. Nothing if its series is not in the tables,
/// or if PyPI has no GPU build of it, or several. The caller has met the release, so it need not be known; its Pythons
/// and glibc are left out.
std::optional<Release> tested_build(std::string_view framework, const Version& version, Os os);

/// The GPU builds for that system, the newest release first: all of them, or those of one release or series.
std::vector<Release> published_builds(std::string_view framework, Os os, const Version& version = {},
                                      Arch arch = Arch::x86_64);

/// `builds` less those that do not fit, with the one that `solve` would choose first.
std::vector<Release> fitting_builds(std::vector<Release> builds, const Target& target);

/// Whether that release, or one of that series, is known to be published with a GPU build for some system.
bool is_known_release(std::string_view framework, const Version& version);

/// The last such release of a series or a major. Empty if there is none.
Version last_known_release(std::string_view framework, const Version& version);

/// The first constraint that the build breaks.
Constraint broken_constraint(const Release& release, const Target& target);

/// The first version of that package that has no code for the GPU.
std::optional<Version> first_without_gpu(std::string_view package, const std::optional<Version>& capability);

/// Whether the tables say that this release of a package has no code for the GPU.
inline bool has_left_gpu(std::string_view package, const Version& version, const std::optional<Version>& capability) {
  const std::optional<Version> first = first_without_gpu(package, capability);
  return first && !version.empty() && version >= *first;
}

/// An upper bound, such as "<9.11", if newer versions of that NVIDIA package have dropped the GPU. Otherwise empty.
std::string bound_for_gpu(std::string_view package, const std::optional<Version>& capability);

}  // namespace whygpu
