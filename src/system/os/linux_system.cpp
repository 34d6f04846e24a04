#include "system/os/linux_system.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <array>
#include <cerrno>
#include <climits>

#include "base/path.h"

namespace whygpu {
namespace {

Gap gap_from_errno() {
  const bool absent = errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG || errno == EINVAL;
  return absent ? Gap::absent : Gap::denied;
}

FileStatus::Kind kind_of(mode_t mode) {
  if (S_ISREG(mode)) {
    return FileStatus::Kind::file;
  }
  if (S_ISDIR(mode)) {
    return FileStatus::Kind::folder;
  }
  return S_ISCHR(mode) ? FileStatus::Kind::device : FileStatus::Kind::other;
}

/// The loader restricts a program that `setcap` has given rights as it does a set-uid one.
bool gains_capabilities(const std::string& file) {
  // The flags, and then the permitted and the inheritable set of each half.
  std::array<std::uint32_t, 6> record{};
  constexpr std::uint32_t kEffective = 1;
  return getxattr(file.c_str(), "security.capability", record.data(), sizeof record) > 0 &&
         ((record[0] & kEffective) != 0 || record[1] != 0 || record[3] != 0);
}

}  // namespace

std::string LinuxSystem::on_host(const std::string& path) {
  if (root_.empty()) {
    return path;
  }
  const auto inside = follow_links(path);
  return inside ? root_ + *inside : "";
}

Answer<FileStatus> LinuxSystem::status(const std::string& path) {
  struct stat found {};
  const std::string file = on_host(path);
  if (stat(file.c_str(), &found) != 0) {
    return gap_from_errno();
  }
  const bool executable = (found.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) != 0;
  const bool has_capabilities = executable && S_ISREG(found.st_mode) && gains_capabilities(file);
  return FileStatus{.kind = kind_of(found.st_mode),
                    .size = static_cast<std::uint64_t>(found.st_size),
                    .identity = {found.st_dev, found.st_ino},
                    .modified = found.st_mtime,
                    .executable = executable,
                    .set_id = (found.st_mode & (S_ISUID | S_ISGID)) != 0 || has_capabilities};
}

Answer<bool> LinuxSystem::may(Access access, const std::string& path) {
  const int mode = (access == Access::write ? 0 : R_OK) | (access == Access::read ? 0 : W_OK);
  if (::access(on_host(path).c_str(), mode) == 0) {
    return true;
  }
  return gap_from_errno() == Gap::absent ? Answer<bool>(Gap::absent) : Answer<bool>(false);
}

Answer<Strings> LinuxSystem::list(const std::string& folder) {
  DIR* stream = opendir(on_host(folder).c_str());
  if (stream == nullptr) {
    return gap_from_errno();
  }
  Strings names;
  while (const dirent* entry = readdir(stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") {
      names.emplace_back(name);
    }
  }
  closedir(stream);
  std::sort(names.begin(), names.end());
  return names;
}

Answer<std::string> LinuxSystem::link(const std::string& path) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlink((root_ + path).c_str(), target.data(), target.size());
  if (size < 0) {
    return gap_from_errno();
  }
  return std::string(target.data(), static_cast<std::size_t>(size));
}

Answer<Descriptor> LinuxSystem::open_file(const std::string& path) {
  const auto found = status(path);
  if (!found || found->kind != FileStatus::Kind::file) {
    return found ? Gap::absent : found.gap();
  }
  const int number = open(on_host(path).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (number < 0) {
    return gap_from_errno();
  }
  return Descriptor(number);
}

Answer<std::string> LinuxSystem::text(const std::string& path, std::size_t limit) {
  const auto file = open_file(path);
  if (!file) {
    return file.gap();
  }
  // Files in /proc and /sys do not know their size.
  std::string content;
  std::array<char, 16384> block{};
  while (content.size() < limit) {
    const ssize_t size = ::read(file->number(), block.data(), std::min(block.size(), limit - content.size()));
    if (size < 0) {
      return Gap::denied;
    }
    if (size == 0) {
      break;
    }
    content.append(block.data(), static_cast<std::size_t>(size));
  }
  return content;
}

Answer<Cpu> LinuxSystem::cpu() {
  constexpr std::size_t kFirstProcessor = 4096;
  const auto description = text("/proc/cpuinfo", kFirstProcessor);
  if (!description) {
    return Gap::not_recorded;
  }
  const std::string arm_features = value_of(*description, "Features", ':').value_or("");
  return Cpu{.name = value_of(*description, "model name", ':').value_or(""),
             .features = words(value_of(*description, "flags", ':').value_or(arm_features)),
             .vendor = value_of(*description, "vendor_id", ':').value_or("")};
}

}  // namespace whygpu
