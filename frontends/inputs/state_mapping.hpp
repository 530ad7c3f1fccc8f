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

/// A network's inputs as a function of states.
struct BoundInputs {
  ObservationMap map;
  /// The map as `--observation` would take it.
  std::string text;
  /// The file's, with what feeds each input.
  Binding binding;
};

/// `states` are those of `mapping.states`, or else the candidates in their default order; with none, they are those
/// that the observation uses. Inputs take the states that are named after them, and the rest in order. Candidates that
/// no input takes are left out only if all inputs are named. It is an InputError if they do not fit the network.
BoundInputs bind_inputs(const PolicyFile& file, std::vector<std::string> states, const StateMapping& mapping);

/// For a policy that a task's own observation drives. It is an InputError if its inputs or its action do not fit.
Binding bind_to_task(const PolicyFile& file, const Task& task);

/// The value of `--box`, as `x=-1:1,y=0:2,z=0.5`. A range without a name is for all other states.
class BoxOption {
 public:
  explicit BoxOption(const std::string& text);
  /// In the order written.
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }
  [[nodiscard]] bool covers_all() const { return ranges_.contains(""); }
  /// Both its ends are finite.
  [[nodiscard]] std::optional<Interval> range(const std::string& name) const;
  /// Throws an InputError for a name that is not among the states.
  void require_among(std::span<const std::string> states) const;

 private:
  std::vector<std::string> names_;
  std::map<std::string, Interval> ranges_;
};

/// z0, z1, ...
std::vector<std::string> numbered_names(std::string_view prefix, std::size_t count);

}  // namespace lpcheck
