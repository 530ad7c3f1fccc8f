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
#include "lib/model/bound_inputs.hpp"

namespace lpcheck {

/// How states become the network's input. What is left out comes from the policy's environment if that is known;
/// otherwise the states are the input.
struct StateMapping {
  std::optional<std::string> states;
  std::optional<std::string> observation;
};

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

}  // namespace lpcheck
