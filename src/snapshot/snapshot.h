// A snapshot is the record of the answers that a System gave to `check`. docs/formats.md describes its format.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "facts/repair_offer.h"
#include "inspect/request.h"
#include "system/accounts.h"
#include "system/system.h"

namespace whygpu {

constexpr int kSnapshotSchema = 1;
constexpr std::string_view kSnapshotFormat = "whygpu-snapshot";
/// Several times the largest real one, and small enough that any JSON of this size is parsed in 512 MB.
constexpr std::size_t kLargestSnapshot = 4 << 20;

/// What a snapshot holds besides the answers.
struct SnapshotHeader {
  std::string written_by;  ///< whygpu's version.
  InspectRequest request;
  /// Only the whygpu on that machine could make the repair, so what it said of that is recorded, not worked out again.
  RepairOffer repair;
};

/// Passes each question on to another System, and keeps what may be shared of the answer.
class Recorder : public System {
 public:
  struct Result {
    std::string text;
    /// Words such as "site-packages", which hold a name by chance and without which the findings would change.
    Strings kept_words;
  };
  /// Whether the text of a snapshot gives the machine's findings.
  using Judge = std::function<bool(const std::string& text)>;

  /// Without a judge, every name is replaced.
  virtual Result write(const SnapshotHeader& header, const AccountNames& accounts = {}, const Judge& judge = {}) = 0;
};

std::unique_ptr<Recorder> start_recording(System& machine);

/// Answers from a snapshot, and looks at nothing else. A question throws InputError if its answer is damaged.
class Snapshot : public System {
 public:
  virtual const SnapshotHeader& header() const = 0;
  /// What has been asked and is not in the record, each in a few words.
  virtual Strings not_recorded() const = 0;
};

/// `name` is for messages. Throws InputError unless the text is a snapshot that this release can read.
std::unique_ptr<Snapshot> open_snapshot(std::string text, const std::string& name);

}  // namespace whygpu
