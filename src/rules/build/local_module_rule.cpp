#include <fmt/format.h>

#include "base/path.h"
#include "rules/rule.h"

namespace whygpu {
namespace {

Findings judge_local_module(const Facts& /*facts*/, const Framework& framework) {
  if (!framework.local_module) {
    return {};
  }
  const auto& [module, basis, place] = *framework.local_module;
  Finding finding{.cause = "module-shadowed",
                  .summary = fmt::format("{} is imported in place of the installed {}", module.path, framework.title),
                  .stops_program = true};
  finding.rests_on(basis);
  finding.show("why", fmt::format("Python finds it in {}, before it comes to the installed packages", place));
  if (module.kind == LocalModule::Kind::copy) {
    finding.severity = Severity::warning;
    finding.notes.emplace_back("the installed copy was judged, which is the one that a script in another folder gets");
    finding.fixes.push_back({"to judge that copy, run whygpu with its folder first on PYTHONPATH"});
  } else {
    finding.fixes.push_back({fmt::format("give {} another name", path::name(module.path))});
  }
  return {finding};
}

}  // namespace

extern const Rule local_module_rule{.for_each_framework = judge_local_module};

}  // namespace whygpu
