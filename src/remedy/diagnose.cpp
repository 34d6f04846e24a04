#include "remedy/diagnose.h"

#include <fmt/format.h>
#include <algorithm>

#include "base/path.h"
#include "remedy/addons.h"
#include "remedy/from_text.h"
#include "remedy/install.h"
#include "remedy/install_conda.h"
#include "remedy/install_driver.h"
#include "remedy/jetson.h"
#include "remedy/manifest_fixes.h"
#include "remedy/other_gpu.h"
#include "remedy/search_path.h"
#include "remedy/shell.h"
#include "rules/build/python_path.h"
#include "rules/libraries/load_group.h"

namespace whygpu {
namespace {

/// Writes a fix's actions into its advice.
class Wording {
 public:
  Wording(const Facts& facts, const Fix& fix)
      : facts_(facts), host_(facts.machine.host), shell_(host_.shell), ways_{{fix.summary}} {
    word(fix);
  }

  /// The alternatives, the best first.
  const std::vector<Advice>& ways() const { return ways_; }
  const std::vector<RemoveFrom>& removals() const { return removals_; }

  void operator()(const Type& typed) { add({from_sh(typed.line, shell_)}); }
  void operator()(const TypeAsRoot& typed) { add({from_sh(as_root(typed.line, host_), shell_)}); }
  void operator()(const ShowVariable& shown) { add({show_variable(shown.name, shell_)}); }
  void operator()(const Run& run) { add({command_line(run.words, shell_)}); }
  void operator()(const SetVariable& set) { add({set_variable(set.name, set.value, shell_)}); }
  void operator()(const UnsetVariable& unset) { add({unset_variable(unset.name, shell_)}); }
  void operator()(const PrependTo& list) { add({prepend_to_variable(list.variable, list.entries, shell_)}); }
  void operator()(const SearchFolders& search) { search_folders(facts_, search, ways_.front()); }
  void operator()(SearchCondaFolder /*action*/) { add({search_conda_folder_command(shell_)}); }
  void operator()(const SetAside& aside) { add({set_aside_command(aside.file, shell_)}); }
  void operator()(const RemovePackages& packages) { add(uninstall_commands(facts_, packages.names)); }

  void operator()(const RemoveFrom& list) {
    add({removal_command(facts_, list)});
    removals_.push_back(list);
  }

  void operator()(EditSavedPath /*action*/) {
    // cmd must not quote it, and PowerShell must.
    const std::string window = "sysdm.cpl,EditEnvironmentVariables";
    add({"rundll32 " + (shell_ == Shell::powershell ? quote(window, shell_) : window)});
  }

  void operator()(const ShowOwner& shown) {
    (*this)(Run{!is_on_windows(shell_) ? Strings{"ls", "-ld", shown.file} : Strings{"icacls", shown.file}});
  }

  void operator()(const JoinGroupOf& owned) {
    (*this)(TypeAsRoot{fmt::format("usermod -aG \"$(stat -c %G {})\" \"$USER\"", quote(owned.file, Shell::sh))});
  }

  void operator()(ListCards /*action*/) {
    const std::string query = "(Get-CimInstance Win32_VideoController).Name";
    if (facts_.on_windows()) {
      add({shell_ == Shell::powershell ? query : "powershell -c \"" + query + "\""});
    } else {
      add({is(host_.wsl, Wsl::wsl2) ? "powershell.exe -c '" + query + "'" : "lspci | grep -i nvidia"});
      ways_.front().summary += host_.os ? "" : ". On Windows, Device Manager lists the cards; on Linux";
    }
  }

  void operator()(BlacklistNouveau /*action*/) {
    add({"echo 'blacklist nouveau' | " + as_root("tee -a /etc/modprobe.d/blacklist-nouveau.conf", host_)});
    add(boot_image_commands(facts_.machine));
  }

  void operator()(const InstallPackages& packages) {
    Strings arguments = packages.alone ? Strings{"--no-deps"} : Strings();
    append(arguments, packages.requirements);
    add(install_commands(facts_, arguments));
  }

  void operator()(const InstallWithConda& conda) {
    if (facts_.python && !conda.prefix.empty() && path::same(conda.prefix, facts_.python->prefix)) {
      add(conda_commands(facts_, {.specs = conda.packages, .update = conda.update}));
      return;
    }
    Strings words = {facts_.python ? facts_.python->conda_command : "conda", conda.update ? "update" : "install", "-c",
                     "conda-forge"};
    append(words, conda.prefix.empty() ? Strings() : Strings{"-p", conda.prefix});
    append(words, conda.packages);
    (*this)(Run{words});
  }

