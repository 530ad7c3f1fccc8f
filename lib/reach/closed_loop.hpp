#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/network/graph.hpp"
#include "lib/reach/expressions.hpp"

/// What a policy and a plant do together, from a set of starts. docs/verifier.md tells how it is proved.
namespace lpcheck::reach {

/// Differential or difference equations. Their variables are the states, then the noises, then the controller's
/// outputs.
struct Plant {
  Expressions expressions;
  /// For each state, its derivative or its next value.
  std::vector<Expr> dynamics;
  /// How long an output is held. Nothing for a plant that goes in steps.
  std::optional<Rational> period;
  /// Each may take any value of its closed range at any time.
  std::vector<Interval> noises;
  /// What formulas may mention. A state's name stands for its variable, or for that wrapped if it is an angle.
  std::map<std::string, Expr> names;

  [[nodiscard]] std::size_t states() const { return dynamics.size(); }
  [[nodiscard]] std::size_t first_output() const { return states() + noises.size(); }
  [[nodiscard]] bool is_constant(std::size_t state) const {
    const Expressions::Node& change = expressions[dynamics[state]];
    return period ? expressions.is_number(dynamics[state]) && change.number.sign() == 0
                  : change.kind == Expressions::Kind::kVariable && change.left == state;
  }
};

/// One step of a policy, as a graph without memory.
struct Controller {
  /// Its inputs are what it senses, then its memory.
  Graph graph;
  /// These depend on no output.
  std::vector<Expr> sensed;
  /// What the plant and the requirement read: actions, and perhaps responses.
  std::vector<Slot> outputs;
  /// The memory starts at zero.
  std::vector<Slot> next_memory;
  /// Further values that a counterexample lists.
  std::vector<Slot> recorded;

  [[nodiscard]] std::size_t memory() const { return next_memory.size(); }
};

struct ClosedLoop {
  Plant plant;
  Controller controller;
  /// It names the states, in order.
  StateBox start;
  /// What a start must satisfy besides.
  Formula start_condition;

  [[nodiscard]] std::size_t variables() const { return plant.first_output() + controller.outputs.size(); }
  /// Whether only the state's wrapped value matters.
  [[nodiscard]] bool is_angle(std::size_t state) const {
    return plant.expressions[plant.names.at(start.names()[state])].kind == Expressions::Kind::kWrap;
  }
};

/// A claim about every trajectory.
struct Property {
  enum class Kind : std::uint8_t { kAlways, kEventually };

  Kind kind = Kind::kAlways;
  /// The closed window of time, in seconds or in whole steps. It need not end.
  Rational from;
  std::optional<Rational> to;
  Formula formula;
  /// The names that tubes and trajectories give values for.
  std::vector<std::string> shown;

  /// What a trajectory that breaks it satisfies.
  [[nodiscard]] Property opposite() const {
    return {kind == Kind::kAlways ? Kind::kEventually : Kind::kAlways, from, to, negation(formula), shown};
  }
};

/// The most periods or steps to the end of a window.
inline constexpr int kMostPeriods = 1'000'000;

/// One point of a trajectory.
struct Moment {
  double time = 0;
  /// Whether the controller acts now.
  bool is_control_instant = true;
  std::vector<double> shown;
  /// In a counterexample: the controller's inputs, its outputs and its recorded values at the last control instant.
  std::vector<double> inputs;
  std::vector<double> outputs;
  std::vector<double> recorded;
};
using Trajectory = std::vector<Moment>;

}  // namespace lpcheck::reach
