// Windows machines with Python, frameworks and toolkits, whose files have the names and imports of the real ones.
#pragma once

#include <gtest/gtest.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "inspect/inspect.h"
#include "remedy/diagnose.h"
#include "report/diagnosis.h"
#include "support/fake_gpu.h"
#include "support/fake_windows.h"
#include "support/replayed.h"

namespace whygpu {

class WindowsScene : public testing::Test {
 protected:
  WindowsScene() {
    install_windows(system);
    install_vc_runtime(system);
    install_windows_gpu(system, {.name = "NVIDIA GeForce RTX 2060",
                                 .capability = {7, 5},
                                 .pci_device = "1F15",
                                 .driver = "528.24",
                                 .cuda = {12, 0}});
  }

  void add_interpreter(const std::string& file, const std::string& digits, int bits = 64) {
    const std::string machine = bits == 64 ? "x86_64" : "i686";
    const std::string library = "python" + digits + ".dll";
    system.add_binary(file, {.kind = Binary::Kind::program, .bits = bits, .machine = machine, .needed = {library}});
    for (const std::string& name : {library, std::string("vcruntime140.dll"), std::string("vcruntime140_1.dll")}) {
      system.add_binary(path::join(path::parent(file), name), {.bits = bits, .machine = machine});
    }
  }

  /// As python.org's installer does. `digits` is like "310".
  void install_python(const std::string& digits, int bits = 64) {
    prefix = R"(C:\Users\user\AppData\Local\Programs\Python\Python)" + digits;
    add_interpreter(prefix + "\\python.exe", digits, bits);
    use_site(prefix + R"(\Lib\site-packages)");
    add_to_path(system, prefix);
  }

  void install_store_python() {
    const std::string aliases = R"(C:\Users\user\AppData\Local\Microsoft\WindowsApps)";
    prefix = R"(C:\Program Files\WindowsApps\PythonSoftwareFoundation.Python.3.9_3.9.3568.0_x64__qbz5n2kfra8p0)";
    add_interpreter(prefix + "\\python3.9.exe", "39");
    system.add_link(aliases + "\\python.exe", prefix + "\\python3.9.exe");
    use_site(R"(C:\Users\user\AppData\Local\Packages\PythonSoftwareFoundation.Python.3.9_qbz5n2kfra8p0)"
             R"(\LocalCache\local-packages\Python39\site-packages)");
    add_to_path(system, aliases);
  }

  /// Only its python.exe is on PATH, as when an IDE starts it.
  void install_conda_python() {
    prefix = R"(C:\conda\envs\gpu)";
    add_interpreter(prefix + "\\python.exe", "310");
    system.add_file(prefix + R"(\conda-meta\python-3.10.14-h0_0.json)");
    use_site(prefix + R"(\Lib\site-packages)");
    system.own_process.variables["PATH"] += ";" + prefix;
  }

  void use_site(const std::string& folder) {
    site = folder;
    add_package("pip", "23.0");
    system.add_file(site + R"(\pip\__init__.py)");
  }

  void add_package(const std::string& name, const std::string& version) {
    system.add_file(site + "\\" + replace_all(name, "-", "_") + "-" + version + R"(.dist-info\METADATA)");
  }

  FakeSystem::File& add_module(const std::string& below_site, Strings needed = {}, const char* linker = "14.29") {
    append(needed, {"MSVCP140.dll", "VCRUNTIME140.dll", "api-ms-win-crt-runtime-l1-1-0.dll", "KERNEL32.dll"});
    return system.add_binary(path::join(site, below_site), {.needed = needed, .linker_version = linker});
  }

  void add_tensorflow_files(const std::string& build_info, const Strings& needed = {}) {
    system.add_file(site + R"(\tensorflow\__init__.py)");
    system.add_file(site + R"(\tensorflow\python\platform\build_info.py)", build_info);
    system.add_file(site + R"(\tensorflow\python\platform\self_check.py)", "MSVCP_DLL_NAMES = \"msvcp_dll_names\"");
    add_module("tensorflow/python/_pywrap_tensorflow_internal.pyd", needed);
  }

