#include "installations/installation_files.h"

#include <array>

#include "base/path.h"
#include "cuda/library_names.h"

namespace whygpu {
namespace {

/// On Windows, DLLs also lie in bin\x64 (CUDA 13), bin\x86_64 (its wheels), bin\12.9\x64 (cuDNN 9), or by a slip in
/// bin\bin.
bool may_hold_dlls(const std::string& name) {
  const bool release = name.find_first_not_of(".0123456789") == std::string::npos;
  return release || has(std::array{"x64", "x86_64", "bin"}, lower(name));
}

bool is_or_holds_libraries(const std::string& name) {
  return parse_library_name(name) || name == "stubs" || may_hold_dlls(name);
}

}  // namespace

std::string InstallationFiles::first_file(const std::string& root, std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (std::string file = path::join(root, name); system_.is_file(file)) {
      return file;
    }
  }
  return "";
}

Strings InstallationFiles::take_libraries(Installation& installation, const std::string& folder) {
  Strings names = folders_.first_visit(system_, folder)
                      ? system_.list_only(folder, {"NVIDIA libraries", is_or_holds_libraries}).or_empty()
                      : Strings();
  for (const std::string& name : names) {
    const auto library = parse_library_name(name);
    // NVIDIA's installers also leave cudart32_110.dll, which no framework can use.
    if (library && !library->from_driver() && !library->tag.starts_with("32_")) {
      installation.libraries.push_back(path::join(folder, name));
    }
  }
  if (has(names, "stubs")) {
    take_driver_libraries(installation, path::join(folder, "stubs"));
  }
  return names;
}

void InstallationFiles::take_driver_libraries(Installation& installation, const std::string& folder) {
  if (folders_.first_visit(system_, folder)) {
    append(installation.driver_libraries, system_.starting_with(folder, "libcuda.so"));
  }
}

void InstallationFiles::take_dlls(Installation& installation, const std::string& folder, int depth) {
  for (const std::string& name : take_libraries(installation, folder)) {
    if (depth > 0 && may_hold_dlls(name)) {
      take_dlls(installation, path::join(folder, name), depth - 1);
    }
  }
}

void InstallationFiles::take_tree(Installation& installation, const std::string& root) {
  if (windows_) {
    for (const char* folder : {"bin", "lib", "extras/CUPTI/lib64", "extras/CUPTI/libx64"}) {
      take_dlls(installation, path::join(root, folder));
    }
  } else {
    for (const char* folder : {"lib64", "lib", "extras/CUPTI/lib64"}) {
      take_libraries(installation, path::join(root, folder));
    }
    for (const std::string& target : system_.starting_with(path::join(root, "targets"), "")) {
      if (installation.kind == Installation::Kind::conda) {  // Its libraries are all linked into lib.
        take_driver_libraries(installation, path::join(target, "lib/stubs"));
      } else {
        take_libraries(installation, path::join(target, "lib"));
      }
    }
    take_driver_libraries(installation,
                          path::join(root, installation.kind == Installation::Kind::conda ? "cuda-compat" : "compat"));
  }
  if (installation.ptxas.empty()) {
    installation.ptxas = first_file(root, {windows_ ? "bin/ptxas.exe" : "bin/ptxas"});
  }
  if (installation.libdevice.empty()) {
    installation.libdevice =
        first_file(root, {"nvvm/libdevice/libdevice.10.bc", "lib/libdevice.10.bc", "bin/libdevice.10.bc"});
  }
}

void InstallationFiles::take_distribution(Installation& installation) {
  for (const char* folder : {"/usr/lib/x86_64-linux-gnu", "/usr/lib/aarch64-linux-gnu", "/usr/lib64", "/usr/lib"}) {
    take_libraries(installation, folder);
  }
  installation.ptxas = first_file("/usr", {"bin/ptxas"});
  installation.libdevice = first_file("/usr", {"lib/nvidia-cuda-toolkit/libdevice/libdevice.10.bc"});
}

}  // namespace whygpu
