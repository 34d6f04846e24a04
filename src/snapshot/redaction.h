// The one redaction of all that is meant for sharing. docs/snapshots.md says what it replaces.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

#include "snapshot/name_finder.h"
#include "system/accounts.h"
#include "system/system.h"

namespace whygpu {

/// Adds the names that the machine's files and the variables of these processes give: whygpu's own, and that one.
AccountNames with_names_from(System& machine, std::optional<int> pid, AccountNames names);

/// Hides credentials, and replaces the names of users, homes and hosts, and GPU UUIDs. Different names stay different,
/// and equal ones equal. It takes linear time.
class Redaction {
 public:
  using Parts = std::set<std::string, std::less<>>;

  Redaction(Os os, const AccountNames& names);

  /// Learns the names that a text shows, such as a colleague's home on PATH, and which stand-ins it has taken. Call it
  /// for every text before the first is redacted.
  void notice(std::string_view text);

  std::size_t number_of_names() const { return finder_.size(); }

  /// For a path or another value.
  std::string apply(std::string_view text) { return replace(text, false); }
  /// For text among whygpu's own sentences, where "will" on its own is no name.
  std::string apply_to_report(std::string_view text) { return replace(text, true); }

  /// The components of paths, or words, in which a name has been replaced so far.
  const Parts& changed_parts() const { return changed_; }
  /// From now on just these stay as they are, unless they are a home's own folder.
  void keep_parts(Parts parts) { kept_ = std::move(parts); }

 private:
  void add_user(const std::string& name, NameFinder::Reach most);
  void add_home(const std::string& home);
  void add_host(const std::string& host);
  void add_noticed_user(const std::string& name);
  std::string folded(std::string_view text) const { return any_case_ ? lower(text) : std::string(text); }
  const std::string& stand_in(std::string_view spelling, const char* stem);
  std::string replace_uuid(std::string_view digits);
  std::string replace(std::string_view given, bool among_sentences);

  bool any_case_;
  NameFinder finder_;
  /// It is called USER, whichever name comes first.
  std::string own_home_;
  std::map<std::string, std::string> stand_ins_;
  std::map<std::string, int> last_numbers_;
  std::set<std::string> taken_;
  Parts changed_;
  Parts kept_;
  /// For each start of a UUID, the digits that have been seen to follow it.
  std::map<std::string, std::string> next_digits_;
};

}  // namespace whygpu
