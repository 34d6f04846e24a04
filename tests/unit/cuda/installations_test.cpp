#include "installations/installations.h"

#include <gtest/gtest.h>

#include "base/path.h"
#include "support/fake_windows.h"

namespace whygpu {
namespace {

class Installations : public testing::Test {
 protected:
  void add(const std::string& folder, const Strings& names) {
    for (const std::string& name : names) {
      system.add_binary(path::join(folder, name));
    }
  }

  std::vector<Installation> found() { return find_installations(system, system.own_process, hints); }

  /// "KIND ROOT RELEASE: NUMBER OF LIBRARIES"
  Strings summaries() {
    const Strings kinds = {"toolkit", "conda", "wheels", "folder"};
    Strings result;
    for (const Installation& one : found()) {
      result.push_back(kinds[static_cast<std::size_t>(one.kind)] + " " + one.root + " " +
                       (one.cuda ? one.cuda->text() : "?") + ": " + std::to_string(one.libraries.size()));
    }
    return result;
  }

  FakeSystem system;
  Variables& variables = system.own_process.variables;
  InstallationHints hints;
};

TEST_F(Installations, AToolkitCountsOnceWhateverLeadsToIt) {
  const std::string root = "/usr/local/cuda-12.4";
  add(root + "/targets/x86_64-linux/lib",
      {"libcudart.so.12", "libOpenCL.so.1", "stubs/libcuda.so", "stubs/libcublas.so"});
  add(root, {"bin/nvcc", "bin/ptxas", "compat/libcuda.so.1", "nvvm/libdevice/libdevice.10.bc"});
  system.add_link(root + "/lib64", "targets/x86_64-linux/lib");
  system.add_link("/usr/local/cuda", "cuda-12.4");
  system.add_link("/usr/local/lib/libcudart.so.12", "../cuda/lib64/libcudart.so.12");
  variables = {{"CUDA_HOME", "/usr/local/cuda/"}, {"PATH", root + "/bin"}, {"LD_LIBRARY_PATH", root + "/lib64"}};

  ASSERT_EQ(summaries(), Strings{"toolkit /usr/local/cuda-12.4 12.4: 1"});
  const Installation toolkit = found()[0];
  EXPECT_EQ(toolkit.found_through, "CUDA_HOME");
  EXPECT_EQ(toolkit.driver_libraries, (Strings{root + "/lib64/stubs/libcuda.so", root + "/compat/libcuda.so.1"}));
  EXPECT_EQ(toolkit.ptxas, root + "/bin/ptxas");
  EXPECT_EQ(toolkit.libdevice, root + "/nvvm/libdevice/libdevice.10.bc");
}

TEST_F(Installations, EachPlaceOnLinux) {
  add("/opt/cuda/lib64", {"libcudart.so.12"});
  system.add_file("/opt/cuda/version.json", R"({"cuda": {"name": "CUDA SDK", "version": "12.6.3"}})");
  add("/opt/nvidia/hpc_sdk/Linux_x86_64/24.5",
      {"cuda/11.8/lib64/libcudart.so.11.0", "math_libs/11.8/lib64/libcufft.so.10"});
  add("/usr/lib/x86_64-linux-gnu", {"libcudart.so.11.0", "libcudart.so.11.5.117", "libcuda.so.1", "libc.so.6"});
  add("/apps/gpu", {"lib64/libcudart.so.11.0", "nvvm/libdevice/libdevice.10.bc"});
  add("/apps/cudnn", {"libcudnn.so.8"});
  add("/home/user/Downloads/TensorRT-8.6.1.6/lib", {"libnvinfer.so.8"});
  variables["LD_LIBRARY_PATH"] = "/apps/cudnn::/apps/gpu/lib64:/absent";
  EXPECT_EQ(summaries(),
            (Strings{"toolkit /opt/cuda 12.6: 1", "toolkit /opt/nvidia/hpc_sdk/Linux_x86_64/24.5/cuda/11.8 11.8: 2",
                     "toolkit /usr 11.5: 2", "toolkit /apps/gpu ?: 1", "folder /apps/cudnn ?: 1",
                     "folder /home/user/Downloads/TensorRT-8.6.1.6 ?: 1"}));
}

TEST_F(Installations, WheelsAndConda) {
  add("/site/nvidia", {"cuda_runtime/lib/libcudart.so.12", "cudnn/lib/libcudnn_ops.so.9", "cuda_nvcc/bin/ptxas"});
  system.add_folder("/site/nvidia_cuda_runtime_cu12-12.1.105.dist-info");
  add("/site/torch/lib", {"libtorch_cuda.so"});
  add("/conda", {"lib/libcudart.so.11.0", "conda-meta/cudatoolkit-11.2.2-h1_0.json"});
  add("/plain", {"lib/libz.so.1", "conda-meta/zlib-1.3-0.json"});
  hints = {{"/site"}, {"/plain", "/conda"}};
  EXPECT_EQ(summaries(), (Strings{"wheels /site/nvidia 12.1: 2", "conda /conda 11.2: 1"}));
  EXPECT_EQ(found()[0].ptxas, "/site/nvidia/cuda_nvcc/bin/ptxas");

  add("/site/nvidia", {"cu13/lib/libcudart.so.13"});
  EXPECT_EQ(summaries()[0], "wheels /site/nvidia ?: 3");
}

TEST_F(Installations, EachPlaceOnWindows) {
  install_windows(system);
  const std::string toolkits = R"(C:\Program Files\NVIDIA GPU Computing Toolkit\CUDA)";
  add(toolkits, {"v11.2/bin/cudart64_110.dll", "v11.2/bin/cudart32_110.dll", "v11.2/bin/bin/cudnn64_8.dll",
                 "v13.0/bin/x64/cudart64_13.dll"});
  add(R"(D:\gpu\bin)", {"cudart64_102.dll", "nvrtc-builtins64_102.dll"});
  variables["CUDA_PATH_V10_2"] = R"(D:\gpu)";
  add(R"(C:\Program Files\NVIDIA\CUDNN\v9.8\bin)", {"11.8/cudnn64_9.dll", "12.8/x64/cudnn64_9.dll"});
  add(R"(C:\Windows\System32)", {"nvcuda.dll", "CUDART64_110.DLL"});
  add(R"(C:\tools\cuda\bin)", {"cudnn64_8.dll"});
  const std::string physx = R"(C:\Program Files (x86)\NVIDIA Corporation\PhysX\Common)";
  add(physx, {"cudart64_65.dll"});
  add_to_path(system, physx);
  add_to_path(system, toolkits + R"(\v11.2\bin)");
  add(R"(C:\site)", {"nvidia/cu13/bin/x86_64/cublas64_13.dll", "torch/lib/nvrtc-builtins64_128.dll"});
  add(R"(C:\conda)", {"Library/bin/cudart64_110.dll", "conda-meta/cudatoolkit-11.3.1-h1_0.json"});
  hints = {{R"(C:\site)"}, {R"(C:\conda)"}};
  EXPECT_EQ(
      summaries(),
      (Strings{R"(wheels C:\site\nvidia ?: 1)", R"(wheels C:\site\torch\lib 12.8: 1)", R"(conda C:\conda 11.3: 1)",
               R"(toolkit D:\gpu 10.2: 2)", "toolkit " + toolkits + R"(\v11.2 11.2: 2)",
               "toolkit " + toolkits + R"(\v13.0 13.0: 1)", R"(folder C:\Program Files\NVIDIA\CUDNN\v9.8 ?: 2)",
               R"(folder C:\Windows\System32 ?: 1)", R"(folder C:\tools\cuda ?: 1)"}));
}

}  // namespace
}  // namespace whygpu
