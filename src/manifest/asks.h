// All that a file says of one package, taken together, and the indexes that the installer searches for it.
#pragma once

#include <optional>
#include <vector>

#include "facts/facts.h"
#include "manifest/select.h"
#include "solve/wheels.h"

namespace whygpu {

struct Route {
  bool pypi = true;
  Strings builds;  ///< Folders of PyTorch's index.
  bool nightly = false;
  /// An index whose builds are in no table, in words.
  std::string foreign;
  /// One that is taken for PyPI.
  std::string mirror;
  /// The PyTorch and CUDA that a page of links is for, as a wheel's name would state them.
  std::string page_tag;
};

struct Ask {
  std::string name;
  Strings extras;
  std::string versions;
  std::string pinned;  ///< Without its local part. Empty if the installer chooses.
  std::string local;   ///< "cu121"
  Place place;
  std::string line;
  bool from_source = false;  ///< A folder, an archive or a repository.
  /// The only wheels that it can have. Empty if an index decides.
  std::vector<WheelName> wheels;
  bool overriding = false;  ///< What other packages require of it does not count.
  Route route;
};

/// What the picks are made from, and written into.
struct Picking {
  const Listing& listing;
  std::vector<Ask> asks;
  /// It has no Python if that is only a guess.
  Target target;
  Facts& facts;
  const std::vector<Entry>& entries;
  /// What the file's PyTorch requires of NVIDIA's packages, once it is picked.
  std::vector<Requirement> hosts_needs;

  const Ask* ask_for(std::string_view name) const {
    return first_where(asks, [name](const Ask& one) { return one.name == name; });
  }
  Manifest& manifest() const { return facts.manifest.value(); }
  /// With the guesses that any choice of a release rests on, and what its own wheels rule out.
  Pick start_pick(const Ask& ask, const std::string& subject, const std::string& version) const;
  /// Says so in the pick if PyPI has no wheel of that release for the target.
  void require_wheel(const PublishedWheels& release, Pick& pick) const;
  /// A fact of the pick, which is certain only if that rests on no guess.
  template <class Value>
  Known<Value> known(Value value, const Pick& pick) const {
    return {std::move(value), pick.guesses.empty() ? Basis::predicted : Basis::inferred, manifest().where(pick.place)};
  }
  void add(Pick pick, Framework framework) const;
};

/// Those that its line allows, the newest first. If any has a wheel for the target, only such.
std::vector<PublishedWheels> allowed_releases(const Ask& ask, std::vector<PublishedWheels> releases,
                                              const Target& target);
/// One for each package that bears on a GPU, whose version says that it is an add-on, or that only Linux has.
std::vector<Ask> asks_of(const Listing& listing, const std::vector<Entry>& entries);
Route route_of(const Listing& listing, const std::string& package, const std::string& index);
/// 12.1 for "cu121", and 12 for "cu12" or "cuda12", anywhere in the text. Empty if it has none.
Version cuda_in_tag(const std::string& tag);

/// PyTorch and its add-ons.
void pick_pytorch(Picking& picking);
void pick_framework(const Picking& picking, const data::FrameworksRow& framework);
/// Gives the build the CUDA and GPU code of that release.
void take_build(const Picking& picking, const Release& release, Pick& pick, Framework& framework);

}  // namespace whygpu
