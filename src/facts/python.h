#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "facts/fact.h"
#include "facts/project.h"

namespace whygpu {

struct Package {
  std::string name;  ///< In lower case, with "-" between words.
  std::string version;
  std::string folder;    ///< The entry of sys.path that holds it.
  std::string metadata;  ///< Its .dist-info or .egg-info.

  std::string label() const { return trim(name + " " + version); }
};

/// A compiled file of a package.
struct PackageLibrary {
  std::string path;        ///< Below the package's folder.
  std::uint64_t size = 0;  ///< As the package's list states it.
  /// No other file of the package links it, so only Python code can load it. The rest is set only for such a file.
  bool is_root = false;
  /// It, or a file of the package that it links, holds GPU code or links one of NVIDIA's libraries or a framework.
  bool uses_gpu = false;
  std::string kernels;  ///< The one of those files with code for most GPUs.
  std::size_t targets = 0;
  /// What those files link outside the package, but for the C and C++ runtimes.
  Strings needs;
};

/// What a distribution has installed, as far as that bears on a GPU.
struct PackageFiles {
  Strings modules;  ///< The names that `import` takes.
  std::vector<PackageLibrary> libraries;
  bool has_cuda_sources = false;  ///< A good share of its source is CUDA.
  /// Its RECORD is cut short or garbled, so its folders were listed instead.
  bool damaged_record = false;
  bool is_unread = false;  ///< As in a snapshot of a release that did not look at packages.
  /// Why it cannot be judged, to follow "which".
  std::string obstacle;
};

/// Libraries that two distributions both list as theirs.
struct SharedFiles {
  Package on_disk;  ///< The one whose files are there now.
  Package overwritten;
  Strings files;
  /// The installed packages that require the one, and the other.
  Strings on_disk_for;
  Strings overwritten_for;
};

struct CondaPackage {
  std::string name;
  std::string version;
  std::string build;
};

struct PythonPathEntry {
  /// `program` is what the running program, or the way it was started, has added.
  enum class Origin { variable, standard_library, user_site, site, pth_file, program };

  std::string folder;
  Origin origin = Origin::site;
};

/// One Python environment.
struct Python {
  /// `uv` is a venv that uv made. `embedded` has a ._pth file in place of an installation.
  enum class Kind { system, venv, uv, conda, pyenv, embedded };
  enum class Installer { pip, uv, conda };

  std::string executable;  ///< As it is started: a venv's own link, not its target.
  /// The program that then runs: the target of the links, or what a venv's launcher starts on Windows.
  std::string real_executable;
  Fact<Version> version;  ///< With two fields where no file tells the third.
  Fact<int> bits;
  bool for_arm = false;  ///< It is an aarch64 program.
  Kind kind = Kind::system;
  std::string prefix;
  std::string base_prefix;
  /// sys.path, less the script's own folder.
  std::vector<PythonPathEntry> path;
  /// `path` is a running program's own, and whole.
  bool path_is_seen = false;
  /// The folder that comes before `path`: the script's, or else the working folder. Set only if it may hold
  /// something with a framework's name.
  Fact<std::string> first_folder;
  /// Where pip installs for this environment, even if that folder does not exist yet.
  std::string site_packages;
  /// Start-up code that may change sys.path or load libraries, and that only running it would tell.
  Strings unfollowed;
  /// In the order of sys.path, so the first of a name is the one that is imported.
  std::vector<Package> packages;
  std::vector<CondaPackage> conda_packages;
  /// By the package's name. Read only for the Python that is judged, and not for the frameworks' own packages.
  std::map<std::string, PackageFiles> files;
  std::vector<SharedFiles> shared_files;
  /// The tool that made the environment. A conda environment holds pip's packages too.
  Installer installer = Installer::pip;
  /// That of a conda environment: its conda, mamba or micromamba, as the user would type it.
  std::string conda_command = "conda";
  std::optional<Project> project;  ///< The one whose tool keeps this environment in step with its files.
  /// Set if it is judged for being the working folder's: the active Python, or empty if there is none.
  std::optional<std::string> in_place_of;
  /// `python -m pip` works.
  bool has_pip = true;
  /// pip refuses to install here, because the distribution owns it.
  bool externally_managed = false;
  /// For such a Python: a name that nothing has in the user's working folder, if that can be looked into.
  std::optional<std::string> new_venv;
  /// Built without the global interpreter lock, which takes wheels of its own.
  bool free_threaded = false;
  /// `python` or `python3` in the inspected process's shell starts this environment, in any folder.
  bool active = false;
  /// The user has named it.
  bool named = false;
  /// Nobody named it: a relative entry of PATH, cmd's look into the working folder, or a version file led to it.
  bool found_through_working_folder = false;
  /// The interpreter is conda's build, which searches more folders for DLLs. A venv made from it is too.
  bool conda_build = false;
  /// The interpreter is a packaged app from the Microsoft Store. A venv made from it is too.
  bool store_app = false;

  const Package* package(std::string_view name) const {
    return first_where(packages, [name](const Package& package) { return package.name == name; });
  }
};

/// A Python other than the one that is judged, which the user may take for it.
struct OtherPython {
  enum class Role { jupyter_kernel, pip, nearby };

  Role role = Role::nearby;
  std::string executable;
  std::string name;    ///< A kernel's name, or the command.
  std::string source;  ///< The kernel.json or script that names it.
};

}  // namespace whygpu
