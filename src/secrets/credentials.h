#pragma once

#include <string>
#include <string_view>

namespace whygpu {

/// Any text, with LOGIN in place of the login of each address in it, and TOKEN in place of its query and of a token in
/// its path. Passwords are not always escaped, so where an address can be read in two ways, the more is hidden.
/// It takes linear time, and changes nothing in its own result.
std::string without_credentials(std::string_view text);

/// With TOKEN in place of what a text itself calls a secret, as in HF_TOKEN=..., --api-key ... or Bearer ..., and of
/// the tokens whose start tells what they are.
std::string without_named_secrets(std::string text);

}  // namespace whygpu
