#pragma once

#include <stdexcept>

namespace whygpu {

/// A repair cannot go on. The message is for the user.
class RepairError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace whygpu
