// Faults that were planted on a real H100 under PyTorch 2.11, JAX 0.11 and CuPy 14, with CUDA 13.0 and cuDNN 9.14 on
// the system too. An error is expected exactly where the framework did not run on the GPU.

#include "base/path.h"
#include "check_fixture.h"

namespace whygpu {
namespace {

class RecordedFault : public CheckFixture {
 protected:
  FakeVenv venv{system};
  std::string toolkit = add_toolkit(system, "13.0");

  RecordedFault() {
    install_gpu(system);
    venv.add_cuda_13_wheels();
    venv.add_pytorch_2_11();
    venv.add_jax();
    venv.add_cupy_14();
    add_cudnn(system, toolkit, "9.14.0");
    system.add_binary(toolkit + "/libnccl.so.2").exports = {"ncclCommRegister"};
    for (const std::string& file : system.starting_with(toolkit, "lib")) {
      if (path::name(file) == (*system.binary(file))->soname) {
        system.add_to_cache(file);
      }
    }
  }

  void put_shell_first(const std::string& name) {
    system.add_binary("/shells/" + name);
    variables["LD_LIBRARY_PATH"] = "/shells";
  }

  /// The first error of each; empty where the framework ran.
  void expect_errors(const std::string& pytorch, const std::string& jax, const std::optional<std::string>& cupy) {
    for (const auto& [name, expected] : {std::pair("pytorch", std::optional(pytorch)),
                                         std::pair("jax", std::optional(jax)), std::pair("cupy", cupy)}) {
      const Diagnosis diagnosis = check({.frameworks = {name}});
      GapSweep(system, {.frameworks = {name}}).run();
      const std::string first(diagnosis.verdict == Verdict::ok ? "" : diagnosis.findings.at(0).cause.name());
      EXPECT_EQ(first, expected.value_or(first)) << name << ": " << words_of(diagnosis);
    }
  }
};

TEST_F(RecordedFault, None) { expect_check("", {"PyTorch 2.11.0+cu130 in /env is set up to use your NVIDIA H100"}); }

TEST_F(RecordedFault, VisibleDevicesEmptyOutOfRangeOrRepeated) {
  for (const char* value : {"", "3", "0,0"}) {
    variables["CUDA_VISIBLE_DEVICES"] = value;
    expect_errors("device-hidden", "device-hidden", "device-hidden");
  }
}

TEST_F(RecordedFault, StubFirst) {
  add_driver_stub(system, toolkit + "/stubs");
  variables["LD_LIBRARY_PATH"] = toolkit + "/stubs";
  expect_errors("driver-stub", "driver-stub", "driver-stub");
}

TEST_F(RecordedFault, OlderCompatDriverFirst) {
  add_driver_library(system, "/usr/local/cuda-13.0/compat", "580.95.05");
  variables["LD_LIBRARY_PATH"] = "/usr/local/cuda-13.0/compat";
  expect_errors("driver-shadowed", "driver-shadowed", "driver-shadowed");
}

TEST_F(RecordedFault, EmptyNvJitLinkFirst) {
  put_shell_first("libnvJitLink.so.13");
  expect_errors("", "library-shadowed", "");
  expect_check("library-shadowed", {"wrong /shells/libnvJitLink.so.13", "unset LD_LIBRARY_PATH"},
               {.frameworks = {"jax"}});
}

TEST_F(RecordedFault, EmptyCublasLtFirst) {
  put_shell_first("libcublasLt.so.13");
  expect_errors("", "", "");
}

TEST_F(RecordedFault, EmptyCudnnGraphFirst) {
  put_shell_first("libcudnn_graph.so.9");
  expect_errors("library-shadowed", "library-shadowed", "");
  expect_check("library-shadowed", {"wrong /shells/libcudnn_graph.so.9", "and then fail"}, {.frameworks = {"torch"}});
}

TEST_F(RecordedFault, SystemToolkitAndCudnnFirst) {
  variables["LD_LIBRARY_PATH"] = toolkit;
  expect_errors("", "", "");
  expect_check("library-shadowed (warning)", {"version 9.19.0", "version 9.14.0"}, {.frameworks = {"torch"}});
}

TEST_F(RecordedFault, WheelsCudnnRemoved) {
  venv.remove("nvidia/cudnn/lib/libcudnn.so.9");
  expect_errors("", "", "");
}

TEST_F(RecordedFault, PartOfWheelsCudnnRemoved) {
  venv.remove("nvidia/cudnn/lib/libcudnn_cnn.so.9");
  expect_errors("", "", "");
}

TEST_F(RecordedFault, WheelsNcclRemoved) {
  venv.remove("nvidia/nccl/lib/libnccl.so.2");
  expect_errors("", "", "");
}

TEST_F(RecordedFault, CusparseEmptied) {
  damage_file(venv.file("nvidia/cu13/lib/libcusparse.so.12"), Damage::too_short);
  expect_errors("library-unloadable", "library-unloadable", "");
}

TEST_F(RecordedFault, CufftCutShort) {
  damage_file(venv.file("nvidia/cu13/lib/libcufft.so.12"), Damage::cut_short);
  expect_errors("library-unloadable", "library-unloadable", std::nullopt);
  expect_check("library-unloadable", {"Bus error", "--force-reinstall --no-deps nvidia-cufft==12.0.0.61"},
               {.frameworks = {"jax"}});
}

TEST_F(RecordedFault, JaxPluginRemoved) {
  venv.remove("jax_plugins");
  expect_errors("", "cpu-only-build", "");
}

}  // namespace
}  // namespace whygpu
