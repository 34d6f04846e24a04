#pragma once

#include <memory>
#include <string>

#include "remedy/diagnose.h"
#include "snapshot/snapshot.h"

namespace whygpu {

/// "-" stands for standard input.
std::unique_ptr<Snapshot> read_snapshot(const std::string& file);

/// The request that the snapshot was taken with, and on top of it what has been typed now.
InspectRequest replayed_request(const Snapshot& snapshot, const InspectRequest& typed);

struct Checked {
  Facts facts;
  Diagnosis diagnosis;
};

/// What `check` says of the recorded machine. A question that is not in the record is named.
Checked check_snapshot(Snapshot& snapshot, const InspectRequest& typed = {});

}  // namespace whygpu
