// The five things that must all work for a program to use a GPU, and what a diagnosis says of each.
#pragma once

#include <array>
#include <string>

#include "rules/judge.h"

namespace whygpu {

struct ChainLink {
  /// From the worst to the best. A link with no finding is `unconfirmed`, unless it was judged and found sound.
  enum class State { broken, likely_broken, suspect, warning, absent, assumed, unconfirmed, ok };

  std::string title;
  std::string detail;  ///< What it is, as far as that is known: "PyTorch 2.4.1".
  State state = State::unconfirmed;
  std::string_view trouble = "broken";  ///< The word for an error there.
};

enum LinkPlace : std::size_t { kCardLink, kDriverLink, kLibrariesLink, kFrameworkLink, kAddonsLink };
using Chain = std::array<ChainLink, kAddonsLink + 1>;

Chain chain_of(const Diagnosis& diagnosis, const Facts& facts);

}  // namespace whygpu
