#include "manifest/toml_listing.h"

#include "base/input_error.h"
#include "manifest/readers.h"

namespace whygpu {
namespace {

toml::table parsed_toml(const ManifestFile& file) {
  try {
    return parse_as_ascii(file.text);
  } catch (const toml::parse_error& error) {
    // What follows may quote the file.
    const std::string what(error.description());
    refuse_line(file, error.source().begin.line, "this is not valid TOML: " + what.substr(0, what.find(", saw")));
  }
}

}  // namespace

Listing read_toml_listing(ManifestFile file) {
  const toml::table top = parsed_toml(file);
  Listing listing;
  listing.files.push_back(std::move(file));
  if (top["lock-version"]) {
    read_pylock(top, listing);
  } else if (top["metadata"]["content-hash"] || top["metadata"]["lock-version"]) {
    read_poetry_lock(top, listing);
  } else if (top["version"].is_integer() && top["package"].is_array()) {
    read_uv_lock(top, listing);
  } else if (top["project"] || top["tool"] || top["build-system"] || top["dependency-groups"]) {
    read_pyproject(top, listing);
  } else {
    throw InputError(
        InputError::Kind::invalid,
        listing.files.front().name + " is TOML, but no whole pyproject.toml, uv.lock, poetry.lock or pylock.toml");
  }
  return listing;
}

}  // namespace whygpu
