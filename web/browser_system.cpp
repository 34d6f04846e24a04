// Takes the place of src/system/os in a browser, which tells nothing of the user's machine.

#include "system/accounts.h"
#include "system/system.h"
#include "system/terminal.h"

namespace whygpu {
namespace {

/// An image without a file. Like any image it says nothing of a card or a driver, so only what is assumed counts.
class NoMachine final : public System {
 public:
  Os os() const override { return Os::linux; }
  bool is_running() const override { return false; }
  Answer<Process> process(std::optional<int> /*pid*/) override { return Process(); }
  Answer<FileStatus> status(const std::string& /*path*/) override { return Gap::absent; }
  Answer<bool> may(Access /*access*/, const std::string& /*path*/) override { return Gap::absent; }
  Answer<Strings> list(const std::string& /*folder*/) override { return Gap::absent; }
  Answer<std::string> link(const std::string& /*path*/) override { return Gap::absent; }
  Answer<std::string> text(const std::string& /*path*/, std::size_t /*limit*/) override { return Gap::absent; }
};

}  // namespace

std::unique_ptr<System> open_system(const std::string& /*root*/) { return std::make_unique<NoMachine>(); }
AccountNames account_names(std::optional<int> /*pid*/) { return {}; }
std::string keys_that_end_input() { return ""; }
void accept_long_lines() {}

}  // namespace whygpu
