// What programs were seen to report. A symptom says that something failed, and seldom why.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "base/version.h"
#include "facts/quote.h"

namespace whygpu {

/// A row of data/messages.toml, with what its pattern captured filled in.
struct KnownMessage {
  std::size_t row = 0;
  Quote quote;
  std::string summary;
  std::string why;
  std::string fix;
  Strings commands;
  std::string package;  ///< The one at fault, if the row or the traceback names it.
  std::optional<Version> version;
};

/// Windows says that a DLL failed, and not which of its dependencies.
struct FailedImport {
  Quote quote;
  std::string file;  ///< The framework's own DLL, if it is named.
  int windows_error = 0;
};

struct MissingSymbol {
  Quote quote;
  std::string symbol;    ///< In lower case.
  std::string file;      ///< The one that wants it, if it is named.
  std::string provider;  ///< The one that it is wanted from, if that is named.
  bool in_wheels = false;
};

/// A library that loaded, and is not a version that the build accepts.
struct RefusedVersion {
  Quote quote;
  std::string product;  ///< "cuDNN"
  std::string wanted;
  std::string found;
};

/// A library that loaded, and then could not start on the GPU.
struct FailedStart {
  Quote quote;
  std::string product;
  bool never_initialised = false;
};

struct Symptoms {
  std::vector<KnownMessage> messages;

  // Loading.
  bool import_failed = false;  ///< The framework, or another program, could not even be loaded.
  Sign no_build_offered;
  std::string failed_addon;  ///< The distribution in whose import a load failed, after its host's had succeeded.
  Sign module_not_found;
  std::string absent_module;
  Sign illegal_instruction;
  Sign vc_runtime_missing;
  std::optional<FailedImport> failed_dll;
  std::optional<MissingSymbol> missing_symbol;
  std::optional<RefusedVersion> refused_version;
  Sign cudnn_mixed;
  Sign cudnn_part_failed;
  Sign unnamed_library_failed;
  bool cusparse_failed = false;
  bool all_libraries_tried = false;  ///< The framework went through its whole list before it gave up.
  Sign runtime_missing;
  std::string_view runtime_note;  ///< The words for it mislead.

  // Looking for the GPU.
  Sign cpu_build;  ///< The framework says that it has no CUDA.
  Sign no_cuda_provider;
  std::string provider_framework;  ///< Which may be one that the text is not otherwise about.
  Sign gpu_not_listed;
  Sign only_cpu_listed;
  Sign fell_back_beside_gpu;  ///< The framework sees the GPU's device files, and blames its own build.
  bool gpu_once_listed = false;
  bool silent_about_cuda = false;  ///< The framework logged its start, and nothing of CUDA.
  Sign no_driver_library;
  Sign cuda_error;
  Sign access_error;  ///< From nvidia-smi, or from opening a device file.
  Sign driver_refused;
  Sign driver_suspected;
  Sign container_hook_failed;
  Sign container_needs_driver;
  std::optional<Version> container_cuda;
  bool smi_is_silent = false;
  Sign asks_for_cuda;        ///< On another vendor's GPU, the line that only a build for NVIDIA's prints.
  Sign no_other_gpu;         ///< AMD's or Intel's runtime finds no device.
  bool gpu_reached = false;  ///< By nvidia-smi or some program.

  // Working on it.
  Sign gpu_not_in_build;
  Sign no_kernel_image;
  Sign compiler_lacks_gpu;
  Sign compiled_at_start;
  std::optional<FailedStart> failed_start;
  Sign execution_failed;
  Sign nvcc_missing;
  Sign libdevice_missing;
  Sign ptxas_missing;
  bool driver_replaced_ptxas = false;
  Sign gpu_left_idle;
  std::string_view idle_note;
  Sign layers_left_on_cpu;
};

}  // namespace whygpu
