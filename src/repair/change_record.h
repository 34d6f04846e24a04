// The journal's files as JSON. docs/formats.md describes them.
#pragma once

#include <string>

#include "repair/change.h"

namespace whygpu {

/// The newest version of the journal's format. Every earlier one is read too.
constexpr int kJournalSchema = 2;

/// A record cannot be read. One of a later release throws a plain RepairError instead.
class DamagedRecord : public RepairError {
 public:
  using RepairError::RepairError;
};

std::string change_text(const Change& change, const Home& home);
Change read_change(const std::string& file, const Home& home);

/// The journal's head holds the time that the environment's folder had.
std::string head_text(std::int64_t home_modified);
std::int64_t read_head(const std::string& file);

}  // namespace whygpu
