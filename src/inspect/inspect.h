#pragma once

#include "facts/facts.h"
#include "inspect/request.h"
#include "system/system.h"

namespace whygpu {

/// Looks at the machine, the process and its frameworks. Throws InputError if the request names what is not there.
Facts inspect(System& machine_to_ask, const InspectRequest& typed);

/// The machine, the Python and the toolkits alone, for packages that are not installed yet.
Facts inspect_machine(System& machine_to_ask, const InspectRequest& request);

}  // namespace whygpu
