// What a file asks for on any machine. Each format has a reader that gives one, and select.h lays a machine over it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "facts/manifest.h"

namespace whygpu {

struct Entry : Declaration {
  struct Need {
    std::size_t entry = 0;
    std::string marker;
    Strings extras;
    std::string only_with;  ///< The extra of the requiring package, or its group, that brings it.
  };
  enum class Role {
    asked,
    needed,  ///< It is installed only if a chain of `needs` leads to it.
    project,
    constraint,
    overriding,
  };

  Role role = Role::asked;
  /// The extras and groups that have it. Empty for the main list.
  Strings lists;
  std::string index;  ///< The address of the one index that it comes from. Empty if the file's indexes decide.
  std::vector<Need> needs;
  /// Those that a lock has of a GPU package which has no source code there.
  Strings wheels;
};

/// Binds a package to an index or an address, where its marker, extra and group hold.
struct Source {
  std::string package;
  std::string address;
  Editable::Binding binding;
};

struct Listing {
  Manifest::Kind kind = Manifest::Kind::requirements;
  std::vector<ManifestFile> files;
  bool is_resolved = false;
  std::vector<Entry> entries;
  std::string pythons;  ///< ">=3.10"
  Strings systems;      ///< Markers, of which one has to hold. Empty for any system.
  /// The names of its extras and groups, each with what a marker calls it.
  std::map<std::string, std::string> lists;
  Strings default_lists;
  /// A lock that leaves it to the project's file which of its packages a system gets.
  bool lacks_markers = false;

  /// Those that are searched for any package, and pages of links.
  Strings indexes;
  bool with_pypi = true;
  /// As uv does it. pip and Poetry take the highest version that any of them has.
  bool first_index_wins = false;
  std::vector<Source> sources;
  /// For a package that has sources: where one more would be written.
  std::map<std::string, std::optional<Opening>> more_sources;
  Editable editable;
  /// What is in it and was not followed, each a phrase to follow "not checked:".
  Strings unfollowed;
  /// The same, of what the installer passes over too.
  Strings ignored;
};

/// The bytes of a file. Throws InputError.
using FileReader = std::function<std::string(const std::string& path)>;

constexpr std::size_t kLargestManifest = std::size_t{32} << 20U;  ///< With all that it includes.
constexpr std::size_t kMostIncludes = 100;
constexpr std::size_t kMostRequirements = 100'000;
constexpr std::size_t kLongestRequirement = std::size_t{1} << 20U;

/// Tells the format from the file's name or text. Throws InputError, which names the line that cannot be read.
Listing read_listing(const std::string& name, const std::string& bytes, const FileReader& read);

/// From any encoding that an editor or a shell saves in. Throws InputError for what is no text.
ManifestFile decoded_file(const std::string& name, const std::string& bytes);
/// Whether whygpu has anything to say of this package.
bool bears_on_gpu(const std::string& name);
/// "cu126", "cpu" or "rocm6.2" for a folder of PyTorch's index or of a mirror of it. Otherwise empty.
std::string build_of_index(const std::string& url);
/// An address as it may be shown: a private index can have its token anywhere in the path.
std::string without_path(const std::string& address);
/// The file name that an address ends in.
std::string file_in_address(const std::string& address);

}  // namespace whygpu
