// Whether the right packages are installed: a CPU build, two that clash, one in another Python.

#include <fmt/format.h>

#include "base/path.h"
#include "rules/build/conda.h"
#include "rules/build/fit.h"
#include "rules/build/not_installed.h"
#include "rules/build/python_path.h"
#include "rules/libraries/load_group.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

std::string describe_build(const Build& build) {
  const std::string version = build.version ? build.version->value + ", " : "";
  if (!build.uses_cuda()) {
    return version + "without CUDA";
  }
  return version + (build.cuda ? "built for CUDA " + build.cuda->value.text() : "built for CUDA");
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
    finding.fixes.push_back(bypass_fix(*entry));
  }
  // No uninstall command is given: uv, and pip in a venv, would remove the environment's good copy instead.
  finding.fixes.push_back({"uninstall the copy that wins, with the pip of the Python that put it there"});
  return finding;
}

/// The installed packages that own the same files, if they are different builds.
std::vector<Package> clashing_packages(const Facts& facts, const Framework& framework) {
  const auto& traits = framework.traits();
  std::vector<Package> owners = framework.packages;
  std::erase_if(owners, [&](const Package& package) {
    return framework.is_plugin(package) || (facts.on_windows() && package.name == traits.windows_package);
  });
  const auto differs = [&](const Package& package) {
    const Package& first = owners.front();
    const bool same_kind = has(traits.cpu_packages, package.name) == has(traits.cpu_packages, first.name);
    const bool other_build = traits.several_builds || (framework.build.lacks_cuda() && package.name.ends_with("-gpu"));
    return package.version != first.version || !same_kind || (package.name != first.name && other_build);
  };
  return std::ranges::any_of(owners, differs) ? owners : std::vector<Package>();
}

Finding package_clash(const Framework& framework, const std::vector<Package>& owners, bool broken, bool is_foreseen) {
  Strings names;
  std::ranges::transform(owners, std::back_inserter(names), &Package::label);
  Finding finding{
      .cause = "package-conflict",
      .severity = broken ? Severity::error : Severity::warning,
      .summary = list_in_words(names) + (is_foreseen ? " would be" : " are") + " installed over each other"};
  finding.show("why", "they unpack into the same folder, so the one installed last overwrites the other's files");
  if (!framework.build.folder.empty()) {
    finding.show("result", fmt::format("{} is now {}", framework.build.folder, describe_build(framework.build)));
  }
  finding.notes.emplace_back(
      "uninstalling one deletes files that the other needs, so that one has to be installed again");
  finding.fixes.push_back(fix_by(InstallGpuBuild{.framework = framework.name, .overwritten = true}));
  return finding;
}

Finding build_elsewhere(const Framework& framework) {
  const BuildElsewhere& other = framework.builds_elsewhere.front();
  Finding finding{.cause = "wrong-environment",
                  .summary = fmt::format("the GPU build of {} is installed in another Python", framework.title)};
  finding.show("here", framework.title + " is not installed");
  for (const BuildElsewhere& one : framework.builds_elsewhere) {
    finding.show("there", fmt::format("{} has {}", one.python.executable, describe_build(one.build)));
  }
  finding.fixes.push_back({"run your program with that Python, or select it in your editor; check it first",
                           {Run{{"whygpu", "--python", other.python.executable}}}});
  finding.fixes.push_back(fix_by(InstallGpuBuild{framework.name}));
  return finding;
}

/// It may be any old project's, so it is no cause.
void note_builds_elsewhere(const Framework& framework, Finding& finding) {
  if (!framework.builds_elsewhere.empty()) {
    const BuildElsewhere& other = framework.builds_elsewhere.front();
    finding.notes.push_back(fmt::format("{} has {} {}. If you meant to use that Python, name it with --python",
                                        other.python.executable, framework.title, describe_build(other.build)));
  }
}

/// conda does not write down why it has chosen a build.
std::string why_conda_took_cpu_build(const Python& python, const Framework& framework) {
  const auto* chooser = first_where(
      python.conda_packages, [&framework](const CondaPackage& one) { return asks_for_cpu_build(one, framework); });
  return chooser != nullptr ? fmt::format("the package {} is installed, which asks for the CPU build", chooser->name)
                            : "unless it is asked for the CUDA build, conda takes this one where it sees no driver as "
                              "it installs, as on "
                              "a login node or in an image, or where its channel has no other";
}

