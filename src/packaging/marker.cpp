#include "packaging/marker.h"

#include <re2/re2.h>

#include <utility>

#include "base/text.h"
#include "packaging/requirement.h"
#include "packaging/specifier.h"

namespace whygpu {
namespace {

constexpr int kDeepestBrackets = 100;

/// Empty if it is no variable. Some have older spellings.
std::string variable_named(const std::string& word) {
  static const RE2 pattern(R"(python_(?:full_)?version|os[._]name|sys[._]platform|platform_(?:release|system)|extras?)"
                           R"(|dependency_groups)"
                           R"(|platform[._](?:version|machine|python_implementation)|implementation_(?:name|version))");
  if (word == "python_implementation") {
    return "platform_python_implementation";
  }
  return RE2::FullMatch(word, pattern) ? replace_all(word, ".", "_") : "";
}

bool names_one_of(const std::string& names, const std::string& name) {
  return std::ranges::any_of(split(names, "\n"), [wanted = normal_package_name(name)](const std::string& one) {
    return normal_package_name(one) == wanted;
  });
}

std::optional<bool> compare_values(const std::string& left, const std::string& test, const std::string& right,
                                   const std::string& variable) {
  if (test.ends_with("in") && (variable == "extras" || variable == "dependency_groups")) {
    return names_one_of(right, left) == (test == "in");
  }
  if (test.ends_with("in")) {
    return contains(right, left) == (test == "in");
  }
  if (has(Strings{"python_version", "python_full_version", "implementation_version", "platform_release"}, variable)) {
    if (const auto met = meets_clause(left, test + right)) {
      return met;
    }
  }
  if (test == "~=" || test == "===") {
    return std::nullopt;
  }
  // Words have no order.
  const bool equal = variable == "extra" ? names_one_of(left, right) || names_one_of(right, left) : left == right;
  return test == "!=" ? !equal : equal && test.ends_with('=');
}

/// Evaluates as it reads.
class MarkerReader {
 public:
  MarkerReader(std::string_view marker, const MarkerVariables& variables)
      : rest_(marker.data(), marker.size()), variables_(variables) {
    advance();
  }

  std::optional<Truth> read() {
    const Truth truth = read_any();
    return valid_ && token_.empty() && trim({rest_.data(), rest_.size()}).empty() ? std::optional(truth) : std::nullopt;
  }

 private:
  /// Returns the token that it leaves.
  std::string advance() {
    static const RE2 pattern(R"([ \t]*('[^']*'|"[^"]*"|===|[=~!<>]=|[<>()]|[\w.]+))", RE2::Latin1);
    std::string left = std::exchange(token_, "");
    RE2::Consume(&rest_, pattern, &token_);
    return left;
  }

  bool take(std::string_view token) { return token_ == token && !advance().empty(); }

  Truth read_any() {
    Truth truth = read_all();
    while (take("or")) {
      truth = std::max(truth, read_all());
    }
    return truth;
  }

  Truth read_all() {
    Truth truth = read_one();
    while (take("and")) {
      truth = std::min(truth, read_one());
    }
    return truth;
  }

  Truth read_one() {
    if (depth_ == kDeepestBrackets || !take("(")) {
      return read_comparison();
    }
    ++depth_;
    const Truth truth = read_any();
    --depth_;
    valid_ &= take(")");
    return truth;
  }

  Truth read_comparison() {
    const auto is_quoted = [](const std::string& token) { return token.starts_with('\'') || token.starts_with('"'); };
    const std::string left = advance();
    const std::string test = take("not") ? "not " + advance() : advance();
    const std::string right = advance();
    const std::string variable = variable_named(is_quoted(left) ? right : left);
    const std::string& quoted = is_quoted(left) ? left : right;
    valid_ &= !variable.empty() && is_quoted(quoted) &&
              has(Strings{"===", "==", "~=", "!=", "<=", ">=", "<", ">", "in", "not in"}, test);
    const auto known = variables_.find(variable);
    if (!valid_ || known == variables_.end()) {
      return Truth::unknown;
    }
    const std::string text = quoted.substr(1, quoted.size() - 2);
    const auto holds = is_quoted(left) ? compare_values(text, test, known->second, variable)
                                       : compare_values(known->second, test, text, variable);
    valid_ &= holds.has_value();
    return holds.value_or(false) ? Truth::yes : Truth::no;
  }

  re2::StringPiece rest_;
  const MarkerVariables& variables_;
  std::string token_;
  int depth_ = 0;
  bool valid_ = true;
};

}  // namespace

std::optional<Truth> evaluate_marker(std::string_view marker, const MarkerVariables& variables) {
  return MarkerReader(marker, variables).read();
}

}  // namespace whygpu
