#include "logs/voice.h"

#include <re2/re2.h>

#include "logs/squeeze.h"

namespace whygpu {
namespace {

/// The text on both sides of some words, with its wrapped lines joined.
struct Surroundings {
  std::string before;
  std::string words;
  std::string after;

  std::string line_before() const { return before.substr(before.rfind('\n') + 1); }
};

/// What follows the last match.
std::string after_last(const std::string& text, const RE2& pattern) {
  re2::StringPiece rest(text);
  while (RE2::FindAndConsume(&rest, pattern)) {
  }
  return {rest.data(), rest.size()};
}

bool is_raise_that_ran(const Surroundings& text) {
  static const RE2 kMarkedAsRunning(
      R"((?:, in [\w<>]+\s(?:[^\n]{0,100}  )?|-> *\d+ |\xE2\x9D\xB1 *\d+ |(?:^|\n)> )[\s\x80-\xE2]*)"
      R"(raise [\w.]+\(\s*f?["'][^\n"]*$)",
      RE2::Latin1);
  return RE2::PartialMatch(text.before, kMarkedAsRunning);
}

bool is_in_string_of_code(const Surroundings& text) {
  // A long message is written as several strings, and a traceback numbers their lines.
  static const RE2 kArgument(
      R"((?:\b(?:raise|throw)(?: new)? [\w.:]+\(|\bassert [^\n]{1,80}, \(?|\b(?:echo|grep(?: -\w+)*) |)"
      R"(\b(?:f?printf?|warn|warning|error|info|debug|exit|search|match|startswith|endswith|raises|filterwarnings|)"
      R"(TORCH_CHECK)\((?:[\w.]+, |"ignore", )?(?:\w+=)?|(?:^|\n)[\d ]*[\w.]+ (?:\+?=) \(?|\b(?:if|elif) [^\n]{1,60} == ))"
      R"((?:(?:\n?[ \d\x80-\xE2])*[rf]?(?:"[^"\n]*"|'[^'\n]*'))*(?:\n?[ \d\x80-\xE2])*[rf]?(?:"[^"\n]*|'[^'\n]*)$)",
      RE2::Latin1);
  static const RE2 kOpenString(R"(\b(?:if|elif|and|or|not|return|assert) \(?["'][^"'\n]*$)", RE2::Latin1);
  static const RE2 kLookedFor(R"(^[^"'\n]*["'] (?:not )?in )", RE2::Latin1);
  return RE2::PartialMatch(text.before, kArgument) ||
         (RE2::PartialMatch(text.before, kOpenString) && RE2::PartialMatch(text.words + text.after, kLookedFor));
}

bool is_on_line_of_code(const Surroundings& text) {
  static const RE2 kCode(R"(\bexcept \(?[\w., ]*$|^ {4,}(?:#|//) |^ *\d+ \| )", RE2::Latin1);
  // IPython and Rich number the lines around the one that ran.
  static const RE2 kNumbered(R"(^[ \x80-\xE2]*(?:-*> *)?\d+ )", RE2::Latin1);
  static const RE2 kArrow(R"((?:^|\n)[ \x80-\xE2]*(?:-+>|\xE2\x9D\xB1) *\d+ )", RE2::Latin1);
  // pytest shows the whole function, down to the line that ran.
  static const RE2 kRestOfFunction(R"(^[^\n]*\n(?:(?: {4}[^\n]*)?\n)*> {3,}\S[^\n]*\n(?:(?: {4}[^\n]*)?\n)*E {3})",
                                   RE2::Latin1);
  const std::string line = text.line_before();
  return RE2::PartialMatch(line, kCode) ||
         (RE2::PartialMatch(line, kNumbered) && RE2::PartialMatch(text.before + text.after, kArrow)) ||
         (line.starts_with("    ") && RE2::PartialMatch(text.after, kRestOfFunction));
}

/// "It does not work in Docker" says that Docker is used. So a denial has to lead straight to what it denies.
bool is_denied(const std::string& clause, const std::string& after, Utterance utterance) {
  static const std::string kNot =
      R"((?:'|\xE2\x80\x99| )?(?:m|re|ve|s|am|are|is|was|do|did|have|had)? ?)"
      R"((?:not|n(?:'|\xE2\x80\x99)?t|never|no longer)(?: even| yet| actually| currently)?)";
  static const std::string kFillers = R"((?: (?:on|in|inside|under|with|via|an?|the|any|nvidia|geforce))* ["'`]?$)";
  static const RE2 kNotMine(
      R"((?i)(?:(?:\b(?:i|we))" + kNot + R"(|(?:^|, |and )not)(?: (?:use|using|used|have|own|set|)" +
          R"((?:run|running)(?: it| this)?|install|installed|tried))*|\b(?:it|this|that))" + kNot +
          R"(|(?:^|[,(] ?|\b(?:and|but|have|is|use) )(?:no|neither)|\b(?:without|nor|outside(?: of)?)|)" +
          R"(\b(?:instead of|rather than|unlike|uninstalled|removed|purged)))" + kFillers,
      RE2::Latin1);
  static const RE2 kNotThere(R"((?i)^[\d.]*(?: (?:is|was|are)(?: not|n't) (?:installed|used|involved|in use)\b|)"
                             R"(=(?:false|off)\b|\??: ?(?:no|n/a)\b *(?:\n|$)))",
                             RE2::Latin1);
  static const RE2 kNotSeen(
      R"((?i)(?:\b(?:i|we))" + kNot + R"( (?:get|getting|got|see|seen|seeing|had|hit))" +
          R"(|\b(?:i|we)(?:'ve| have)?(?: already| finally| just)? (?:fixed|solved|resolved|got past|got rid of))" +
          R"((?: (?:the|that))?(?: error)?)" + R"(|\b(?:it|this|that))" + kNot + R"(|\bthere (?:is|was) no))" +
          kFillers,
      RE2::Latin1);
  return utterance == Utterance::fact ? RE2::PartialMatch(clause, kNotMine) || RE2::PartialMatch(after, kNotThere)
                                      : RE2::PartialMatch(clause, kNotSeen);
}

bool is_only_supposed(const std::string& clause, const std::string& after, Utterance utterance) {
  static const RE2 kHearsay(
      R"((?i)\b(?:maybe|perhaps|some(?:one|body) (?:else|said|says|told|suggested|had|got|wrote)|people (?:say|get|have)|)"
      R"(i (?:read|heard|was told|wonder)|according to|if you|in case|possible reason|)"
      R"((?:friend|colleague|coworker)\b|)"
      R"((?:guide|tutorial|docs|documentation|readme|post|forum|article|video|chatgpt) )"
      R"((?:says?|said|suggests?|suggested|recommends?|mentions?|uses?|prints?|shows?|gets?))\b.{0,70}$|)"
      R"(\b(?:may|might|could|can) (?:it |this |that )?be(?: due to| caused by| because| that| an?| the)* ["'`]?$)",
      RE2::Latin1);
  static const RE2 kPlan(
      R"((?i)\b(?:i|we)(?:'ll| will| might| may| plan| intend| used to| considered|)"
      R"((?:'m|'re| am| are) (?:going to|planning|thinking|considering)| want to (?:try|buy|switch))\b)",
      RE2::Latin1);
  static const RE2 kAsks(R"((?:^\W*(?i:should|shall|could|can|would|do|does|did|is|are|will|must|(?:what|how) about)|)"
                         R"( (?:Should|Could|Can|Would|Does|Is))\s)",
                         RE2::Latin1);
  static const RE2 kAsksForHelp(R"((?i)\b(?:why|help|any(?:one|body)|know|normal)\b)", RE2::Latin1);
  static const RE2 kEndsAsQuestion(R"(^(?:[^.!?\n]|\.\w)*\?)", RE2::Latin1);
  if (RE2::PartialMatch(clause, kHearsay)) {
    return true;
  }
  return utterance == Utterance::fact &&
         (RE2::PartialMatch(clause, kPlan) ||
          (RE2::PartialMatch(clause, kAsks) && !RE2::PartialMatch(clause, kAsksForHelp) &&
           RE2::PartialMatch(after, kEndsAsQuestion)));
}

/// In a flattened log, the line of a warning may go on with a real error.
bool is_in_warning(const std::string& line, Utterance utterance) {
  static const RE2 kWarning(R"(Warning\b|\b(?:WARN|WARNING|warning|warn)\b|\bW\d{4} |: W |\[W[:\d ])", RE2::Latin1);
  static const RE2 kNextMessage(R"(Traceback|File "|\bERROR\b|: E |\. [\w.]+Error: )", RE2::Latin1);
  static const RE2 kInSentence(R"((?:[(\[:'"\]]|\b(?:with|to|of|got|caught)) ?[\w.]*$)", RE2::Latin1);
  const std::string message = after_last(line, kWarning);
  return message.size() < line.size() && !RE2::PartialMatch(message, kNextMessage) &&
         (utterance != Utterance::exception || RE2::PartialMatch(message, kInSentence));
}

}  // namespace

