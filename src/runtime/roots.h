// A root is a set of NVIDIA's libraries that belong together: a toolkit, a conda environment, one environment's wheels,
// or a plain folder. Libraries of two roots may have the right names and still not work with each other.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "installations/installations.h"
#include "runtime/own_process.h"
#include "whygpu/whygpu.h"

namespace whygpu::runtime {

struct Root {
  std::string folder;
  std::optional<Version> cuda;
  Strings libraries;
  /// False if the caller's Search rules it out. It then only serves to explain a failure.
  bool allowed = true;
};

/// Every root, in the order of the search: the caller's folders, the roots of the files that the system's search has
/// `reached`, toolkits, conda, wheels.
std::vector<Root> find_roots(const OwnProcess& process, const Search& search, const Strings& reached);

/// False if the names of these libraries show that they are of another CUDA major.
bool names_admit(const Strings& files, int cuda_major);

/// The root's file of that name, a whole one if there is one. Empty if it has none for that CUDA major: names such as
/// libcurand.so.10 stay the same across majors, so the files around it decide.
std::string file_in(const OwnProcess& process, const Root& root, const std::string& name, int cuda_major);

/// The first allowed root with the most of `needed` and, among those, with `wanted`. Null if none has any of them.
const Root* choose_root(const OwnProcess& process, const std::vector<Root>& roots, const Strings& needed,
                        const std::string& wanted, int cuda_major);

/// The error for a library that no usable root has. `chosen` is the root that the other libraries come from, if any.
Error missing_library(const OwnProcess& process, const std::vector<Root>& roots, const Root* chosen,
                      const std::string& name, int cuda_major);

}  // namespace whygpu::runtime
