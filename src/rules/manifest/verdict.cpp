// A file is judged as the environment that it would make. Each finding then gets its line, and what it takes for
// granted.

#include "rules/verdict.h"

#include <fmt/format.h>

#include "rules/manifest/supplies.h"

namespace whygpu {
namespace {

/// Its own first, and then those of what it is held against.
std::vector<const Pick*> picks_behind(const Facts& facts, const Finding& finding) {
  const Manifest& manifest = facts.manifest.value();
  const Framework* about = facts.framework(finding.framework);
  Strings subjects = {finding.framework};
  if (about != nullptr && about->gpu_package && finding.cause == "addon-mismatch") {
    subjects.push_back(about->gpu_package->host);
  }
  if (finding.action<GoBackToOlderNumpy>() != nullptr) {
    subjects.emplace_back("numpy");
  }
  if (const auto* build = finding.action<InstallGpuBuild>(); build != nullptr && build->for_libraries) {
    for (const Framework& other : facts.frameworks) {
      const auto is_its = [&other](const Supply& one) { return one.by.starts_with(other.title); };
      append(subjects,
             &other != about && std::ranges::any_of(manifest.supplies, is_its) ? Strings{other.name} : Strings());
    }
  }
  std::vector<const Pick*> picks;
  for (const std::string& subject : subjects) {
    if (const Pick* pick = manifest.pick_of(subject)) {
      picks.push_back(pick);
    }
  }
  return picks;
}

void cite_lines(const Facts& facts, Finding& finding) {
  const Manifest& manifest = facts.manifest.value();
  std::erase_if(finding.evidence, [](const Evidence& one) { return one.label == "seen"; });
  std::vector<Evidence> cited;
  for (const Pick* pick : picks_behind(facts, finding)) {
    finding.place = finding.place ? finding.place : std::optional(pick->place);
    if (!pick->line.empty() && (cited.empty() || !pick->implied)) {
      cited.push_back(
          {"line", manifest.where(pick->place) + ": " + pick->line + (pick->implied ? "" : pick->origin())});
    }
    for (const auto& [place, line] : finding.cause == "package-conflict" ? pick->rivals : decltype(pick->rivals)()) {
      cited.push_back({"line", manifest.where(place) + ": " + line});
    }
    for (const std::string& guess : pick->guesses) {
      finding.show("assumed", guess);
      finding.rests_on(Basis::inferred);
    }
  }
  finding.evidence.insert(finding.evidence.begin(), cited.begin(), cited.end());
}

void list_limits_of_file(const Facts& facts, Diagnosis& diagnosis) {
  const Manifest& manifest = facts.manifest.value();
  std::erase(diagnosis.unchecked, kComputationUnchecked);
  std::erase(diagnosis.unchecked, kMachineUnchecked);
  for (const Framework& framework : facts.frameworks) {
    if (diagnosis.verdict != Verdict::problem && !facts.machine.lacks_any_gpu() &&
        !has_own_libraries(facts, framework)) {
      diagnosis.unchecked.push_back(fmt::format("whether {} finds CUDA's libraries as it runs", framework.title));
    }
  }
  Strings addons;
  for (const Framework& one : facts.frameworks) {
    if (one.is_addon() && one.build.uses_cuda() && !package_traits(one.name).cuda_like_host) {
      addons.push_back(one.name);
    }
  }
  if (!addons.empty() && diagnosis.verdict != Verdict::problem && facts.machine.has_gpu()) {
    diagnosis.unchecked.push_back(
        fmt::format("which cards {} can run on; `whygpu` reads that from the installed files", list_in_words(addons)));
  }
  if (!manifest.is_resolved && !facts.not_judged.empty()) {
    const std::string& name = manifest.files.front().name;
    diagnosis.unchecked.push_back(
        fmt::format("what the other packages bring with them, which only resolving shows: uv pip compile "
                    "--emit-index-url {} | whygpu check -r -",
                    name.find_first_of(" <'\"$;&|`(") == std::string::npos ? name : "FILE"));
  }
  if (!facts.frameworks.empty() && !facts.machine.lacks_any_gpu() && !facts.machine.other_gpu) {
    const bool lacks_card = !facts.machine.gpus;
    if (lacks_card || !facts.machine.driver.cuda) {
      diagnosis.unchecked.emplace_back(lacks_card ? "whether the builds suit the card; name one with --assume-gpu"
                                                  : "whether the driver is new enough; name one with --assume-driver");
    }
  }
}

}  // namespace

Diagnosis verdict_on_manifest(const Facts& facts, Findings findings) {
  for (Finding& finding : findings) {
    cite_lines(facts, finding);
  }
  Diagnosis diagnosis = verdict_on_machine(facts, std::move(findings));
  const bool is_whole = !facts.frameworks.empty() && !facts.manifest.value().has_unread_part &&
                        (facts.machine.lacks_any_gpu() || std::ranges::all_of(facts.frameworks, [&](const auto& one) {
                           return has_own_libraries(facts, one);
                         }));
  diagnosis.verdict = diagnosis.verdict == Verdict::ok && !is_whole ? Verdict::unknown : diagnosis.verdict;
  if (facts.frameworks.empty() && facts.unanswered.empty() && !has_error(diagnosis.findings)) {
    const std::string& name = facts.manifest->files.front().name;
    diagnosis.summary =
        facts.manifest->is_for_other_systems
            ? name + " says that it is for other systems or Pythons, so there is nothing to judge."
            : "No GPU framework is among what " + name + " asks for here, so there is nothing to judge.";
  }
  list_limits_of_file(facts, diagnosis);
  return diagnosis;
}

}  // namespace whygpu
