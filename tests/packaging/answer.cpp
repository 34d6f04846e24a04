// Answers a JSON list of questions with src/packaging, for tests/e2e/test_packaging.py to compare with Python's.

#include <iostream>
#include <nlohmann/json.hpp>

#include "packaging/package_version.h"
#include "packaging/record.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"
#include "packaging/wheel.h"

namespace {

using nlohmann::json;

json answer(const std::string& kind, const std::string& subject, const json& other) {
  using namespace whygpu;
  if (kind == "order") {
    const auto one = PackageVersion::parse(subject);
    const auto two = PackageVersion::parse(other.get<std::string>());
    return one && two ? json(*one < *two ? -1 : static_cast<int>(*one != *two)) : json();
  }
  if (kind == "clause") {
    const auto met = meets_clause(subject, other.get<std::string>());
    return met ? json(*met) : json();
  }
  if (kind == "marker") {
    const auto truth = evaluate_marker(subject, other.get<MarkerVariables>());
    return truth ? json(*truth == Truth::yes) : json();
  }
  if (kind == "requirement") {
    const Requirement one = parse_requirement(subject);
    return {one.name, one.extras, satisfies(other[0].get<std::string>(), one.versions),
            one.applies(other[1].get<MarkerVariables>(), other[2].get<Strings>())};
  }
  if (kind == "wheel") {
    const auto wheel = WheelName::parse(subject);
    if (!wheel) {
      return {};
    }
    const WheelTarget target{Version::of(other["python"].get<std::string>()), other["free_threaded"], other["platform"],
                             Version::of(other["glibc"].get<std::string>())};
    const WheelTags& tags = wheel->tags;
    return {wheel->name, wheel->version, wheel->build, tags.pythons, tags.abis, tags.platforms, tags.fit(target)};
  }
  json files = json::array();
  for (const RecordedFile& file : parse_record(subject)) {
    files.push_back(json::array({file.path, file.size ? json(*file.size) : json()}));
  }
  return files;
}

}  // namespace

int main() {
  json answers = json::array();
  for (const json& question : json::parse(std::cin)) {
    answers.push_back(answer(question[0], question[1], question[2]));
  }
  std::cout << answers;
}
