// A RECORD can be megabytes, and an environment can hold thousands of libraries. So each package is one question, whose
// answer is the few files that matter. That is all that a snapshot keeps.
#include "inspect/packages/survey.h"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "base/path.h"
#include "cuda/library_names.h"
#include "facts/gpu_package.h"
#include "inspect/packages/requirements.h"
#include "inspect/python.h"
#include "inspect/python_packages.h"
#include "packaging/record.h"

namespace whygpu {
namespace {

constexpr std::size_t kMostPackageLibraries = 2000;
constexpr std::size_t kMostKeptLibraries = 64;

/// What is wanted of a package's list of files.
struct RecordListing {
  Strings modules;
  std::vector<RecordedFile> libraries;
  std::size_t cuda_sources = 0;
  std::size_t python_sources = 0;
  bool has_metadata = false;

  /// Many packages have one kernel for a feature that few use.
  bool has_cuda_sources() const { return cuda_sources > 0 && 10 * cuda_sources >= python_sources; }

  static bool is_library(std::string_view file) {
    const std::string_view name = file.substr(file.rfind('/') + 1);
    const std::size_t ending = name.find(".so");
    return name.ends_with(".dll") || name.ends_with(".pyd") ||
           (ending != std::string_view::npos &&
            (name.ends_with(".so") ||
             (name[ending + 3] == '.' && name.find_first_not_of(".0123456789", ending + 3) == std::string_view::npos)));
  }

  void count(std::string_view file) {
    cuda_sources += file.ends_with(".cu") ? 1U : 0U;
    python_sources += file.ends_with(".py") ? 1U : 0U;
  }

  /// Whether it is a library, whose size is then wanted too.
  bool notice(std::string_view file) {
    // Most lines are of these.
    if (file.ends_with(".h") || file.ends_with(".pyc") || file.ends_with(".hpp") || file.ends_with(".pyi")) {
      return false;
    }
    const bool compiled = !file.ends_with(".py") && is_library(file);
    count(file);
    has_metadata |= file.ends_with("-info/METADATA");
    const std::string_view top = file.substr(0, file.find_first_of("/."));
    const bool is_code = file.ends_with(".py") || (compiled && is_extension_module(std::string(file)));
    if (is_code && !top.empty() && (modules.empty() || modules.back() != top) && modules.size() < kMostKeptLibraries) {
      add_once(modules, std::string(top));
    }
    return compiled;
  }
};

RecordListing list_record(std::string_view text) {
  RecordListing listing;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find('\n', at), text.size());
    const std::string_view line = text.substr(at, end - at);
    // Few names are quoted, and to take every line apart would be most of `check`'s time.
    if (line.starts_with('"') || listing.notice(line.substr(0, line.find(',')))) {
      for (const RecordedFile& file : parse_record(line)) {
        if (listing.notice(file.path)) {
          listing.libraries.push_back(file);
        }
      }
    }
  }
  return listing;
}

/// The same from the folders that it is imported from.
RecordListing list_folders(System& system, const Python& python, const Package& package) {
  constexpr std::size_t kMostEntries = 50000;
  RecordListing listing;
  listing.modules = lines(system.text(path::join(package.metadata, "top_level.txt"), kTextLimit)
                              .value_or(replace_all(package.name, "-", "_")));
  Strings waiting;
  for (const std::string& module : listing.modules) {
    if (const auto place = find_module(system, python, module)) {
      append(waiting, {*place, *place + ".libs"});
    }
  }
  for (std::size_t next = 0; next < std::min(waiting.size(), kMostEntries); ++next) {
    const std::string place = waiting[next];
    const std::string name = path::name(place);
    listing.count(name);
    if (RecordListing::is_library(name)) {
      const bool below = path::is_inside(place, package.folder);
      listing.libraries.push_back({below ? replace_all(place.substr(package.folder.size() + 1), "\\", "/") : place,
                                   system.status(place).or_empty().size});
    } else if (!contains(name, ".") || name.ends_with(".libs")) {
      for (const std::string& entry : name == "__pycache__" ? Strings() : system.list(place).or_empty()) {
        waiting.push_back(path::join(place, entry));
      }
    }
  }
  return listing;
}

