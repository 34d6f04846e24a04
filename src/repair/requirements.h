#pragma once

#include "facts/python.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {

/// What a requirement's marker may ask about this Python, as far as it is known.
MarkerVariables marker_variables(const Python& python);

}  // namespace whygpu
