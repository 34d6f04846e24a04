// Text to Facts. Nothing here looks at the machine that it runs on.
#pragma once

#include <functional>
#include <istream>
#include <string_view>

#include "facts/facts.h"

namespace whygpu {

/// Is given the text too, a block at a time.
using LogReader = std::function<void(std::string_view text)>;

/// Reads a log, a post or a Jupyter notebook of any size, in UTF-8 or, after a byte order mark, UTF-16. Throws
/// InputError if it is empty or is not text.
Facts read_log(std::istream& stream, const LogReader& also = {});

/// For output that a program has just printed, which is taken as it is. It never throws.
Facts read_log(std::string_view text);

}  // namespace whygpu
