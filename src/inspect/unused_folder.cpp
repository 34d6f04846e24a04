#include "inspect/unused_folder.h"

#include "base/path.h"

namespace whygpu {

std::optional<std::string> unused_folder_name(System& system, const std::string& wanted) {
  const auto shell = system.process(std::nullopt);
  if (!shell || !system.is_running()) {
    return std::nullopt;
  }
  std::string name = wanted;
  for (int number = 1;; ++number) {
    const auto status = system.status(path::join(shell->working_folder, name));
    if (!status) {
      return status.absent() ? std::optional(name) : std::nullopt;
    }
    name = number == 1 ? "gpu-env" : "gpu-env-" + std::to_string(number);
  }
}

}  // namespace whygpu
