// What a requirements, project or lock file gives on one machine, and where in the file it says so.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "base/version.h"

namespace whygpu {

struct ManifestFile {
  std::string name;  ///< As it was typed or included.
  std::string text;  ///< In UTF-8, with LF.
};

/// A piece of one of the files.
struct Place {
  std::size_t file = 0;
  std::size_t line = 0;  ///< From 1.
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Where something new is to be written in a TOML file: `before`, it and `after` replace what is at `place`.
struct Opening {
  Place place;
  std::string before;
  std::string after;
  /// A table goes there as a line for each key, and not between braces.
  bool as_lines = false;
  /// Where a single value becomes a list, the place of the closing bracket.
  std::optional<Place> end_of_list;
};

/// A line that asks for a package.
struct Declaration {
  enum class Form {
    requirement,  ///< As PEP 508 writes it: a line, or a string in TOML.
    poetry,       ///< A value in one of Poetry's tables.
    fixed,        ///< It cannot be written anew in its place.
  };

  std::string name;
  Strings extras;
  std::string versions;
  std::string marker;
  /// That of a wheel, a folder or a repository.
  std::string address;
  Place place;
  Form form = Form::requirement;
  // Of Poetry's form.
  std::optional<Place> key;  ///< Empty in a list of several values.
  std::string source;
  bool optional = false;
};

/// How a file names indexes and packages, for whoever is to change it.
struct Editable {
  enum class Tool { pip, uv, poetry };

  struct Index {
    std::string name;
    std::string url;
    std::string build;  ///< "cu126", if it is one of PyTorch's.
    Place place;
  };
  /// The place of what binds a package to an index on this machine, or where that would be written.
  struct Binding {
    std::optional<Opening> opening;
    std::string index;   ///< Its name. Empty if it has none here.
    std::string marker;  ///< Those to keep, if it has one.
    std::string extra;
    std::string group;
    bool exists = false;
  };

  Tool tool = Tool::pip;
  std::size_t first_file = 0;             ///< That from which its places count.
  std::vector<Declaration> declarations;  ///< Those that hold on this machine, constraints too.
  std::vector<Index> indexes;
  std::map<std::string, Binding> bindings;
  std::multimap<std::string, Binding> bindings_elsewhere;  ///< Those for other machines.
  Strings lists_with_builds;  ///< The other extras and groups, each of which names an index for PyTorch.
  std::string pythons;        ///< Those that the project is for: ">=3.10".
  std::optional<Place> place_of_pythons;
  std::optional<Opening> new_declaration;
  Declaration::Form new_form = Declaration::Form::requirement;
  std::optional<Opening> new_binding;
  std::optional<Opening> new_index;
};

/// The release and build that the installer takes for a line.
struct Pick {
  std::string name;
  std::string subject;  ///< Its name in `Facts::frameworks`.
  std::string version;
  std::string index;  ///< The folder of PyTorch's index that it comes from. Empty for PyPI.
  bool from_pypi = false;
  Place place;
  std::string line;  ///< What stands there, in short.
  /// What the file does not say, and was taken to be so. Each is a sentence without its full stop.
  Strings guesses;
  /// It is not in the file, and comes with the package at `place`.
  bool implied = false;
  /// Why the installer finds no wheel of it, to follow its name and version.
  std::string no_wheel;
  std::string wheels_for;  ///< The Pythons that have one: "3.8 to 3.11".
  /// What the installer cannot meet at once, as a finding's summary.
  std::string clash;
  std::string refusal;  ///< The versions of it that another add-on takes, if they leave this one out.
  /// The lines that pin what it requires in another release.
  Strings stale_pins;
  /// The other lines that bear on its fault, with what stands there.
  std::vector<std::pair<Place, std::string>> rivals;
  /// Set for an add-on that is in no table: the releases of its host that its wheel's name allows.
  std::string named_hosts;
  /// Its own requirements rule its host out, so the installer stops.
  bool refuses_host = false;
  /// By the tables it does not run on the GPU, whatever its list of GPU code says.
  bool misses_gpu = false;
  /// It names a build of PyTorch's index, and the file does not name that index.
  bool lacks_index = false;
  bool finds_wheels = false;  ///< It looks in NVIDIA's packages, whoever has brought them.

  /// ", from PyPI", where the line itself does not tell.
  std::string origin() const {
    return from_pypi ? ", from PyPI" : (index.empty() || contains(line, index) ? "" : ", from the index " + index);
  }
};

/// NVIDIA's libraries, as something in the file brings them.
struct Supply {
  std::string by;  ///< "PyTorch 2.8.0"
  Version cuda;
  Version cudnn;
  bool as_wheels = true;  ///< And not inside a framework's own folder.
};

struct Manifest {
  enum class Kind { requirements, project, uv_lock, poetry_lock, pylock };

  Kind kind = Kind::requirements;
  /// The one that was named comes first. A lock is followed by its project's file, if that was found.
  std::vector<ManifestFile> files;
  /// It lists all that is installed, and not only what is asked for.
  bool is_resolved = false;
  bool is_for_other_systems = false;  ///< It says so itself, and then gives nothing here.
  bool has_unread_part = false;       ///< Such as an include that is on the web.
  /// The system, Python and GPU that it is judged for, and where each is from.
  std::string judged_for;
  std::vector<Pick> picks;
  std::vector<Supply> supplies;
  /// Empty for a file that a tool has made from another, which is not at hand.
  std::optional<Editable> editable;

  const Pick* pick_of(std::string_view subject) const {
    return first_where(picks, [subject](const Pick& one) { return one.subject == subject; });
  }
  /// "requirements.txt:3"
  std::string where(const Place& place) const { return files.at(place.file).name + ":" + std::to_string(place.line); }
};

}  // namespace whygpu
