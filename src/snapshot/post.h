#pragma once

#include <string>

#include "snapshot/values.h"

namespace whygpu {

/// The snapshot in a file, a post or a mail, whatever stands around it and before each of its lines. Throws InputError
/// unless there is one, of a schema that this release reads. `name` is for messages.
stored::Value snapshot_in(std::string text, const std::string& name);

}  // namespace whygpu
