// From the signatures that a text holds to the facts that the rules read. Each step may use those before it.
#pragma once

#include <vector>

#include "facts/facts.h"
#include "logs/sightings.h"

namespace whygpu {

Facts extract_facts(Scan scan);

/// The system, its container or cluster, and Python with its packages.
void extract_host(const Scan& scan, Facts& facts);
/// The GPU, the driver and the toolkits.
void extract_machine(const Scan& scan, Facts& facts);
/// The one framework that the text is about, or else a program.
void extract_framework(const Scan& scan, Facts& facts);
/// Every library that the text says was loaded or was not, the driver's too.
std::vector<LoadAttempt> extract_loads(const Scan& scan, const Framework& framework);
/// What programs report, and what the writer says.
Symptoms extract_symptoms(const Scan& scan, const Facts& facts);
Remarks extract_remarks(const Scan& scan);

/// The file name that a sighting captured, as NVIDIA spells it.
std::string library_in(const Sighting& sighting, std::string_view capture = "library");

template <class T>
Known<T> inferred_from(const Sighting& sighting, T value) {
  return {std::move(value), Basis::inferred, sighting.quote.place()};
}

}  // namespace whygpu
