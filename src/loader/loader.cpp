#include "loader/loader.h"

#include "loader/glibc_loader.h"
#include "loader/windows_loader.h"

namespace whygpu {

std::unique_ptr<Loader> start_process(System& system, const Process& process, LoaderOptions options) {
  return system.os() == Os::windows ? start_windows_process(system, process, options)
                                    : start_glibc_process(system, process, options);
}

}  // namespace whygpu
