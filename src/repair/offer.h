// Tells the reader of a diagnosis what `whygpu fix` can do about it.
#pragma once

#include <string>

#include "facts/repair_offer.h"
#include "inspect/request.h"
#include "remedy/diagnose.h"
#include "system/system.h"

namespace whygpu {

RepairOffer find_repair_offer(System& system, const Facts& facts, const Diagnosis& diagnosis);
/// Adds `whygpu fix` to the findings that it can mend.
void offer_repair(const RepairOffer& offer, const InspectRequest& request, const Facts& facts, Diagnosis& diagnosis);
/// `whygpu VERB`, with --python unless that Python is the active one.
std::string whygpu_command(const std::string& verb, const Python& python, Shell shell);

}  // namespace whygpu
