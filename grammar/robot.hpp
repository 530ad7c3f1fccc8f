#pragma once

#include <optional>
#include <string>
#include <vector>

#include "grammar/plant.hpp"

/// A plant with a `model`, with its `start` and `observe` lines. It is simulated, and never proved.
namespace lpcheck {

/// A line whose names are not yet looked up, since they are the model's.
struct RobotLine {
  Statement statement;
  /// Those of `observe` and `joints` are lists. The others have one.
  std::vector<syntax::Tokens> values;
};

/// `set PLACE += VALUE` or `at TIME: PLACE += VALUE`.
struct RobotChange {
  Statement statement;
  syntax::Tokens time;
  syntax::Tokens place;
  /// With the place in it, if the sign was `+=` or the like.
  syntax::Tokens value;
};

struct RobotBlock {
  Statement heading;
  /// Each of these three has its value as its one token or expression.
  RobotLine model;
  RobotLine period;
  RobotLine horizon;
  std::vector<PlantLine> varied;
  std::vector<PlantLine> noises;
  std::vector<PlantLine> lets;
  std::vector<RobotChange> settings;
  std::vector<RobotChange> events;
  std::optional<RobotLine> joints;
  std::optional<RobotLine> control;
  std::optional<RobotLine> reward;
  std::optional<RobotLine> stop;
  std::optional<RobotLine> start;
  std::optional<RobotLine> observe;
};

bool has_model(const Program& program);
/// The program must have one. `file` names it in errors.
RobotBlock read_robot(const Program& program, std::string_view file);

}  // namespace lpcheck
