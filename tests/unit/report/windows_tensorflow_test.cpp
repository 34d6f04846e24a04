// The ways in which TensorFlow fails on Windows, from the machine to the text that the user reads.
#include "windows_scene.h"

namespace whygpu {
namespace {

class WindowsTensorFlow : public WindowsScene {
 protected:
  /// TensorFlow 2.6 with the CUDA 11.2 and cuDNN 8.1 that it was tested with. Returns their folder.
  std::string install_2_6_and_its_cuda() {
    install_tensorflow("2.6.0");
    std::string bin = install_toolkit("11.2");
    add_cudnn_dlls(bin, "8.1.1");
    return bin;
  }

  const Strings advice_to_install_cuda = {"cuda-toolkit-archive", "nvidia-cuda-runtime", "cudatoolkit"};
};

TEST_F(WindowsTensorFlow, AWholeInstallationIsFine) {
  install_python("39");
  add_to_path(system, install_2_6_and_its_cuda());
  expect_report("", {"is set up to use your NVIDIA GeForce RTX 2060", "528.24"});
}

TEST_F(WindowsTensorFlow, WithoutAToolkitEightDllsAreOneFinding) {
  install_python("310");
  install_tensorflow("2.10.1");
  const Strings always = {"needs CUDA 11 and cuDNN 8",
                          "cudart64_110.dll, cublas64_11.dll and 6 more",
                          "the driver is fine",
                          "\"CUDA Version: 12.0\" is the newest that it can run",
                          "stay on TensorFlow 2.10, with NumPy below 2",
                          "nvidia-cudnn-cu11>=8.1,<9",
                          "CUDA toolkit 11.2"};
  expect_report("library-missing", always);

  add_to_path(system, install_toolkit("12.0"));
  expect_report("library-wrong-version", {"needs CUDA 11 and cuDNN 8", "found CUDA 12.0 in",
                                          "curand64_10.dll and cusolver64_11.dll load from CUDA 12.0",
                                          "nvidia-cusolver-cu11", always[2], always[3], always[4]});
}

TEST_F(WindowsTensorFlow, PathWasSavedAfterTheTerminalOpened) {
  install_python("39");
  const std::string bin = install_2_6_and_its_cuda();
  add_to_saved_path(system, bin);
  expect_report("library-not-on-path",
                {"CUDA 11.2 and cuDNN 8 are installed, but this terminal was opened before", "do not reinstall it",
                 "open it again", "set \"PATH=" + bin + ";%PATH%\""},
                advice_to_install_cuda);
  EXPECT_TRUE(contains(last_report, "in " + bin + "\n")) << "a path is never broken over two lines";

  system.own_process.from_powershell = true;
  expect_report("library-not-on-path", {"$env:PATH = '" + bin + ";' + $env:PATH"});
}

TEST_F(WindowsTensorFlow, TheSavedPathMayNameAVariableAndAnUnusualFolder) {
  install_python("39");
  install_tensorflow("2.6.0");
  add_to_path(system, install_toolkit("11.2"));
  add_cudnn_dlls(R"(D:\深度学习\bin)", "8.1.1");
  system.registry[R"(HKCU\Environment)"]["DL"] = R"(D:\深度学习)";
  add_to_saved_path(system, R"(%dl%\bin)");
  expect_report("library-not-on-path",
                {"cuDNN 8 is installed, but this terminal was opened before", R"(D:\深度学习\bin)"});
}

TEST_F(WindowsTensorFlow, TheStoresPythonIgnoresPath) {
  install_store_python();
  const std::string bin = install_2_6_and_its_cuda();
  add_to_path(system, bin);
  expect_report("library-not-on-path",
                {"Microsoft Store", "r\"" + bin + "\"", "os.add_dll_directory(folder)", "python.org"},
                {"set \"PATH", "terminal was opened", advice_to_install_cuda[0], advice_to_install_cuda[1]});
}

TEST_F(WindowsTensorFlow, TheVisualCppRuntimeIsMissing) {
  install_python("39");
  add_to_path(system, install_2_6_and_its_cuda());
  for (const char* name : {"msvcp140.dll", "msvcp140_1.dll"}) {
    system.remove(path::join(R"(C:\Windows\System32)", name));
  }
  expect_report("vc-runtime",
                {"will fail to start", "msvcp140.dll and msvcp140_1.dll", "vc_redist.x64.exe", "no fault of CUDA"},
                advice_to_install_cuda);
}

TEST_F(WindowsTensorFlow, AnOldRuntimeBesidePythonWinsOverTheSystems) {
  install_python("39");
  add_to_path(system, install_2_6_and_its_cuda());
  system.file(site + R"(\tensorflow\python\_pywrap_tensorflow_internal.pyd)").imports = {"MSVCP140.dll!_Cnd_new"};
  system.file(R"(C:\Windows\System32\msvcp140.dll)").exports = {"_Cnd_new"};
  system.add_binary(prefix + "\\msvcp140.dll", {.file_version = "14.0.24215.1"});
  expect_report("vc-runtime", {"in place of the system's", "lacks _Cnd_new", "ren " + prefix + "\\msvcp140.dll"});
}

TEST_F(WindowsTensorFlow, TheRightToolkitIsOffPathAndTwoDllsWereCopied) {
  install_python("39");
  install_tensorflow("2.5.0");
  install_toolkit("10.0");
  install_toolkit("10.2");
  const std::string bin = install_toolkit("11.4");
  add_cudnn_dlls(bin, "8.2.1");
  add_nvidia_dll(R"(C:\Windows\System32\cudart64_110.dll)");
  add_nvidia_dll(R"(C:\Windows\System32\cudnn64_8.dll)");
  expect_report("library-not-on-path",
                {"CUDA 11.4 is installed, but its folder is not on PATH", "found in " + bin,
                 R"(cudart64_110.dll and cudnn64_8.dll do load, as copies, from C:\Windows\System32)",
                 "CUDA 10.0 and 10.2 can stay", "rundll32 sysdm.cpl,EditEnvironmentVariables"},
                advice_to_install_cuda);
  add_to_path(system, bin);
  expect_report("warning:library-shadowed", {"is set up to use", "will hide any update", "administrator"});
}

TEST_F(WindowsTensorFlow, APathEntryIsWrittenWrongly) {
  install_python("39");
  const std::string bin = install_2_6_and_its_cuda();
  const std::string path = system.own_process.variables["PATH"];
  for (const auto& [entry, says] : {std::pair{"\"" + bin + "\"", "entry in PATH has quotation marks"},
                                    {" " + bin, "entry in PATH starts with a space"},
                                    {R"(%CUDA_PATH%\bin)", "never filled in"},
                                    {path::parent(bin), "sub-folders are not searched"},
                                    {bin + "\\cudart64_110.dll", "must be the very folder"}}) {
    system.own_process.variables["PATH"] = path + ";" + entry;
    expect_report("library-not-on-path", {says}, advice_to_install_cuda);
  }
}

TEST_F(WindowsTensorFlow, ACondaEnvironmentIsNotActivated) {
  install_conda_python();
  install_tensorflow("2.10.1");
  expect_report("library-missing", {"conda install", "cudatoolkit=11.2 cudnn=8"});
  system.add_file(prefix + R"(\conda-meta\cudatoolkit-11.2.2-h0_0.json)");
  add_cuda_dlls(prefix + R"(\Library\bin)", {11, 2});
  add_cudnn_dlls(prefix + R"(\Library\bin)", "8.1.0");
  expect_report("library-not-on-path", {"not activated", "conda activate " + prefix});
  system.own_process.variables["CONDA_DLL_SEARCH_MODIFICATION_ENABLE"] = "1";
  expect_report("");
}

TEST_F(WindowsTensorFlow, Release1LinksCuda9AndAnotherIsInstalled) {
  install_python("35");
  add_package("tensorflow-gpu", "1.12.0");
  add_tensorflow_files("is_cuda_build = True\n", words("cusolver64_90.dll cublas64_90.dll nvcuda.dll cudnn64_7.dll "
                                                       "cufft64_90.dll curand64_90.dll cudart64_90.dll python35.dll"));
  const std::string bin = install_toolkit("9.2");
  add_cudnn_dlls(bin, "7.2.1");
  add_to_path(system, bin);
  expect_report("library-wrong-version",
                {"will fail to start", "needs CUDA 9.0", "cufft64_90.dll, curand64_90.dll and cudart64_90.dll",
                 "found CUDA 9.2", "\"DLL load failed\"", "import table", "CUDA toolkit 9.0"});
  add_to_path(system, install_toolkit("9.0"));
  expect_report("");
}

TEST_F(WindowsTensorFlow, ARenamedDllIsNamed) {
  install_python("39");
  const std::string bin = install_2_6_and_its_cuda();
  add_to_path(system, bin);
  add_nvidia_dll(bin + "\\cusolver64_11.dll", {.soname = "cusolver64_10.dll"});
  expect_report("warning:library-wrong-version", {"cusolver64_11.dll is really cusolver64_10.dll"});
  add_nvidia_dll(bin + "\\cusolver64_11.dll", {.soname = "cusolver64_10.dll", .needed = {"cublas64_10.dll"}});
  expect_report("library-wrong-version",
                {"is really cusolver64_10.dll", "needs cublas64_10.dll", "nvidia-cusolver-cu11"});
}

TEST_F(WindowsTensorFlow, ADamagedCopyInSystem32WinsOverTheToolkit) {
  install_python("39");
  add_to_path(system, install_2_6_and_its_cuda());
  system.add_file(R"(C:\Windows\System32\cudart64_110.dll)", "<html>");
  expect_report("library-shadowed", {R"(ren C:\Windows\System32\cudart64_110.dll)"}, advice_to_install_cuda);
}

TEST_F(WindowsTensorFlow, CudnnLacksZlibwapi) {
  install_python("310");
  install_tensorflow("2.10.1");
  const std::string bin = install_toolkit("11.8");
  add_cudnn_dlls(bin, "8.6.0");
  add_to_path(system, bin);
  expect_report("library-dependency-missing", {"and then fail", "needs zlibwapi.dll",
                                               "cudnn_cnn_infer64_8.dll imports it", "nvidia-cudnn-cu11==8.9.5.29"});
  system.add_binary(bin + "\\zlibwapi.dll", {.bits = 32, .machine = "i686"});
  expect_report("library-unloadable", {"zlibwapi.dll is 32-bit"});
  system.add_binary(R"(C:\zlib\zlibwapi.dll)");
  add_to_saved_path(system, R"(C:\zlib)");
  expect_report("library-not-on-path", {"zlibwapi.dll is installed, but this terminal was opened before"});
}

TEST_F(WindowsTensorFlow, AfterRelease2_10ThereIsNoGpuBuild) {
  install_python("312");
  add_package("tensorflow", "2.17.0");
  add_package("tensorflow-intel", "2.17.0");
  add_tensorflow_files("build_info = collections.OrderedDict([('is_cuda_build', False)])");
  add_to_path(system, install_toolkit("12.0"));
  expect_report("platform-unsupported",
                {"TensorFlow after 2.10 has no GPU support on native Windows", "wsl --install", "tensorflow[and-cuda]",
                 "Miniforge", "python=3.10 cudatoolkit=11.2 cudnn=8.1", "tensorflow==2.10", "\"numpy<2\""});
  system.own_process.variables["CONDA_EXE"] = R"(C:\conda\Scripts\conda.exe)";
  expect_report("platform-unsupported", {"conda create -n tensorflow-gpu ", "mkdir ~/gpu && "}, {"Miniforge"});
}

}  // namespace
}  // namespace whygpu
