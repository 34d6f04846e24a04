#include <map>
#include <span>
#include <utility>

#include "snapshot/allow_list.h"
#include "snapshot/questions.h"
#include "snapshot/redaction.h"

namespace whygpu {
namespace {

using stored::Value;

void for_each_text(Value& value, const std::function<void(std::string&)>& visit) {
  if (value.is_string()) {
    visit(value.get_ref<std::string&>());
  } else if (value.is_structured()) {
    for (Value& part : value) {
      for_each_text(part, visit);
    }
  }
}

/// In ASCII, which no editor, terminal or bug tracker spoils.
std::string compact_json(const Value& value) { return value.dump(-1, ' ', true, Value::error_handler_t::replace); }

/// One line for each file, so that the user can read what they are about to send.
std::string snapshot_text(const Value& header, const Value& answers) {
  Strings folders;
  for (const auto& folder : answers.items()) {
    Strings files;
    for (const auto& file : folder.value().items()) {
      files.push_back(fmt::format(" {}:{}", compact_json(file.key()), compact_json(file.value())));
    }
    folders.push_back(fmt::format("{}:{{\n{}}}", compact_json(folder.key()), join(files, ",\n")));
  }
  std::string text = fmt::format("{{\"format\":\"{}\",\"schema\":{},\n", kSnapshotFormat, kSnapshotSchema);
  for (const auto& field : header.items()) {
    text += fmt::format("\"{}\":{},\n", field.key(), compact_json(field.value()));
  }
  return text + "\"answers\":{\n" + join(folders, ",\n") + "}}\n";
}

/// Finds few `parts` that must stay for `works` to hold, given that it does if all stay and does not if none does. It
/// gives up half of them at a time, so each part that must stay costs a few tries, however many there are.
Redaction::Parts parts_that_must_stay(const Redaction::Parts& parts,
                                      const std::function<bool(const Redaction::Parts&)>& works) {
  const Strings all(parts.begin(), parts.end());
  Redaction::Parts kept = parts;
  for (std::vector<std::span<const std::string>> groups{all}; !groups.empty();) {
    const auto group = groups.back();
    groups.pop_back();
    for (const std::string& part : group) {
      kept.erase(part);
    }
    if (!works(kept)) {
      kept.insert(group.begin(), group.end());
      if (group.size() > 1) {
        groups.insert(groups.end(), {group.first(group.size() / 2), group.subspan(group.size() / 2)});
      }
    }
  }
  return kept;
}

class MachineRecorder final : public NamedQuestions<MachineRecorder, Recorder> {
 public:
  explicit MachineRecorder(System& machine) : hider_(with_credentials_hidden(machine)), machine_(*hider_) {}

  Os os() const override { return machine_.os(); }
  bool is_running() const override { return machine_.is_running(); }
  Answer<std::string> text(const std::string& path, std::size_t limit) override { return machine_.text(path, limit); }
  void begin_probe(const ProbeRequest& request) override { machine_.begin_probe(request); }

  template <class T>
  Answer<T> ask(const std::string& subject, const std::string& question, auto ask_machine) {
    // An excerpt may try each line of its file as a path. Those lines are not for the record.
    const bool was_asking = std::exchange(asking_, true);
    Answer<T> answer = ask_machine(machine_);
    asking_ = was_asking;
    if constexpr (std::same_as<T, FileStatus>) {
      answer = answer ? Answer<T>(numbered(*answer)) : answer.gap();
    }
    // Whoever asks would make paths of a title, and those would be recorded too.
    if constexpr (std::same_as<T, Process>) {
      if (answer) {
        Process process = *std::move(answer);
        process.arguments = allowed_arguments(machine_, process);
        answer = std::move(process);
      }
    }
    if (!was_asking && !answers_.contains({subject, question})) {
      answers_[{subject, question}] = answer ? value_of_answer(*answer) : stored::write_gap(answer.gap());
    }
    return answer;
  }