  /// One of 2.5 to 2.10.
  void install_tensorflow(const std::string& version) {
    add_package("tensorflow", version);
    add_package("numpy", "1.23.5");
    add_tensorflow_files(
        "build_info = collections.OrderedDict([('cuda_version', '64_112'), ('cudart_dll_name', 'cudart64_112.dll'), "
        "('cudnn_dll_name', 'cudnn64_8.dll'), ('cudnn_version', '64_8'), ('is_cuda_build', True), "
        "('msvcp_dll_names', 'msvcp140.dll,msvcp140_1.dll'), ('nvcuda_dll_name', 'nvcuda.dll')])");
  }

  FakeSystem::File& add_nvidia_dll(const std::string& file, Binary binary = {}) {
    const auto library = parse_library_name(file);
    FakeSystem::File& added = system.add_binary(file, std::move(binary));
    added.exports = {library ? std::string(library->component->entry_point) : ""};
    return added;
  }

  void add_cuda_dlls(const std::string& folder, const Version& cuda) {
    const auto lt = library_file_name("cublasLt", cuda, Os::windows);
    for (const std::string& component : words("cudart cublas cublasLt cufft curand cusolver cusparse nvrtc")) {
      if (const auto name = library_file_name(component, cuda, Os::windows)) {
        const bool needs_lt = lt && (component == "cublas" || component == "cusolver");
        add_nvidia_dll(path::join(folder, *name), {.needed = needs_lt ? Strings{*lt} : Strings(),
                                                   .product = "NVIDIA CUDA " + cuda.text() + ".0 Runtime"});
      }
    }
  }

  /// Returns its bin folder.
  std::string install_toolkit(const std::string& version) {
    const std::string root = R"(C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA\v)" + version;
    add_cuda_dlls(root + "\\bin", Version::of(version));
    system.own_process.variables["CUDA_PATH"] = root;
    return root + "\\bin";
  }

  void add_cudnn_dlls(const std::string& folder, const std::string& version) {
    const int major = Version::of(version)[0];
    add_nvidia_dll(path::join(folder, cudnn_file_name(major, Os::windows)), {.file_version = version});
    for (const auto& part : data::kCudnnParts) {
      const bool needs_zlib = part.name == "cnn_infer" && Version::of(version) >= Version{8, 3};
      if (part.major == major) {
        add_nvidia_dll(path::join(folder, cudnn_file_name(major, Os::windows, part.name)),
                       {.needed = needs_zlib ? Strings{"zlibwapi.dll"} : Strings()});
      }
    }
  }

  /// `causes` lists the findings, with "warning:" or "note:" before those that are no errors. Line breaks in the report
  /// do not count. The report is also kept in the test's XML or JSON output, to be read.
  void expect_report(const std::string& causes, const Strings& says = {}, const Strings& never_says = {}) {
    const Facts facts = inspect_and_replay(system, {});
    const Diagnosis diagnosis = diagnose(facts);
    const std::string text = diagnosis_text(diagnosis, facts, Style());
    RecordProperty("report" + std::to_string(++reports_), text);
    Strings found;
    for (const Finding& finding : diagnosis.findings) {
      const std::string grade = finding.severity == Severity::error ? "" : std::string(name_of(finding.severity)) + ":";
      found.push_back(grade + std::string(finding.cause.name()));
      EXPECT_FALSE(finding.advice.empty()) << text;
    }
    EXPECT_EQ(join(found, " "), causes) << text;
    for (const std::string& part : says) {
      EXPECT_TRUE(contains(join(words(text), " "), part)) << part << " is not in:\n" << text;
    }
    for (const std::string& part : never_says) {
      EXPECT_FALSE(contains(join(words(text), " "), part)) << part << " is in:\n" << text;
    }
    last_report = text;
  }

  FakeSystem system;
  std::string prefix;
  std::string site;
  std::string last_report;

 private:
  int reports_ = 0;
};

}  // namespace whygpu
