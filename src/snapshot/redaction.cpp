#include "snapshot/redaction.h"

#include <utility>

#include "base/characters.h"
#include "base/path.h"
#include "cuda/gpus.h"
#include "data/causes.h"
#include "data/snapshot.h"
#include "secrets/byte_pattern.h"
#include "secrets/credentials.h"

namespace whygpu {
namespace {

using Reach = NameFinder::Reach;

constexpr std::string_view kBetweenParts = "/\\:;,=\" \t\r\n";
constexpr std::string_view kPunctuation = ".,:;!?()[]`'\"";
constexpr std::size_t kLongestName = 255;

bool is_stand_in(std::string_view name) {
  static const BytePattern stand_in(R"((?:USER|HOME|HOST)\d*$)");
  return stand_in.starts(name);
}

/// It tells nothing of its owner, and is a part of paths and versions that must stay as they are.
bool is_common_name(const std::string& name) {
  static const BytePattern short_number(R"(\d{1,4}$)");
  return name.size() < 2 || short_number.starts(name) ||
         std::ranges::any_of(data::kCommonNames,
                             [small = lower(name)](const auto& row) { return has(row.names, small); });
}

/// A machine is often named after its GPU, which the report must go on naming.
bool is_name_of_a_card(const std::string& host) {
  static const BytePattern model(R"((?i)(?:[rg]tx-?|[a-z]{1,2})\d{1,4}[a-z]{0,2}$)");
  return model.starts(host) && capability_of(host).has_value();
}

/// The length of the address that starts there, if it is on a site that whygpu's own advice names. A name that happens
/// to be in such an address must stay, or the advice would be wrong, and would give the name away.
std::size_t public_address_at(std::string_view text, std::size_t at) {
  constexpr std::string_view kScheme = "https://";
  if (!text.substr(at).starts_with(kScheme)) {
    return 0;
  }
  const std::string_view rest = text.substr(at + kScheme.size());
  const bool is_public = std::ranges::any_of(data::kPublicSites[0].hosts, [rest](std::string_view host) {
    return rest.starts_with(host) && rest.substr(host.size()).starts_with('/');
  });
  return is_public ? kScheme.size() + std::min(rest.find_first_of(" \t\r\n'\":;,"), rest.size()) : 0;
}

/// Windows also knows Bartholomew as BARTHO~1, john.smith as JOHN~1.SMI, and José as JOS~1 or JOSÉ~1. Each of these
/// ends where its number starts, unless more follows.
Strings short_names_of(const std::string& name) {
  constexpr std::size_t kLettersKept = 6;
  const std::size_t dot = name.rfind('.');
  Strings names;
  for (const bool only_ascii : {true, false}) {
    std::string start;
    std::size_t letters = 0;
    for (std::string_view rest = std::string_view(name).substr(0, dot); !rest.empty() && letters < kLettersKept;) {
      const Character letter = first_character(rest);
      if (letter.code != ' ' && letter.code != '.' && (letter.code < 0x80 || !only_ascii)) {
        start += rest.substr(0, letter.size);
        ++letters;
      }
      rest.remove_prefix(letter.size);
    }
    if (start.empty() || start == name) {
      continue;
    }
    add_once(names, start + "~");
    for (char number = '1'; dot != std::string::npos && number <= '4'; ++number) {
      add_once(names, start + "~" + number + name.substr(dot, 4));
    }
  }
  return names;
}

/// The manual of causes stands for the words that reports are made of.
bool is_word_of_reports(std::string_view word) {
  static const std::set<std::string> known = [] {
    // It is also a first name, and the manual lacks it.
    std::set<std::string> found{"will"};
    for (const auto& row : data::kCauses) {
      for (const std::string_view text : {row.name, row.summary, row.explanation, row.remedy}) {
        for (const std::string& one : words(lower(text))) {
          found.insert(trim(one, kPunctuation));
        }
      }
    }
    return found;
  }();
  return known.contains(lower(trim(word, kPunctuation)));
}

/// The stretch between separators around a place. Asked for places in their order, it reads the text once.
class Stretches {
 public:
  Stretches(std::string_view text, std::string_view separators) : text_(text), separators_(separators) {}

  /// Nothing if it is the one that was given last.
  std::optional<std::string_view> new_one_around(std::size_t at) {
    if (at < end_) {
      return std::nullopt;
    }
    const std::size_t begin = at == 0 ? 0 : text_.find_last_of(separators_, at - 1) + 1;
    end_ = std::min(text_.find_first_of(separators_, at), text_.size());
    return text_.substr(begin, end_ - begin);
  }