Finding not_installed(const Facts& facts, const Framework& framework) {
  Finding finding = not_installed_finding(facts, framework);
  finding.notes.emplace_back("if you installed it in another environment, activate that one, or name it with --python");
  finding.fixes.push_back(facts.python ? fix_by(InstallGpuBuild{framework.name})
                                       : Fix{"run whygpu in the terminal where `python` starts your Python"});
  return finding;
}

Finding cpu_build(const Facts& facts, const Framework& framework) {
  const Known<Build::Kind>& kind = *framework.build.kind;
  Finding finding{.cause = "cpu-only-build", .summary = framework.label() + " was built without CUDA"};
  finding.rests_on(facts.log && !facts.symptoms.cpu_build ? Basis::stated : kind.basis);
  if (framework.is_program() && facts.log) {
    finding.show("seen", "in " + kind.source);
    finding.fixes = {way_to_cuda_build(framework.packages.empty() ? "" : framework.packages.front().name)};
    return finding;
  }
  if (framework.is_program()) {
    finding.summary = framework.title + " shows no sign of CUDA";
    finding.show("seen", "it links and names none of NVIDIA's libraries, and holds no GPU code");
    finding.notes.emplace_back("if it loads its GPU support as a plugin, give that file to --program");
    const std::string_view way = program_traits(framework.title).gpu_build;
    finding.fixes.push_back({std::string(way.empty() ? "get or make a build of it with CUDA turned on" : way)});
    return finding;
  }
  if (!framework.traits().plugins.empty() && !framework.build.other_maker) {
    finding.summary = framework.label() + (facts.manifest ? " comes" : " is installed") + " without its CUDA plugin";
  } else if (kind.value == Build::Kind::other_gpu) {
    finding.cause = "wrong-vendor-build";
    finding.summary = framework.label() + " was built for another maker's GPUs (ROCm or XPU), not for NVIDIA's";
  }
  finding.show("seen", "in " + kind.source);
  if (const std::string_view why = framework.traits().cpu_build_on_windows;
      !why.empty() && kind.value == Build::Kind::cpu && facts.on_windows() &&
      (!facts.manifest || facts.manifest->pick_of(framework.name)->from_pypi)) {
    finding.show("why", std::string(why));
  }
  if (const std::string_view why = framework.traits().cpu_build_on_arm;
      !why.empty() && kind.value == Build::Kind::cpu && is(facts.machine.host.arch, Arch::aarch64)) {
    finding.notes.emplace_back(why);
  }
  if (is_from_conda(facts, framework) && kind.value == Build::Kind::cpu) {
    std::erase_if(finding.evidence, [](const Evidence& one) { return one.label == "why"; });
    finding.show("why", why_conda_took_cpu_build(facts.python.value(), framework));
  }
  finding.notes.emplace_back("no driver or CUDA toolkit can change this: it takes another package");
  finding.fixes.push_back(fix_by(InstallGpuBuild{framework.name}));
  return finding;
}

std::optional<Finding> plugin_skew(const Framework& framework) {
  const Package* plugin = first_where(framework.packages, [&framework](const Package& package) {
    return framework.is_plugin(package) && Version::of(package.version) != framework.build.release();
  });
  if (plugin == nullptr || !framework.build.version) {
    return std::nullopt;
  }
  const std::string_view host = framework.traits().module;
  Finding finding{.cause = "package-conflict",
                  .summary = fmt::format("{}'s CUDA plugin is of another release than {}", framework.title, host)};
  finding.show("found", fmt::format("{} {} and {}", host, framework.build.version->value, plugin->label()));
  finding.show("why", framework.title + " refuses a plugin unless the two versions are equal");
  finding.fixes.push_back(fix_by(InstallGpuBuild{framework.name}));
  return finding;
}

