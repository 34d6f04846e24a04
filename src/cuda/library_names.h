#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/platform.h"
#include "base/text.h"
#include "base/version.h"
#include "data/libraries.h"

namespace whygpu {

/// The file name of one of NVIDIA's libraries, taken apart.
struct LibraryName {
  const data::ComponentsRow* component = nullptr;
  std::string part;  ///< "ops_infer" in libcudnn_ops_infer.so.8, "builtins" in nvrtc-builtins64_128.dll.
  std::string tag;   ///< "11.0" in libcudart.so.11.0, "110" in cudart64_110.dll. Empty in libcudart.so.
  Os os = Os::linux;

  bool is(std::string_view name) const { return component->name == name; }
  bool from_driver() const { return component->ships_with == "driver"; }
  bool from_toolkit() const { return component->ships_with == "toolkit"; }
  /// The same library, of whatever version.
  bool same_library(const LibraryName& other) const { return component == other.component && part == other.part; }
};

/// Takes a file name or a path of either system. Nothing unless it names a shared library of NVIDIA's.
std::optional<LibraryName> parse_library_name(std::string_view file_name);
/// Whether the file is that component or one of its parts.
bool is_component(std::string_view file_name, std::string_view component);

/// A toolkit library's name in that release, or the driver's. Nothing if the release is not known or lacks it.
std::optional<std::string> library_file_name(std::string_view component, const Version& cuda, Os os);
/// cuDNN's main library, or one of its parts.
std::string cudnn_file_name(int major, Os os, std::string_view part = "");

/// A run of CUDA releases. A `last` of one number stands for every minor release of that major.
struct CudaReleases {
  Version first;
  Version last;

  bool includes(const Version& cuda) const { return first <= cuda.first(2) && cuda.first(last.size()) <= last; }
  /// "10.1", "11.1 to 11.8", or "12" for a whole major.
  std::string text() const;
};

/// The releases whose toolkit has all of these file names. Names that are in no toolkit are passed over.
std::optional<CudaReleases> releases_with(const Strings& file_names);

/// The PyPI package that brings this library for that CUDA major. Nothing before CUDA 11, which has no wheels.
std::optional<std::string> wheel_of(const LibraryName& library, int cuda_major);
/// Where that package puts it, below site-packages: "nvidia/cublas/lib".
std::string wheel_folder_of(const LibraryName& library, int cuda_major);

}  // namespace whygpu
