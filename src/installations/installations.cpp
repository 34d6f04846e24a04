#include "installations/installations.h"

#include "base/path.h"
#include "cuda/library_names.h"
#include "installations/installation_files.h"
#include "installations/installed_release.h"

namespace whygpu {
namespace {

bool is_cuda_package(const std::string& name) { return name.starts_with("nvidia_cuda") || name.starts_with("cuda"); }

bool is_named_like_an_archive(const std::string& name) {
  const std::string small = lower(name);
  return small.starts_with("cuda") || small.starts_with("cudnn") || small.starts_with("tensorrt");
}

class InstallationSearch {
 public:
  InstallationSearch(System& system, const Process& process)
      : system_(system), process_(process), windows_(system.os() == Os::windows), files_(system) {}

  std::vector<Installation> run(const InstallationHints& hints) {
    for (const std::string& folder : hints.package_folders) {
      add_wheels(folder);
    }
    for (const std::string& prefix : hints.conda_prefixes) {
      add_conda(prefix);
    }
    const auto hinted = static_cast<std::ptrdiff_t>(found_.size());
    add_named_toolkits();
    windows_ ? add_windows_defaults() : add_linux_defaults();
    add_searched_folders(hints.path_folders);
    if (hints.unpacked_archives) {
      add_unpacked_archives();
    }
    std::stable_partition(found_.begin() + hinted, found_.end(),
                          [](const Installation& one) { return one.kind == Kind::toolkit; });
    return found_;
  }

 private:
  using Kind = Installation::Kind;

  Strings children(const std::string& folder, std::string_view prefix = "") {
    return system_.starting_with(folder, prefix);
  }

  void keep(Installation installation) {
    if (installation.libraries.empty() && installation.driver_libraries.empty() && installation.ptxas.empty() &&
        installation.libdevice.empty()) {
      return;
    }
    if (installation.kind != Kind::toolkit && mixes_releases(installation.libraries)) {
      installation.cuda.reset();
    } else if (!installation.cuda) {
      installation.cuda = release_of_libraries(system_, installation.libraries);
    }
    kept_roots_.insert(path::comparable(installation.root));
    found_.push_back(std::move(installation));
  }

  void add_wheels(const std::string& package_folder) {
    if (const std::string root = path::join(package_folder, "nvidia"); roots_.first_visit(system_, root)) {
      Installation wheels{.kind = Kind::wheels, .root = root, .found_through = "pip's nvidia-* packages"};
      for (const std::string& folder : children(root)) {
        files_.take_tree(wheels, folder);
      }
      wheels.cuda =
          release_of_packages(system_.list_only(package_folder, {"CUDA packages", is_cuda_package}).or_empty());
      keep(wheels);
    }
    for (const std::string name : {"torch/lib", "tensorrt_libs", "cutensor/lib", "cusparselt/lib"}) {
      Installation bundled{.kind = Kind::wheels,
                           .root = path::join(package_folder, name),
                           .found_through = "the package " + split(name, "/")[0]};
      files_.take_libraries(bundled, bundled.root);
      keep(bundled);
    }
  }

  void add_conda(const std::string& prefix) {
    const Strings records = system_.list(path::join(prefix, "conda-meta")).or_empty();
    const bool has_cuda_packages = std::any_of(records.begin(), records.end(), [](const std::string& record) {
      return record.starts_with("cud") || record.starts_with("libcud") || record.starts_with("libcublas") ||
             record.starts_with("nccl");
    });
    // An environment's lib is large, and a user may have dozens. Only the active one is searched for copies by hand.
    const bool active = path::same(prefix, process_.variable_or_empty("CONDA_PREFIX"));
    if ((has_cuda_packages || active) && roots_.first_visit(system_, prefix)) {
      Installation conda{.kind = Kind::conda,
                         .root = prefix,
                         .cuda = release_of_packages(records),
                         .found_through = "a conda environment"};
      files_.take_tree(conda, windows_ ? path::join(prefix, "Library") : prefix);
      if (windows_) {
        files_.take_tree(conda, prefix);  // NVIDIA's own channel installs into bin.
      }
      keep(conda);
    }
  }

  /// It is a toolkit if it has more than cuDNN or another library that ships on its own.
  void keep_as_toolkit_or_folder(Installation installation) {
    const bool toolkit = !installation.ptxas.empty() || first_where(installation.libraries, [](const auto& file) {
      return is_component(file, "cudart");
    });
    installation.kind = toolkit ? Kind::toolkit : Kind::folder;
    if (toolkit) {
      installation.cuda = release_of_toolkit(system_, installation.root);
    }
    keep(std::move(installation));
  }

  void add_tree(const std::string& written, const std::string& found_through) {
    if (!path::is_absolute(written) || !roots_.first_visit(system_, written)) {
      return;
    }
    Installation installation{.root = system_.real_path(written), .found_through = found_through};
    if (installation.root == "/usr") {
      files_.take_distribution(installation);
    } else {
      files_.take_tree(installation, installation.root);
    }
    if (contains(installation.root, "hpc_sdk")) {
      const std::string math = "../../math_libs/" + path::name(installation.root) + "/lib64";
      files_.take_libraries(installation, path::normal(path::join(installation.root, math)));
    }
    keep_as_toolkit_or_folder(installation);
  }

