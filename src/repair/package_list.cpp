#include "repair/package_list.h"

#include <set>

#include "base/path.h"
#include "packaging/wheel.h"
#include "repair/conda.h"
#include "system/files.h"

namespace whygpu {

std::optional<PackageList> PackageList::at(const std::string& path) {
  if (!path.ends_with("RECORD") && !path.ends_with(".json")) {
    return std::nullopt;
  }
  const std::string folder = path::name(path::parent(path));
  // setuptools keeps the lists of the packages that it bundles further down.
  if (path::name(path) == "RECORD" && folder.ends_with(".dist-info") && !folder.starts_with('~') &&
      path::parent(path::parent(path)).ends_with("-packages")) {
    const auto [name, version] = MetadataName::parse(folder);
    return PackageList{path, folder, name, version};
  }
  const Strings parts = split(path::name(path), "-");  // NAME-VERSION-BUILD.json
  if (folder != "conda-meta" || !path.ends_with(".json") || parts.size() < 3) {
    return std::nullopt;
  }
  return PackageList{path, path::name(path), join(Strings(parts.begin(), parts.end() - 2), "-"),
                     parts[parts.size() - 2], true};
}

std::string PackageList::metadata() const { return conda ? file : path::join(path::parent(file), "METADATA"); }

std::vector<PackageList> package_lists_among(const Strings& paths) {
  std::vector<PackageList> lists;
  for (const std::string& path : paths) {
    if (auto list = PackageList::at(path)) {
      lists.push_back(std::move(*list));
    }
  }
  return lists;
}

std::vector<PackageList> package_lists_beside(const std::string& home, const Strings& paths) {
  constexpr std::string_view kSiteEnding = "-packages";
  const std::string conda_meta = path::join(home, "conda-meta");
  std::set<std::string> folders = {conda_meta};
  for (const std::string& path : paths) {
    if (const std::size_t at = path.find(kSiteEnding, home.size()); at != std::string::npos) {
      folders.insert(path.substr(0, at + kSiteEnding.size()));
    }
  }
  const std::unique_ptr<System> system = open_system();
  Strings found;
  for (const std::string& folder : folders) {
    for (const std::string& entry : system->starting_with(folder, "")) {
      const std::string file = folder == conda_meta ? entry : path::join(entry, "RECORD");
      if (PackageList::at(file) && system->is_file(file)) {
        found.push_back(file);
      }
    }
  }
  return package_lists_among(found);
}

PackageContents read_package(System& system, const PackageList& list) {
  PackageContents contents;
  const std::string folder = path::parent(path::parent(list.file));
  if (list.conda) {
    const CondaRecord record = read_conda_record(system, list.file).value_or(CondaRecord());
    for (const std::string& file : record.files) {
      contents.files.push_back(path::normal(path::join(folder, file)));
    }
    for (const std::string& name : record.depends) {
      contents.needs.push_back({name});
    }
    contents.files.push_back(list.file);
    return contents;
  }
  const Package package{list.name, list.version, folder, path::parent(list.file)};
  for (const RecordedFile& file : read_record(system, package).or_empty()) {
    contents.files.push_back(path::normal(file.path));
  }
  contents.needs = read_requirements(system, package).or_empty();
  return contents;
}

}  // namespace whygpu