 private:
  std::string_view text_;
  std::string_view separators_;
  std::size_t end_ = 0;
};

/// The digits and dashes after "GPU-" or "MIG-". CUDA_VISIBLE_DEVICES may hold only the first few.
std::string_view uuid_at(std::string_view text, std::size_t at) {
  if (!text.substr(0, at).ends_with("GPU-") && !text.substr(0, at).ends_with("MIG-")) {
    return {};
  }
  static const BytePattern uuid(R"(([0-9a-fA-F-]{1,36})(?:$|[^\w-]))");
  re2::StringPiece rest(text.data() + at, text.size() - at);
  re2::StringPiece digits;
  return RE2::Consume(&rest, uuid, &digits) ? text.substr(at, digits.size()) : std::string_view();
}

/// Calls `visit` with the two groups of each match.
void for_each_match(std::string_view text, const RE2& pattern, const auto& visit) {
  re2::StringPiece rest(text.data(), text.size());
  for (std::string first, second; RE2::FindAndConsume(&rest, pattern, &first, &second);) {
    visit(first, second);
  }
}

}  // namespace

AccountNames with_names_from(System& machine, std::optional<int> pid, AccountNames names) {
  Strings homes;
  for (const Process& process : {machine.process(pid).or_empty(), machine.process(std::nullopt).or_empty()}) {
    homes.push_back(process.variable_or_empty(machine.os() == Os::windows ? "USERPROFILE" : "HOME"));
    for (const char* variable : {"USER", "LOGNAME", "USERNAME", "SUDO_USER"}) {
      names.users.push_back(process.variable_or_empty(variable));
    }
    append(names.hosts, {process.variable_or_empty("HOSTNAME"), process.variable_or_empty("COMPUTERNAME")});
  }
  names.hosts.push_back(machine.first_line("/proc/sys/kernel/hostname").or_empty());
  append(homes, std::exchange(names.homes, {}));
  for (const std::string& home : homes) {
    if (path::is_absolute(home)) {
      append(names.homes, {home, machine.real_path(home)});
    }
  }
  return names;
}

Redaction::Redaction(Os os, const AccountNames& names) : any_case_(os == Os::windows) {
  for (const std::string& home : names.homes) {
    add_home(home);
  }
  for (const std::string& user : names.users) {
    // Where a domain has the accounts, they are called CORP\ann or ann@corp.example.
    add_user(user, Reach::anywhere);
    add_user(split(split(user, "\\").back(), "@").front(), Reach::anywhere);
  }
  for (const std::string& host : names.hosts) {
    add_host(host);
  }
}

void Redaction::add_user(const std::string& name, Reach most) {
  if (is_common_name(name) || is_stand_in(name) || name.size() > kLongestName) {
    return;
  }
  // A short name is a part of many words: "eric" of "generic".
  const Reach reach = name.size() > 4 ? Reach::anywhere : name.size() == 4 ? Reach::word_start : Reach::word;
  finder_.add(name, {"USER", std::min(reach, most)});

  // A quoted line may be cut at a space.
  if (const std::size_t space = name.find(' '); space != std::string::npos) {
    add_user(name.substr(0, space), most);
  }

  for (const std::string& short_name : short_names_of(name)) {
    finder_.add(short_name, {"USER", Reach::word_start});
  }
}

void Redaction::add_home(const std::string& home) {
  const Strings folders = words(path::normal(home), "/\\");
  if (folders.empty()) {
    return;
  }
  const std::string& name = folders.back();
  const std::string above = folders.size() > 1 ? folders[folders.size() - 2] : "";
  const bool among_homes = above == "home" || lower(above) == "users";
  if (among_homes) {
    finder_.add(name, {"USER", Reach::home, above});
  }
  add_user(name, among_homes ? Reach::anywhere : Reach::word);
  if (own_home_.empty() && (among_homes || !is_common_name(name))) {
    own_home_ = name;
  }
  // Those between may name a group or a server. The first is /home, /nfs or a drive.
  for (std::size_t at = 1; at + 1 < folders.size(); ++at) {
    if (!is_common_name(folders[at])) {
      finder_.add(folders[at], {"HOME", Reach::component});
    }
  }
}

void Redaction::add_host(const std::string& host) {
  for (const std::string& name : {host, split(host, ".").front()}) {
    if (!is_common_name(name) && !is_stand_in(name) && name.size() <= kLongestName && !is_name_of_a_card(name)) {
      finder_.add(name, {"HOST", Reach::word, "", any_case_ ? "" : name});
    }
  }
}

void Redaction::add_noticed_user(const std::string& name) {
  // People also install into /home/cuda-11.8.
  const std::size_t version = name.find_last_not_of("0123456789.-") + 1;
  const bool is_software = contains(name.substr(version), ".") && is_common_name(name.substr(0, version));
  if (!is_software && !name.starts_with('.')) {
    // An ordinary word is in many others: "build" in "rebuilding".
    add_user(trim(name, ".-_+' "), is_word_of_reports(name) ? Reach::word : Reach::anywhere);
  }
}

void Redaction::notice(std::string_view text) {
  // A path may be written with doubled backslashes or with %2F, and a name may hold %20 or %C3.
  static const std::string slash = R"((?:[/\\]|%2[Ff]|%5[Cc]))";
  static const std::string word = R"((?:[^\x00-\x20/\\:;,"'`<>|*?()\[\]{}$%]|%(?:2[07]|40|[89A-Fa-f]\w))+)";
  static const BytePattern home(slash + "(?:home|(?i:users))" + slash + "+(" + word + R"()(?:((?:(?: |\n +|'+|'\\'')" +
                                ")" + word + "){1,3})" + slash + ")?");
  // The prompts of bash on Debian and on Red Hat, of zsh and of fish.
  static const BytePattern user_and_host(
      R"((?m)(?:^|[\s\[])([\w.-]+)@([\w.-]+)(?::~|:/[^/]| [^\s\]]+\][$#]| \S+ [%$#] | [~/]\S*(?: \(\S+\))?> ))");
  static const BytePattern other_user(R"((?:^|[\s=:"'(])~([A-Za-z][\w.-]*)/|pytest-of-([\w.-]+))");
  // As TensorFlow, torchrun and NCCL name it.
  static const BytePattern host(R"((?:this\s+host\s+\(|for\s+host:\s+|hostname:\s+|\bhost {2,}: )([\w.-]+))"
                                R"(|([\w.-]+):\d+:\d+ \[\d+\] )");
  static const BytePattern stand_in(R"((?i)(?:^|[/\\:;])((?:user|home|host)\d*)($|[/\\:;]))");

  for_each_match(text, stand_in, [this](const auto& name, const auto& /*end*/) { taken_.insert(folded(name)); });
  for_each_match(text, home, [this](const std::string& first_word, const std::string& more_words) {
    add_noticed_user(first_word);
    add_noticed_user(first_word + more_words);
  });
  for_each_match(text, other_user, [this](const auto& one, const auto& other) { add_noticed_user(one + other); });
  for_each_match(text, host, [this](const auto& one, const auto& other) { add_host(trim(one + other, ".")); });
  for_each_match(text, user_and_host, [this](const std::string& user, const std::string& its_host) {
    add_noticed_user(user);
    add_host(its_host);
  });
}

const std::string& Redaction::stand_in(std::string_view spelling, const char* stem) {
  std::string& name = stand_ins_[folded(spelling)];
  while (name.empty()) {
    const int number = ++last_numbers_[stem];
    name = stem + (number == 1 ? "" : std::to_string(number));
    name = taken_.contains(folded(name)) ? "" : name;
  }
  return name;
}

/// Each digit becomes its rank among those seen after the same start, so that the start of a UUID stays one.
std::string Redaction::replace_uuid(std::string_view digits) {
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  const std::string real = lower(digits);
  std::string replaced = real;
  for (std::size_t at = 0; at < real.size(); ++at) {
    if (real[at] != '-') {
      std::string& seen = next_digits_[real.substr(0, at)];
      if (seen.find(real[at]) == std::string::npos) {
        seen += real[at];
      }
      replaced[at] = kHexDigits[seen.find(real[at])];
    }
  }
  return replaced;
}

std::string Redaction::replace(std::string_view given, bool among_sentences) {
  if (!own_home_.empty()) {
    stand_in(own_home_, "USER");
  }
  const std::string whole = without_named_secrets(without_credentials(given));
  const std::string_view text = whole;
  Stretches parts(text, kBetweenParts);
  Stretches spaced_words(text, " \n");
  bool is_kept = false;
  bool is_own_word = false;
  const auto stays = [&](std::size_t at) {
    if (const auto word = among_sentences ? spaced_words.new_one_around(at) : std::nullopt) {
      is_own_word = is_word_of_reports(*word);
    }
    if (const auto part = parts.new_one_around(at)) {
      is_kept = kept_.contains(*part);
      changed_.emplace(*part);
    }
    return is_kept || is_own_word;
  };

  std::string result;
  for (std::size_t at = 0; at < text.size();) {
    if (const std::size_t size = public_address_at(text, at); size > 0) {
      result += text.substr(at, size);
      at += size;
    } else if (const std::string_view uuid = uuid_at(text, at); !uuid.empty()) {
      result += replace_uuid(uuid);
      at += uuid.size();
    } else if (const auto found = finder_.find_at(text, at);
               found && (found->name->reach == Reach::home || !stays(at))) {
      result += stand_in(text.substr(at, found->size), found->name->stand_in);
      at += found->size;
    } else {
      result += text[at++];
    }
  }
  return result;
}

}  // namespace whygpu
