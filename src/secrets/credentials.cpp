#include "secrets/credentials.h"

#include "base/text.h"
#include "secrets/byte_pattern.h"

namespace whygpu {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;
constexpr std::string_view kSpaces = " \t\r\n";

/// As it is written, as some programs write it in JSON, and as it is once it has been taken for a path.
const std::string kAfterSchemePattern = R"((?:://|:\\/\\/|\bhttps?:(?:\\/\\/|//|/|\\+)))";
/// What tells a host from the "v1.2" or "main" that follows the @ in the address of a repository.
const std::string kHostPattern = R"((?:(?:[\w-]+\.)+[A-Za-z]{2,}|\d+\.\d+\.\d+\.\d+|[\w-]+:\d+|\[[\w:]+\]))";

/// Where the login ends in what follows "://": at an @, which may also be in the password or in the path.
std::size_t end_of_login(std::string_view address) {
  static const BytePattern host(kHostPattern + R"((?:$|[^\w.-]|\.$))");
  static const BytePattern host_and_path(R"((?:(?:[\w-]+\.)+[\w-]+|localhost)[/?#])");
  std::size_t end = kNowhere;
  for (std::size_t from = 0, at = address.find('@'); at != kNowhere; from = at + 1, at = address.find('@', from)) {
    const bool in_path = end + 1 != from || host_and_path.starts(address.substr(from, at - from));
    if (!in_path || host.starts(address.substr(at + 1))) {
      end = at;
    }
  }
  return end;
}

/// `rest` follows one "://", and ends before the next.
void append_without_login(std::string& result, std::string_view rest) {
  static const BytePattern name_and_password(R"([^\s/\[:]+:\d*[^\s\d/?#:;,.'"`)\]>\\])");
  const std::string_view address = rest.substr(0, rest.find_first_of(kSpaces));
  // file:///home/ann@corp.example has no host, and so no login.
  std::size_t end = address.starts_with('/') ? kNowhere : end_of_login(address);
  if (end == kNowhere && name_and_password.starts(address)) {
    // That is no port. The password holds a space, or the line was cut in it.
    const std::size_t at = rest.substr(0, rest.find('\n')).find('@');
    end = at == kNowhere ? address.size() : at;
  }
  result.append(end == kNowhere ? "" : "LOGIN").append(rest.substr(end == kNowhere ? 0 : end));
}

std::string without_logins(std::string_view text) {
  static const BytePattern after_scheme("(" + kAfterSchemePattern + ")");
  std::string result;
  re2::StringPiece rest(text.data(), text.size());
  re2::StringPiece mark;
  for (std::size_t done = 0; done < text.size();) {
    const bool found = RE2::FindAndConsume(&rest, after_scheme, &mark);
    const std::size_t end = found ? static_cast<std::size_t>(mark.data() - text.data()) : text.size();
    const std::size_t next = found ? end + mark.size() : end;
    if (done == 0) {
      result.append(text.substr(0, end));
    } else {
      append_without_login(result, text.substr(done, end - done));
    }
    result.append(text.substr(end, next - end));
    done = next;
  }
  return result;
}

/// Some indexes take the token as a folder: conda's after /t/, and others' as a long run of mixed letters and digits.
std::string without_path_tokens(std::string_view address) {
  static const BytePattern long_run(R"([\w-]*[A-Za-z0-9]{16}[\w-]*$)");
  static const BytePattern mixed_case(R"(.*(?:[A-Z].*\d|\d.*[A-Z]|[A-Z]{2}))");
  static const BytePattern numbered_key(R"([A-Za-z]*\d+:[\w-]{20})");
  static const BytePattern forum(R"((?:discuss|forums)\.)");
  Strings pieces = split(address, "/");
  bool in_address = true;
  for (std::size_t at = 1; at < pieces.size(); ++at) {
    // A colon is followed by another address, or by the next entry of a list of folders.
    in_address = pieces[at - 1].ends_with(':') ? pieces[at].empty() : in_address;
    // A key may follow its owner's number, as in bot123456:KEY.
    const std::size_t key = numbered_key.starts(pieces[at]) ? pieces[at].find(':') + 1 : 0;
    const std::size_t end = std::min(pieces[at].find_first_of("?#:;,'\"`)]>\\", key), pieces[at].size());
    const std::string_view name = std::string_view(pieces[at]).substr(key, end - key);
    const bool after_t = at > 1 && (pieces[at - 1] == "t" || pieces[at - 1] == "t\\") && !forum.starts(address);
    if (in_address && !name.empty() && (after_t || (long_run.starts(name) && mixed_case.starts(name)))) {
      pieces[at].replace(0, end, "TOKEN");
    }
  }
  return join(pieces, "/");
}