bool is_c_runtime(const std::string& name) {
  constexpr std::array kStems{
      "c",  "m",   "dl",       "rt",       "pthread",      "util",           "z",        "gcc_s", "stdc++", "gomp",
      "ld", "api", "kernel32", "msvcp140", "vcruntime140", "vcruntime140_1", "advapi32", "user32"};
  const std::string stem = library_stem(name);
  return has(kStems, stem) || stem.starts_with("python3");
}

bool is_bundled(const std::string& file) { return contains(file, ".libs/"); }

/// NVIDIA's own libraries have rules of their own, and their GPU code says nothing of a package that bundles them.
bool is_nvidias_file(const std::string& file) {
  constexpr std::array kOthers{"nvjpeg", "nvjpeg64_12", "nvjpeg64_13"};
  const auto library = parse_library_name("lib" + library_stem(file) + ".so");
  return file.starts_with("nvidia/") || parse_library_name(file) || library || has(kOthers, library_stem(file));
}

class LibrarySurvey {
 public:
  LibrarySurvey(System& system, const Package& package, const std::vector<RecordedFile>& files)
      : system_(system), package_(package) {
    for (const RecordedFile& file : files) {
      Node& node = nodes_.emplace_back(Node{{file.path, file.size.value_or(0)}});
      by_name_.emplace(lower(path::name(file.path)), nodes_.size() - 1);
      if (!is_nvidias_file(file.path)) {
        read(node);
      }
    }
  }

  /// A file that may not be read, if there is one.
  const std::string& denied() const { return denied_; }

  /// The roots that may bear on a GPU, the one with most kernels first, and then what other packages could link.
  std::vector<PackageLibrary> kept() {
    std::vector<PackageLibrary> libraries;
    std::set<Strings> needs_seen;
    for (Node& node : nodes_) {
      PackageLibrary& library = node.library;
      library.is_root = !is_nvidias_file(library.path) && !is_bundled(library.path) &&
                        (is_extension_module(library.path) || !linked_.contains(lower(path::name(library.path))));
      if (library.is_root) {
        follow(node);
      }
    }
    std::vector<Node> ranked = nodes_;
    std::ranges::stable_sort(ranked, std::greater(), [](const Node& node) {
      return std::tuple(node.library.uses_gpu, node.library.targets, node.library.is_root, node.library.size);
    });
    for (const auto& [library, needed, targets] : ranked) {
      // Of the modules that link the same files, one stands for all. Each may take other symbols from a host, though.
      const bool links_host = std::ranges::any_of(library.needs, host_with_library);
      const bool is_news = links_host || !is_extension_module(library.path) || needs_seen.insert(library.needs).second;
      if (is_news && libraries.size() < kMostKeptLibraries &&
          (!is_bundled(library.path) || library.path.ends_with(".dll"))) {
        libraries.push_back(library);
      }
    }
    return libraries;
  }

 private:
  struct Node {
    PackageLibrary library;
    Strings needed;
    std::size_t targets = 0;
  };

  void read(Node& node) {
    const std::string file = path::join(package_.folder, node.library.path);
    const auto binary = system_.binary(file);
    if (!binary) {
      denied_ = binary.gap() == Gap::denied ? file : denied_;
      return;
    }
    node.needed = (*binary)->needed;
    for (const std::string& name : node.needed) {
      linked_.insert(lower(name));
    }
    // NVIDIA's runtime alone is larger, and a file that links it is found by that.
    constexpr std::uint64_t kSmallestWithRuntime = 500'000;
    if (node.library.size == 0 || node.library.size > kSmallestWithRuntime ||
        std::ranges::any_of(node.needed, is_nvidias_file)) {
      const GpuCode code = system_.gpu_code(file).or_empty();
      node.targets = code.cubins.size() + code.ptx.size();
    }
  }

