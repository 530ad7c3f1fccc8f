#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lib/env/physics.hpp"
#include "lib/robot/calculation.hpp"
#include "lib/scenario/scenario.hpp"

namespace lpcheck {

/// A formula over a run's values.
struct RunCondition {
  /// 1 or 0. A comparison with what is no number never holds.
  Register holds = 0;
  /// By how much it holds: that of the nearest comparison.
  Register margin = 0;
};

struct RobotRequirement {
  /// One of its comparisons, for a picture.
  struct Comparison {
    std::string text;
    Register value = 0;
    Register limit = 0;
  };

  std::string name;
  std::string text;
  std::size_t line = 0;
  /// Otherwise it must hold at some step of its window.
  bool is_always = true;
  /// The steps at which the policy observes, which count from 0 and end with the state at the horizon.
  std::size_t first_step = 0;
  std::size_t last_step = 0;
  double allowed_rate = 0;
  /// With the premise in it.
  RunCondition condition;
  Register meets_premise = 0;
  std::vector<Comparison> comparisons;
  /// If it is a conjunction that must always hold, the margin of each part.
  std::vector<Register> parts;
};

/// A user's robot: a model, and all that its `plant` says, with every name looked up.
struct RobotPlant {
  /// One line of the plant, whose values are all computed before any is stored.
  using Assignment = std::vector<std::pair<PhysicsAddress, Register>>;
  struct Event {
    Register time = 0;
    Assignment changes;
  };
  struct Noise {
    Register place = 0;
    double low = 0;
    double high = 0;
  };
  /// Counted in steps of the physics. With no delay `is_none` is 1, `earlier` is 0, and the sources go straight
  /// through.
  struct Delay {
    Register seconds = 0;
    Register is_none = 0;
    std::vector<Register> sources;
    std::vector<Register> earlier;
  };
  /// Counted in observations. `earlier` has all the sources for each of them, the oldest first.
  struct History {
    std::vector<Register> sources;
    std::vector<Register> earlier;
    bool starts_at_zero = false;
  };

  std::string file;
  PhysicsModel model;
  /// Of the physics, for one action.
  std::size_t substeps = 1;
  /// The actions of a whole run.
  std::size_t steps = 1;
  std::optional<std::size_t> keyframe;

  Calculation calculation;
  /// The registers that are read from the simulation.
  std::map<Register, PhysicsAddress> probes;
  ScenarioSpace space;
  std::vector<Register> parameters;
  std::vector<Noise> noises;
  Register time = 0;
  std::vector<Register> action;
  std::vector<Delay> delays;
  std::vector<History> histories;

  std::vector<Assignment> settings;
  std::vector<Event> events;
  Assignment control;
  bool uses_action = false;
  /// A trace's states are the observation.
  std::vector<Register> observation;
  std::vector<std::string> state_names;
  std::optional<Register> reward;
  std::optional<Register> stops;
  std::vector<RobotRequirement> requirements;

  [[nodiscard]] double period() const { return static_cast<double>(substeps) * model.timestep(); }
};

}  // namespace lpcheck
