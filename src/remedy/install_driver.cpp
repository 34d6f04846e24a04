#include "remedy/install_driver.h"

#include <fmt/format.h>

#include "cuda/drivers.h"
#include "cuda/gpus.h"
#include "data/distributions.h"
#include "remedy/jetson.h"
#include "remedy/shell.h"

namespace whygpu {
namespace {

/// The driver branches that suit both the cards and the caller.
struct DriverNeed {
  int first_branch = 0;
  std::optional<int> last_branch;
  std::string cards = "unknown";  ///< As in data/distributions.toml.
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
    need.cards = need.last_branch ? std::to_string(*need.last_branch) : "current";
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

Version distribution_release(const Host& host) {
  return host.distribution ? Version::of(host.distribution->value.version) : Version();
}

/// What {flavour} stands for in the installed package that fits the pattern, if one does.
std::optional<std::string> installed_flavour(const Machine& machine, std::string_view pattern) {
  const std::string_view mark = "{flavour}";
  const Strings& installed = machine.driver.module.packaging.installed;
  const std::size_t at = pattern.find(mark);
  if (at == std::string_view::npos) {
    return pattern.empty() || has(installed, pattern) ? std::optional(std::string()) : std::nullopt;
  }
  const std::string_view end = pattern.substr(at + mark.size());
  for (const std::string& package : installed) {
    if (package.size() >= at + end.size() && package.starts_with(pattern.substr(0, at)) && package.ends_with(end)) {
      const std::string flavour = package.substr(at, package.size() - at - end.size());
      // xorg-x11-drv-nvidia-cuda is a part of a flavour, not one.
      if (!contains(flavour, "cuda")) {
        return flavour;
      }
    }
  }
  return std::nullopt;
}

/// Nothing if it takes a fact that is not known.
std::optional<std::string> filled_for_driver(std::string_view pattern, const Machine& machine,
                                             const std::string& branch) {
  const Driver& driver = machine.driver;
  const bool is_server = contains(installed_flavour(machine, "nvidia-kernel-common{flavour}").value_or(""), "-server");
  std::string text = replace_all(std::string(pattern), "{server}", is_server ? "-server" : "");
  for (const auto& [mark, value] : {std::pair{"{branch}", branch},
                                    {"{version}", driver.version ? driver.version->value.text() : ""},
                                    {"{release}", distribution_release(machine.host).first(1).text()},
                                    {"{repository}", is(machine.host.arch, Arch::aarch64) ? "sbsa" : "x86_64"},
                                    {"{kernel}", driver.module.packaging.kernel}}) {
    if (value.empty() && contains(text, mark)) {
      return std::nullopt;
    }
    text = replace_all(text, mark, value);
  }
  return text.starts_with("sudo ") ? as_root(text.substr(text.find(' ') + 1), machine.host) : text;
}

template <class Row>
bool row_suits_driver(const Row& row, const Machine& machine, const DriverNeed& need) {
  return (row.cards.empty() || has(row.cards, need.cards)) && installed_flavour(machine, row.installed);
}

bool row_lists_release(const data::DriverPackagesRow& row, const Host& host) {
  const Version release = distribution_release(host);
  return row.releases.empty() || first_where(row.releases, [&release](std::string_view one) {
           const Version listed = Version::of(one);
           return one.ends_with('+') ? release >= listed : release.first(listed.size()) == listed;
         });
}

/// Empty for a row that names no branch; nothing if it has none that suits.
std::optional<std::string> branch_to_install(const data::DriverPackagesRow& row, const DriverNeed& need) {
  if (row.branches.empty()) {
    return row.picks_for_itself && need.first_branch != 0 ? std::nullopt : std::optional(std::string());
  }
  const auto* branch = first_where(row.branches, [&need](std::string_view one) {
    const int number = Version::of(one)[0];
    return need.first_branch <= number && number <= need.last_branch.value_or(number);
  });
  return branch == nullptr ? std::nullopt : std::optional(std::string(*branch));
}

std::optional<Advice> distribution_driver_fix(const Machine& machine, const DriverNeed& need) {
  const Host& host = machine.host;
  const std::string distribution = distribution_in(data::kDriverPackages, host);
  // A derivative numbers its releases in its own way.
  const bool knows_release =
      host.distribution && host.distribution->value.id == distribution && !distribution_release(host).empty();
  for (const data::DriverPackagesRow& row : data::kDriverPackages) {
    const bool on_condition = !knows_release && !row.otherwise.empty();
    const auto branch = branch_to_install(row, need);
    if (row.distribution != distribution || !branch || !row_suits_driver(row, machine, need) ||
        !(on_condition || row_lists_release(row, host)) || (is(host.arch, Arch::aarch64) && !row.arm)) {
      continue;
    }
    Advice fix{(on_condition ? std::string(row.otherwise) + ", " : "") + std::string(row.summary) + ", then reboot"};
    for (const std::string_view pattern : row.commands) {
      if (const auto command = filled_for_driver(pattern, machine, *branch)) {
        fix.commands.push_back(*command);
      } else {
        // The row was chosen by its release and branch, so only the kernel's package can be unknown.
        fix.summary = "with your kernel's headers installed, " + fix.summary;
      }
    }
    if (need.cards == "unknown" && row.branches.empty() && !row.picks_for_itself) {
      fix.summary += ". This is for a GTX 16, RTX or later card; an older one needs the 580 series or an earlier one";
    }
    return fix;
  }
  return std::nullopt;
}

/// The distribution's command for a smaller repair than a new driver; empty if it is not known.
Strings repair_commands(const Machine& machine, std::string_view data::DriverRepairsRow::*repair) {
  const std::string distribution = distribution_in(data::kDriverRepairs, machine.host);
  const auto* row =
      first_where(data::kDriverRepairs, [&](const auto& one) { return one.distribution == distribution; });
  if (row == nullptr || (row->*repair).empty() || is(machine.host.wsl, Wsl::wsl2)) {
    return {};
  }
  const auto command = filled_for_driver(row->*repair, machine, "");
  return command ? Strings{*command} : Strings();
}

}  // namespace

Advice driver_install_fix(const Machine& machine, const std::optional<Version>& at_least) {
  const Host& host = machine.host;
  if (host.jetson) {
    return jetson_driver_fix(host, at_least.has_value());
  }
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
  if (machine.gpus && first_where(machine.gpus->value, [](const Gpu& gpu) {
        return gpu.capability == Version{12, 1};
      })) {
    return {fmt::format("get {} by updating the system, then reboot: a DGX Spark's comes with its kernel", driver)};
  }
  if (machine.driver.module.packaging.by_run_file) {
    return {
        fmt::format("download {} from {} and run its .run file, as was done for the present one, then reboot; a "
                    "package would clash with that",
                    driver, kDriverDownloads)};
  }
  if (const auto fix = distribution_driver_fix(machine, need)) {
    return *fix;
  }
  return {
      fmt::format("install {} with your system's package manager, or from {}, then reboot", driver, kDriverDownloads)};
}

Advice driver_library_fix(const Machine& machine) {
  const std::string distribution = distribution_in(data::kDriverLibraries, machine.host);
  const Fact<Version>& running = machine.driver.version;
  const std::string driver = running ? "driver " + running->value.text() : "the running driver";
  if (machine.driver.module.packaging.by_run_file) {
    return {fmt::format("run NVIDIA's .run file for {} again; it is at {}", driver, kDriverDownloads)};
  }
  if (distribution.empty() || is(machine.host.wsl, Wsl::wsl2) || machine.host.jetson) {
    return driver_install_fix(machine);
  }
  const DriverNeed need = driver_need(machine, std::nullopt);
  for (const data::DriverLibrariesRow& row : data::kDriverLibraries) {
    if (row.distribution != distribution || !row_suits_driver(row, machine, need)) {
      continue;
    }
    const std::string branch = running ? running->value.first(1).text() : "";
    const std::string flavour = installed_flavour(machine, row.installed).value_or("");
    const auto summary =
        filled_for_driver(replace_all(std::string(row.summary), "{last}", need.cards), machine, branch);
    const auto command =
        filled_for_driver(replace_all(std::string(row.command), "{flavour}", flavour), machine, branch);
    if (summary && command) {
      return {summary->empty() ? "install the package that holds it, and reboot if that updates the driver" : *summary,
              command->empty() ? Strings() : Strings{*command}};
    }
  }
  return {fmt::format("install the package that holds it, in the version of {} and from the same source", driver)};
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
