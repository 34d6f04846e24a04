#include <fmt/format.h>

#include "base/path.h"
#include "data/frameworks.h"
#include "diagnose/frameworks.h"
#include "diagnose/install.h"
#include "diagnose/install_conda.h"
#include "diagnose/shell.h"
#include "diagnose/windows.h"

namespace whygpu {
namespace {

std::string describe_build(const Build& build) {
  const std::string version = build.version ? build.version->value + ", " : "";
  if (!build.uses_cuda()) {
    return version + "without CUDA";
  }
  return version + (build.cuda ? "built for CUDA " + build.cuda->value.text() : "built for CUDA");
}

std::string with_version(const Package& package) { return trim(package.name + " " + package.version); }

/// "your user site" and the like, for a folder that comes before the environment's own on sys.path.
std::optional<PythonPathEntry> intruding_entry(const Facts& facts, const std::string& folder) {
  for (const PythonPathEntry& entry : facts.python ? facts.python->path : std::vector<PythonPathEntry>()) {
    using Origin = PythonPathEntry::Origin;
    if (entry.folder == folder && (entry.origin == Origin::user_site || entry.origin == Origin::variable)) {
      return entry;
    }
  }
  return std::nullopt;
}

std::string name_of(const PythonPathEntry& entry) {
  return entry.origin == PythonPathEntry::Origin::user_site ? "your user site" : "PYTHONPATH";
}

Fix bypass_fix(const Facts& facts, const PythonPathEntry& entry) {
  const Shell shell = facts.machine.host.shell;
  if (entry.origin == PythonPathEntry::Origin::user_site) {
    return {"make Python ignore your user site", {set_variable("PYTHONNOUSERSITE", "1", shell)}};
  }
  return {"take that folder off PYTHONPATH",
          {remove_from_variable("PYTHONPATH", facts.process.variable_or_empty("PYTHONPATH"), {entry.folder}, shell)}};
}

std::optional<Finding> hidden_gpu_build(const Facts& facts, const Framework& framework) {
  const Build* hidden = first_where(framework.hidden_builds, [](const Build& build) { return build.uses_cuda(); });
  if (hidden == nullptr) {
    return std::nullopt;
  }
  const auto entry = intruding_entry(facts, path::parent(framework.build.folder));
  Finding finding{.cause = "package-conflict",
                  .summary = fmt::format("a copy of {} in {} is imported in place of this environment's GPU build",
                                         framework.title, entry ? name_of(*entry) : "another folder")};
  finding.show("wins", fmt::format("{} ({})", framework.build.folder, describe_build(framework.build)));
  finding.show("hidden", fmt::format("{} ({})", hidden->folder, describe_build(*hidden)));
  finding.show("why", "the first folder comes earlier on sys.path");
  if (entry) {
    finding.fixes.push_back(bypass_fix(facts, *entry));
  }
  // No uninstall command is given: uv, and pip in a venv, would remove the environment's good copy instead.
  finding.fixes.push_back({"uninstall the copy that wins, with the pip of the Python that put it there"});
  return finding;
}

/// The installed packages that own the same files, if they are different builds.
std::vector<Package> clashing_packages(const Facts& facts, const Framework& framework) {
  const data::FrameworksRow* row = row_of(framework);
  std::vector<Package> owners = framework.packages;
  // On Windows, `tensorflow` is an empty package that installs `tensorflow-intel`.
  std::erase_if(owners, [&facts](const Package& package) {
    return package.name.starts_with("jax") || (os_of(facts) == Os::windows && package.name == "tensorflow-intel");
  });
  const auto differs = [&](const Package& package) {
    const Package& first = owners.front();
    const bool same_kind = has(row->cpu_packages, package.name) == has(row->cpu_packages, first.name);
    return package.version != first.version || !same_kind || (framework.name == "cupy" && package.name != first.name) ||
           (package.name != first.name && framework.build.lacks_cuda() && package.name.ends_with("-gpu"));
  };
  return row != nullptr && std::ranges::any_of(owners, differs) ? owners : std::vector<Package>();
}

Finding package_clash(const Facts& facts, const Framework& framework, const std::vector<Package>& owners, bool broken) {
  Strings names;
  std::ranges::transform(owners, std::back_inserter(names), with_version);
  Finding finding{.cause = "package-conflict",
                  .severity = broken ? Severity::error : Severity::warning,
                  .summary = list_in_words(names) + " are installed over each other"};
  finding.show("why", "they unpack into the same folder, so the one installed last overwrites the other's files");
  if (!framework.build.folder.empty()) {
    finding.show("result", fmt::format("{} is now {}", framework.build.folder, describe_build(framework.build)));
  }
  finding.notes.emplace_back("uninstalling only one deletes files that the other needs: remove both, then install one");
  finding.fixes.push_back(gpu_build_fix(facts, framework));
  return finding;
}

Finding build_elsewhere(const Facts& facts, const Framework& framework) {
  const BuildElsewhere& other = framework.builds_elsewhere.front();
  Finding finding{.cause = "wrong-environment",
                  .summary = fmt::format("the GPU build of {} is installed in another Python", framework.title)};
  finding.show("here", framework.installed ? framework.title + " " + describe_build(framework.build)
                                           : framework.title + " is not installed");
  for (const BuildElsewhere& one : framework.builds_elsewhere) {
    finding.show("there", fmt::format("{} has {}", one.python.executable, describe_build(one.build)));
  }
  finding.fixes.push_back({"run your program with that Python, or select it in your editor; check it first",
                           {command_line({"whygpu", "--python", other.python.executable}, facts.machine.host.shell)}});
  finding.fixes.push_back(gpu_build_fix(facts, framework));
  return finding;
}

Finding not_installed(const Facts& facts, const Framework& framework) {
  Finding finding{
      .cause = "wrong-environment",
      .summary = facts.python ? framework.title + " is not installed in this Python" : "no Python was found",
      .stops_program = true};
  finding.show("looked",
               facts.python ? "in every folder that " + facts.python->executable + " imports from" : "on PATH");
  finding.notes.emplace_back("if you installed it in another environment, activate that one, or name it with --python");
  finding.fixes.push_back(facts.python ? gpu_build_fix(facts, framework)
                                       : Fix{"run whygpu in the terminal where `python` starts your Python"});
  return finding;
}

Finding cpu_build(const Facts& facts, const Framework& framework) {
  const Known<Build::Kind>& kind = *framework.build.kind;
  Finding finding{.cause = "cpu-only-build", .summary = framework.label() + " was built without CUDA"};
  finding.rests_on(kind.basis);
  if (framework.is_program() && facts.log) {
    finding.show("seen", "in " + kind.source);
    finding.fixes.push_back({"get or make a build of it with CUDA turned on; for llama.cpp that is -DGGML_CUDA=ON"});
    return finding;
  }
  if (framework.is_program()) {
    finding.summary = framework.title + " shows no sign of CUDA";
    finding.show("seen", "it links and names none of NVIDIA's libraries, and holds no GPU code");
    finding.notes.emplace_back("if it loads its GPU support as a plugin, give that file to --program");
    finding.fixes.push_back({"get or make a build of it with CUDA turned on"});
    return finding;
  }
  if (framework.name == "jax") {
    finding.summary = framework.label() + " is installed without its CUDA plugin";
  } else if (kind.value == Build::Kind::other_gpu) {
    finding.summary = framework.label() + " was built for another maker's GPUs, not for CUDA";
  }
  finding.show("seen", "in " + kind.source);
  if (framework.name == "pytorch" && kind.value == Build::Kind::cpu && os_of(facts) == Os::windows) {
    finding.show("why", "on Windows, a plain `pip install torch` gives the CPU build");
  }
  finding.notes.emplace_back("no driver or CUDA toolkit can change this: it takes another package");
  finding.fixes.push_back(gpu_build_fix(facts, framework));
  return finding;
}

std::optional<Finding> numpy_too_new(const Facts& facts, const Framework& framework) {
  const data::FrameworksRow* row = row_of(framework);
  const Package* numpy = facts.python ? facts.python->package("numpy") : nullptr;
  if (row == nullptr || numpy == nullptr || Version::of(numpy->version)[0] < 2 || !framework.build.version ||
      framework.build.release() >= Version::of(row->numpy_2_from)) {
    return std::nullopt;
  }
  Finding finding{.cause = "package-conflict",
                  .severity = row->runs_without_numpy ? Severity::warning : Severity::error,
                  .summary = fmt::format("{} does not work with NumPy {}", framework.label(), numpy->version),
                  .stops_program = true};
  finding.show("needs", fmt::format("NumPy 1; {} {} is the first release built for NumPy 2", framework.title,
                                    row->numpy_2_from));
  finding.show("found", trim(with_version(*numpy) + (numpy->folder.empty() ? "" : " in " + numpy->folder)));
  const auto entry = intruding_entry(facts, numpy->folder);
  const auto is_numpy_1 = [](const Package& one) { return one.name == "numpy" && Version::of(one.version)[0] < 2; };
  if (entry && std::ranges::any_of(facts.python->packages, is_numpy_1)) {
    finding.show("why", fmt::format("that copy in {} hides this environment's NumPy 1", name_of(*entry)));
    finding.fixes.push_back(bypass_fix(facts, *entry));
  } else if (is_externally_managed(facts)) {
    finding.fixes.push_back(gpu_build_fix(facts, framework));
  } else if (is_from_conda(facts, "numpy", Version::of(numpy->version))) {
    finding.fixes.push_back(conda_replacement_fix(facts, "numpy", "<2"));
  } else {
    finding.fixes.push_back({"go back to NumPy 1", install_commands(facts, {"numpy<2"})});
  }
  return finding;
}

std::optional<Finding> jax_plugin_skew(const Facts& facts, const Framework& framework) {
  const Package* plugin = first_where(framework.packages, [&framework](const Package& package) {
    return package.name.starts_with("jax-cuda") && Version::of(package.version) != framework.build.release();
  });
  if (plugin == nullptr || !framework.build.version) {
    return std::nullopt;
  }
  Finding finding{.cause = "package-conflict", .summary = "JAX's CUDA plugin is of another release than jaxlib"};
  finding.show("found", fmt::format("jaxlib {} and {}", framework.build.version->value, with_version(*plugin)));
  finding.show("why", "JAX refuses a plugin unless the two versions are equal");
  finding.fixes.push_back(gpu_build_fix(facts, framework));
  return finding;
}

Finding turned_off(const Facts& facts, const Framework& framework) {
  const std::string& setting = framework.turned_off_by->value;
  Finding finding{.cause = "device-hidden",
                  .summary = fmt::format("{} tells {} not to use the GPU", setting, framework.title)};
  finding.rests_on(framework.turned_off_by->basis);
  finding.show("seen", setting);
  finding.fixes.push_back({"unset it, and remove it wherever it is set",
                           {unset_variable(split(setting, "=")[0], facts.machine.host.shell)}});
  return finding;
}

/// The finding that stands for a build which cannot work, if the choice of packages is to blame.
std::optional<Finding> wrong_packages(const Facts& facts, const Framework& framework, bool libraries_fail) {
  if (!framework.installed) {
    Finding finding =
        framework.builds_elsewhere.empty() ? not_installed(facts, framework) : build_elsewhere(facts, framework);
    finding.stops_program = true;
    return finding;
  }
  const bool broken = framework.build.lacks_cuda() || libraries_fail;
  if (auto hidden = broken ? hidden_gpu_build(facts, framework) : std::nullopt) {
    return hidden;
  }
  if (const std::vector<Package> owners = clashing_packages(facts, framework); !owners.empty()) {
    return package_clash(facts, framework, owners, broken);
  }
  if (auto finding = framework.builds_elsewhere.empty() ? no_windows_build(facts, framework) : std::nullopt) {
    return finding;
  }
  if (!framework.build.lacks_cuda()) {
    return jax_plugin_skew(facts, framework);
  }
  return framework.builds_elsewhere.empty() ? cpu_build(facts, framework) : build_elsewhere(facts, framework);
}

}  // namespace

Findings diagnose_build(const Facts& facts, const Framework& framework, Findings library_findings) {
  const auto is_error = [](const Finding& finding) { return finding.severity == Severity::error; };
  Findings findings;
  if (auto finding = wrong_packages(facts, framework, std::ranges::any_of(library_findings, is_error))) {
    if (is_error(*finding) && finding->cause == "package-conflict") {
      for (const Finding& folded : library_findings) {
        finding->show("so", folded.summary);
        finding->stops_program |= folded.stops_program;
      }
      library_findings.clear();
    }
    findings.push_back(std::move(*finding));
  }
  if (auto finding = numpy_too_new(facts, framework)) {
    findings.push_back(std::move(*finding));
  }
  if (framework.turned_off_by) {
    findings.push_back(turned_off(facts, framework));
  }
  append(findings, library_findings);
  return findings;
}

}  // namespace whygpu