  bool links_into_another(const std::string& file) {
    const std::string target = system_.link(file) ? system_.real_path(file) : file;
    if (path::same(path::parent(target), path::parent(file))) {
      return false;
    }
    for (std::string inner = target; path::parent(inner).size() < inner.size(); inner = path::parent(inner)) {
      if (const std::string folder = path::comparable(path::parent(inner));
          folder != "/usr" && kept_roots_.contains(folder)) {
        return true;
      }
    }
    return false;
  }

  void add_folder(const std::string& folder, const std::string& found_through) {
    Installation installation{.kind = Kind::folder, .root = path::normal(folder), .found_through = found_through};
    files_.take_libraries(installation, installation.root);
    std::erase_if(installation.libraries, [this](const std::string& file) { return links_into_another(file); });
    keep(installation);
  }

  void add_named_toolkits() {
    for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT"}) {
      add_tree(trim(process_.variable_or_empty(name), "\" "), name);
    }
    for (const auto& [name, value] : process_.variables) {
      if (lower(name).starts_with("cuda_path_v") || has(Strings{"cudnn", "cudnn_home", "cudnn_path"}, lower(name))) {
        add_tree(trim(value, "\" "), name);
      }
    }
    if (const auto compiler = system_.which("nvcc", process_)) {
      add_tree(path::parent(path::parent(system_.real_path(*compiler))), "nvcc on PATH");
    }
  }

  void add_linux_defaults() {
    Strings roots = children("/usr/local", "cuda");
    append(roots, children("/opt", "cuda"));
    for (const std::string& platform : children("/opt/nvidia/hpc_sdk", "Linux_")) {
      for (const std::string& sdk : children(platform)) {
        append(roots, children(path::join(sdk, "cuda"), "1"));
      }
    }
    for (const std::string& root : roots) {
      add_tree(root, kUsualFolder);
    }
    add_tree("/usr", "the distribution's packages");
    add_folder("/usr/local/lib", kUsualFolder);
  }

  void add_windows_defaults() {
    const std::string programs = process_.variable("ProgramFiles").value_or(R"(C:\Program Files)");
    Strings roots = children(path::join(programs, "NVIDIA GPU Computing Toolkit/CUDA"), "v");
    append(roots, children(path::join(programs, "NVIDIA/CUDNN"), "v"));
    for (const std::string& root : roots) {
      add_tree(root, kUsualFolder);
    }
    add_folder(path::join(process_.variable("SystemRoot").value_or(R"(C:\Windows)"), "System32"), "System32");
  }

  /// The toolkit that a folder of libraries belongs to, wherever it was installed. Empty if it is in none.
  std::string toolkit_above(const std::string& folder) {
    constexpr int kDeepest = 3;  // targets/x86_64-linux/lib
    std::string root = folder;
    for (int level = 0; level < kDeepest; ++level) {
      root = path::parent(root);
      if (system_.is_file(path::join(root, "nvvm/libdevice/libdevice.10.bc"))) {
        return root;
      }
    }
    return "";
  }

  void add_searched_folders(const Strings& more) {
    const std::string variable = windows_ ? "PATH" : "LD_LIBRARY_PATH";
    Strings entries = words(process_.variable_or_empty(variable), process_.list_separator());
    append(entries, more);
    for (const std::string& entry : entries) {
      const std::string folder = path::normal(path::join(process_.working_folder, trim(entry, "\" ")));
      // The driver's PhysX brings a runtime of CUDA 6.5 for games, and puts it on PATH.
      if (!contains(lower(folder), "\\physx\\")) {
        add_tree(toolkit_above(folder), variable);
        add_folder(folder, variable);
      }
    }
  }

  /// Where people unpack NVIDIA's archives, or install a toolkit without being an administrator.
  void add_unpacked_archives() {
    Strings places = windows_ ? Strings{R"(C:\)", R"(C:\tools)"} : Strings{"/usr/local", "/opt"};
    if (const auto home = process_.variable(windows_ ? "USERPROFILE" : "HOME")) {
      append(places, {*home, path::join(*home, "Downloads")});
    }
    for (const std::string& place : places) {
      for (const std::string& name : system_.list_only(place, {"archives", is_named_like_an_archive}).or_empty()) {
        const std::string root = path::join(place, name);
        add_tree(root, "an unpacked folder");
        // Windows unpacks an archive into a folder of its name, and cuDNN's older archives hold one called cuda.
        add_tree(path::join(root, name), "an unpacked folder");
        add_tree(path::join(root, "cuda"), "an unpacked folder");
      }
    }
  }

  static constexpr const char* kUsualFolder = "its usual folder";

  System& system_;
  const Process& process_;
  bool windows_;
  InstallationFiles files_;
  VisitedFolders roots_;
  std::vector<Installation> found_;
  std::set<std::string> kept_roots_;
};

}  // namespace

std::vector<Installation> find_installations(System& system, const Process& process, const InstallationHints& hints) {
  return InstallationSearch(system, process).run(hints);
}

}  // namespace whygpu
