#pragma once

#include "grammar/plant.hpp"
#include "lib/reach/closed_loop.hpp"

namespace lpcheck {

/// Looks up the names in a plant's lines, and in whatever else is written over them.
class PlantEquations {
 public:
  /// The actions become the controller's first outputs, and a response becomes one when it is first named. An unknown
  /// name is an InputError that shows its line in `file`.
  PlantEquations(const PlantBlock& block, std::string_view file, const std::vector<std::string>& actions,
                 std::vector<std::string> responses);

  [[nodiscard]] const reach::Plant& plant() const { return plant_; }
  [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_; }

  /// These throw a syntax::Fault for an unknown name.
  reach::Expr named(const syntax::Token& name);
  reach::Expr expression(std::span<const syntax::Token> tokens);
  /// Gives a name to a part of a formula: its own text, in `line`.
  std::string name_part(std::span<const syntax::Token> part, std::string_view line);
  /// The same for a sum of what has names already.
  std::string name_sum(const Linear& sum);

 private:
  std::string define(std::string name, reach::Expr value);
  reach::Expr add_output(const std::string& name);

  reach::Plant plant_;
  std::vector<std::string> outputs_;
  std::vector<std::string> responses_;
  std::vector<std::string> lets_;
};

/// The `plant` and the `start` of one of our environments, as `.lp` text. It is an InputError if it has none.
std::string_view bundled_plant(const std::string& environment);

}  // namespace lpcheck
