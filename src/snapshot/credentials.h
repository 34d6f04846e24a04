#pragma once

#include <string>
#include <string_view>

namespace whygpu {

/// Any text, with LOGIN in place of the login of each address in it, and TOKEN in place of its query and of a token in
/// its path. Passwords are not always escaped, so where an address can be read in two ways, the more is hidden.
/// It takes linear time, and changes nothing in its own result.
std::string without_credentials(std::string_view text);

}  // namespace whygpu
