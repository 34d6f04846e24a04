#include "cli/replay.h"

#include <iostream>

#include "cli/input.h"
#include "inspect/inspect.h"
#include "repair/offer.h"

namespace whygpu {

std::unique_ptr<Snapshot> read_snapshot(const std::string& file) {
  std::ifstream opened = file == "-" ? std::ifstream() : open_input(file, "snapshot");
  std::istream& stream = file == "-" ? std::cin : opened;
  std::string text;
  std::string block(std::size_t{1} << 16, '\0');
  while (stream && text.size() <= kLargestSnapshot) {
    stream.read(block.data(), static_cast<std::streamsize>(block.size()));
    text.append(block, 0, static_cast<std::size_t>(stream.gcount()));
  }
  return open_snapshot(std::move(text), file == "-" ? "the input" : file);
}

InspectRequest replayed_request(const Snapshot& snapshot, const InspectRequest& typed) {
  InspectRequest request = snapshot.header().request;
  request.require_gpu |= typed.require_gpu;
  request.no_probe |= typed.no_probe;
  if (!typed.frameworks.empty()) {
    request.frameworks = typed.frameworks;
  }
  if (!typed.assumed_driver.empty() || !typed.assumed_gpu.empty()) {
    request.assumed_driver = typed.assumed_driver;
    request.assumed_gpu = typed.assumed_gpu;
  }
  return request;
}

Checked check_snapshot(Snapshot& snapshot, const InspectRequest& typed) {
  const InspectRequest request = replayed_request(snapshot, typed);
  Checked checked{inspect(snapshot, request)};
  Diagnosis& diagnosis = checked.diagnosis = diagnose(checked.facts);
  offer_repair(snapshot.header().repair, request, checked.facts, diagnosis);
  if (!snapshot.not_recorded().empty()) {
    // Those that leave a question open are named already.
    diagnosis.unchecked.emplace_back("some details that the snapshot did not record; --json lists them");
  }
  return checked;
}

}  // namespace whygpu