/// The finding that stands for a build which cannot work, if the choice of packages is to blame.
std::optional<Finding> wrong_packages(const Facts& facts, const Framework& framework) {
  if (!framework.installed) {
    const bool is_their_choice = facts.python && (facts.python->named || facts.python->in_place_of);
    Finding finding = framework.builds_elsewhere.empty() || is_their_choice ? not_installed(facts, framework)
                                                                            : build_elsewhere(framework);
    if (is_their_choice) {
      note_builds_elsewhere(framework, finding);
    }
    finding.stops_program = true;
    return finding;
  }
  const bool broken = framework.build.lacks_cuda() ||
                      std::ranges::any_of(searched_failures(framework),
                                          [](const LoadAttempt* load) { return load->stage != Stage::optional; });
  if (auto hidden = broken ? hidden_gpu_build(facts, framework) : std::nullopt) {
    return hidden;
  }
  if (const std::vector<Package> owners = clashing_packages(facts, framework); !owners.empty()) {
    return package_clash(framework, owners, broken, facts.manifest.has_value());
  }
  if (auto finding = no_windows_build(facts, framework)) {
    note_builds_elsewhere(framework, *finding);
    return finding;
  }
  if (!framework.build.lacks_cuda()) {
    return plugin_skew(framework);
  }
  // The machine may also have the card that this build is for.
  if (framework.build.other_maker && first_gap(facts.unread, {Part::other_gpu}, "") != nullptr) {
    return std::nullopt;
  }
  Finding finding = cpu_build(facts, framework);
  note_builds_elsewhere(framework, finding);
  return finding;
}

/// Other packages often bring the plain one with them. A text does not show which was installed last.
std::optional<Finding> cpu_package_over_gpu(const Facts& facts, const Framework& framework) {
  const Symptoms& symptoms = facts.symptoms;
  const std::string& name = symptoms.no_cuda_provider ? symptoms.provider_framework : framework.name;
  const std::string gpu_package = name + "-gpu";
  const bool both_listed = facts.python && facts.python->package(name) != nullptr &&
                           facts.python->package(gpu_package) != nullptr && !framework.build.uses_cuda();
  const bool always_cpu = has(traits_of(name).cpu_packages, name);
  const bool once_cpu = framework.build.release() < Version::of(framework.traits().cpu_build_before) &&
                        !facts.in_conda() && !symptoms.import_failed && !symptoms.cuda_error && framework.loads.empty();
  Sign line = symptoms.no_cuda_provider;
  if (!line && both_listed && (always_cpu || once_cpu)) {
    line = always_cpu ? earliest({symptoms.gpu_not_listed, facts.remarks.gpu_fails}) : facts.remarks.package_list;
  }
  if (!line) {
    return std::nullopt;
  }
  Finding finding =
      finding_at(*line, "package-conflict", fmt::format("the CPU package {} has overwritten {}", name, gpu_package));
  finding.certainty = both_listed || facts.remarks.gpu_package ? Certainty::likely : Certainty::possible;
  finding.only_warned = false;
  finding.notes = {"both unpack into one folder, and other packages often bring the CPU one with them"};
  finding.fixes = {
      {"uninstall both, and install only the GPU one",
       {RemovePackages{{name, gpu_package}},
        InstallPackages{{always_cpu ? gpu_package : gpu_package + "==" + framework.build.release().text()}}}}};
  return finding;
}

Findings judge_packages(const Facts& facts, const Framework& framework) {
  if (framework.gpu_package) {
    return {};
  }
  std::optional<Finding> found = wrong_packages(facts, framework);
  if (auto platform =
          found && found->cause == "platform-unsupported" ? std::nullopt : no_build_for_system(facts, framework)) {
    found = std::move(platform);
  }
  Findings findings;
  const bool conflict = found && found->cause == "package-conflict";
  if (found) {
    // An import that fails does so before the build can matter, and a program that cannot be compiled falls back.
    const bool failed_earlier =
        facts.symptoms.import_failed || (framework.is_program() && is_named_by_message(facts, "toolchain-mismatch"));
    found->tie = failed_earlier && found->cause == "cpu-only-build" ? Tie::shown : Tie::ended_run;
    found->explains_loads = conflict && found->is_error() && !searched_failures(framework).empty();
    if (conflict) {
      weigh_listed_conflict(facts, *found);
    }
    findings.push_back(*found);
  }
  if (auto overwritten = conflict && found->is_error() ? std::nullopt : cpu_package_over_gpu(facts, framework)) {
    overwritten->tie = framework.build.lacks_cuda() ? Tie::ended_run : Tie::listed;
    findings.push_back(*overwritten);
  }
  return findings;
}

}  // namespace

void weigh_listed_conflict(const Facts& facts, Finding& finding) {
  finding.rests_on(facts.log ? Basis::stated : Basis::seen);
  finding.tie = is_named_by_message(facts, finding.cause) ? Tie::ended_run : Tie::listed;
}

extern const Rule packages_rule{.for_each_framework = judge_packages, .only_for_nvidia = true};

}  // namespace whygpu
