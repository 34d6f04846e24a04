// What is to be done about a finding. remedy/ words each for the user's shell and package manager, and repair/
// carries out those that lie inside a Python environment.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "facts/load.h"

namespace whygpu {

// Steps, which a fix's own summary tells of.

/// A fixed line, which holds nothing of the user's.
struct Type {
  std::string line;
};
struct TypeAsRoot {
  std::string line;
};
struct Run {
  Strings words;
};
struct SetVariable {
  std::string name;
  std::string value;
};
struct ShowVariable {
  std::string name;
};
struct UnsetVariable {
  std::string name;
};
struct PrependTo {
  std::string variable;
  Strings entries;
};
struct RemoveFrom {
  std::string variable;
  Strings entries;
};
struct EditSavedPath {};
/// That of whichever conda environment is active.
struct SearchCondaFolder {};
/// Renames it, and overwrites nothing.
struct SetAside {
  std::string file;
};
struct ShowOwner {
  std::string file;
};
struct JoinGroupOf {
  std::string file;
};
struct ListCards {};
struct BlacklistNouveau {};
struct InstallPackages {
  Strings requirements;
  bool alone = false;  ///< Without what they require.
};
struct RemovePackages {
  Strings names;
};
struct InstallWithConda {
  Strings packages;
  std::string prefix;  ///< Empty for the active environment.
  bool update = false;
};
/// Makes the judged process search these folders.
struct SearchFolders {
  Strings folders;
  bool in_code = false;  ///< PATH is not searched, so it takes lines in the program.
};

// Whole remedies. How each is done depends on the machine, so its words follow the fix's summary, and it may become
// several alternatives.

/// The GPU build that fits this machine, of the installed release if there is one.
struct InstallGpuBuild {
  std::string framework;
  bool overwritten = false;  ///< Several builds share one folder, which is worth mending even while it works.
  /// In a file of requirements: the build suits the machine, and the file lacks NVIDIA's libraries for it.
  bool for_libraries = false;
};
struct ReinstallBuild {
  std::string framework;
};
/// A GPU build for a release that has none on Windows.
struct LeaveWindowsBuild {
  std::string framework;
};
struct GoBackToOlderNumpy {
  std::string framework;
  std::string versions = "<2";
};
/// The release and build of a GPU package that fits its host, which stays as it is, and NumPy.
struct InstallFittingRelease {
  std::string package;
};
/// Has pip compile the package, with a setting that turns CUDA on.
struct CompileWithCuda {
  std::string package;
};
/// The packages that a framework or GPU package requires and lacks.
struct InstallRequirements {
  std::string framework;
  Strings requirements;
};
/// Of packages that share files, removes some and writes the others anew.
struct KeepOnly {
  Strings kept;  ///< "nvidia-cudnn-cu13==9.19.0.56"
  Strings removed;
};
struct InstallBuildTools {
  bool compiler = false;
  bool python_headers = false;
};
/// NVIDIA's libraries for these loads, at the versions that the build needs, where it will find them.
struct InstallLibraries {
  std::string framework;
  Strings loads;
};
/// ptxas and libdevice, for a build that compiles GPU code as it runs.
struct InstallCompiler {
  std::string framework;
};
/// NVIDIA's libraries, on a machine of which little is known.
struct InstallToolkit {
  std::optional<Version> cuda;
  std::string cudnn;
  std::string products;  ///< "CUDA 11.2 and cuDNN 8"
  bool for_python = true;
};
struct InstallSystemLibraries {
  Strings files;
};
struct InstallPip {};
struct InstallDriver {
  std::optional<Version> at_least;
};
struct InstallDriverLibrary {};
struct RebuildKernelModule {};
struct ChangeSearchPath {
  PathChange change;
};

using Action =
    std::variant<Type, TypeAsRoot, Run, SetVariable, ShowVariable, UnsetVariable, PrependTo, RemoveFrom, EditSavedPath,
                 SearchCondaFolder, SetAside, ShowOwner, JoinGroupOf, ListCards, BlacklistNouveau, InstallPackages,
                 RemovePackages, InstallWithConda, SearchFolders, InstallGpuBuild, ReinstallBuild, LeaveWindowsBuild,
                 GoBackToOlderNumpy, InstallFittingRelease, CompileWithCuda, InstallRequirements, KeepOnly,
                 InstallBuildTools, InstallLibraries, InstallCompiler, InstallToolkit, InstallSystemLibraries,
                 InstallPip, InstallDriver, InstallDriverLibrary, RebuildKernelModule, ChangeSearchPath>;

struct Fix {
  /// With no actions, a step that only a person can take.
  std::string summary;
  std::vector<Action> actions;
};

inline Fix fix_by(Action remedy) { return {"", {std::move(remedy)}}; }

/// A line of a table in data/.
inline Action typed(std::string_view line) {
  constexpr std::string_view kSudo = "sudo ";
  return line.starts_with(kSudo) ? Action(TypeAsRoot{std::string(line.substr(kSudo.size()))}) : Type{std::string(line)};
}

}  // namespace whygpu