std::string without_tokens_in_paths(std::string_view text) {
  // urllib3 names the host first, and then "url: /path".
  static const BytePattern address(kAfterSchemePattern + R"(([^\s/]\S*)|\burl: (/\S*))");
  std::string result;
  std::size_t done = 0;
  re2::StringPiece rest(text.data(), text.size());
  for (re2::StringPiece whole, path; RE2::FindAndConsume(&rest, address, &whole, &path);) {
    const re2::StringPiece found = whole.empty() ? path : whole;
    const auto start = static_cast<std::size_t>(found.data() - text.data());
    result.append(text.substr(done, start - done)).append(without_path_tokens(text.substr(start, found.size())));
    done = start + found.size();
  }
  return result.append(text.substr(done));
}

}  // namespace

std::string without_credentials(std::string_view text) {
  // Most texts end here, and then no pattern is compiled.
  if (text.find_first_of("@?%") == kNowhere && !contains(text, "//") && !contains(text, "http") &&
      !contains(text, "url: ")) {
    return std::string(text);
  }
  // A proxy is often named without a scheme.
  static const BytePattern bare_login(R"((^|[\s='"(,])[\w.%+-]+:[^\s/\\:][^\s]*@()" + kHostPattern +
                                      R"((?:$|[^\w.-])))");
  static const BytePattern escaped_login(R"((?i)(%3A%2F%2F)\S*(%40|@))");
  // It ends before a closing mark, and before the next entry of a list of folders.
  // What is hidden already may since have been taken for a folder.
  static const std::string value = R"((?:TOKEN([/\\])|(?:[:;,.)\]]*[^\s'"`<>:;,.)\]/]|[,.)\]]*/|://)+))";
  static const std::string start =
      "(?:" + kAfterSchemePattern + R"(|\b(?:url:|GET|HEAD|POST|PUT) /|(?:^|[\s='"(])(?:[\w-]+\.)+[a-z]{2,}[:/]))";
  static const BytePattern query("(" + start + R"([^\s?]*\?))" + value);
  static const BytePattern fragment("(" + start + R"([^\s#]*#[\w=&-]*(?i:token|key|secret|password)=))" + value);
  std::string result = without_tokens_in_paths(without_logins(text));
  RE2::GlobalReplace(&result, bare_login, R"(\1LOGIN@\2)");
  RE2::GlobalReplace(&result, escaped_login, R"(\1LOGIN\2)");
  RE2::GlobalReplace(&result, query, R"(\1TOKEN\2)");
  RE2::GlobalReplace(&result, fragment, R"(\1TOKEN\2)");
  return result;
}

std::string without_named_secrets(std::string text) {
  static const std::string name = R"([\w-]*(?:token|secret|passw(?:or)?d|(?:api|access|secret|private)[-_]?key))";
  // Python shows a failed command as a list: '--api-key', '...'.
  static const std::string option = "--" + name + R"((?:\s+|['"],\s*))";
  static const std::string sentence = R"((?:api|access)\s+(?:key|token)(?:\s+\w+)?:\s+|bearer\s+)";
  static const BytePattern named(R"((?i)((?:^|[\s'"({,])(?:)" + name + R"((?:['"]?:\s+|\s?=\s?)|)" + option + "|" +
                                 sentence + R"(|authorization['"]?:\s+['"]?(?:basic|token)\s+)['"]?)[^\s'"]{6,})");
  static const BytePattern given_to_log_in(R"((\blogin(?:\s+|['"],\s*['"]))[\w-]*[A-Za-z0-9]{20}[\w-]*)");
  static const BytePattern user_and_password(
      R"(((?:^|[\s'"])(?:-u|--user|--proxy-user)(?:[\s=]+|['"],\s*)['"]?)[A-Za-z][^\s:'"]*:[^\s'"]+)");
  static const BytePattern by_its_start(
      R"(\b(?:hf_|gh[pousr]_|github_pat_\w+_|glpat-|pypi-|nvapi-|sk-(?:\w+-)*)[A-Za-z0-9]{20}[\w-]*)");
  RE2::GlobalReplace(&text, given_to_log_in, R"(\1TOKEN)");
  RE2::GlobalReplace(&text, user_and_password, R"(\1LOGIN)");
  RE2::GlobalReplace(&text, named, R"(\1TOKEN)");
  RE2::GlobalReplace(&text, by_its_start, "TOKEN");
  return text;
}

}  // namespace whygpu
