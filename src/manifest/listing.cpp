#include "manifest/listing.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "base/characters.h"
#include "base/input_error.h"
#include "base/limits.h"
#include "base/path.h"
#include "facts/framework.h"
#include "manifest/readers.h"
#include "secrets/credentials.h"

namespace whygpu {
namespace {

/// The first lines tell, and a lock is long.
std::string start_of(const ManifestFile& file) {
  constexpr std::size_t kEnough = 1 << 16;
  return file.text.substr(0, kEnough);
}

void refuse_recipe(const ManifestFile& file) {
  static const RE2 kDockerfile(R"((?m)^FROM +\S*[^\s<>=!~;@]\S*(?: +\S+)* *$)", RE2::Latin1);
  static const RE2 kCondaFile(R"((?m)^(?:(?:dependencies|channels): *(?:#.*)?|@EXPLICIT|# platform: \w+-\w+)$)",
                              RE2::Latin1);
  const std::string name = lower(path::name(file.name));
  const std::string start = start_of(file);
  std::string why;
  if (contains(name, "dockerfile") || name == "containerfile" || RE2::PartialMatch(start, kDockerfile)) {
    why =
        "is a Dockerfile, and only building it shows what its image has. For an exact answer, end it with `RUN whygpu "
        "check --assume-gpu GPU --assume-driver VERSION`, or check the unpacked image with `whygpu check --root DIR`. "
        "A requirements file that it installs can be given to -r";
  } else if (name.ends_with(".yml") || name.ends_with(".yaml") || name == "pixi.lock" || name == "pixi.toml" ||
             RE2::PartialMatch(start, kCondaFile)) {
    why =
        "is for conda, which chooses its builds as it installs. For an exact answer, make the environment, activate "
        "it and run `whygpu`";
  } else if (name.ends_with(".py") || name.ends_with(".cfg") || name.starts_with("pipfile") || name == "pdm.lock") {
    why = "is in a format that -r does not read. Have its tool write a requirements file, and check that";
  }
  if (!why.empty()) {
    throw InputError(InputError::Kind::invalid, file.name + " " + why);
  }
}

/// People's files have any name, and standard input has none.
bool is_toml(const ManifestFile& file) {
  static const RE2 kTableOrKey(R"((?m)^(?:\[\[?[\w."-]+\]\]?[ \t]*(?:#.*)?$|(?:lock-)?version = ["'\d]))", RE2::Latin1);
  return RE2::PartialMatch(start_of(file), kTableOrKey);
}

}  // namespace

ManifestFile decoded_file(const std::string& name, const std::string& bytes) {
  if (bytes.size() > kLargestManifest) {
    throw InputError(InputError::Kind::invalid, too_large(name, kLargestManifest));
  }
  const bool little = bytes.starts_with("\xFF\xFE");
  std::string text = little || bytes.starts_with("\xFE\xFF")
                         ? from_utf16(bytes, little ? std::endian::little : std::endian::big)
                         : bytes;
  text = std::string(without_byte_order_mark(text));
  if (const std::size_t zero = text.find('\0'); zero != std::string::npos) {
    throw InputError(InputError::Kind::invalid,
                     fmt::format("{}:{}: this is not text, or is in several encodings; save it as UTF-8", name,
                                 std::ranges::count(std::string_view(text).substr(0, zero), '\n') + 1));
  }
  if (contains(text, "\r")) {
    static const RE2 kLineEnd("\r+\n|\r", RE2::Latin1);
    RE2::GlobalReplace(&text, kLineEnd, "\n");
  }
  return {name, std::move(text)};
}

Listing read_listing(const std::string& name, const std::string& bytes, const FileReader& read) {
  ManifestFile file = decoded_file(name, bytes);
  refuse_recipe(file);
  return is_toml(file) ? read_toml_listing(std::move(file)) : read_requirements_listing(std::move(file), read);
}

bool bears_on_gpu(const std::string& name) {
  return framework_with_package(name) != nullptr || name == "numpy" || !package_traits(name).name.empty() ||
         std::ranges::any_of(data::kAddons, [&name](const auto& row) { return row.name == name; });
}

std::string build_of_index(const std::string& url) {
  // The pages of add-ons go on with the PyTorch that they are for, as in /cu121/torch2.4/.
  static const RE2 kFolder(R"(torch.*[/_-](cu\d{2,3}|cpu|xpu|rocm\d[\d.]*)(?:/(?:simple|torch|torch_\w+\.html)?)*$)",
                           RE2::Latin1);
  std::string build;
  RE2::PartialMatch(lower(url), kFolder, &build);
  return build;
}

std::string without_path(const std::string& address) {
  const std::string safe = without_credentials(address);
  const std::size_t host = safe.find("://");
  const std::size_t path = host == std::string::npos ? host : safe.find('/', host + 3);
  return path == std::string::npos ? safe : safe.substr(0, path) + "/...";
}

std::string file_in_address(const std::string& address) {
  const std::string file = address.substr(0, address.find_first_of("?#"));
  return replace_all(replace_all(file.substr(file.find_last_of("/\\") + 1), "%2B", "+"), "%2b", "+");
}

}  // namespace whygpu
