#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/gpu_code.h"
#include "base/platform.h"
#include "base/version.h"
#include "data/frameworks.h"
#include "facts/fact.h"
#include "facts/gpu_package.h"
#include "facts/load.h"
#include "facts/python.h"

namespace whygpu {

/// What one installed copy of a framework was built for.
struct Build {
  enum class Kind { cuda, cpu, other_gpu };

  std::string folder;  ///< What `import` gets.
  Fact<std::string> version;
  Fact<Kind> kind;
  Fact<Version> cuda;
  /// The oldest cuDNN that it accepts; one field where only the major is known.
  Fact<Version> cudnn;
  Fact<GpuCode> gpu_code;
  /// The oldest and newest release that a text's messages allow. Empty for no limit.
  Version first_release;
  Version last_release;
  std::optional<Vendor> other_maker;  ///< Of an `other_gpu` build, where its files tell.
  Version rocm;                       ///< Empty unless its files tell.
  /// What a build for ROCm has code for, and what the rocBLAS that it loads has.
  Fact<Strings> amd_targets;
  Fact<Strings> rocblas_targets;

  bool uses_cuda() const { return is(kind, Kind::cuda); }
  bool is_for(Vendor maker) const { return maker == Vendor::nvidia ? uses_cuda() : other_maker == maker; }
  bool lacks_cuda() const { return kind && !uses_cuda(); }
  Version release() const { return version ? Version::of(version->value) : Version(); }
  Version earliest_release() const { return std::max(release(), first_release); }
};

/// A GPU build in a Python other than the one that is judged.
struct BuildElsewhere {
  OtherPython python;
  Build build;
};

/// One of NVIDIA's packages that the framework's own metadata asks for.
struct WantedWheel {
  std::string name;
  std::string versions;  ///< "==12.1.3.1"; empty for any.
  std::string extra;     ///< The extra that brings it, such as "and-cuda". Empty if it is always installed.
};

/// Something with a framework's name, in a folder that Python searches before the installed packages.
struct LocalModule {
  enum class Kind { file, package, copy };  ///< `copy` is another installation of the framework, or its source.

  std::string path;
  Kind kind = Kind::file;
};

/// The framework's row of data/frameworks.toml. A program has none of the traits.
inline const data::FrameworksRow& traits_of(std::string_view framework) {
  static constexpr data::FrameworksRow kNone{};
  const auto* row = first_where(data::kFrameworks, [framework](const auto& one) { return one.name == framework; });
  return row != nullptr ? *row : kNone;
}

/// The framework that this distribution is, or is a plugin of. Null for any other.
inline const data::FrameworksRow* framework_with_package(const std::string& name) {
  return first_where(data::kFrameworks, [&name](const auto& row) {
    return name == row.name || (!row.plugins.empty() && name.starts_with(row.plugins)) ||
           std::ranges::any_of(row.packages, [&name](std::string_view cell) { return matches_cell(name, cell); });
  });
}

/// Why something is judged. Each step down makes its faults weigh more.
enum class Interest {
  bystander,  ///< Others were asked about, so its faults are warnings at most.
  installed,
  needed,  ///< What was asked about imports or requires it.
  named,
};

/// A framework, another GPU package, or a native program.
struct Framework {
  std::string name;   ///< A row of data/frameworks.toml, a distribution's name, or "program".
  std::string title;  ///< "PyTorch", or the program's file name.
  /// False for one that was asked about and is not in this Python.
  bool installed = true;
  Interest interest = Interest::installed;
  /// Set for a distribution that is none of the frameworks.
  std::optional<GpuPackage> gpu_package;
  Build build;

  /// The installed packages that put files in the build's folder, and its plugins.
  std::vector<Package> packages;
  /// Copies later on sys.path, which this one hides.
  std::vector<Build> hidden_builds;
  /// What is imported in place of the build. Its source is the place in words: "the script's folder".
  Fact<LocalModule> local_module;
  std::vector<BuildElsewhere> builds_elsewhere;
  std::vector<WantedWheel> wanted_wheels;
  std::vector<AbsentRequirement> absent_requirements;
  /// A variable of the framework's own that turns the GPU off, as NAME=VALUE.
  Fact<std::string> turned_off_by;

  /// NVIDIA's libraries and whatever else fails, each name once, in load order.
  std::vector<LoadAttempt> loads;
  /// The path of every file that is loaded by the end.
  Strings libraries;
  std::optional<PathChange> path_change;
  /// Everything would load, but for these others in its process.
  Strings fails_only_beside;
  /// Python code that a program may run first, and with which everything loads.
  std::string loads_after_code;
  /// The manifest of a repair by `whygpu fix` that applies to it.
  std::string repaired_by;

  /// Set for a build that compiles GPU code as it runs: the file that it finds, or empty for none.
  Fact<std::string> ptxas;
  Fact<std::string> libdevice;

  /// Of a program: the oldest driver that it says it takes, and the back end of its own that was judged.
  Fact<Version> oldest_driver;
  std::string back_end;
  /// What decides whether it uses another maker's GPU, and is not judged.
  std::string left_open;

  bool asked_for() const { return interest == Interest::named; }
  bool is_addon() const { return gpu_package && gpu_package->is_addon; }
  /// It takes a symbol, a library or a CUDA from its host that this one does not have.
  bool misfits_host() const {
    return first_where(loads, [](const LoadAttempt& load) { return load.misfit; }) != nullptr;
  }
  bool is_program() const { return name == "program"; }
  const data::FrameworksRow& traits() const { return traits_of(name); }
  bool is_plugin(const Package& package) const {
    return !traits().plugins.empty() && package.name.starts_with(traits().plugins);
  }
  bool finds_wheels() const {
    return !traits().finds_wheels_from.empty() && build.release() >= Version::of(traits().finds_wheels_from);
  }
  /// "PyTorch 2.4.1"
  std::string label() const { return build.version ? title + " " + build.version->value : title; }
};

inline bool is_own_file(const data::FrameworksRow& traits, const std::string& file) {
  return std::ranges::any_of(traits.own_files, [&file](std::string_view part) { return contains(file, part); });
}

}  // namespace whygpu