  Result write(const SnapshotHeader& header, const AccountNames& accounts, const Judge& judge) override {
    Value top = stored::write(header);
    Answers answers = answers_;
    leave_out_unlisted_variables(answers);

    Redaction redaction(os(), with_names_from(machine_, header.request.pid, accounts));
    const auto notice = [&redaction](const std::string& text) { redaction.notice(text); };
    for_each_text(top, notice);
    for (auto& [key, value] : answers) {
      // A path that whygpu only guessed at, such as /home/pyvenv.cfg, names nobody.
      notice(value.is_null() ? "" : key.first);
      for_each_text(value, notice);
    }
    const auto text_with = [&](const Redaction::Parts& kept) {
      redaction.keep_parts(kept);
      return redacted_text(top, answers, redaction);
    };
    Result result{text_with({})};
    const Redaction::Parts changed = redaction.changed_parts();
    if (judge && !judge(result.text) && judge(text_with(changed))) {
      const auto kept = parts_that_must_stay(changed, [&](const auto& parts) { return judge(text_with(parts)); });
      result = {text_with(kept), {kept.begin(), kept.end()}};
    }
    return result;
  }

 private:
  using Answers = std::map<std::pair<std::string, std::string>, Value>;

  std::string redacted_text(Value top, Answers answers, Redaction& redaction) const {
    const auto redact = [&redaction](std::string& text) { text = redaction.apply(text); };
    for_each_text(top, redact);
    Value by_folder = Value::object();
    for (auto& answer : answers) {
      // PATH may say %ANN_TOOLS%.
      if (Value* variables = variables_in(answer)) {
        Value renamed = Value::object();
        for (const auto& one : variables->items()) {
          renamed[is_allowed_variable(one.key()) ? one.key() : redaction.apply(one.key())] = one.value();
        }
        *variables = std::move(renamed);
      }
      auto& [key, value] = answer;
      for_each_text(value, redact);
      const std::string subject = redaction.apply(key.first);
      // After its first word, a question may hold a library's name.
      const std::size_t verb = std::min(key.second.find(' '), key.second.size());
      const std::string question = key.second.substr(0, verb) + redaction.apply(key.second.substr(verb));
      const std::size_t name = subject.find_last_of("/\\") + 1;
      by_folder[subject.substr(0, name)][subject.substr(name)][question] = std::move(value);
    }
    top["os"] = stored::write(os());
    top["running"] = is_running();
    top["allowed_variables"] = allowed_variable_names();
    return snapshot_text(top, by_folder);
  }

  static Value value_of_answer(const std::shared_ptr<const Binary>& binary) { return stored::write(*binary); }
  static Value value_of_answer(const auto& value) { return stored::write(value); }

  /// Only whether two files are the same matters, so they are counted off. Zero stays: it means "not known".
  FileStatus numbered(FileStatus status) {
    const std::uint64_t number = numbers_.try_emplace(status.identity, numbers_.size() + 1).first->second;
    status.identity = {0, status.identity.second == 0 ? 0 : number};
    return status;
  }

  /// The variables in an answer about a process, or about those that are saved in the registry. Null for any other.
  static Value* variables_in(Answers::value_type& answer) {
    auto& [key, value] = answer;
    if (stored::read_gap(value)) {
      return nullptr;
    }
    if (key.second.starts_with("process") && value.contains("variables")) {
      return &value["variables"];
    }
    return key.second == "registry values" && key.first.ends_with("\\Environment") ? &value : nullptr;
  }

  void leave_out_unlisted_variables(Answers& answers) const {
    std::vector<Value*> sets;
    for (auto& answer : answers) {
      if (Value* variables = variables_in(answer)) {
        sets.push_back(variables);
      }
    }
    // On Windows, PATH may say %JAVA_HOME%\bin. That value is then a part of PATH.
    Strings named;
    for (bool grew = os() == Os::windows; grew;) {
      const std::size_t known = named.size();
      for (const Value* set : sets) {
        for (const std::string& name : variables_named_in(allowed_variables(set->get<Variables>(), named))) {
          add_once(named, name);
        }
      }
      grew = named.size() > known;
    }
    for (Value* set : sets) {
      *set = allowed_variables(set->get<Variables>(), named);
    }
  }

  std::unique_ptr<System> hider_;
  System& machine_;
  Answers answers_;
  std::map<std::pair<std::uint64_t, std::uint64_t>, std::uint64_t> numbers_;
  bool asking_ = false;
};

}  // namespace

std::unique_ptr<Recorder> start_recording(System& machine) { return std::make_unique<MachineRecorder>(machine); }

}  // namespace whygpu