  void follow(Node& root) {
    PackageLibrary& library = root.library;
    std::vector<const Node*> reached = {&root};
    std::set<const Node*> seen = {&root};
    for (std::size_t next = 0; next < reached.size(); ++next) {
      const Node& node = *reached[next];
      if (node.targets > library.targets) {
        library.targets = node.targets;
        library.kernels = node.library.path;
      }
      for (const std::string& name : node.needed) {
        const auto own = by_name_.find(lower(name));
        if (own != by_name_.end() && !is_nvidias_file(name)) {
          if (seen.insert(&nodes_[own->second]).second) {
            reached.push_back(&nodes_[own->second]);
          }
        } else if (!is_c_runtime(name) && library.needs.size() < kMostKeptLibraries) {
          add_once(library.needs, name);
        }
      }
    }
    library.uses_gpu = library.targets > 0 || std::ranges::any_of(library.needs, is_nvidias_file) ||
                       std::ranges::any_of(library.needs, host_with_library);
  }

  System& system_;
  const Package& package_;
  std::vector<Node> nodes_;
  std::map<std::string, std::size_t> by_name_;
  std::set<std::string> linked_;
  std::string denied_;
};

// The answer's fields: its state, a file that was denied, its modules, and then these for each library.
constexpr std::size_t kHeadFields = 3;
constexpr std::size_t kLibraryFields = 6;

Strings survey_fields(System& system, const Package& package, const RecordListing& listing) {
  if (listing.libraries.size() > kMostPackageLibraries) {
    return {"too many", "", join(listing.modules, " ")};
  }
  LibrarySurvey survey(system, package, listing.libraries);
  Strings fields = {listing.has_cuda_sources() ? "sources" : "", survey.denied(), join(listing.modules, " ")};
  for (const PackageLibrary& library : survey.kept()) {
    const char* role = library.uses_gpu ? "GPU" : "root";
    append(fields, {library.path, std::to_string(library.size), library.is_root ? role : "", library.kernels,
                    std::to_string(library.targets), join(library.needs, " ")});
  }
  return fields;
}

PackageFiles files_from_fields(const Strings& fields) {
  if (fields.size() < kHeadFields) {
    return {};
  }
  PackageFiles files{.modules = words(fields[2]), .has_cuda_sources = fields[0] == "sources"};
  if (fields[0] == "too many") {
    files.obstacle = fmt::format("has more than {} libraries", kMostPackageLibraries);
  }
  const auto number = [](const std::string& text) { return static_cast<std::uint64_t>(to_integer(text).value_or(0)); };
  for (std::size_t at = kHeadFields; at + kLibraryFields <= fields.size(); at += kLibraryFields) {
    files.libraries.push_back({fields[at], number(fields[at + 1]), !fields[at + 2].empty(), fields[at + 2] == "GPU",
                               fields[at + 3], static_cast<std::size_t>(number(fields[at + 4])),
                               words(fields[at + 5])});
  }
  return files;
}

PackageFiles survey_package(System& system, const Python& python, const Package& package, bool named) {
  System& unwatched = system.aside();
  const auto from_record = [&](const std::string& text) {
    const RecordListing listing = list_record(text);
    if (!listing.has_metadata || text.size() >= kLargestRecord || (!text.ends_with('\n') && !text.ends_with(",,"))) {
      return Strings{"damaged"};
    }
    // That of an editable installation lists no code.
    return listing.modules.empty() && listing.libraries.empty() ? Strings()
                                                                : survey_fields(unwatched, package, listing);
  };
  const auto from_folders = [&](const std::string& /*text*/) {
    return survey_fields(unwatched, package, list_folders(unwatched, python, package));
  };
  const auto if_of_interest = [&](const std::string& text) {
    return required_host(unwatched, python, package) != nullptr ? from_folders(text) : Strings();
  };
  const auto recorded =
      system.excerpt(path::join(package.metadata, "RECORD"), {"GPU files", from_record, kLargestRecord, true, true});
  Strings fields = recorded.or_empty();
  const bool damaged = fields == Strings{"damaged"};
  if (!recorded.unknown() && (fields.empty() || damaged)) {
    const bool wanted = named || damaged || !package_traits(package.name).name.empty();
    const Excerpt in_folders = wanted ? Excerpt{"GPU files in its folders", from_folders, 1, true, true}
                                      : Excerpt{"GPU files of an add-on", if_of_interest, 1, true, true};
    fields = system.excerpt(metadata_file(unwatched, package), in_folders).or_empty();
  }
  PackageFiles files = files_from_fields(fields);
  if (fields.size() >= kHeadFields && !fields[1].empty()) {
    system.binary(fields[1]);  // Asked again where the gap is noted.
  }
  files.damaged_record = damaged;
  files.is_unread = recorded.unknown();
  if (damaged && files.libraries.empty() && files.obstacle.empty()) {
    files.obstacle = "has a damaged list of files (RECORD)";
  }
  return files;
}

