// What the standard library does alike on both systems.

#include "system/files.h"

#include <array>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include "base/limits.h"

namespace whygpu::files {
namespace {

std::filesystem::path native_path(const std::string& path) { return std::u8string(path.begin(), path.end()); }

std::string utf8_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// The standard library's own messages differ by maker, and some name no file.
void throw_on(const std::error_code& error, const std::string& what) {
  if (error) {
    throw std::system_error(error, what);
  }
}

}  // namespace

std::string unfinished_name(const std::string& path) {
  return path + "." + std::to_string(std::random_device()()) + std::string(kUnfinishedEnding);
}

void read_blocks(const std::string& path, const std::function<bool(std::string_view)>& take) {
  // Opening a pipe would wait for its writer.
  if (const auto found = stamp(path); found && !found->regular && !std::filesystem::is_regular_file(native(path))) {
    throw std::system_error(std::make_error_code(std::errc::invalid_argument), path + " is no regular file");
  }
  std::ifstream file(native(path), std::ios::binary);
  throw_on({file ? 0 : errno, std::generic_category()}, "cannot read " + path);
  std::array<char, 65536> block{};
  while (file.read(block.data(), block.size()).gcount() > 0 &&
         take({block.data(), static_cast<std::size_t>(file.gcount())})) {
  }
  throw_on({file.bad() ? EIO : 0, std::generic_category()}, "cannot read " + path);
}

std::string read(const std::string& path) {
  std::string text;
  read_blocks(path, [&text](std::string_view block) { return text.append(block).size() <= kLargestRead; });
  if (text.size() > kLargestRead) {
    throw std::system_error(std::make_error_code(std::errc::file_too_large), too_large(path, kLargestRead));
  }
  return text;
}

void link_folder(const std::string& target, const std::string& link) {
  std::error_code error;
  std::filesystem::create_directory_symlink(native_path(target), native_path(link), error);
  throw_on(error, "cannot make " + link);
}

void remove_if_empty(const std::string& path) {
  if (const auto found = stamp(path); found && found->folder && list(path).empty()) {
    remove(path);
  }
}

std::uint64_t free_bytes(const std::string& folder) {
  std::error_code error;  // The answer is then the largest number, which stops nothing.
  return std::filesystem::space(native_path(folder), error).available;
}

std::string make_temporary_folder() {
  const auto folder = std::filesystem::temp_directory_path() / ("whygpu-" + std::to_string(std::random_device()()));
  if (!std::filesystem::create_directory(folder)) {
    throw std::system_error(std::make_error_code(std::errc::file_exists), "cannot make " + utf8_path(folder));
  }
  std::filesystem::permissions(folder, std::filesystem::perms::owner_all);
  return utf8_path(folder);
}

}  // namespace whygpu::files
