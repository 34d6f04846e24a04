#include <gtest/gtest.h>

#include "data/messages.h"
#include "data/signatures.h"
#include "unit/rules/log_answers.h"

namespace whygpu {
namespace {

const std::string kNoCudart =
    "W dso_loader.cc:64] Could not load dynamic library 'cudart64_110.dll'; dlerror: cudart64_110.dll not found\n";
const std::string kNoLibcuda =
    "W dso_loader.cc:64] Could not load dynamic library 'libcuda.so.1'; dlerror: libcuda.so.1: cannot open shared "
    "object file\n"
    "E cuda_driver.cc:269] failed call to cuInit: UNKNOWN ERROR (303)\n";
const std::string kSkipped = "W gpu_device.cc:1850] Cannot dlopen some GPU libraries.\n";
const std::string kSmi =
    "| NVIDIA-SMI 535.104.05   Driver Version: 535.104.05   CUDA Version: 12.2 |\n| 0  NVIDIA GeForce RTX 3060 |\n";
const std::string kJaxFellBack =
    "An NVIDIA GPU may be present on this machine, but a CUDA-enabled jaxlib is not installed. Falling back to cpu.\n";
const std::string kTorchSeesNone = ">>> torch.cuda.is_available()\nFalse\n";

TEST(LogRules, AGpuWhoseMemoryRanOutIsNotCalledUnusable) {
  EXPECT_EQ(diagnose(read_log("CUDA error: out of memory\n")).summary,
            "The program failed, because the GPU ran out of memory.");
}

TEST(LogRules, OneMessageHasManyCauses) {
  expect_answers({
      {kNoCudart, "ok"},
      {kNoCudart + kSkipped, "library-missing"},
      {kNoCudart + "I have CUDA 12.1.", "library-wrong-version"},
      {kNoCudart + "I have CUDA 11.6.", "library-not-on-path"},
      {kNoCudart + "I have CUDA 12.1 and 11.6.", "library-not-on-path"},
      {kNoCudart + kSmi, "library-missing"},
      {kNoCudart + "The computer has a GPU.", "library-missing"},
      {"KeyError: 'label'\n" + kNoCudart, "unrelated"},
      {kNoCudart + "My laptop has no GPU.", "ok"},
      {kNoCudart + "ValueError: Shapes (3,) and (4,) are incompatible", "unrelated"},
  });
}

TEST(LogRules, TheLibrariesThatLoadBetrayTheToolkit) {
  const std::string loaded = "Successfully opened dynamic library libcudart.so.11.0\nFound device 0 with properties\n";
  expect_answers({
      {loaded + "Could not load dynamic library 'libcusolver.so.10'", "library-wrong-version"},
      {loaded + "Could not load dynamic library 'libcudnn.so.8'", "library-missing"},
      {loaded + "Could not load dynamic library 'libcudnn.so.8'\ncuDNN 9.1", "library-wrong-version"},
  });
}

TEST(LogRules, JaxIsBelievedOnlyWhereNothingFailedBefore) {
  expect_answers({
      {kJaxFellBack, "cpu-only-build"},
      {"RuntimeError: operation cuInit(0) failed: CUDA_ERROR_NO_DEVICE\n" + kJaxFellBack, "device-hidden"},
      {"RuntimeError: operation cuInit(0) failed: CUDA_ERROR_SYSTEM_DRIVER_MISMATCH\n" + kJaxFellBack,
       "driver-mismatch"},
      {"RuntimeError: Unable to load cuDNN. Is it installed?\n" + kJaxFellBack, "library-missing"},
      {"On Windows 11:\n" + kJaxFellBack, "platform-unsupported"},
  });
}

TEST(LogRules, EachKnownMessageGetsItsCauseAndAWholeText) {
  for (const auto& row : data::kMessages) {
    const std::string example(row.example);
    EXPECT_EQ(answer_to(example), row.cause) << example;
    EXPECT_FALSE(contains(own_words_for(example), "{")) << own_words_for(example);
    EXPECT_TRUE(has(Strings{"", "gpu-build", "numpy-1", "addon", "cuda-build", "compiler", "python-headers", "driver"},
                    row.remedy))
        << example;
    EXPECT_TRUE(has(Strings{"", "certain", "possible"}, row.certainty)) << example;
    EXPECT_TRUE(row.remedy != "addon" || row.about.empty() || addon_with(row.about) != nullptr) << example;
    for (const auto& names : {row.unless_shown, row.if_shown, row.replaces}) {
      for (const std::string_view name : names) {
        EXPECT_TRUE(first_where(data::kMeanings, [name](const auto& one) { return one.name == name; }) ||
                    !package_traits(name).name.empty() || !program_traits(name).name.empty())
            << name;
      }
    }
  }
  EXPECT_TRUE(contains(own_words_for("No matching distribution found for tensorflow"), "whygpu versions tensorflow"));
}

TEST(LogRules, TheRanking) {
  const std::string numpy = "A module that was compiled using NumPy 1.x cannot be run in NumPy 2.0.1\n";
  const std::string dll = "Error loading \"C:/env/torch/lib/fbgemm.dll\" or one of its dependencies.\n";
  const std::string mismatch = "Failed to initialize NVML: Driver/library version mismatch\n";
  expect_answers({
      {kNoCudart + kSkipped + numpy, "package-conflict"},
      {"torch 2.4.0+cpu\n" + dll, "library-dependency-missing"},
      {kNoCudart + kSkipped + "tensorflow 2.10.1\nnumpy 2.1.0", "library-missing"},
      {mismatch + "libdevice not found at ./libdevice.10.bc", "driver-mismatch"},
      {"libdevice not found at ./libdevice.10.bc\n" + mismatch, "driver-mismatch"},
      {mismatch + "I run it as a normal user.", "driver-mismatch"},
  });
}

TEST(LogRules, TheDriver) {
  expect_answers({
      {kNoLibcuda, "ok"},
      {kNoLibcuda + "The server has a Tesla T4.", "driver-missing"},
      {"$ docker run -it image\n" + kNoLibcuda + "Num GPUs Available: 0", "container-no-gpu"},
      {"Failed to initialize NVML: Driver/library version mismatch", "driver-mismatch"},
      {"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "driver-not-loaded"},
      {"RuntimeError: Error 34: CUDA driver is a stub library", "driver-stub"},
      {"UserWarning: The NVIDIA driver on your system is too old (found version 11040).", "driver-too-old"},
      {kSmi + "CUDA driver version is insufficient for CUDA runtime version", "driver-too-old"},
      {"os.environ['CUDA_VISIBLE_DEVICES'] = ''\nRuntimeError: No CUDA GPUs are available", "device-hidden"},
      {"docker: Error response from daemon: could not select device driver \"\" with capabilities: [[gpu]].",
       "container-no-gpu"},
  });
}

TEST(LogRules, TheBuild) {
  expect_answers({
      {"AssertionError: Torch not compiled with CUDA enabled", "cpu-only-build"},
      {"On my MacBook: AssertionError: Torch not compiled with CUDA enabled", "platform-unsupported"},
      {"torch 2.3.0+cpu\n" + kTorchSeesNone, "cpu-only-build"},
      {"torch 2.9.0+cu130\n" + kTorchSeesNone + kSmi, "driver-too-old"},
      {"tensorflow 2.15.0 on Windows 10\nNum GPUs Available: 0", "platform-unsupported"},
      {"RTX 5080 with CUDA capability sm_120 is not compatible with the current PyTorch installation.",
       "gpu-arch-unsupported"},
      {"A module that was compiled using NumPy 1.x cannot be run in NumPy 2.0.1", "package-conflict"},
      {"I installed torch 2.3.1.\nModuleNotFoundError: No module named 'torch'", "wrong-environment"},
      {"ERROR: No matching distribution found for tensorflow", "platform-unsupported"},
      {"tensorflow 2.2.0\nCuda compilation tools, release 11.0", "library-wrong-version"},
      {"ModuleNotFoundError: No module named 'torch'", "unrelated"},
      {"import tensorflow\nIllegal instruction (core dumped)", "cpu-feature-missing"},
  });
}

TEST(LogRules, Libraries) {
  expect_answers({
      {"ImportError: /e/libcusparse.so.12: undefined symbol: __nvJitLinkComplete_12_4, version libnvJitLink.so.12",
       "library-shadowed"},
      {"ImportError: /e/flash.so: undefined symbol: _ZN3c104cuda9SetDeviceEi", "addon-mismatch"},
      {"ImportError: /e/libcublas.so.12: file too short", "library-unloadable"},
      {"Could not locate zlibwapi.dll. Please make sure it is in your library path!", "library-dependency-missing"},
      {"Could not load library libcudnn_cnn_infer.so.8. Error: libnvrtc.so: cannot open shared object file",
       "library-dependency-missing"},
      {"ImportError: Could not find the DLL(s) 'msvcp140_1.dll'.", "vc-runtime"},
      {"Could not load dynamic library 'libcusolver.so.11'; dlerror: /e/nvidia/libcublas.so.11: undefined symbol: "
       "cublasLtCreate",
       "library-shadowed"},
      {"Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0.", "library-wrong-version"},
      {"InternalError: libdevice not found at ./libdevice.10.bc", "compiler-tools-missing"},
      {"import torch, cv2\nImportError: libGL.so.1: cannot open shared object file", "unrelated"},
  });
}

TEST(LogRules, WhatIsNoFaultOfTheSetUp) {
  expect_answers({
      {"Could not find cuda drivers on your machine\nCreated device /job:localhost/replica:0/task:0/device:GPU:0",
       "ok"},
      {"Could not load dynamic library 'libnvinfer.so.7'\nNum GPUs Available: 1", "ok"},
      {"RuntimeError: CUDA error: device-side assert triggered", "unrelated"},
      {"RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB", "out-of-memory"},
      {"llm_load_tensors: offloaded 0/33 layers to GPU", "gpu-unused"},
      {"It does not work. Please help.", "unknown"},
  });
}

TEST(LogRules, WhereAndWhenItFailsChangesTheSuspect) {
  const std::string no_device = "RuntimeError: No CUDA GPUs are available\n";
  const std::string mismatch = "Error 803: system has unsupported display driver / cuda driver combination\n";
  const std::string cpu_build = "AssertionError: Torch not compiled with CUDA enabled\n";
  expect_answers({
      {no_device, "device-hidden"},
      {no_device + "This is inside the container.", "container-no-gpu"},
      {no_device + "I run it without Docker.", "device-hidden"},
      {no_device + "In Google Colab.", "no-gpu"},
      {no_device + "It works on Colab.", "device-hidden"},
      {no_device + "Since a kernel update.", "driver-not-loaded"},
      {no_device + "Ubuntu on WSL 1.", "platform-unsupported"},
      {mismatch, "driver-mismatch"},
      {mismatch + kSmi, "driver-shadowed"},
      {cpu_build + "The GPU is found in the terminal, but not in PyCharm.", "wrong-environment"},
      {"Is CUDA available: True\nRuntimeError: Torch is not able to use GPU", "device-hidden"},
      {"TensorFlow 1.15 hangs on my RTX 3080.", "gpu-arch-unsupported"},
      {"I only run on the CPU.\nNo GPU/TPU found, falling back to CPU.", "ok"},
  });
}

TEST(LogRules, AListedFileTellsWhatIsInstalled) {
  const std::string error = "ImportError: libcudnn.so.8: cannot open shared object file\n";
  expect_answers({
      {error, "library-missing"},
      {error + "/opt/cudnn/lib/libcudnn.so.8.9.7", "library-not-on-path"},
      {error + "/opt/cudnn/lib/libcudnn.so.9", "library-wrong-version"},
      {"ImportError: /opt/lib/libcudnn.so.8: cannot open shared object file", "library-missing"},
      {"ImportError: libcudnn.so.8: cannot open shared object file: Permission denied", "library-unloadable"},
      {"CUDA 8.0\nImportError: libcudart.so.7.5: cannot open shared object file", "library-wrong-version"},
      {kNoCudart + "I have Cuda11.", "library-not-on-path"},
  });
}

TEST(LogRules, ANameThatSeveralMajorsShareNamesNoneOfThem) {
  const auto words_for = [](const std::string& name) {
    return own_words_for("OSError: " + name + ": cannot open shared object file: No such file or directory");
  };
  EXPECT_TRUE(contains(words_for("libcurand.so.10"), "one of 10.1 to 13"));
  EXPECT_TRUE(contains(words_for("libcusparse.so.12"), "one of 12.0 to 13"));
  EXPECT_FALSE(contains(words_for("libcusparse.so.12"), "/usr/local/cuda-"));
  EXPECT_TRUE(contains(words_for("libcublas.so.12"), "needs CUDA 12"));
}

TEST(LogRules, AnArmMachineGetsNoCommandForX86) {
  const std::string error = "AssertionError: Torch not compiled with CUDA enabled\n";
  const std::string on_arm = "Downloading torch-2.8.0-cp312-cp312-manylinux_2_28_aarch64.whl\n" + error;
  EXPECT_TRUE(contains(own_words_for(error), "download.pytorch.org"));
  EXPECT_TRUE(contains(own_words_for(on_arm), "CPU build up to 2.10"));
  EXPECT_FALSE(contains(own_words_for(on_arm), "download.pytorch.org"));
}

TEST(LogRules, AJetsonHasAGpu) {
  for (const std::string error : {"RuntimeError: Found no NVIDIA driver on your system.", "CUDA_ERROR_NO_DEVICE",
                                  "torch.cuda.is_available() returns False"}) {
    EXPECT_FALSE(contains(own_words_for("On my Jetson:\n" + error), "has no NVIDIA GPU")) << error;
  }
}

TEST(LogRules, AJetsonIsDeniedItsOwnDeviceFile) {
  const std::string words = own_words_for("NvRmMemInitNvmap failed with Permission denied");
  EXPECT_TRUE(contains(words, "/dev/nvmap"));
  EXPECT_FALSE(contains(words, "nvidiactl"));
}

TEST(LogRules, DockersFlagForNvidiaIsNotTheBuildsFaultOnARadeon) {
  const std::string text =
      "docker: Error response from daemon: could not select device driver \"\" with capabilities: [[gpu]].\n"
      "My card is a Radeon RX 7900 XTX";
  expect_answers({{text, "container-no-gpu"}});
  EXPECT_TRUE(contains(own_words_for(text), "--device /dev/kfd"));
}

TEST(LogRules, ATracebackIsNeverHarmless) {
  const std::string traceback = kNoCudart + "Traceback (most recent call last):\n  File \"a.py\", line 1\n";
  expect_answers({
      {traceback, "unknown"},
      {traceback + "shop.OutOfStockError: no more apples", "unrelated"},
      {traceback + "AssertionError", "unknown"},
  });
  EXPECT_TRUE(contains(own_words_for(traceback), "cut off"));
}

TEST(LogRules, APrefixOnEachLineChangesNothing) {
  for (const std::string prefix : {"> ", "[rank0]: ", "3: ", "2025-01-02T03:04:05.678Z ", "app-1  | ", "(pid=7) "}) {
    EXPECT_EQ(answer_to(prefix + "Failed to initialize NVML: Driver/library\n" + prefix + "version mismatch\n"),
              "driver-mismatch")
        << prefix;
  }
  EXPECT_EQ(answer_to("failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error\n2025-01-02 RTX 3060"), "driver-fault");
}

TEST(LogRules, MessagesAsPeopleRetypeThem) {
  expect_answers({
      {"in docker, nvidia-smi gives failed to initialize nvml unknown error after an hour", "container-no-gpu"},
      {"llama.cpp is slow, and prints \"BLAS = 0\"", "cpu-only-build"},
      {kNoCudart + kSkipped + "I have no GPU usage", "library-missing"},
      {kNoCudart + "I installed CUDA 12.1. Should I install CUDA 11.2?", "library-wrong-version"},
      {"importing tensorflow on Windows says that msvcp140.dll is missing", "vc-runtime"},
      {"in my Mac laptop: AssertionError: Torch not compiled with CUDA enabled", "platform-unsupported"},
      {"inside WSL: NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver", "driver-shadowed"},
      {"UserWarning: Plan failed with a cudnnException: CUDNN_STATUS_NOT_SUPPORTED (Triggered internally at", "ok"},
      {kNoCudart + "I only have Intel graphics", "ok"},
  });
}

TEST(LogRules, AnInstalledDriverThatFindsNoDeviceIsAFaultUnlessTheWorkGoesOn) {
  const std::string no_device = "E cuda_driver.cc:271] failed call to cuInit: CUDA_ERROR_NO_DEVICE\n";
  expect_answers({{no_device, "device-hidden"}, {no_device + "Epoch 1/5\n", "ok"}});
}

TEST(LogRules, SomeoneElsesRunOnTheGpuIsNoAllClear) {
  expect_answers({{"The tutorial prints tensor([1.], device='cuda:0') and that is all.", "unknown"},
                  {"His gives tensor([1.], device='cuda:0') but mine stays on the CPU.", "unknown"},
                  {"tensor([1.], device='cuda:0')", "ok"}});
}

TEST(LogRules, AnErrorThatTheWriterHasFixedIsNoCause) {
  const std::string later = "\ntorch.OutOfMemoryError: CUDA out of memory. Tried to allocate 512.00 MiB.";
  expect_answers(
      {{"I already fixed 'Torch not compiled with CUDA enabled' by reinstalling. Now I get" + later, "out-of-memory"},
       {"We got past the error \"Torch not compiled with CUDA enabled\". Next:" + later, "out-of-memory"},
       {"I have not fixed 'Torch not compiled with CUDA enabled'", "cpu-only-build"}});
}

TEST(LogRules, LayersThatStayOnTheCpuAreAWarning) {
  const std::string few = "load_tensors: offloaded 2/81 layers to GPU\n";
  EXPECT_EQ(diagnose(read_log(few)).findings.at(0).severity, Severity::warning);
  EXPECT_TRUE(contains(own_words_for(few), "partly on the CPU"));
  EXPECT_FALSE(contains(own_words_for(few + "load_tensors: offloaded 81/81 layers to GPU\n"), "partly"));
}

TEST(LogRules, AFrameworksReleaseIsNotItsCuda) {
  const Facts facts = read_log(">>> print(torch.__version__, torch.version.cuda)\n2.5.1+cu121 12.1\n" + kTorchSeesNone);
  EXPECT_EQ(facts.frameworks.at(0).build.cuda->value.text(), "12.1");
}

TEST(LogRules, AJetsonGetsNoBuildForAnotherProcessor) {
  EXPECT_TRUE(contains(own_words_for(kJaxFellBack), "pip install"));
  const std::string text = "On my Jetson:\nRuntimeError: Unable to load cuDNN. Is it installed?\n" + kJaxFellBack;
  EXPECT_FALSE(contains(own_words_for(text), "pip install")) << own_words_for(text);
}

TEST(LogRules, WhatTheTextCannotDecideIsNeverCertain) {
  for (const std::string& text :
       {kNoCudart + kSkipped, kTorchSeesNone, "torch 2.3.0+cpu\n" + kTorchSeesNone, kJaxFellBack}) {
    EXPECT_NE(diagnose(read_log(text)).findings.front().certainty, Certainty::certain) << text;
  }
}

TEST(LogRules, AnswersWhatTheWriterBelievesOrAsks) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kNoCudart + kSmi, "does not mean that CUDA 12.2 is installed"},
      {kNoCudart + kSkipped + "Status: cudaGetErrorString symbol not found.", "is not a second fault"},
      {kNoCudart + "I have CUDA 10.1 and 11.4. Should I delete 10.1?", "no need to delete"},
      {kNoCudart + "I have CUDA 11.4.", "lacks a part of CUDA 11.4"},
      {kNoCudart + "I have CUDA 11.2 and added it to PATH.", "Microsoft Store"},
      {kNoCudart + kSkipped + "Now it says Num GPUs Available: 1, but isn't using it", "listed but idle"},
      {kNoCudart + kSkipped, "Keep NumPy below 2"},
      {kNoLibcuda + "Epoch 1/1", "did its work on the CPU"},
      {"tensorflow-gpu with CUDA 9.1\nImportError: DLL load failed: Das angegebene Modul wurde nicht gefunden.",
       "does not say which release"},
  };
  for (const auto& [text, phrase] : cases) {
    EXPECT_PRED2([](const std::string& all, const std::string& part) { return contains(all, part); },
                 own_words_for(text), phrase);
  }
}

}  // namespace
}  // namespace whygpu
