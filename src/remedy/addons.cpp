#include "remedy/addons.h"

#include <algorithm>

#include <fmt/format.h>

#include "data/releases.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "remedy/install.h"
#include "remedy/install_conda.h"
#include "remedy/shell.h"
#include "solve/wheels.h"

namespace whygpu {
namespace {

Strings with_index(Strings arguments, const PackageChoice& choice) {
  append(arguments,
         choice.build.empty() ? Strings() : Strings{"--index-url", std::string(kPytorchIndex) + choice.build});
  return arguments;
}

Strings compile_commands(const Facts& facts, const Framework& package, bool against_host) {
  Strings arguments = against_host ? Strings{"--no-build-isolation"} : Strings();
  const std::string pin = package.packages.empty() ? "" : "==" + split(package.packages.front().version, "+").front();
  append(arguments, {"--no-cache-dir", "--no-binary", package.name, package.name + pin});
  return reinstall_commands(facts, arguments);
}

Advice compile_fix(const Facts& facts, const Framework& package, const Framework& host, const char* why) {
  return {fmt::format("{}compile {} against {}. That takes the CUDA toolkit{}, and can take an hour", why,
                      package.title, host.label(), host.build.cuda ? " " + host.build.cuda->value.text() : ""),
          compile_commands(facts, package, true)};
}

Advice windows_build_tools_fix(const Python& python, const InstallBuildTools& wanted) {
  Strings steps;
  if (wanted.compiler) {
    steps.emplace_back(
        "install the Build Tools for C++ from https://visualstudio.microsoft.com/visual-cpp-build-tools");
  }
  if (wanted.python_headers) {
    steps.push_back(
        fmt::format("copy the folders include and libs of a whole Python {} from https://www.python.org into {}",
                    python.version ? python.version->value.first(2).text() : "of the same version",
                    python.base_prefix.empty() ? "the folder of this one" : python.base_prefix));
  }
  return {join(steps, ", and ")};
}

}  // namespace

std::string addon_versions_for(const std::string& name, const Framework& host) {
  const Version release = host.build.release();
  for (const auto& row : data::kReleases) {
    for (const std::string_view companion :
         row.framework == host.name && Version::of(row.version).first(2) == release.first(2)
             ? row.companions
             : decltype(row.companions)()) {
      if (const Requirement it = parse_requirement(std::string(companion)); it.name == name) {
        // From PyTorch 2.1, each of its patch releases has a companion with the same last number.
        return release >= Version{2, 1} ? replace_all(it.versions, "*", std::to_string(release[2])) : it.versions;
      }
    }
  }
  const auto* row = first_where(
      data::kAddonReleases, [&](const auto& one) { return one.name == name && satisfies(release.text(), one.host); });
  if (row != nullptr || host.name != kHostOfAddons || !has_release_for_each_host(name)) {
    return row != nullptr ? std::string(row->versions) : "";
  }
  const auto fitting = addon_release_for(name, release, {});
  return fitting ? "==" + fitting->version : "";
}

PackageChoice choose_package_release(const Facts& facts, const Framework& package) {
  using Way = PackageChoice::Way;
  const Package& installed = package.packages.front();
  const auto& traits = package_traits(package.name);
  const Framework* host = facts.host_of(package);
  PackageChoice choice{.way = Way::install, .requirement = package.name + ">" + installed.version};
  if (is_from_conda(facts, package.name, package.build.release())) {
    return {Way::conda, package.name};
  }
  if (package.gpu_package->for_numpy_1 || host == nullptr || host->packages.empty()) {
    return choice;
  }
  const Strings host_version = split(host->packages.front().version, "+");
  std::string versions = addon_versions_for(package.name, *host);
  versions = versions.empty() ? package.gpu_package->wanted_by_host : versions;
  const bool is_in_tables = has_release_for_each_host(package.name);
  choice.requirement = package.name + versions;
  choice.host_pin = host->packages.front().name + "==" + host_version.front();
  choice.build = traits.on_hosts_index && host_version.size() > 1 ? host_version.back() : "";
  // The tables are of releases on PyPI and the host's index, not of a nightly's or of someone's own build.
  const bool is_published = Version::of(host_version.front()).text() == host_version.front() &&
                            (choice.build.empty() || choice.build.starts_with("cu") || choice.build == "cpu");
  if (traits.source_only || package.gpu_package->compiled_here) {
    choice.way = Way::compile;
  } else if (!is_published) {
    choice = {Way::unknown, package.name, choice.host_pin};
  } else if (versions.empty()) {
    choice.way = is_in_tables && is_known_release(host->name, host->build.release()) ? Way::change_host : Way::unknown;
  }
  return choice;
}

std::vector<Advice> package_release_fixes(const Facts& facts, const Framework& package) {
  using Way = PackageChoice::Way;
  const PackageChoice choice = choose_package_release(facts, package);
  const Framework* host = facts.host_of(package);
  const Package& installed = package.packages.front();
  if (choice.way == Way::conda) {
    return {{fmt::format("have conda choose a build of {} that fits", package.title),
             conda_commands(facts, {.specs = {package.name}, .update = true})}};
  }
  if (choice.host_pin.empty()) {
    return {install_advice(facts, "install a later release of " + package.title, {{choice.requirement}})};
  }
  if (choice.way == Way::compile) {
    const char* why = package_traits(package.name).source_only
                          ? "PyPI has no wheel of it. If its makers have none for this set-up either, "
                          : "it is not from PyPI. Get its build for this set-up from where you got it, or ";
    return {compile_fix(facts, package, *host, why)};
  }
  if (choice.way == Way::change_host) {
    return {{fmt::format("no release of {0} that whygpu knows is built for {1}, so {2} has to change: let {0} bring "
                         "the one that it needs",
                         package.title, host->label(), host->title),
             install_commands(facts, {package.name + "==" + installed.version})}};
  }
  if (choice.way == Way::unknown) {
    return {{fmt::format("whygpu does not know which release of {} fits; let the installer look for one, with {} kept "
                         "as it is, and check again",
                         package.title, host->title),
             install_commands(facts, with_index({"--upgrade", package.name, choice.host_pin}, choice))},
            compile_fix(facts, package, *host, "")};
  }
  const std::string summary = fmt::format("install {}, which is built for {}", choice.requirement, host->label());
  // An installer takes another build of the same release for the one that is asked for.
  const bool seems_installed = satisfies(installed.version, parse_requirement(choice.requirement).versions);
  if (seems_installed && !facts.python.value().project) {
    return {{summary, reinstall_commands(facts, with_index({choice.requirement}, choice))}};
  }
  PackageChange change = change_from_arguments(with_index({choice.requirement, choice.host_pin}, choice));
  change.removed = seems_installed ? Strings{package.name} : Strings();
  return {install_advice(facts, summary, change)};
}

Advice cuda_compile_fix(const Facts& facts, const Framework& package) {
  if (is_from_conda(facts, package.name, package.build.release())) {
    return {
        fmt::format("have conda install a build of {} for CUDA; `conda search -c conda-forge` lists them, for it or "
                    "for the library that it requires",
                    package.title)};
  }
  const std::string_view setting = package_traits(package.name).gpu_build_variable;
  const std::size_t equals = setting.find('=');
  Advice fix{"compile it with CUDA turned on. That takes the CUDA toolkit and a C++ compiler, and can take an hour",
             {set_variable(setting.substr(0, equals), setting.substr(equals + 1), facts.machine.host.shell)}};
  append(fix.commands, compile_commands(facts, package, false));
  return fix;
}

Advice requirements_fix(const Facts& facts, const Framework& framework, const Strings& requirements) {
  Strings arguments = requirements;
  const Framework* host = facts.host_of(framework);
  if (host != nullptr && !host->packages.empty()) {
    arguments.push_back(host->packages.front().name + "==" + split(host->packages.front().version, "+").front());
  }
  return install_advice(facts, requirements.size() > 1 ? "install them" : "install it", {arguments});
}

Advice build_tools_fix(const Facts& facts, const InstallBuildTools& wanted) {
  const Host& host = facts.machine.host;
  const Python python = facts.python.value_or(Python());
  if (facts.on_windows()) {
    return windows_build_tools_fix(python, wanted);
  }
  const std::string release = python.version ? python.version->value.first(2).text() : "3";
  // A text seldom tells the distribution, and only a distribution's Python comes without its headers.
  const bool assumes_debian = facts.log && !host.distribution;
  const bool apt = host.is_like("debian") || host.is_like("ubuntu") || assumes_debian;
  const bool headers_are_distributions = wanted.python_headers && (python.base_prefix == "/usr" || facts.log);
  Advice fix{wanted.python_headers && !headers_are_distributions ? "install this Python again, with its headers"
                                                                 : "install what is lacking from your distribution"};
  fix.summary += assumes_debian ? ". On Debian and Ubuntu, that is" : "";
  Strings words = {apt ? "apt-get" : "dnf", "install"};
  append(words, wanted.compiler ? (apt ? Strings{"build-essential"} : Strings{"gcc", "gcc-c++"}) : Strings());
  // dnf takes a file's path for the package that has it, whose name differs between releases.
  append(words, headers_are_distributions
                    ? Strings{apt ? "python" + release + "-dev" : "/usr/include/python" + release + "/Python.h"}
                    : Strings());
  if (words.size() > 2 && (apt || host.is_like("fedora") || host.is_like("rhel"))) {
    append(fix.commands, apt ? Strings{as_root("apt-get update", host)} : Strings());
    fix.commands.push_back(as_root(command_line(words, host.shell), host));
  }
  return fix;
}

}  // namespace whygpu
