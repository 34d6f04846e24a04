// What the page asks of whygpu. It takes the place of src/main.cpp, and calls the same commands.

#include <sstream>

#include <nlohmann/json.hpp>

#include "base/input_error.h"
#include "cli/commands.h"
#include "cli/file_kind.h"
#include "cli/input.h"
#include "cli/replay.h"

namespace whygpu {
namespace {

/// A snapshot may be pasted with a post around it, and then tells more than the post.
bool holds_snapshot(const std::string& file) {
  std::string start(std::size_t{1} << 16, '\0');
  open_input(file, "file").read(start.data(), static_cast<std::streamsize>(start.size()));
  std::erase(start, '\0');
  return contains(start, '"' + std::string(kSnapshotFormat) + '"');
}

void answer_on_file(const std::string& file, const Output& output) {
  if (holds_snapshot(file)) {
    run_check_from(*read_snapshot(file), {}, output);
    return;
  }
  const FileKind kind = kind_of_file(file);
  if (kind == FileKind::script || kind == FileKind::program) {
    throw InputError(InputError::Kind::invalid,
                     std::string("this is a ") + (kind == FileKind::script ? "script" : "program or library") +
                         ", and only the machine that runs it can tell what it lacks. Paste what it printed instead");
  }
  run_explain(file, output);
}

void answer_question(const Json& question, std::ostream& stream) {
  const auto field = [&question](const char* name) { return question.value(name, ""); };
  const bool markdown = question.value("markdown", false);
  const Output output{.stream = stream, .json = !markdown, .style = Style(), .markdown = markdown, .with_text = true};
  const InspectRequest machine{.assumed_driver = field("driver"), .assumed_gpu = field("gpu")};
  if (question.contains("file")) {
    answer_on_file(field("file"), output);
    return;
  }
  run_versions(*open_system(), machine,
               {.framework = field("packages"),
                .assumed_os = field("os"),
                .assumed_arch = field("arch"),
                .assumed_python = field("python")},
               output);
}

std::string failure_json(std::string_view kind, const std::string& message) {
  return json_text({{"schema", kJsonSchema}, {"error", {{"kind", kind}, {"message", printable(message)}}}});
}

std::string answer_json(const std::string& question_text) try {
  const Json question = Json::parse(question_text);
  std::ostringstream stream;
  answer_question(question, stream);
  return question.value("markdown", false) ? json_text({{"markdown", stream.str()}}) : stream.str();
} catch (const InputError& error) {
  return failure_json(error.kind(), error.what());
} catch (const std::bad_alloc&) {
  return failure_json("invalid-input", "out of memory: this is too large for a browser");
}

}  // namespace
}  // namespace whygpu

/// JSON to JSON: a `Question` of site/types.d.ts, and the command's report or error. It lasts until the next call.
extern "C" const char* whygpu_answer(const char* question) {
  static std::string answer;
  answer = whygpu::answer_json(question);
  return answer.c_str();
}
