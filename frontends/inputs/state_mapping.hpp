#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "frontends/formats/stored/policy_file.hpp"
#include "grammar/observation.hpp"
#include "lib/env/environment.hpp"
#include "lib/logic/interval.hpp"

namespace lpcheck {

/// How states become the network's input. What is left out comes from the policy's environment if that is known;
/// otherwise the states are the input.
struct StateMapping {
  std::optional<std::string> states;
  std::optional<std::string> observation;
};

/// The task that a policy was trained in; null if that is not one of ours.
const Task* known_task(const Policy& policy);
/// Whether its input is an image, which the state alone does not give.
bool sees_images(const Policy& policy);

/// The value of `--box`, as `x=-1:1,y=0:2,z=0.5`. A range without a name is for all other states. The word `trace`
/// accepts the ranges that a log has for the rest.
class BoxOption {
 public:
  explicit BoxOption(const std::string& text);
  /// In the order written.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool covers_all() const { return ranges_.contains(""); }
  [[nodiscard]] bool accepts_trace() const { return accepts_trace_; }
  /// Both its ends are finite.
  [[nodiscard]] std::optional<Interval> range(const std::string& name) const;
  /// Throws an InputError for a name that is not among the states.
  void require_among(std::span<const std::string> states) const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, Interval> ranges_;
  bool accepts_trace_ = false;
};

/// z0, z1, ...
std::vector<std::string> numbered_names(std::string_view prefix, std::size_t count);

}  // namespace lpcheck
