#include "cli/run_report.h"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>

#include <nlohmann/json.hpp>

namespace whygpu {
namespace {

std::filesystem::path report_file(const std::string& path) { return std::u8string(path.begin(), path.end()); }

/// A pipe or a terminal, such as /dev/stdout: it has no contents to lose, and its reader sees each opening.
bool is_stream(const std::filesystem::path& file) {
  std::error_code ignored;
  return std::filesystem::is_fifo(file, ignored) || std::filesystem::is_character_file(file, ignored);
}

bool may_hold_report(const std::filesystem::path& file) {
  std::error_code ignored;
  if (!std::filesystem::exists(file, ignored) || is_stream(file)) {
    return true;
  }
  if (!std::filesystem::is_regular_file(file, ignored)) {
    return false;
  }
  std::ifstream earlier(file, std::ios::binary);
  // A data set may be JSON too, and of any size.
  constexpr std::uintmax_t kLargestReport = 16 << 20;
  const std::uintmax_t size = std::filesystem::file_size(file, ignored);
  if (size == 0 || size > kLargestReport || !earlier) {
    return size == 0;
  }
  const auto json = nlohmann::json::parse(earlier, nullptr, false);
  return json.contains("schema") && json.contains("verdict") && json.contains("run") &&
         json["run"].contains("opened_gpu");
}

constexpr const char* kNotOurReport = "it exists and is not a report of `whygpu run`, so it is left as it is";

std::string why_not_written() { return std::string("it cannot be written: ") + std::strerror(errno); }

}  // namespace

std::string try_run_report(const std::string& path) {
  const std::filesystem::path file = report_file(path);
  if (!may_hold_report(file)) {
    return kNotOurReport;
  }
  std::error_code ignored;
  const bool is_new = std::filesystem::symlink_status(file, ignored).type() == std::filesystem::file_type::not_found;
  if (!is_stream(file) && !std::ofstream(file, std::ios::app)) {
    return why_not_written();
  }
  if (is_new) {
    std::filesystem::remove(file, ignored);
  }
  return "";
}

std::string write_run_report(const std::string& path, const std::string& text) {
  const std::filesystem::path file = report_file(path);
  // The command may have put something there meanwhile.
  if (!may_hold_report(file)) {
    return kNotOurReport;
  }
  std::ofstream report(file, std::ios::binary);
  if (!report) {
    return why_not_written();
  }
  report << text;
  report.close();
  if (report) {
    return "";
  }
  std::string failure = why_not_written();
  // The next run would take half a report for somebody else's file.
  std::error_code ignored;
  std::filesystem::resize_file(file, 0, ignored);
  return failure;
}

}  // namespace whygpu