/// The sizes in the two lists tell whose copy is on disk. Where they are equal, so are the files.
void note_shared_file(System& system, Python& python, const std::string& file,
                      std::pair<const Package*, std::uint64_t> one, std::pair<const Package*, std::uint64_t> other) {
  const auto status = system.status(file);
  if (one.second == other.second || !status || (status->size != one.second && status->size != other.second)) {
    return;
  }
  if (status->size != one.second) {
    std::swap(one, other);
  }
  SharedFiles* known = first_where(python.shared_files, [&](const SharedFiles& shared) {
    return shared.on_disk.name == one.first->name && shared.overwritten.name == other.first->name;
  });
  (known != nullptr ? *known : python.shared_files.emplace_back(SharedFiles{*one.first, *other.first}))
      .files.push_back(file);
}

/// Nothing records which extras were asked for, so one counts unless another extra would bring the rival.
Strings who_requires(System& system, const Python& python, const Package& wanted, const Package& rival) {
  const auto take = [&](const std::string& /*text*/) {
    Strings names;
    for (const Package& package : python.packages) {
      const std::vector<Requirement> all = read_requirements(system.aside(), package).or_empty();
      const auto names_it = [&](const Package& one) {
        return first_where(all, [&](const Requirement& it) {
          return it.name == one.name && it.applies(marker_variables(python), {it.extra});
        });
      };
      // A leftover of NVIDIA's that requires another is no reason to keep it.
      if (const Requirement* it = names_it(wanted);
          it != nullptr && !package.name.starts_with("nvidia-") && (it->extra.empty() || names_it(rival) == nullptr)) {
        names.push_back(package.name);
      }
    }
    return names;
  };
  return system.excerpt(metadata_file(system, wanted), {"required beside " + rival.name, take, 1, true, true})
      .or_empty();
}

}  // namespace

const data::FrameworksRow* host_with_library(const std::string& file_name) {
  return first_where(data::kFrameworks,
                     [stem = library_stem(file_name)](const auto& row) { return has(row.addon_links, stem); });
}

std::string library_stem(const std::string& file) {
  const std::string name = lower(path::name(file));
  const std::size_t start = name.starts_with("lib") ? 3 : 0;
  return name.substr(start, name.find_first_of(".-", start) - start);
}

bool is_extension_module(const std::string& file) {
  const std::string name = path::name(file);
  return name.ends_with(".pyd") || contains(name, ".cpython-") || contains(name, ".abi3") ||
         (name.ends_with(".so") && !name.starts_with("lib"));
}

void survey_packages(System& system, Python& python, const Strings& named) {
  std::map<std::string, std::pair<const Package*, std::uint64_t>> claims;
  for (const Package& package : python.packages) {
    if (framework_with_package(package.name) != nullptr || python.files.contains(package.name)) {
      continue;
    }
    const PackageFiles& files = python.files[package.name] =
        survey_package(system, python, package, has(named, package.name));
    for (const PackageLibrary& library : files.libraries) {
      const std::string file = path::join(package.folder, library.path);
      if (const auto [claim, is_first] = claims.try_emplace(file, &package, library.size); !is_first) {
        note_shared_file(system, python, file, claim->second, {&package, library.size});
      }
    }
  }
  for (SharedFiles& shared : python.shared_files) {
    shared.on_disk_for = who_requires(system, python, shared.on_disk, shared.overwritten);
    shared.overwritten_for = who_requires(system, python, shared.overwritten, shared.on_disk);
  }
}

}  // namespace whygpu
