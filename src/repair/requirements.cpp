#include "repair/requirements.h"

#include "base/path.h"

namespace whygpu {

MarkerVariables marker_variables(const Python& python) {
  const bool windows = path::is_windows(python.executable);
  MarkerVariables variables = {{"os_name", windows ? "nt" : "posix"},
                               {"sys_platform", windows ? "win32" : "linux"},
                               {"platform_system", windows ? "Windows" : "Linux"}};
  if (python.version) {
    variables["python_version"] = python.version->value.first(2).text();
    if (python.version->value.size() > 2) {
      variables["python_full_version"] = python.version->value.text();
    }
  }
  return variables;
}

}  // namespace whygpu
