#pragma once

#include <list>

#include "system/system.h"

namespace whygpu {

/// Adds the probe to a machine. A `Child` starts when it is made, and is killed when it goes. Its `answer` waits until
/// the time is up at most, and is nothing if it did not get as far as the driver.
template <class Machine, class Child>
class ProbingSystem final : public Machine {
 public:
  using Machine::Machine;

  void begin_probe(const ProbeRequest& request) override {
    if (this->is_running() && find(request) == children_.end()) {
      children_.emplace_back(request);
    }
  }

  Answer<Probe> probe(const ProbeRequest& request) override {
    begin_probe(request);
    const auto child = find(request);
    if (child == children_.end()) {
      return Gap::not_recorded;
    }
    const std::optional<Probe> answer = child->answer();
    children_.erase(child);
    return answer ? Answer<Probe>(*answer) : Gap::not_recorded;
  }

 private:
  typename std::list<Child>::iterator find(const ProbeRequest& request) {
    return std::ranges::find(children_, request, &Child::request);
  }

  std::list<Child> children_;
};

}  // namespace whygpu
