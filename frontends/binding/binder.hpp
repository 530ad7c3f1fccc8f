#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/state_mapping.hpp"
#include "frontends/binding/trace_source.hpp"
#include "frontends/formats/stored/program_file.hpp"

/// The one place where a policy is tied to states, to a program's neurons and to a log. Every command gets the same
/// binding from the same inputs, and whatever had to be guessed is noted as an assumption.
namespace lpcheck {

/// A policy, with what the user said of it.
struct NetworkRequest {
  PolicyFile policy;
  StateMapping mapping;
  /// As BoxOption reads it.
  std::optional<std::string> box;
  /// Limits what is said of a recurrent policy to so many steps after a reset.
  std::optional<std::size_t> history;
  /// The columns of a log that hold its actions, or `none` or `unlogged`. By default they are found by their usual
  /// names.
  std::optional<std::string> action_columns;
  bool is_layer_named = false;
  /// A box that a project lends lists the states in no order that the user chose.
  bool box_gives_order = true;

  /// As a policy that lpcheck made does. Other actions in a log can then only mean that another policy drove it.
  [[nodiscard]] bool reads_states_by_name() const {
    return !policy.onnx && !mapping.states && !mapping.observation &&
           (known_task(policy.policy) != nullptr || policy.rules);
  }
  /// Whether the user says that something else drove the log.
  [[nodiscard]] bool disowns_log() const { return action_columns == "none"; }
  /// Whether the user says that the policy drove the log, although its actions are not there.
  [[nodiscard]] bool vouches_for_log() const { return action_columns == "unlogged"; }
};

/// What else is known where a policy is to be bound.
struct BindingContext {
  /// How the log's own responses and actions are compared with the policy's.
  enum class Comparison : std::uint8_t {
    kSample,
    kEveryStep,
    kByCaller,  ///< the log can be read only once, so the caller puts a LogEvidence in its own pass
  };

  /// Its `observe` and `state` lines say what feeds the policy, and its neurons are matched with the layer's.
  const ProgramFile* program = nullptr;
  const Trace* log = nullptr;
  Comparison comparison = Comparison::kSample;
  /// Whether only the log's states matter, so that other actions than the policy's are worth no more than a warning.
  bool takes_any_driver = false;
  /// In a closed loop: the plant's states, and all that an observation may name.
  std::vector<std::string> plant_states;
  std::vector<std::string> plant_names;
};

/// The inputs are the first there are of: the request's observation, the program's `observe` line, the request's
/// states, the task's, those that the model's metadata names, the program's or the plant's, those that the box names,
/// and a guess from the log's columns. It is an InputError if they do not fit.
BoundInputs bind_policy(const NetworkRequest& request, const BindingContext& context = {});

/// The policy as it acts in a task, which then gives it states and an observation, unless `is_observed_otherwise`. It
/// is an InputError if they do not fit.
PolicyFile in_task(PolicyFile file, const Task& task, bool is_observed_otherwise = false);
/// For a policy that a simulator's own observation drives. It is an InputError if its inputs or its action do not fit.
Binding bind_to_task(const PolicyFile& file, const Task& task);

/// It is an InputError if the policy is recurrent and steps of the log would be left out before it has seen them.
void require_every_step(const PolicyFile& policy, const TraceSource& source);
/// A log that the policy is to be run on.
Trace open_log(const PolicyFile& policy, const TraceSource& source, const Program& program = {},
               Passes passes = Passes::kSeveral);

}  // namespace lpcheck
