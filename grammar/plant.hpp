#pragma once

#include "grammar/expression.hpp"
#include "grammar/statements.hpp"

/// `plant { ... }` and `start FORMULA`.
namespace lpcheck {

/// A line of a plant that defines a name, or a state's motion. The names in it are not yet looked up.
struct PlantLine {
  syntax::Token name;
  syntax::Tokens value;
  /// Of a noise, in place of a value.
  Interval range;
  Statement statement;
};

struct PlantBlock {
  /// Nothing for a plant that goes in steps.
  std::optional<Rational> period;
  std::vector<PlantLine> noises;
  std::vector<PlantLine> lets;
  /// One for each state: in the order of the `state` lines, or else as written.
  std::vector<PlantLine> equations;

  [[nodiscard]] std::vector<std::string> states() const;
  /// The states, then the noises and the lets.
  [[nodiscard]] std::vector<std::string> names() const;
};

/// Nothing if the program has none. `file` names it in errors.
std::optional<PlantBlock> read_plant(const Program& program, std::string_view file);
void check_plant(const Program& program, std::string_view file);

/// Nothing if the program has none. With `states`, any other name is an InputError.
std::optional<Formula> read_start(const Program& program, std::string_view file,
                                  std::span<const std::string> states = {});
void check_start(const Program& program, std::string_view file);

}  // namespace lpcheck
