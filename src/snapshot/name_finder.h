#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace whygpu {

/// Finds any of many names in a text, however it is spelled there: in another case, with %20, \xe9 or \u00e9 for a
/// character, or with other marks between its words. The time does not grow with the number of names.
class NameFinder {
 public:
  /// Where a name counts, from the fewest places to the most.
  enum class Reach {
    home,        ///< As a folder in `folder_above`, or after "~".
    component,   ///< As a whole component of a path.
    word,        ///< Also between marks and digits: pytest-of-bob, bob2.
    word_start,  ///< Also before other letters: johndata.
    anywhere,
  };

  struct Name {
    const char* stand_in = "";
    Reach reach = Reach::word;
    std::string folder_above;
    /// The only spelling that counts, if there is one.
    std::string spelling;
  };

  struct Found {
    const Name* name;
    std::size_t size;
  };

  void add(std::string_view text, const Name& name);
  /// The longest that starts there, with the digits that follow it. Of equal ones, the first that was added.
  std::optional<Found> find_at(std::string_view text, std::size_t at) const;
  std::size_t size() const { return names_.size(); }

 private:
  /// A tree of the names' letters: from a node and a letter to the next node. The root is 0.
  std::map<std::pair<std::size_t, char32_t>, std::size_t> next_;
  std::multimap<std::size_t, Name> names_;
};

}  // namespace whygpu
