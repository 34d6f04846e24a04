// Where a build that a file names would get NVIDIA's libraries.
#pragma once

#include "facts/facts.h"

namespace whygpu {

/// From CUDA 11 on, any minor release of a major serves.
inline bool is_same_cuda(const Version& one, const Version& other) {
  return one[0] == other[0] && (one[0] >= 11 || one[1] == other[1]);
}

inline bool serves(const Supply& supply, const Version& cuda, const Version& cudnn) {
  return is_same_cuda(supply.cuda, cuda) &&
         (cudnn.empty() || (supply.cudnn[0] == cudnn[0] && supply.cudnn >= cudnn.first(supply.cudnn.size())));
}

/// Whether the framework is sure to get them from the file alone.
bool has_own_libraries(const Facts& facts, const Framework& framework);

}  // namespace whygpu
