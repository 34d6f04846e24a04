#include "remedy/install_conda.h"

#include <fmt/format.h>

#include "base/path.h"
#include "remedy/install.h"
#include "remedy/shell.h"

namespace whygpu {
namespace {

/// conda takes the CPU build where it sees no driver, as on a login node or while an image is built.
Strings assume_driver_for_conda(const Facts& facts, const Version& cuda) {
  const Fact<Version>& driver = facts.machine.driver.cuda;
  if (driver && !facts.machine.host.assumed) {
    return {};
  }
  return {
      set_variable("CONDA_OVERRIDE_CUDA", (driver ? driver->value : cuda).first(2).text(), facts.machine.host.shell)};
}

std::string conda_name_of(const Framework& framework) { return split(framework.traits().conda_build, "=").front(); }

}  // namespace

std::string conda_install_command(const Facts& facts, const Strings& arguments, const std::string& program) {
  Strings words = {program, "install", "-c", "conda-forge"};
  if (facts.python && !facts.python->prefix.empty()) {
    append(words, {"-p", facts.python->prefix});
  }
  append(words, arguments);
  return command_line(words, facts.machine.host.shell);
}

bool is_from_conda(const Facts& facts, std::string_view name, const Version& version) {
  return facts.python && std::ranges::any_of(facts.python->conda_packages, [&](const CondaPackage& one) {
           return one.name == name && Version::of(one.version) == version;
         });
}

bool is_from_conda(const Facts& facts, const Framework& framework) {
  return !framework.is_program() && facts.python && path::is_inside(framework.build.folder, facts.python->prefix) &&
         is_from_conda(facts, conda_name_of(framework), framework.build.release());
}

Advice conda_replacement_fix(const Facts& facts, const std::string& name, const std::string& versions,
                             const std::string& program) {
  return {"have conda install " + name + versions, {conda_install_command(facts, {name + versions}, program)}};
}

Advice conda_reinstall_fix(const Facts& facts, const Framework& framework) {
  // The files may be in packages that its own one requires, such as libtorch and tensorflow-base.
  const std::string name = conda_name_of(framework);
  const std::string module(framework.traits().module);
  Strings arguments = {"--force-reinstall"};
  for (const CondaPackage& one : facts.python ? facts.python->conda_packages : std::vector<CondaPackage>()) {
    if (has(Strings{name, name + "-base", name + "-core", "lib" + module}, one.name)) {
      arguments.push_back(join({one.name, one.version, one.build}, "="));
    }
  }
  return {"have conda reinstall " + framework.title, {conda_install_command(facts, arguments)}};
}

Advice conda_build_fix(const Facts& facts, const Framework& framework, const std::string& program) {
  const Solution solution = solve(framework.name, target_of(facts), framework.build.release());
  if (!solution.release) {
    return {solution.obstacle};
  }
  // conda-forge builds for other minor releases of CUDA than a framework's makers do, so only the direction is given.
  const Version cuda = solution.release->cuda.first(2);
  const Version installed = framework.build.cuda ? framework.build.cuda->value.first(2) : Version();
  std::string bound = fmt::format("<{}", cuda[0] + 1);
  if (!installed.empty() && installed != cuda) {
    bound = installed < cuda ? fmt::format(">={},{}", cuda.text(), bound) : "<=" + cuda.text();
  }
  Advice fix{
      fmt::format("have conda install its CUDA build of {}; it shows which version before it asks", framework.title),
      assume_driver_for_conda(facts, cuda)};
  fix.commands.push_back(
      conda_install_command(facts, {std::string(framework.traits().conda_build), "cuda-version" + bound}, program));
  return fix;
}

}  // namespace whygpu
