#include "manifest/toml_listing.h"

#include "base/input_error.h"
#include "manifest/readers.h"

namespace whygpu {
namespace {

/// The parser limits how deep values are nested, but recurses through a dotted key of any length.
void refuse_deep_keys(const ManifestFile& file) {
  constexpr int kMostDots = 500;
  std::size_t line = 1;
  int dots = 0;
  for (const char letter : file.text) {
    if (letter == '.' && ++dots > kMostDots) {
      refuse_line(file, line, "a key has too many parts");
    }
    dots = letter == '\n' || letter == '=' || letter == ',' ? 0 : dots;
    line += letter == '\n' ? 1 : 0;
  }
}

toml::table parsed_toml(const ManifestFile& file) {
  refuse_deep_keys(file);
  // Nothing that is read here has other letters. toml++ 3.3 runs off its tables for some of them, and its columns would
  // not be bytes.
  std::string ascii = file.text;
  std::ranges::replace_if(
      ascii, [](char byte) { return (byte & 0x80) != 0; }, '?');
  try {
    return toml::parse(ascii);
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
