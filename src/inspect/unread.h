#pragma once

#include <vector>

#include "facts/facts.h"

namespace whygpu {

/// Puts into `facts` the gaps that bear on them, and makes unknown the builds and loads that rest on one.
void take_unread(std::vector<Unread> unread, Facts& facts);

}  // namespace whygpu
