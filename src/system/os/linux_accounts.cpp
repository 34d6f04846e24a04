#include <pwd.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <fstream>
#include <set>

#include "system/accounts.h"

namespace whygpu {

AccountNames account_names(std::optional<int> pid) {
  std::set<uid_t> ids{getuid(), geteuid()};
  if (pid) {
    std::ifstream status("/proc/" + std::to_string(*pid) + "/status");
    for (std::string word; status >> word && word != "Uid:";) {
    }
    for (uid_t id = 0; status >> id;) {
      ids.insert(id);
    }
  }
  AccountNames names;
  for (const uid_t id : ids) {
    if (const passwd* entry = getpwuid(id)) {
      names.users.emplace_back(entry->pw_name);
      // The home of a service's account is a folder of the system, such as /usr/sbin.
      constexpr uid_t kFirstPerson = 500;
      names.homes.emplace_back(id >= kFirstPerson ? entry->pw_dir : "");
      // The full name comes first. A single word there tells what the account is for.
      const std::string full_name = split(entry->pw_gecos != nullptr ? entry->pw_gecos : "", ",").front();
      names.users.push_back(id >= kFirstPerson && contains(full_name, " ") ? full_name : "");
    }
  }
  if (std::array<char, HOST_NAME_MAX + 1> host{}; gethostname(host.data(), host.size() - 1) == 0) {
    names.hosts.emplace_back(host.data());
  }
  return names;
}

}  // namespace whygpu
