#include "report/chain.h"

#include "report/fine_parts.h"
#include "rules/manifest/supplies.h"
#include "rules/unread.h"

namespace whygpu {
namespace {

using LinkState = ChainLink::State;

constexpr std::size_t kMostNamesInALink = 2;

ChainLink card_link(const Machine& machine) {
  Strings names;
  for (const Gpu& gpu : machine.gpus && !machine.gpus->value.empty() ? machine.gpus->value : machine.usable_gpus()) {
    if (!gpu.name.empty()) {
      add_once(names, gpu.name);
    }
  }
  ChainLink link{"Card",
                 machine.other_gpu ? machine.other_gpu->value.label() : list_in_words(names, kMostNamesInALink)};
  if (machine.lacks_any_gpu()) {
    link.state = LinkState::absent;
  } else if (machine.host.assumed && machine.has_any_gpu()) {
    link.state = LinkState::assumed;
  }
  return link;
}

ChainLink driver_link(const Machine& machine) {
  const Driver& driver = machine.driver;
  ChainLink link{"Driver"};
  if (driver.version || driver.cuda) {
    link.detail = driver.version ? driver.version->value.text() : "for CUDA up to " + driver.cuda->value.text();
    link.state = machine.host.assumed ? LinkState::assumed : link.state;
  }
  return link;
}

bool was_surveyed(const Python& python) {
  return std::ranges::none_of(python.files, [](const auto& package) { return package.second.is_unread; });
}

/// What is known of each link, before anything is judged.
Chain described_chain(const Facts& facts) {
  Strings runtimes;
  Strings frameworks;
  Strings packages;
  bool is_program = false;
  for (const Framework& one : facts.frameworks) {
    const bool is_nameless = one.is_program() && facts.log && !facts.remarks.names_program;
    if (one.interest == Interest::bystander || is_nameless) {
      continue;
    }
    is_program |= one.is_program();
    add_once(one.gpu_package ? packages : frameworks, one.label());
    // In a text, the CUDA of a build is mostly a guess from a table.
    if (!one.gpu_package && one.build.uses_cuda() && one.build.cuda && one.build.cuda->basis != Basis::inferred) {
      add_once(runtimes, "CUDA " + one.build.cuda->value.text());
    }
  }
  const bool knows_packages = !facts.log && !facts.manifest && facts.python && !facts.python->path.empty() &&
                              !is_python_unread(facts) && !are_packages_unread(facts) && facts.not_judged.empty();
  const bool has_packages = first_where(facts.frameworks, [](const Framework& one) { return one.gpu_package; });
  return {
      card_link(facts.machine),
      driver_link(facts.machine),
      {"Libraries", list_in_words(runtimes, kMostNamesInALink)},
      {is_program ? "Program" : "Framework", list_in_words(frameworks, kMostNamesInALink),
       knows_packages && facts.frameworks.empty() ? LinkState::absent : LinkState::unconfirmed},
      {"Add-ons", list_in_words(packages, kMostNamesInALink),
       knows_packages && !has_packages && was_surveyed(*facts.python) ? LinkState::absent : LinkState::unconfirmed}};
}

/// A text proves a link only by a run that worked on the GPU. That may not yet have needed all of its libraries.
std::vector<LinkPlace> links_sound_in_log(const Diagnosis& diagnosis, const Log& log) {
  if (diagnosis.verdict == Verdict::ok && is(log.ran_on, Log::Device::gpu) && log.ran_on->basis == Basis::seen) {
    return {kCardLink, kDriverLink, kFrameworkLink};
  }
  return {};
}

/// Those that the text report calls ok, and only if it says so of all that the link stands for.
std::vector<LinkPlace> links_sound_on_machine(const Diagnosis& diagnosis, const Facts& facts) {
  const std::vector<FinePart> parts = fine_parts(diagnosis, facts);
  const auto fine = [&parts](std::string_view label) { return std::ranges::count(parts, label, &FinePart::label); };
  std::ptrdiff_t frameworks = 0;
  std::size_t packages = 0;
  bool all_loads_known = true;
  for (const Framework& one : facts.frameworks) {
    frameworks += !one.gpu_package && one.interest != Interest::bystander ? 1 : 0;
    packages += one.gpu_package ? 1 : 0;
    all_loads_known &= std::ranges::count(one.loads, Outcome::unknown, &LoadAttempt::outcome) == 0;
  }
  std::vector<LinkPlace> sound;
  if (fine("GPU") > 0) {
    sound.push_back(kCardLink);
  }
  if (fine("driver") > 0) {
    sound.push_back(kDriverLink);
  }
  if (frameworks > 0 && fine("build") == frameworks && all_loads_known) {
    append(sound, {kLibrariesLink, kFrameworkLink});
  }
  // Without a GPU, only their import is judged.
  if (packages > 0 && fine_packages(diagnosis, facts).size() == packages && all_loads_known &&
      facts.not_judged.empty() && !are_packages_unread(facts) && !facts.machine.lacks_any_gpu()) {
    sound.push_back(kAddonsLink);
  }
  return sound;
}

/// A file's builds are sound only for a card, a driver and a Python, and it proves nothing of those.
std::vector<LinkPlace> links_sound_in_file(const Diagnosis& diagnosis, const Facts& facts) {
  const Machine& machine = facts.machine;
  if (diagnosis.verdict == Verdict::unknown || !machine.has_gpu() || !machine.driver.cuda ||
      !facts.python.value().version) {
    return {};
  }
  const auto all_are_sound = [&](bool packages) {
    bool has_one = false;
    for (const Framework& one : facts.frameworks) {
      const auto is_alarm = [&one](const Finding& finding) {
        return finding.severity != Severity::note && (finding.framework.empty() || finding.is_about(one.name));
      };
      if (one.gpu_package.has_value() != packages) {
        continue;
      }
      if (!one.build.uses_cuda() || !one.left_open.empty() || !has_own_libraries(facts, one) ||
          std::ranges::any_of(diagnosis.findings, is_alarm)) {
        return false;
      }
      has_one = true;
    }
    return has_one;
  };
  if (!all_are_sound(false)) {
    return {};
  }
  std::vector<LinkPlace> sound{kLibrariesLink, kFrameworkLink};
  if (all_are_sound(true) && facts.not_judged.empty()) {
    sound.push_back(kAddonsLink);
  }
  return sound;
}

std::vector<LinkPlace> sound_links(const Diagnosis& diagnosis, const Facts& facts) {
  if (facts.log) {
    return links_sound_in_log(diagnosis, *facts.log);
  }
  return facts.manifest ? links_sound_in_file(diagnosis, facts) : links_sound_on_machine(diagnosis, facts);
}

LinkPlace link_at_fault(const Finding& finding, const Facts& facts) {
  const std::string_view family = finding.cause.row().family;
  // These two are filed under the machine, but it is the build that fails, and the card may be sound.
  if (family == "Machine" && finding.cause != "cpu-feature-missing" && finding.cause != "computation-failed") {
    return kCardLink;
  }
  if (family == "Driver") {
    return kDriverLink;
  }
  if (family == "Libraries") {
    return kLibrariesLink;
  }
  const Framework* about = facts.framework(finding.framework);
  return finding.cause == "addon-mismatch" || (about != nullptr && about->gpu_package) ? kAddonsLink : kFrameworkLink;
}

LinkState state_after(const Finding& finding) {
  if (!finding.is_error()) {
    return LinkState::warning;
  }
  if (finding.certainty == Certainty::certain) {
    return LinkState::broken;
  }
  return finding.certainty == Certainty::likely ? LinkState::likely_broken : LinkState::suspect;
}

/// Told that the card is broken, a beginner would send it back.
std::string_view trouble_of(const Finding& finding) {
  if (finding.cause == "out-of-memory") {
    return "full";
  }
  if (finding.cause == "no-gpu") {
    return "missing";
  }
  const bool is_sound = finding.cause == "device-hidden" || finding.cause == "container-no-gpu" ||
                        finding.cause == "device-permission" || finding.cause == "device-disabled";
  return is_sound ? "out of reach" : "broken";
}

}  // namespace

Chain chain_of(const Diagnosis& diagnosis, const Facts& facts) {
  Chain chain = described_chain(facts);
  for (const LinkPlace place : sound_links(diagnosis, facts)) {
    // What the user has assumed was not looked at.
    if (chain[place].state == LinkState::unconfirmed) {
      chain[place].state = LinkState::ok;
    }
  }
  for (const Finding& finding : diagnosis.findings) {
    ChainLink& link = chain[link_at_fault(finding, facts)];
    if (finding.severity != Severity::note && state_after(finding) < link.state) {
      link.state = state_after(finding);
      link.trouble = trouble_of(finding);
    }
    if (finding.cause == "addon-mismatch" && !finding.package.empty() && !contains(link.detail, finding.package)) {
      link.detail = finding.package;
    }
  }
  return chain;
}

}  // namespace whygpu
