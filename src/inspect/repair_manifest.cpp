#include "inspect/repair_manifest.h"

#include <nlohmann/json.hpp>

#include "base/json_limits.h"
#include "base/path.h"

namespace whygpu {
namespace {

constexpr int kManifestSchema = 1;

void play_preloads(LoadSession& session, const Strings& files) {
  Strings folders;
  for (const std::string& file : files) {
    add_once(folders, path::parent(file));
  }
  std::sort(folders.begin(), folders.end());
  session.loader().prepend_to_path(folders);
  for (const std::string& folder : folders) {
    session.loader().add_dll_folder(folder);
  }
  for (const std::string& file : files) {
    // One that loads is recorded when the framework asks for it. One that does not is only recorded if it is fatal.
    const OpenRequest request{.name = file, .search = DllSearch::restricted};
    if (!session.loader().open(request).ok()) {
      session.attempt(request);
    }
  }
}

/// For each entry: its module, what it was made for, its files, and an empty field.
Strings manifest_fields(const std::string& text) {
  if (!json_within_limits(text)) {
    return {};
  }
  Strings fields;
  try {
    const auto manifest = nlohmann::json::parse(text);
    if (manifest.at("schema") != kManifestSchema) {
      return {};
    }
    for (const auto& entry : manifest.at("preloads")) {
      append(fields, {entry.at("module").get<std::string>(), entry.at("made_for").get<std::string>()});
      append(fields, entry.at("files").get<Strings>());
      fields.emplace_back();
    }
  } catch (const nlohmann::json::exception&) {
    return {};  // The hook cannot read it either.
  }
  return fields;
}

}  // namespace

std::vector<Preloads> read_manifest(System& system, const std::string& site) {
  const Strings fields = system.excerpt(path::join(site, kManifestFile), {"manifest", manifest_fields}).or_empty();
  std::vector<Preloads> all;
  for (std::size_t at = 0; at + 1 < fields.size(); ++at) {
    Preloads& preloads = all.emplace_back(Preloads{fields[at], path::join(site, fields[at + 1])});
    for (at += 2; at < fields.size() && !fields[at].empty(); ++at) {
      preloads.files.push_back(path::join(site, fields[at]));
    }
  }
  return all;
}

std::string manifest_text(const std::vector<Preloads>& preloads, const std::string& site) {
  // Relative where it can be, so that the environment may be moved or packed.
  const auto stored = [&site](const std::string& file) {
    return file.starts_with(site) && path::is_inside(file, site) ? file.substr(site.size() + 1) : file;
  };
  auto entries = nlohmann::json::array();
  for (const Preloads& one : preloads) {
    Strings files(one.files.size());
    std::ranges::transform(one.files, files.begin(), stored);
    entries.push_back({{"module", one.module}, {"made_for", stored(one.made_for)}, {"files", files}});
  }
  // A path that is not UTF-8 comes out as another, which the trial on the model then fails to load.
  return nlohmann::json{{"schema", kManifestSchema}, {"preloads", entries}}.dump(
             2, ' ', true, nlohmann::json::error_handler_t::replace) +
         "\n";
}

std::string play_repair_hook(LoadSession& session, const std::string& folder) {
  using Origin = PythonPathEntry::Origin;
  System& system = session.system();
  const auto* site = first_where(session.python().path, [&system](const PythonPathEntry& entry) {
    return (entry.origin == Origin::site || entry.origin == Origin::user_site) &&
           system.exists(path::join(entry.folder, kHookStarter)) && system.exists(path::join(entry.folder, kHookFile));
  });
  for (const Preloads& preloads : site == nullptr ? std::vector<Preloads>() : read_manifest(system, site->folder)) {
    if (preloads.module == path::name(folder) && system.exists(preloads.made_for)) {
      play_preloads(session, preloads.files);
      return path::join(site->folder, kManifestFile);
    }
  }
  return "";
}

}  // namespace whygpu
