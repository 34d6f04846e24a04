#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/assumptions.h"
#include "cli/commands.h"
#include "cuda/drivers.h"
#include "facts/framework_names.h"
#include "inspect/inspect.h"
#include "remedy/install.h"
#include "remedy/install_conda.h"
#include "remedy/jetson.h"
#include "repair/offer.h"
#include "solve/jetson.h"

namespace whygpu {
namespace {

constexpr std::size_t kBuildsShown = 12;

struct VersionsAnswer {
  std::string name;
  std::string title;
  Target target;
  Version asked;
  Solution solution;
  /// That of `solution` or, if the release that was asked for does not fit, the newest that does.
  Solution offered;
  Strings commands;
  Strings notes;
  std::vector<Release> builds;
};

std::string constraint_word(Constraint constraint) { return lower(name_of_constraint(constraint)); }

std::string python_range(const Release& build) { return build.first_python.text() + " to " + build.last_python.text(); }
std::string cuda_text(const Release& build) { return build.cuda.text() + (build.cuda.size() == 1 ? ".x" : ""); }

std::string driver_text(const Release& build, Os os) {
  return minimum_driver_for(std::max(build.cuda, build.cuda.size() == 1 ? Version{11, 2} : Version()), os)
      .value_or(Version())
      .text();
}

void add_glibc_notes(std::string_view framework, VersionsAnswer& answer) {
  Target newer_system = answer.target;
  newer_system.glibc.reset();
  const std::optional<Release> there = solve(framework, newer_system, answer.asked).release;
  if (there && broken_constraint(*there, answer.target) == Constraint::glibc) {
    answer.notes.push_back(
        fmt::format("{} {} fits on glibc {} or later. A container, such as Apptainer's or Docker's, brings its own.",
                    answer.title, there->version.text(), there->glibc.text()));
  }
  // NumPy's and SciPy's wheels have come to need this one, and pip prefers newer source code to an older wheel.
  const Version usual{2, 27};
  if (answer.offered.release && answer.target.glibc.value_or(usual) < usual) {
    answer.notes.emplace_back("If pip starts to compile a package for this old glibc, add --prefer-binary.");
  }
}

void add_arm_notes(const Host& host, VersionsAnswer& answer) {
  if (answer.target.arch != Arch::aarch64 || answer.solution.constraint != Constraint::unknown) {
    return;
  }
  if (const std::string_view why = framework_named(answer.name).cpu_build_on_arm; !why.empty()) {
    answer.notes.push_back(fmt::format("Beware: {}.", why));
  }
  if (answer.target.is_jetson()) {
    answer.notes.push_back("Builds for a Jetson are in " + jetson_sources(host) + ".");
  }
}

void add_instructions(const Facts& facts, VersionsAnswer& answer) {
  if (answer.solution.constraint == Constraint::python) {
    answer.notes.emplace_back("Make an environment with one of those Pythons, and run this again in it.");
    if (answer.target.free_threaded) {
      answer.notes.push_back(fmt::format("Python {} is free-threaded, and takes other wheels than the usual {}.",
                                         answer.target.python_name(), answer.target.python.value_or(Version()).text()));
    }
  }
  if (answer.target.os == Os::windows && answer.solution.constraint != Constraint::none &&
      answer.solution.constraint != Constraint::gpu && answer.solution.constraint != Constraint::driver) {
    answer.notes.emplace_back("In WSL2, the Linux builds use the same GPU; see them with --assume-os linux.");
  }
  if (!answer.offered.release) {
    if (answer.solution.constraint == Constraint::driver || answer.solution.constraint == Constraint::gpu) {
      answer.notes.push_back(step_past(answer.solution.constraint, false));
    }
    return;
  }
  const Release& release = *answer.offered.release;
  const Framework* installed = facts.python ? facts.framework(answer.name) : nullptr;
  if (installed != nullptr && is_from_conda(facts, *installed)) {
    answer.commands = conda_build_fix(facts, *installed).commands;
    answer.notes.emplace_back(
        "conda has installed it here, so conda has to replace it. conda-forge may have other releases than these.");
    return;
  }
  PackageChange change = change_from_arguments(release.pip_arguments);
  if (installed != nullptr && installed->installed &&
      (!installed->build.cuda || installed->build.cuda->value[0] != release.cuda[0] || !change.index.empty())) {
    std::ranges::transform(installed->packages, std::back_inserter(change.removed), &Package::name);
  }
  const Advice advice = install_advice(facts, "Install it", change);
  answer.commands = advice.commands;
  if (facts.python && facts.python->project) {
    const bool pixi = facts.python->project->tool == Project::Tool::pixi;
    if (const std::string obstacle = pixi ? "" : edit_project(facts, change).obstacle; !obstacle.empty()) {
      answer.notes.push_back("The project's next sync takes that back, unless you also " + obstacle + ".");
    } else if (pixi && !change.index.empty()) {
      answer.notes.push_back(advice.summary + " run that.");
    }
  }
  if (release.libraries == Release::Libraries::by_fix) {
    const bool by_name = facts.python && !facts.python->externally_managed;
    answer.commands.push_back(by_name ? whygpu_command("fix", *facts.python, facts.machine.host.shell) : "whygpu fix");
    answer.notes.emplace_back("`whygpu fix` installs NVIDIA's libraries if need be, and makes this release find them.");
  } else if (release.libraries == Release::Libraries::by_hand) {
    answer.notes.push_back(
        fmt::format("CUDA {} is not on PyPI. If conda is installed, `whygpu fix` fetches it; otherwise it takes "
                    "NVIDIA's installers.",
                    release.cuda.text()));
  }
  if (answer.offered.by_ptx) {
    answer.notes.emplace_back(
        "It has no code compiled for this GPU. The driver compiles some, which makes the first start slow and may "
        "fail.");
  }
}

std::string answer_summary(const VersionsAnswer& answer) {
  if (!answer.solution.release) {
    return answer.solution.obstacle;
  }
  const std::string label = answer.title + " " + answer.solution.release->version.text();
  return label + (answer.asked.empty() ? " is the newest known release with a GPU build that fits."
                                       : " has a GPU build that fits.");
}

std::string builds_text(const VersionsAnswer& answer, bool all, const Style& style) {
  constexpr std::string_view kRow = "  {:<10}{:<14}{:<7}{:<7}{:<13}{}\n";
  std::string text = "\n" + fmt::format(kRow, "release", "Python", "CUDA", "cuDNN", "driver from", "here");
  for (std::size_t index = 0; index < answer.builds.size(); ++index) {
    const Release& build = answer.builds[index];
    const Constraint broken = broken_constraint(build, answer.target);
    if (all || index < kBuildsShown || (answer.offered.release && answer.offered.release->version == build.version)) {
      text += fmt::format(kRow, build.version.text(), python_range(build), cuda_text(build),
                          build.cudnn.empty() ? "-" : build.cudnn.text(), driver_text(build, answer.target.os),
                          broken == Constraint::none ? style.green("fits")
                                                     : fmt::format("not with this {}", name_of_constraint(broken)));
    }
  }
  return text + (all || answer.builds.size() <= kBuildsShown ? "" : "  For the older ones, add --all.\n");
}

std::string versions_text(const VersionsAnswer& answer, bool all, const Style& style) {
  std::string text = fmt::format("{}\n  for     {}\n", style.bold(answer_summary(answer)), target_text(answer.target));
  if (answer.offered.release) {
    text += answer.solution.release ? "  install it with:\n"
                                    : fmt::format("  instead {} fits:\n", answer.offered.release->version.text());
  }
  for (const std::string& command : answer.commands) {
    text += "            " + style.cyan(command) + "\n";
  }
  for (const std::string& note : answer.notes) {
    text += "  note    " + note + "\n";
  }
  return text + (answer.builds.empty() ? "" : builds_text(answer, all, style));
}

Json build_json(const Release& build, const Target& target) {
  const Constraint broken = broken_constraint(build, target);
  return {{"version", build.version.text()},
          {"python", {build.first_python.text(), build.last_python.text()}},
          {"pythons", build.pythons},
          {"minimum_glibc", build.glibc.empty() ? Json() : Json(build.glibc.text())},
          {"cuda", build.cuda.text()},
          {"cudnn", build.cudnn.empty() ? Json() : Json(build.cudnn.text())},
          {"minimum_driver", driver_text(build, target.os)},
          {"pip_arguments", build.pip_arguments},
          {"fits", broken == Constraint::none},
          {"constraint", broken == Constraint::none ? Json() : Json(constraint_word(broken))}};
}

Json versions_json(const VersionsAnswer& answer, std::string_view framework) {
  const Target& target = answer.target;
  Json builds = Json::array();
  for (const Release& build : answer.builds) {
    builds.push_back(build_json(build, target));
  }
  return {{"schema", kJsonSchema},
          {"framework", framework},
          {"summary", answer_summary(answer)},
          {"fits", answer.solution.release.has_value()},
          {"constraint", answer.solution.release ? Json() : Json(constraint_word(answer.solution.constraint))},
          {"target", target_json(target)},
          {"recommended", answer.offered.release ? build_json(*answer.offered.release, target) : Json()},
          {"commands", answer.commands},
          {"notes", answer.notes},
          {"builds", builds}};
}

/// Those of the last patch of each series, and of the release that is offered.
std::vector<Release> listed_builds(std::string_view framework, const VersionsAnswer& answer) {
  const Version asked = is_known_release(framework, answer.asked) ? answer.asked : answer.asked.first(2);
  std::vector<Release> listed;
  Version last_patch;
  for (const Release& build : published_builds(framework, answer.target.os, asked, answer.target.arch)) {
    last_patch = last_patch.first(2) == build.version.first(2) ? last_patch : build.version;
    if (build.version == last_patch || (answer.offered.release && answer.offered.release->version == build.version)) {
      listed.push_back(build);
    }
  }
  return listed;
}

}  // namespace

int run_versions(System& system, InspectRequest subject, const VersionsRequest& request, const Output& output) {
  const std::string& typed = request.packages.at(0);
  const std::size_t equals = typed.find('=');
  if (request.packages.size() > 1 || find_framework(typed.substr(0, equals)) == nullptr) {
    return run_versions_of_set(system, std::move(subject), request, output);
  }
  const data::FrameworksRow& row = framework_named(typed.substr(0, equals));
  VersionsAnswer answer{.name = std::string(row.name), .title = std::string(row.title)};
  if (equals != std::string::npos) {
    answer.asked = typed_version(typed.substr(equals), typed);
  }
  subject.frameworks = {std::string(row.name)};
  Facts facts = inspect(system, subject);
  answer.target = assumed_target(request.assumed, facts);
  if (facts.machine.other_gpu) {
    facts.machine.host.os = seen(answer.target.os, "the target");
    facts.machine.host.arch = seen(answer.target.arch, "the target");
    const Framework* installed = facts.framework(answer.name);
    return write_other_gpu_versions(facts,
                                    installed != nullptr ? *installed : Framework{answer.name, answer.title, false},
                                    answer.target, answer.asked, output);
  }
  answer.solution =
      answer.asked.empty() ? solve(row.name, answer.target) : solve_release(row.name, answer.target, answer.asked);
  answer.offered = answer.solution.release ? answer.solution : solve(row.name, answer.target, answer.asked);
  answer.builds = listed_builds(row.name, answer);
  add_instructions(facts, answer);
  add_glibc_notes(row.name, answer);
  add_arm_notes(facts.machine.host, answer);
  output.stream << (output.json ? json_text(versions_json(answer, row.name))
                                : versions_text(answer, request.all, output.style));
  if (answer.solution.constraint == Constraint::unknown) {
    return kExitUnknown;
  }
  return answer.solution.release ? kExitOk : kExitProblem;
}

}  // namespace whygpu