  void operator()(const InstallGpuBuild& build) { replace_build(build.framework, gpu_build_fix); }
  void operator()(const ReinstallBuild& build) { replace_build(build.framework, reinstall_fix); }
  void operator()(const LeaveWindowsBuild& build) { become(windows_recipes(facts_, named(build.framework))); }
  void operator()(const InstallFittingRelease& it) {
    if (facts_.machine.other_gpu && !facts_.log) {
      become(
          {{fmt::format("install the build of {} that belongs to its framework, from the same index as that; or "
                        "uninstall it, if it has none for {}'s GPUs",
                        it.package, facts_.machine.other_gpu->value.maker())}});
      return;
    }
    if (needs_jetpack_builds(facts_)) {
      become({jetson_build_fix(facts_, it.package)});
      return;
    }
    become(facts_.log ? logged_addon_fixes(facts_, it.package) : package_release_fixes(facts_, named(it.package)));
  }
  void operator()(const CompileWithCuda& it) {
    become({cuda_compile_fix(facts_, facts_.log ? Framework{it.package, it.package} : named(it.package))});
  }
  void operator()(const InstallBuildTools& tools) { become({build_tools_fix(facts_, tools)}); }
  void operator()(const InstallRequirements& it) {
    become({requirements_fix(facts_, named(it.framework), it.requirements)});
  }
  void operator()(const KeepOnly& keep) {
    add(uninstall_commands(facts_, keep.removed));
    if (needs_jetpack_builds(facts_) && !keep.kept.empty()) {
      ways_.front().summary += fmt::format(". Then install {} again, from where you got it", list_in_words(keep.kept));
    } else {
      add(reinstall_commands(facts_, keep.kept));
    }
  }
  void operator()(const InstallCompiler& tools) { become({compiler_tools_fix(facts_, named(tools.framework))}); }
  void operator()(const InstallToolkit& toolkit) { become(toolkit_fixes(facts_, toolkit)); }
  void operator()(const InstallSystemLibraries& libraries) { become({system_library_fix(facts_, libraries.files)}); }
  void operator()(const InstallDriver& driver) { become({driver_install_fix(facts_.machine, driver.at_least)}); }
  void operator()(InstallDriverLibrary /*action*/) { become({driver_library_fix(facts_.machine)}); }
  void operator()(RebuildKernelModule /*action*/) { become({module_rebuild_fix(facts_.machine)}); }

  void operator()(const ChangeSearchPath& path) {
    become({path_change_fix(facts_, path.change)});
    removals_.push_back({facts_.search_variable(), path.change.remove});
  }

  void operator()(const InstallLibraries& libraries) {
    const Framework& framework = named(libraries.framework);
    LoadGroup loads;
    for (const std::string& name : libraries.loads) {
      loads.push_back(first_where(framework.loads, [&name](const LoadAttempt& load) { return load.name == name; }));
    }
    become(library_fixes(facts_, framework, loads));
  }

  void operator()(const GoBackToOlderNumpy& back) {
    const Framework& framework = named(back.framework);
    const Package* numpy = facts_.python ? facts_.python->package("numpy") : nullptr;
    get_past(numpy != nullptr ? numpy->folder : "");
    if (is_externally_managed(facts_) && !framework.is_program() && !framework.gpu_package) {
      become({gpu_build_fix(facts_, framework)});
    } else if (numpy != nullptr && is_from_conda(facts_, "numpy", Version::of(numpy->version))) {
      become({conda_replacement_fix(facts_, "numpy", back.versions)});
    } else {
      become({install_advice(facts_, back.versions == "<2" ? "go back to NumPy 1" : "take a NumPy that it works with",
                             {{"numpy" + back.versions}})});
    }
  }

  void operator()(InstallPip /*action*/) {
    const Python& python = facts_.python.value();
    if (facts_.in_conda()) {
      become({{"give this environment a pip of its own", conda_commands(facts_, {{"pip"}})}});
    } else {
      become({{"give this Python a pip of its own, then write `python -m pip` wherever a guide says `pip`",
               {command_line({python.executable, "-m", "ensurepip", "--default-pip"}, shell_),
                command_line({python.executable, "-m", "pip", "list"}, shell_)}}});
    }
  }

 private:
  void word(const Fix& fix) {
    for (const Action& action : fix.actions) {
      std::visit(*this, action);
    }
  }