Voice voice_of(std::string_view raw, std::size_t begin, std::size_t end, Utterance utterance) {
  constexpr std::size_t kBefore = 400;
  constexpr std::size_t kAfter = 1200;
  const Surroundings text{unwrapped(raw, begin - std::min(begin, kBefore), begin, true),
                          unwrapped(raw, begin, end, true),
                          unwrapped(raw, end, std::min(raw.size(), end + kAfter), true)};
  // A signature with a gap may reach into the code on a later line.
  if (contains(text.words, "\n") && is_in_string_of_code({text.words, "", text.after})) {
    return Voice::literal;
  }
  if ((is_in_string_of_code(text) || is_on_line_of_code(text)) && !is_raise_that_ran(text)) {
    return is_in_string_of_code(text) ? Voice::literal : Voice::source;
  }
  static const RE2 kEndOfClause(R"([.!?;:\]] +|\b(?:but|however|though|yet),? |, (?:and|so) )", RE2::Latin1);
  const std::string line = text.line_before();
  const std::string clause = after_last(line, kEndOfClause);
  if (is_denied(clause, text.after, utterance) || is_only_supposed(clause, text.after, utterance)) {
    return Voice::unasserted;
  }
  return is_in_warning(line, utterance) ? Voice::warning : Voice::plain;
}

}  // namespace whygpu
