#pragma once

#include <string>
#include <string_view>

#include "base/input_error.h"
#include "base/text.h"
#include "data/frameworks.h"

namespace whygpu {

/// Takes any spelling that people use: "torch", "PyTorch", "tf". Throws InputError for another name.
inline const data::FrameworksRow& framework_named(std::string_view name) {
  const std::string wanted = lower(trim(name));
  Strings names;
  for (const auto& row : data::kFrameworks) {
    if (row.name == wanted || has(row.aliases, wanted) || has(row.packages, wanted)) {
      return row;
    }
    names.emplace_back(row.name);
  }
  throw InputError(InputError::Kind::usage, "`" + std::string(name) +
                                                "` is no command or framework. The frameworks are " +
                                                list_in_words(names, names.size()) + "; see `whygpu --help`");
}

}  // namespace whygpu
