// The names of wheels and of what they install, and the tags that say which Python a wheel is for (PEP 425 and 600).
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/text.h"
#include "base/version.h"

namespace whygpu {

/// A CPython 3.
struct WheelTarget {
  Version python;
  bool free_threaded = false;
  std::string platform;  ///< "linux_x86_64", "win_amd64"
  Version glibc;         ///< Empty where there is none.

  /// "cp312", "cp37m", "cp313t"
  std::string abi() const;
};

/// "py2.py3-none-any" stands for every combination of its parts.
struct WheelTags {
  Strings pythons;
  Strings abis;
  Strings platforms;

  static std::optional<WheelTags> parse(std::string_view text);
  bool fit(const WheelTarget& target) const;
};

struct WheelName {
  std::string name;  ///< As `normal_package_name` spells it.
  std::string version;
  std::string build;  ///< Mostly empty.
  WheelTags tags;

  /// Nothing unless it is a valid file name, such as "torch-2.4.1+cu121-cp312-cp312-linux_x86_64.whl".
  static std::optional<WheelName> parse(std::string_view file_name);
};

struct MetadataName {
  std::string name;     ///< As `normal_package_name` spells it.
  std::string version;  ///< Empty for a package under development.

  /// Of a .dist-info, an .egg-info or an .egg. It refuses nothing, since old tools wrote all manner of names.
  static MetadataName parse(std::string_view file_name);
};

}  // namespace whygpu
