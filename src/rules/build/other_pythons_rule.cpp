// Whether `pip` or Jupyter belongs to another Python than the one that is judged.

#include <fmt/format.h>

#include "base/path.h"
#include "rules/rule.h"
#include "rules/unread.h"

namespace whygpu {
namespace {

std::vector<OtherPython> pythons_in_role(const Facts& facts, OtherPython::Role role) {
  std::vector<OtherPython> found = facts.other_pythons;
  std::erase_if(found, [role](const OtherPython& other) { return other.role != role; });
  return found;
}

Finding foreign_pip(const Python& python, const OtherPython& pip) {
  Finding finding{.cause = "wrong-environment",
                  .severity = Severity::warning,
                  .summary = fmt::format("`{}` installs into another Python than this one", pip.name)};
  finding.show("python", python.executable);
  finding.show("pip", fmt::format("{} belongs to {}", pip.source, pip.executable));
  finding.fixes = {
      python.has_pip
          ? Fix{"write `python -m pip` wherever a guide says `pip`; this lists what is really installed here",
                {Run{{python.executable, "-m", "pip", "list"}}}}
          : fix_by(InstallPip{})};
  return finding;
}

Finding foreign_pip_in_notebook(const Python& python, const OtherPython& pip) {
  Finding finding{.cause = "wrong-environment",
                  .severity = Severity::note,
                  .summary = "`!pip install` in this notebook installs into another Python than the notebook's"};
  finding.show("kernel", python.executable);
  finding.show("pip", fmt::format("{} belongs to {}", pip.source, pip.executable));
  finding.fixes.push_back({.summary = "in the notebook, write `%pip install` in place of `!pip install`"});
  return finding;
}

/// The environment's own name or, for the usual nameless ones, its project's. Jupyter allows few characters.
std::string kernel_name_for(const Python& python, const std::vector<OtherPython>& kernels) {
  std::string name = lower(path::name(python.prefix));
  if (has(Strings{".venv", "venv", "env"}, name)) {
    name = lower(path::name(path::parent(python.prefix)));
  }
  std::erase_if(name,
                [](char letter) { return !has(std::string_view("abcdefghijklmnopqrstuvwxyz0123456789._-"), letter); });
  const std::string wanted = "python-" + (name.empty() ? "gpu" : name);
  name = wanted;
  // Installing a kernel replaces the one of that name.
  const auto has_name = [&name](const OtherPython& kernel) { return lower(kernel.name) == name; };
  for (int number = 2; std::ranges::any_of(kernels, has_name); ++number) {
    name = fmt::format("{}-{}", wanted, number);
  }
  return name;
}

Finding foreign_kernels(const Python& python, const std::vector<OtherPython>& kernels) {
  constexpr std::size_t kMostShown = 3;

  Finding finding{.cause = "wrong-environment",
                  .severity = Severity::warning,
                  .summary = "Jupyter's notebooks run in another Python than this one"};
  finding.show("python", python.executable);
  for (std::size_t index = 0; index < std::min(kernels.size(), kMostShown); ++index) {
    const OtherPython& kernel = kernels[index];
    finding.show("kernel", fmt::format("{} runs {} ({})", kernel.name, kernel.executable, kernel.source));
  }
  finding.notes.emplace_back("this matters only if you use notebooks");

  const std::string name = kernel_name_for(python, kernels);
  Fix add{.summary = fmt::format("add a kernel for this Python, then choose {} in the notebook's Kernel menu", name)};
  if (python.package("ipykernel") == nullptr) {
    add.actions.emplace_back(InstallPackages{{"ipykernel"}});
  }
  add.actions.emplace_back(Run{{python.executable, "-m", "ipykernel", "install", "--user", "--name", name}});
  const Fix check{"check the Python that the notebooks use",
                  {Run{{"whygpu", "check", "--python", kernels[0].executable}}}};
  // pip would refuse to install the kernel into a Python that the distribution owns.
  const bool can_add = !python.externally_managed || python.package("ipykernel") != nullptr;
  finding.fixes = can_add ? std::vector{add, check} : std::vector{check};
  return finding;
}

Findings judge_other_pythons(const Facts& facts) {
  if (!facts.python || facts.python->path.empty() || is_python_unread(facts)) {
    return {};
  }
  const Python& python = *facts.python;
  const std::vector<OtherPython> pips = pythons_in_role(facts, OtherPython::Role::pip);
  if (facts.process.pid) {
    const bool notebook =
        has(facts.process.arguments, "ipykernel_launcher") || has(facts.process.arguments, "ipykernel");
    return notebook && !pips.empty() ? Findings{foreign_pip_in_notebook(python, pips[0])} : Findings();
  }
  // Whoever names an environment that is not activated does not expect this shell's commands to belong to it.
  if (!python.active) {
    return {};
  }
  Findings findings;
  // uv's environments have no pip by design.
  if (!pips.empty() && (python.has_pip || python.installer != Python::Installer::uv)) {
    findings.push_back(foreign_pip(python, pips[0]));
  }
  if (const auto kernels = pythons_in_role(facts, OtherPython::Role::jupyter_kernel); !kernels.empty()) {
    findings.push_back(foreign_kernels(python, kernels));
  }
  return findings;
}

}  // namespace

extern const Rule other_pythons_rule{.once = [](const Facts& facts) {
  Findings findings = judge_other_pythons(facts);
  doubt_python_findings(facts, findings);
  return findings;
}};

}  // namespace whygpu
