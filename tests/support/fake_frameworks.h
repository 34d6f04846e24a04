// Made-up Linux installations of the frameworks, with the run paths and links of the real wheels.
#pragma once

#include <string>

#include "support/fake_system.h"

namespace whygpu {

/// A virtual environment that is first on PATH.
class FakeVenv {
 public:
  explicit FakeVenv(FakeSystem& system, const std::string& prefix = "/env", const std::string& version = "3.12");

  std::string site;

  /// The same, but what is added goes into `folder`, as with `pip install --target`.
  FakeVenv into(const std::string& folder) const {
    FakeVenv other = *this;
    other.site = folder;
    return other;
  }

  void add_package(const std::string& name, const std::string& version, const Strings& requirements = {});
  /// `below_site` is like "nvidia/cu13/lib/libcufft.so.12".
  FakeSystem::File& file(const std::string& below_site) { return system_.file(site + "/" + below_site); }
  void remove(const std::string& below_site) { system_.remove(site + "/" + below_site); }

  /// NVIDIA's wheels for CUDA 13, with cuDNN 9.19 and NCCL.
  void add_cuda_13_wheels();
  void add_pytorch_2_11();
  void add_cpu_pytorch();
  void add_jax();
  void add_cupy_14();
  void add_onnxruntime_gpu();
  /// 2.10 for CUDA 11.2, which has no run path for NVIDIA's wheels.
  void add_tensorflow_2_10(bool cuda = true);

 private:
  FakeSystem::File& add_library(const std::string& below_site, Binary binary = {});

  FakeSystem& system_;
};

/// The toolkit's libraries of CUDA 11 or 13, in one folder.
void add_cuda_libraries(FakeSystem& system, const std::string& folder, int major);
/// cuDNN 8 or 9 with its parts. With `links`, as a toolkit has them: to files whose names hold the full version.
void add_cudnn(FakeSystem& system, const std::string& folder, const std::string& version, bool links = true);
/// /usr/local/cuda-VERSION with its libraries and compiler tools. Returns its library folder.
std::string add_toolkit(FakeSystem& system, const std::string& version);
void damage_file(FakeSystem::File& file, Damage damage);

}  // namespace whygpu
