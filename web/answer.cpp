// What the page asks of whygpu. It takes the place of src/main.cpp, and calls the same commands.

#include <sstream>

#include <re2/re2.h>
#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "cli/commands.h"
#include "cli/file_kind.h"
#include "cli/input.h"
#include "cli/replay.h"
#include "manifest/listing.h"

namespace whygpu {
namespace {

std::string first_bytes(const std::string& file, std::size_t most) {
  std::string bytes(most, '\0');
  bytes.resize(static_cast<std::size_t>(open_input(file, "file").read(bytes.data(), std::ssize(bytes)).gcount()));
  return bytes;
}

/// A snapshot may be pasted with a post around it, and then tells more than the post.
bool holds_snapshot(std::string start) {
  std::erase(start, '\0');
  return contains(start, '"' + std::string(kSnapshotFormat) + '"');
}

/// Such as conda's or Docker's. `check -r` says what to do with those that it does not read.
bool is_another_tools_recipe(const std::string& file) {
  static const RE2 kName(R"((?i).*\.(?:toml|lock|ya?ml)|dockerfile|pipfile)");
  return RE2::FullMatch(file, kName);
}

/// A pasted text has no name to tell by. It must read as such a file from end to end, and ask for a GPU package.
bool reads_as_requirements(const std::string& file) try {
  constexpr std::size_t kLargestUnnamed = std::size_t{4} << 20U;
  if (std::filesystem::file_size(typed_path(file)) > kLargestUnnamed) {
    return false;
  }
  const Listing listing = read_listing(file, first_bytes(file, kLargestUnnamed), [](const std::string&) { return ""; });
  return std::ranges::any_of(listing.entries, [](const Entry& entry) { return bears_on_gpu(entry.name); });
} catch (const InputError&) {
  return false;
}

int answer_on_file(const std::string& file, const InspectRequest& machine, const AssumedSystem& system,
                   const Output& output) {
  if (holds_snapshot(first_bytes(file, std::size_t{1} << 16U))) {
    return run_check_from(*read_snapshot(file), {}, output);
  }
  const FileKind kind = kind_of_file(file);
  if (kind == FileKind::requirements || is_another_tools_recipe(file) || reads_as_requirements(file)) {
    const RequirementsRequest request{
        .file = file, .systems = {system.os}, .pythons = {system.python}, .arch = system.arch};
    return run_check_requirements(*open_system(), machine, request, output);
  }
  if (kind == FileKind::script || kind == FileKind::program) {
    throw InputError(InputError::Kind::invalid,
                     std::string("this is a ") + (kind == FileKind::script ? "script" : "program or library") +
                         ", and only the machine that runs it can tell what it lacks. Paste what it printed instead");
  }
  return run_explain(file, output);
}

int answer_question(const nlohmann::json& question, const Output& output) {
  const auto field = [&question](const char* name) { return question.value(name, ""); };
  const InspectRequest machine{.assumed_driver = field("driver"), .assumed_gpu = field("gpu")};
  const AssumedSystem system{.os = field("os"), .arch = field("arch"), .python = field("python")};
  if (question.contains("file")) {
    return answer_on_file(field("file"), machine, system, output);
  }
  return run_versions(*open_system(), machine, {question.at("packages").get<Strings>(), system}, output);
}

std::string failure_json(std::string_view kind, const std::string& message) {
  return json_text({{"schema", kJsonSchema},
                    {"error", {{"kind", kind}, {"message", printable(message)}}},
                    {"exit_code", kExitBadInput}});
}

std::string answer_json(const std::string& question_text) try {
  const auto question = nlohmann::json::parse(question_text);
  const bool markdown = question.value("markdown", false);
  std::ostringstream stream;
  const int exit_code = answer_question(
      question, {.stream = stream, .json = !markdown, .style = Style(), .markdown = markdown, .with_text = true});
  auto answer = markdown ? nlohmann::json{{"markdown", stream.str()}} : nlohmann::json::parse(stream.str());
  answer["exit_code"] = exit_code;
  return answer.dump();
} catch (const InputError& error) {
  return failure_json(error.kind(), error.what());
} catch (const std::bad_alloc&) {
  return failure_json("invalid-input", "out of memory: this is too large for a browser");
}

}  // namespace
}  // namespace whygpu

/// JSON to JSON: a `Question` of types.d.ts, and the command's report with its exit code. It lasts until the next call.
extern "C" const char* whygpu_answer(const char* question) {
  static std::string answer;
  answer = whygpu::answer_json(question);
  return answer.c_str();
}