  const Framework& named(const std::string& name) const { return *facts_.framework(name); }

  void add(const Strings& commands) { append(ways_.front().commands, commands); }

  /// A copy in `folder` must not stay in front of the one that is about to be installed.
  void get_past(const std::string& folder) {
    if (const auto entry = entry_out_of_reach(facts_, folder)) {
      const Fix bypass = bypass_fix(*entry);
      word(bypass);
      ways_.front().summary += fmt::format("{} (its copy would still come first), and ", bypass.summary);
    }
  }

  void replace_build(const std::string& name, Advice (*way)(const Facts&, const Framework&)) {
    if (facts_.machine.other_gpu && facts_.log) {
      become({other_gpu_build_fix(facts_, named(name))});
      return;
    }
    const Advice install = way(facts_, named(name));
    get_past(install.commands.empty() ? "" : path::parent(named(name).build.folder));
    std::vector<Advice> ways = {install};
    if (facts_.log && !install.commands.empty() && !named(name).is_program()) {
      // Only the project's own files tell how to change it.
      const bool in_project = facts_.python && facts_.python->project;
      ways.insert(in_project ? ways.begin() : ways.end(), fix_on_that_machine(facts_));
    }
    become(ways);
  }

  void become(std::vector<Advice> ways) {
    const Advice& before = ways_.front();
    for (Advice& way : ways) {
      way.summary.insert(0, before.summary);
      way.commands.insert(way.commands.begin(), before.commands.begin(), before.commands.end());
    }
    ways_ = std::move(ways);
  }

  const Facts& facts_;
  const Host& host_;
  Shell shell_;
  std::vector<Advice> ways_;
  std::vector<RemoveFrom> removals_;
};

/// A service does not get what is set in a terminal.
void reword_for_service(const Facts& facts, const Fix& fix, Advice& advice) {
  const auto is_about_variable = [](const Action& action) {
    return std::visit(
        []<class Kind>(const Kind& /*one*/) {
          return std::same_as<Kind, SetVariable> || std::same_as<Kind, UnsetVariable> ||
                 std::same_as<Kind, PrependTo> || std::same_as<Kind, RemoveFrom> || std::same_as<Kind, SearchFolders> ||
                 std::same_as<Kind, ChangeSearchPath>;
        },
        action);
  };
  if (std::ranges::none_of(fix.actions, is_about_variable)) {
    return;
  }
  const std::string& unit = facts.service->unit;
  Strings lines;
  for (const Action& action : fix.actions) {
    if (const auto* unset = std::get_if<UnsetVariable>(&action)) {
      lines.push_back("UnsetEnvironment=" + unset->name);
    } else if (const auto* set = std::get_if<SetVariable>(&action)) {
      lines.push_back(fmt::format("Environment=\"{}={}\"", set->name, set->value));
    }
  }
  if (unit.empty()) {
    advice.summary += ". Stop the service that is running, and start it again from a terminal after this";
    return;
  }
  const Host& host = facts.machine.host;
  advice.summary = lines.empty() ? "change that variable in the service's settings, and restart it"
                                 : "change the service's settings, and restart it";
  advice.commands = {as_root(command_line({"systemctl", "edit", unit}, host.shell), host),
                     as_root(command_line({"systemctl", "restart", unit}, host.shell), host)};
  if (!lines.empty()) {
    advice.then = "in the editor that the first command opens, write";
    advice.lines = {"[Service]"};
    append(advice.lines, lines);
  }
}

}  // namespace

Diagnosis diagnose(const Facts& facts) {
  Diagnosis diagnosis = judge(facts);
  // People paste each finding's first fix in turn, so a later one must not put back what an earlier took off a list.
  std::optional<Facts> pasted;
  for (Finding& finding : diagnosis.findings) {
    std::vector<RemoveFrom> removals;
    for (const Fix& fix : finding.fixes) {
      if (const auto ways = manifest_fixes(facts, fix)) {
        append(finding.advice, *ways);
        continue;
      }
      const Wording wording(pasted ? *pasted : facts, fix);
      removals = finding.advice.empty() ? wording.removals() : removals;
      append(finding.advice, wording.ways());
      if (facts.service && !facts.service->source.empty()) {
        reword_for_service(facts, fix, finding.advice.back());
      }
    }
    for (const RemoveFrom& removal : removals) {
      if (!pasted) {
        pasted = facts;
      }
      take_off(removal, pasted->process);
    }
  }
  return diagnosis;
}

}  // namespace whygpu
