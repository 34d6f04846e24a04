#include "inspect/packages/gpu_packages.h"

#include <algorithm>
#include <set>

#include <re2/re2.h>

#include "base/path.h"
#include "cuda/drivers.h"
#include "cuda/library_names.h"
#include "inspect/frameworks/model.h"
#include "inspect/packages/requirements.h"
#include "inspect/packages/source.h"
#include "inspect/packages/survey.h"
#include "inspect/packages/toolchain.h"
#include "inspect/watched_system.h"
#include "packaging/specifier.h"
#include "solve/wheels.h"

namespace whygpu {
namespace {

bool is_for_other_python(const Python& python, const std::string& file) {
  static const RE2 tag(R"(\.(?:cpython-|cp)3(\d+))");
  int minor = 0;
  return python.version && RE2::PartialMatch(file, tag, &minor) && minor != python.version->value[1];
}

/// By the package's name. One that only links another GPU package's library counts too, as cuML does.
std::map<std::string, Strings> gpu_roots_of(const Python& python) {
  std::map<std::string, Strings> roots;
  std::set<std::string> gpu_libraries;
  for (bool grew = true; grew;) {
    grew = false;
    for (const auto& [name, files] : python.files) {
      Strings found;
      for (const PackageLibrary& library : files.libraries) {
        const auto is_gpu_library = [&](const std::string& needed) { return gpu_libraries.contains(needed); };
        if (library.is_root && (library.uses_gpu || std::ranges::any_of(library.needs, is_gpu_library)) &&
            !is_for_other_python(python, library.path)) {
          found.push_back(library.path);
        }
      }
      if (!found.empty() && roots.insert_or_assign(name, found).second) {
        grew = true;
        for (const PackageLibrary& library : files.libraries) {
          gpu_libraries.insert(path::name(library.path));
        }
      }
    }
  }
  return roots;
}

/// For a package whose files show no GPU, and that is known to be one for a GPU all the same.
Strings main_file_of(System& system, const Python& python, const PackageFiles& files, std::string_view stem) {
  if (const auto* own = first_where(files.libraries, [&](const PackageLibrary& one) {
        return one.is_root && (stem.empty() ? is_extension_module(one.path) : library_stem(one.path) == stem);
      })) {
    return {own->path};
  }
  const std::string name(stem);
  const std::string condas =
      path::join(python.prefix, system.os() == Os::windows ? "Library/bin/" + name + ".dll" : "lib/lib" + name + ".so");
  return python.kind == Python::Kind::conda && !stem.empty() && system.aside().is_file(condas) ? Strings{condas}
                                                                                               : Strings();
}

bool is_condas_cuda_build(const Python& python, const std::string& name) {
  return std::ranges::any_of(python.conda_packages, [&name](const CondaPackage& one) {
    return normal_package_name(one.name) == name && contains(one.build, "cuda");
  });
}

std::string module_of(const Package& package, const PackageFiles& files, const Strings& roots) {
  const auto* own =
      first_where(files.modules, [&](const auto& one) { return normal_package_name(one) == package.name; });
  const auto* with_root = first_where(
      files.modules, [&](const auto& one) { return !roots.empty() && roots.front().starts_with(one + "/"); });
  if (own != nullptr || with_root != nullptr) {
    return own != nullptr ? *own : *with_root;
  }
  return files.modules.empty() ? replace_all(package.name, "-", "_") : files.modules.front();
}

/// 11.8 for libbitsandbytes_cuda118.so, 12 for cu12/libx.so. Empty if it names none.
Version cuda_in_name(const std::string& file) {
  static const RE2 tag(R"((?:^|[/_+.-])cu(?:da)?_?(1\d)(\d?)\b)");
  int major = 0;
  std::string minor;
  return RE2::PartialMatch(file, tag, &major, &minor)
             ? Version::of(std::to_string(major) + (minor.empty() ? "" : "." + minor))
             : Version();
}

const data::FrameworksRow* linked_host(const PackageFiles& files, const Strings& roots) {
  for (const PackageLibrary& library : files.libraries) {
    if (const auto* name = first_where(library.needs, host_with_library); name != nullptr && has(roots, library.path)) {
      return host_with_library(*name);
    }
  }
  return nullptr;
}

/// Keeps, of its binaries for each CUDA, the one that it takes beside this host.
void choose_binary_for_host(const Process& process, const Framework& host, Framework& package) {
  GpuPackage& own = *package.gpu_package;
  const auto& traits = package_traits(package.name);
  std::map<Version, std::string> choices;
  for (const std::string& file : own.files) {
    if (const Version cuda = cuda_in_name(path::name(file)); !cuda.empty()) {
      choices.emplace(cuda, file);
    }
  }
  if (choices.empty()) {
    return;
  }
  own.is_addon = true;
  std::erase_if(own.files, [](const std::string& file) { return !cuda_in_name(path::name(file)).empty(); });
  if (!host.build.cuda) {
    return;
  }
  const std::string variable(traits.choice_variable);
  const std::string setting = variable.empty() ? "" : process.variable_or_empty(variable);
  const Version wanted = setting.empty() ? host.build.cuda->value : cuda_in_name("cuda" + setting);
  const bool exact = !setting.empty() || package.build.release() < Version::of(traits.same_minor_before);
  own.chosen_by = setting.empty() ? "" : variable + "=" + setting;
  std::string chosen;
  for (const auto& [cuda, file] : choices) {
    if (exact ? cuda == wanted : cuda[0] == wanted[0] && (chosen.empty() || cuda <= wanted)) {
      chosen = file;
    }
    own.only_for_cudas.push_back(cuda);
  }
  if (!chosen.empty()) {
    own.only_for_cudas.clear();
    own.files.insert(own.files.begin(), chosen);
  }
}

/// The major release that a file's links name, with the hash that a wheel adds or without.
Version cuda_of_links(const Strings& needs) {
  static const RE2 runtime(R"(^(?:libcudart[.-]\w+\.so\.|cudart64_)(1\d))");
  if (const auto releases = releases_with(needs)) {
    return releases->first[0] < 11 ? releases->first : releases->first.first(1);
  }
  int major = 0;
  return std::ranges::any_of(needs, [&](const std::string& name) { return RE2::PartialMatch(name, runtime, &major); })
             ? Version{major}
             : Version();
}

void read_cuda_of_package(System& system, const Python& python, Framework& package) {
  const Package& installed = package.packages.front();
  const Strings& files = package.gpu_package->files;
  Build& build = package.build;
  const auto links_cuda = [](const std::string& name) {
    return parse_library_name(name) || contains(lower(name), "cuda");
  };
  for (const std::string& file : files) {
    const PackageLibrary* library = surveyed_library(python, package, file);
    // What uses no GPU itself is here for the other GPU package's library that it links.
    const bool through_other = library != nullptr && !library->uses_gpu && package_traits(package.name).name.empty();
    if (library != nullptr &&
        (library->targets > 0 || through_other || std::ranges::any_of(library->needs, links_cuda))) {
      build.kind = seen(Build::Kind::cuda, path::join(installed.folder, file));
    }
    if (const Version cuda = library != nullptr ? cuda_of_links(library->needs) : Version();
        !cuda.empty() && !build.cuda) {
      build.cuda = seen(cuda, "the libraries that " + path::name(file) + " links");
    }
  }
  if (const Version cuda = cuda_in_name(package.name); !cuda.empty() && !build.cuda) {
    build.cuda = seen(cuda, "its name");
  }
  const PackageLibrary* main = files.empty() ? nullptr : surveyed_library(python, package, files.front());
  const auto is_rival = [&](const std::string& file) {
    return !cuda_in_name(file).empty() && cuda_in_name(file) != cuda_in_name(files.front());
  };
  if (std::ranges::any_of(files, is_rival)) {
    build.cuda.reset();  // It chooses for itself.
  } else if (main != nullptr && !main->kernels.empty()) {
    WatchedSystem::attribute(system, Part::gpu_code, package.name);
    build.gpu_code = read_gpu_code(system, path::join(installed.folder, main->kernels));
    WatchedSystem::attribute(system, Part::build, package.name);
    const auto cuda = build.gpu_code ? cuda_of_ptx(build.gpu_code->value.ptx_version) : std::nullopt;
    if (cuda && (!build.cuda || build.cuda->value[0] == (*cuda)[0])) {
      build.cuda = seen(*cuda, "the GPU code in " + path::name(main->kernels));
    }
  }
}

/// PyPI's wheels may not have "+cu128" in their version, so it is only in a file.
void read_build_tag(System& system, Framework& package) {
  const std::string file = path::join(package.build.folder, "version.py");
  const std::string& listed = package.packages.front().version;
  const std::string version =
      contains(listed, "+") ? listed : python_constant(system, file, "__version__").value_or("");
  const std::string tag = version.substr(std::min(version.find('+'), version.size()));
  if (tag == "+cpu" && !package.build.uses_cuda()) {
    package.build.kind = seen(Build::Kind::cpu, "its version, " + version);
    package.gpu_package->is_cpu_variant = true;
  } else if (const Version cuda = cuda_in_name(tag); cuda.size() > 1 && package.build.uses_cuda()) {
    package.build.cuda = seen(cuda, "its version, " + version);
  }
}

std::string unmet_versions(System& system, const Python& python, const Framework& asker, const Framework& asked) {
  for (const Requirement& one : asker.packages.empty() ? std::vector<Requirement>()
                                                       : plain_requirements(system, python, asker.packages.front())) {
    const Package* installed = first_where(asked.packages, [&one](const Package& it) { return it.name == one.name; });
    // The build after a "+" is judged from the files, and a nightly may do what its number does not promise.
    std::string versions =
        contains(one.versions, "+") && one.versions.starts_with("==") ? split(one.versions, "+").front() : one.versions;
    if (installed != nullptr && !satisfies(Version::of(installed->version).text(), versions) &&
        !satisfies(installed->version, versions)) {
      return versions;
    }
  }
  return "";
}

/// A module for NumPy 2 tries the new name first, and then the old.
bool is_for_numpy_1(System& system, const Python& python, const Framework& package) {
  const Package* numpy = python.package("numpy");
  const std::string* module = first_where(package.gpu_package->files, is_extension_module);
  if (numpy == nullptr || Version::of(numpy->version)[0] < 2 || module == nullptr || package.is_addon()) {
    return false;
  }
  const Strings names = system.names_inside(path::join(package.packages.front().folder, *module), "numpy.").or_empty();
  return has(names, "numpy.core._multiarray_umath") && !has(names, "numpy._core._multiarray_umath");
}

}  // namespace

std::string alternatives_key(const std::string& file) {
  std::string key = file.substr(0, file.find('.', file.rfind('/') + 1));
  std::erase_if(key, [](char letter) { return letter >= '0' && letter <= '9'; });
  return key;
}

const PackageLibrary* surveyed_library(const Python& python, const Framework& package, const std::string& file) {
  return first_where(python.files.at(package.name).libraries,
                     [&file](const PackageLibrary& one) { return one.path == file; });
}

std::vector<Framework> find_gpu_packages(System& system, const Python& python) {
  std::vector<Framework> found;
  std::map<std::string, Strings> roots = gpu_roots_of(python);
  for (const auto& [name, files] : python.files) {
    const auto& traits = package_traits(name);
    GpuPackage own{.files = roots[name]};
    if (own.files.empty() && (traits.compiles.empty() || !traits.library.empty()) &&
        (!traits.name.empty() || is_condas_cuda_build(python, name))) {
      own.files = main_file_of(system, python, files, traits.library);
    }
    const bool only_sources = files.has_cuda_sources && files.libraries.empty();
    if (!files.obstacle.empty() || files.modules.empty() ||
        (own.files.empty() && traits.compiles.empty() && !only_sources)) {
      continue;
    }
    // That is a search of every package, so it is made only for the few that are left.
    const Package& package = *python.package(name);
    const auto* linked = linked_host(files, own.files);
    const auto* host = linked != nullptr ? linked : required_host(system, python, package);
    if (own.files.empty() && traits.compiles.empty() && host == nullptr) {
      continue;
    }
    own.host = host != nullptr ? host->name : traits.imports;
    own.is_addon = linked != nullptr;
    own.module = module_of(package, files, own.files);
    if (const auto& optional = traits_of(traits.may_import);
        !optional.name.empty() && tries_to_import(system, package, own.module, std::string(optional.module))) {
      own.host = optional.name;
    }
    own.compiles = only_sources && traits.compiles.empty() ? "cuda" : traits.compiles;
    Framework& one = found.emplace_back(Framework{.name = name, .title = name, .packages = {package}});
    one.build = {.folder = path::join(package.folder, own.module), .version = seen(package.version, package.metadata)};
    one.gpu_package = std::move(own);
  }
  return found;
}

std::vector<std::pair<Package, std::string>> find_opaque_packages(const Python& python,
                                                                  const std::vector<Framework>& gpu_packages) {
  static const RE2 hint(R"(cuda|cudnn|nccl|gpu|triton|cutlass|-cu1\d)");
  std::vector<std::pair<Package, std::string>> found;
  for (const auto& entry : python.files) {
    const auto& [name, files] = entry;
    const bool is_known = !package_traits(name).name.empty();
    const bool has_own_code = std::ranges::any_of(files.libraries, &PackageLibrary::is_root);
    if (first_where(gpu_packages, [&entry](const Framework& one) { return one.name == entry.first; }) != nullptr) {
      continue;
    }
    if (!files.obstacle.empty()) {
      found.emplace_back(*python.package(name), files.obstacle);
    } else if ((has_own_code && (files.has_cuda_sources || RE2::PartialMatch(name, hint))) ||
               (is_known && !package_traits(name).name.ends_with('*'))) {
      found.emplace_back(*python.package(name), "no file shows how it reaches the GPU");
    }
  }
  return found;
}

void read_package_build(System& system, const Facts& facts, const Framework* host, Framework& package) {
  const Python& python = facts.python.value();
  GpuPackage& own = *package.gpu_package;
  WatchedSystem::attribute(system, Part::build, package.name);
  if (host != nullptr && !own.is_addon) {
    choose_binary_for_host(facts.process, *host, package);
  }
  read_cuda_of_package(system, python, package);
  if (own.is_addon) {
    read_build_tag(system, package);
  }
  if (!package.build.kind && (!own.compiles.empty() || !own.only_for_cudas.empty())) {
    package.build.kind = seen(Build::Kind::cuda, package.build.folder);
  }
  if (host != nullptr) {
    own.wants_host = unmet_versions(system, python, package, *host);
    own.wanted_by_host = unmet_versions(system, python, *host, package);
  }
  const std::string tag =
      system.aside().setting(path::join(package.packages.front().metadata, "WHEEL"), "Tag", ':').or_empty();
  // Some projects only rename their wheels for an index, and leave the tag inside.
  const bool is_published = package_traits(package.name).on_hosts_index || has_release_for_each_host(package.name);
  own.compiled_here = contains(tag, "-linux_") && python.kind != Python::Kind::conda && !is_published;
  WatchedSystem::attribute(system, Part::loads, package.name);
  if (const Package* numpy = python.package("numpy"); numpy != nullptr && package_traits(package.name).checks_numpy) {
    own.refuses_numpy_but = unmet_versions(system, python, package, {.packages = {*numpy}});
  }
  own.for_numpy_1 = is_for_numpy_1(system, python, package);
  own.toolchain = find_toolchain(system, facts, package);
}

}  // namespace whygpu
