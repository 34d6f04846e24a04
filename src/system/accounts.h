#pragma once

#include <optional>

#include "base/text.h"

namespace whygpu {

/// What this computer calls its user and itself, whatever the variables say.
struct AccountNames {
  Strings users;
  Strings homes;
  Strings hosts;
};

/// Of the user who runs whygpu, and of the owner of that process.
AccountNames account_names(std::optional<int> pid);

}  // namespace whygpu
