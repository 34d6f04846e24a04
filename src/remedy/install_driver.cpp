#include "remedy/install_driver.h"

#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/gpus.h"
#include "data/distributions.h"
#include "remedy/shell.h"

namespace whygpu {
namespace {

constexpr std::string_view kDriverDownloads = "https://www.nvidia.com/drivers";
/// The long-term branch that runs every card from Maxwell to Blackwell, and CUDA 13.
constexpr int kUsualDriverBranch = 580;

/// The driver branches that suit both the cards and the caller.
struct DriverNeed {
  int first_branch = 0;
  std::optional<int> last_branch;
  std::string_view cards = "unknown";  ///< As in data/distributions.toml.

  int branch() const { return last_branch.value_or(std::max(first_branch, kUsualDriverBranch)); }
};

DriverNeed driver_need(const Machine& machine, const std::optional<Version>& at_least) {
  DriverNeed need{.first_branch = at_least ? (*at_least)[0] : 0};
  // The newest card is the one that the user means to compute on.
  std::optional<Version> newest;
  for (const Gpu& gpu : machine.gpus ? machine.gpus->value : std::vector<Gpu>()) {
    newest = std::max(newest, gpu.capability);
  }
  if (newest) {
    need.last_branch = last_driver_branch_for(*newest);
    need.cards = need.last_branch ? "old" : "current";
    const auto first_driver = paired_driver_for(first_cuda_for(*newest).value_or(Version()), Os::linux);
    need.first_branch = std::max(need.first_branch, first_driver.value_or(Version())[0]);
  }
  return need;
}

/// The distribution itself or else the nearest that it is like, if the table has rows for it.
template <class Table>
std::string distribution_in(const Table& table, const Host& host) {
  Strings names = host.distribution ? host.distribution->value.like : Strings();
  names.insert(names.begin(), host.distribution ? host.distribution->value.id : "");
  const std::string* name = first_where(names, [&table](const std::string& one) {
    return first_where(table, [&one](const auto& row) { return row.distribution == one; });
  });
  return name == nullptr ? "" : *name;
}

int major_release(const Host& host) { return host.distribution ? Version::of(host.distribution->value.version)[0] : 0; }

std::string driver_command(std::string_view pattern, const Host& host, int branch) {
  std::string command = replace_all(std::string(pattern), "{branch}", std::to_string(branch));
  command = replace_all(command, "{release}", std::to_string(major_release(host)));
  return command.starts_with("sudo ") ? as_root(command.substr(command.find(' ') + 1), host) : command;
}

std::optional<Advice> distribution_driver_fix(const Host& host, const DriverNeed& need) {
  const std::string distribution = distribution_in(data::kDriverPackages, host);
  const int release = major_release(host);
  const auto* row = first_where(data::kDriverPackages, [&](const data::DriverPackagesRow& one) {
    const bool suits_cards = one.cards.empty() || has(one.cards, need.cards);
    const bool suits_branch =
        one.branch == 0 || (need.first_branch <= one.branch && need.last_branch.value_or(one.branch) >= one.branch);
    const bool suits_release = one.first_release <= release && (one.last_release == 0 || release <= one.last_release);
    return one.distribution == distribution && suits_release && suits_cards && suits_branch &&
           !(one.picks_for_itself && need.first_branch != 0);
  });
  if (row == nullptr) {
    return std::nullopt;
  }
  Advice fix{std::string(row->summary) + ", then reboot"};
  for (const std::string_view command : row->commands) {
    fix.commands.push_back(driver_command(command, host, need.branch()));
  }
  return fix;
}

/// The distribution's command for a smaller repair than a new driver; empty if it is not known.
Strings repair_commands(const Machine& machine, std::string_view data::DriverRepairsRow::*repair) {
  const std::string distribution = distribution_in(data::kDriverRepairs, machine.host);
  const auto* row =
      first_where(data::kDriverRepairs, [&](const auto& one) { return one.distribution == distribution; });
  if (row == nullptr || (row->*repair).empty() || is(machine.host.wsl, Wsl::wsl2)) {
    return {};
  }
  const int branch = machine.driver.version ? machine.driver.version->value[0] : kUsualDriverBranch;
  return {driver_command(row->*repair, machine.host, branch)};
}

}  // namespace

Advice driver_install_fix(const Machine& machine, const std::optional<Version>& at_least) {
  const Host& host = machine.host;
  const DriverNeed need = driver_need(machine, at_least);
  // Windows's numbers run a few above their branch.
  if (need.last_branch && need.first_branch > *need.last_branch + 4) {
    return {fmt::format("no driver after the {} series supports this GPU: use a build for an older CUDA",
                        *need.last_branch)};
  }
  std::string driver = at_least ? fmt::format("NVIDIA driver {} or later", at_least->text()) : "NVIDIA's driver";
  if (need.last_branch) {
    driver += fmt::format(" (the {} series is the last for this GPU)", *need.last_branch);
  }
  if (host.assumed || host.image) {
    return {fmt::format("install {} on the machine that will run this", driver)};
  }
  if (is(host.os, Os::windows)) {
    return {fmt::format("download and install {}, then restart Windows", driver),
            {fmt::format("start {}", kDriverDownloads)}};
  }
  if (is(host.wsl, Wsl::wsl2)) {
    return {fmt::format("on Windows, install {} from {}, then restart WSL; never install a driver inside WSL", driver,
                        kDriverDownloads),
            {"wsl.exe --shutdown"}};
  }
  if (host.cluster && !host.superuser) {
    return {fmt::format("ask the cluster's administrators for a node with {}", driver)};
  }
  if (host.in_container()) {
    return {fmt::format("install {} on the machine that runs this container, not inside it", driver)};
  }
  if (const auto fix = distribution_driver_fix(host, need)) {
    return *fix;
  }
  return {
      fmt::format("install {} with your system's package manager, or from {}, then reboot", driver, kDriverDownloads)};
}

Advice driver_library_fix(const Machine& machine) {
  const Strings commands = repair_commands(machine, &data::DriverRepairsRow::library);
  return commands.empty() ? driver_install_fix(machine) : Advice{"install the package that holds it", commands};
}

Advice module_rebuild_fix(const Machine& machine) {
  const Fact<Strings>& sources = machine.driver.module.dkms_versions;
  const Strings rebuild = sources && !sources->value.empty()
                              ? Strings{as_root("dkms autoinstall", machine.host)}
                              : repair_commands(machine, &data::DriverRepairsRow::rebuild);
  if (rebuild.empty()) {
    return driver_install_fix(machine);
  }
  Advice fix{"with the kernel's headers installed, build it and load it",
             repair_commands(machine, &data::DriverRepairsRow::headers)};
  append(fix.commands, rebuild);
  fix.commands.push_back(as_root("modprobe nvidia", machine.host));
  return fix;
}

Strings boot_image_commands(const Machine& machine) {
  return repair_commands(machine, &data::DriverRepairsRow::boot_image);
}

}  // namespace whygpu
