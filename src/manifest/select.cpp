#include "manifest/select.h"

#include <set>

#include "packaging/marker.h"

namespace whygpu {
namespace {

std::string machine_name(const Target& target) {
  if (target.os == Os::windows) {
    return target.arch == Arch::aarch64 ? "ARM64" : "AMD64";
  }
  return arch_name(target.arch);
}

MarkerVariables variables_of_target(const Target& target) {
  const bool windows = target.os == Os::windows;
  const std::string python = target.python.value().first(2).text();
  return {{"os_name", windows ? "nt" : "posix"},
          {"sys_platform", windows ? "win32" : "linux"},
          {"platform_system", windows ? "Windows" : "Linux"},
          {"platform_machine", machine_name(target)},
          {"platform_python_implementation", "CPython"},
          {"implementation_name", "cpython"},
          {"python_version", python},
          // Its last patch, whichever that is.
          {"python_full_version", python + ".99"}};
}

class Selector {
 public:
  Selector(const Listing& listing, const Target& target, const Strings& lists)
      : listing_(listing), variables_(variables_of_target(target)), lists_(lists.begin(), lists.end()) {
    lists_.insert(listing.default_lists.begin(), listing.default_lists.end());
    name_lists_in_markers();
    take_in_other_lists();
  }

  Selection run() {
    Selection selection{.editable = listing_.editable};
    if (!listing_.systems.empty() &&
        std::ranges::none_of(listing_.systems, [this](const auto& one) { return holds(one); })) {
      selection.is_for_other_systems = true;
      return selection;
    }
    std::vector<std::optional<std::set<std::string>>> reached = follow_needs();
    for (std::size_t at = 0; at < reached.size(); ++at) {
      const Entry& entry = listing_.entries[at];
      if (const auto& extras = reached[at]; extras && entry.role != Entry::Role::project) {
        Entry& taken = selection.entries.emplace_back(entry);
        taken.extras.assign(extras->begin(), extras->end());
      }
    }
    bind_sources(selection);
    std::ranges::copy_if(selection.entries, std::back_inserter(selection.editable.declarations),
                         [](const Entry& one) { return one.form != Declaration::Form::fixed || one.place.end > 0; });
    for (const auto& [name, in_markers] : listing_.lists) {
      append(selection.other_lists, lists_.contains(name) ? Strings() : Strings{name});
    }
    return selection;
  }

 private:
  void name_lists_in_markers() {
    Strings names;
    for (const std::string& list : lists_) {
      const auto known = listing_.lists.find(list);
      names.push_back(known != listing_.lists.end() ? known->second : list);
    }
    variables_["extra"] = variables_["extras"] = variables_["dependency_groups"] = join(names, "\n");
    answers_.clear();
  }

  /// A lock repeats a few markers many times.
  bool holds(const std::string& marker) {
    const auto [answer, is_new] = answers_.try_emplace(marker, true);
    if (is_new && !marker.empty()) {
      answer->second = evaluate_marker(marker, variables_) != Truth::no;
    }
    return answer->second;
  }

  bool is_asked(const Entry& entry) {
    const auto is_chosen = [this](const std::string& list) { return lists_.contains(list); };
    return entry.role != Entry::Role::needed && (entry.lists.empty() || std::ranges::any_of(entry.lists, is_chosen)) &&
           holds(entry.marker);
  }

  void take_in_other_lists() {
    constexpr int kDeepest = 20;
    for (int depth = 0, before = -1; depth < kDeepest && before < std::ssize(lists_); ++depth) {
      before = static_cast<int>(lists_.size());
      for (const Entry& entry : listing_.entries) {
        if (entry.role == Entry::Role::project && is_asked(entry)) {
          lists_.insert(entry.extras.begin(), entry.extras.end());
        }
      }
      name_lists_in_markers();
    }
  }

  /// For each entry that is installed, the extras that are asked of it.
  std::vector<std::optional<std::set<std::string>>> follow_needs() {
    std::vector<std::optional<std::set<std::string>>> reached(listing_.entries.size());
    std::vector<std::pair<std::size_t, std::string>> to_follow;
    const auto reach = [&](std::size_t at, const auto& extras) {
      auto& known = reached[at];
      if (!known) {
        known.emplace();
        to_follow.emplace_back(at, "");
      }
      for (const std::string& extra : extras) {
        if (known->insert(extra).second) {
          to_follow.emplace_back(at, extra);
        }
      }
    };
    for (std::size_t at = 0; at < reached.size(); ++at) {
      if (const Entry& entry = listing_.entries[at]; is_asked(entry)) {
        reach(at, entry.extras);
        reach(at, entry.role == Entry::Role::project && !entry.needs.empty() ? lists_ : std::set<std::string>());
      }
    }
    while (!to_follow.empty()) {
      const auto [at, extra] = to_follow.back();
      to_follow.pop_back();
      for (const Entry::Need& need : listing_.entries[at].needs) {
        if (need.only_with == extra && holds(need.marker)) {
          reach(need.entry, need.extras);
        }
      }
    }
    return reached;
  }

  void bind_sources(Selection& selection) {
    std::map<std::string, const Source*> holding;
    for (const Source& source : listing_.sources) {
      const Editable::Binding& binding = source.binding;
      const std::string list = binding.extra + binding.group;
      if (holds(binding.marker) && (list.empty() || lists_.contains(list))) {
        holding.try_emplace(source.package, &source);
      } else if (holds(binding.marker) && source.package == "torch") {
        add_once(selection.editable.lists_with_builds, list);
      } else if (list.empty()) {
        selection.editable.bindings_elsewhere.emplace(source.package, binding);
      }
    }
    for (const auto& [name, opening] : listing_.more_sources) {
      selection.editable.bindings[name] = holding.contains(name) ? holding[name]->binding : Editable::Binding{opening};
    }
    for (Entry& entry : selection.entries) {
      if (const auto found = holding.find(entry.name); found != holding.end()) {
        const Source& source = *found->second;
        const auto* index = first_where(listing_.editable.indexes, [&source](const Editable::Index& one) {
          return !one.name.empty() && one.name == source.binding.index;
        });
        entry.index = index != nullptr ? index->url : source.binding.index;
        entry.address = source.address.empty() ? entry.address : source.address;
      }
    }
  }

  const Listing& listing_;
  MarkerVariables variables_;
  std::set<std::string> lists_;
  std::map<std::string, bool> answers_;
};

}  // namespace

Selection select_entries(const Listing& listing, const Target& target, const Strings& lists) {
  return Selector(listing, target, lists).run();
}

bool wheel_fits(const WheelName& wheel, const Target& target) {
  constexpr int kNewestGlibc = 99;
  const std::string platform =
      target.os == Os::windows ? "win_" + lower(machine_name(target)) : "linux_" + machine_name(target);
  const auto fits_python = [&](const Version& python) {
    return wheel.tags.fit({python, target.free_threaded, platform, target.glibc.value_or(Version{2, kNewestGlibc})});
  };
  if (target.python) {
    return fits_python(*target.python);
  }
  return std::ranges::any_of(wheel.tags.pythons, [&](const std::string& tag) {
    return tag.size() >= 3 && fits_python({3, Version::of(tag.substr(3))[0]});
  });
}

}  // namespace whygpu
