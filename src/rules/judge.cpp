#include "rules/judge.h"

#include <tuple>

#include "rules/build/fit.h"
#include "rules/packages/weight.h"
#include "rules/rule.h"
#include "rules/unread.h"
#include "rules/verdict.h"

namespace whygpu {
namespace {

/// What each rule has said about each subject.
using Answers = std::vector<Findings>;

Answers ask_about(const Facts& facts, const Framework& framework, const std::vector<Rule>& rules) {
  Answers answers;
  for (const Rule& rule : rules) {
    if (rule.for_each_framework != nullptr) {
      answers.push_back(rule.for_each_framework(facts, framework));
      for (Finding& finding : answers.back()) {
        finding.framework = framework.name;
        if (finding.package.empty() && !facts.log && !framework.packages.empty()) {
          finding.package = framework.packages.front().name;
        }
      }
      doubt_framework_findings(facts, framework, answers.back());
    }
  }
  return answers;
}

bool is_failed_load(const Finding& finding) {
  return finding.cause.row().of_a_library || finding.cause == "vc-runtime";
}

void fold_consequences(Answers& answers) {
  for (Findings& answer : answers) {
    Finding* cause = first_where(answer, std::mem_fn(&Finding::explains_loads));
    for (Findings& other : answers) {
      if (cause == nullptr || &other == &answer) {
        continue;
      }
      for (const Finding& folded : other) {
        if (is_failed_load(folded)) {
          cause->show("so", folded.summary);
          cause->stops_program |= folded.stops_program;
        }
      }
      std::erase_if(other, is_failed_load);
    }
  }
}

/// The one ranking. A mere candidate takes the place of the finding that it is an alternative to, among candidates.
Findings ranked(const Facts& facts, const Answers& answers) {
  using Key = std::tuple<Severity, bool, bool, Tie, std::size_t>;
  std::vector<std::pair<Key, const Finding*>> keyed;
  for (const Findings& answer : answers) {
    const Finding* leader = nullptr;
    for (const Finding& finding : answer) {
      const bool candidate = finding.certainty == Certainty::possible;
      leader = candidate && leader != nullptr ? leader : &finding;
      const Tie tie = !facts.log ? Tie::shown : leader->only_warned ? std::max(leader->tie, Tie::shown) : leader->tie;
      keyed.emplace_back(Key{finding.severity, finding.dormant, candidate, tie, leader->cause.rank()}, &finding);
    }
  }
  std::ranges::stable_sort(keyed, {}, [](const auto& entry) { return entry.first; });
  Findings findings;
  for (const auto& [key, finding] : keyed) {
    findings.push_back(*finding);
  }
  return findings;
}

}  // namespace

Diagnosis judge(const Facts& facts) {
  std::vector<Rule> rules = all_rules();
  std::erase_if(rules, [&facts](const Rule& rule) { return rule.only_for_nvidia && facts.machine.other_gpu; });
  Answers answers;
  for (const Rule& rule : rules) {
    answers.push_back(rule.once != nullptr ? rule.once(facts) : Findings());
  }
  for (const Framework& framework : facts.frameworks) {
    if (!is_build_unread(facts, framework) && !is_32_bit_python(facts)) {
      Answers about_it = ask_about(facts, framework, rules);
      fold_consequences(about_it);
      for (Findings& answer : about_it) {
        weigh_by_interest(facts, framework, answer);
      }
      append(answers, about_it);
    }
  }
  const Findings found = ranked(facts, answers);
  for (const Rule& rule : rules) {
    answers.push_back(rule.afterwards != nullptr ? rule.afterwards(facts, found) : Findings());
  }
  Findings all = ranked(facts, answers);
  if (facts.log) {
    return verdict_on_log(facts, std::move(all));
  }
  fold_shared_faults(facts, all);
  return (facts.manifest ? verdict_on_manifest : verdict_on_machine)(facts, std::move(all));
}

}  // namespace whygpu
