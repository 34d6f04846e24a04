#include <any>
#include <set>
#include <unordered_map>

#include "base/input_error.h"
#include "snapshot/allow_list.h"
#include "snapshot/post.h"
#include "snapshot/questions.h"

namespace whygpu {
namespace {

[[noreturn]] void refuse_snapshot(const std::string& name, const std::string& why) {
  throw InputError(InputError::Kind::invalid, name + " " + why);
}

class Replayer final : public NamedQuestions<Replayer, Snapshot> {
 public:
  Replayer(stored::Value record, std::string name) : record_(std::move(record)), name_(std::move(name)) {
    reading("its header", [this] {
      header_ = stored::read<SnapshotHeader>(record_);
      os_ = stored::read<Os>(record_.at("os"));
      running_ = stored::read<bool>(record_.at("running"));
      recorded_variables_ = stored::read<Strings>(record_.at("allowed_variables"));
      for (const auto& [folder, files] : members(record_.at("answers"))) {
        for (const auto& [file, answers] : members(files)) {
          subjects_[folder + file].answers = &members(answers);
        }
      }
    });
  }

  Os os() const override { return os_; }
  bool is_running() const override { return running_; }
  const SnapshotHeader& header() const override { return header_; }
  Answer<std::string> text(const std::string& path, std::size_t /*limit*/) override { return lacks(path, "text"); }

  Strings not_recorded() const override {
    Strings phrases(not_recorded_.begin(), not_recorded_.end());
    for (const std::string& variable : allowed_variable_names()) {
      if (!has(recorded_variables_, variable)) {
        phrases.push_back("the variable " + variable);
      }
    }
    return phrases;
  }

  template <class T>
  Answer<T> ask(const std::string& subject, const std::string& question, auto /*ask_machine*/) {
    const auto known = subjects_.find(subject);
    if (known == subjects_.end()) {
      return lacks(subject, question);
    }
    const auto found = known->second.answers->find(question);
    if (found == known->second.answers->end()) {
      return lacks(subject, question);
    }
    const stored::Value& value = found->second;
    if (const auto gap = stored::read_gap(value)) {
      return *gap;
    }
    // The loader's model asks for the same files again and again.
    std::any& kept = known->second.decoded[&value];
    if (!kept.has_value()) {
      reading(describe(subject, question), [&] { kept = decode<T>(value); });
    }
    return std::any_cast<const Answer<T>&>(kept);
  }

 private:
  struct Subject {
    const stored::Value::object_t* answers = nullptr;
    std::map<const stored::Value*, std::any> decoded;
  };

  static const stored::Value::object_t& members(const stored::Value& value) {
    return value.get_ref<const stored::Value::object_t&>();
  }

  static std::string describe(const std::string& subject, const std::string& question) {
    return subject.empty() ? question : fmt::format("{} ({})", subject, question);
  }

  template <class T>
  static Answer<T> decode(const stored::Value& value) {
    if constexpr (std::same_as<T, std::shared_ptr<const Binary>>) {
      return std::make_shared<const Binary>(stored::read<Binary>(value));
    } else {
      return stored::read<T>(value);
    }
  }

  void reading(const std::string& what, const std::function<void()>& read) const {
    try {
      read();
      return;
    } catch (const stored::Value::exception&) {
    } catch (const std::invalid_argument&) {
    }
    refuse_snapshot(name_, "is damaged, in " + what);
  }

  Gap lacks(const std::string& subject, const std::string& question) {
    constexpr std::size_t kMostBytes = 64 << 20;
    if (const auto [phrase, is_new] = not_recorded_.insert(describe(subject, question)); is_new) {
      not_recorded_bytes_ += sizeof(std::string) + phrase->size();
    }
    if (not_recorded_bytes_ > kMostBytes) {
      refuse_snapshot(name_, "is damaged: it leads to far more paths than it has answers for");
    }
    return Gap::not_recorded;
  }

  stored::Value record_;
  std::string name_;
  SnapshotHeader header_;
  Os os_ = Os::linux;
  bool running_ = true;
  Strings recorded_variables_;
  std::unordered_map<std::string, Subject> subjects_;
  std::set<std::string> not_recorded_;
  std::size_t not_recorded_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Snapshot> open_snapshot(std::string text, const std::string& name) {
  return std::make_unique<Replayer>(snapshot_in(std::move(text), name), name);
}

}  // namespace whygpu
