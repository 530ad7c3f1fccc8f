#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "grammar/statements.hpp"

/// `require NAME: [near(RADIUS) | always|eventually [WINDOW]] [PREMISE =>] CONCLUSION`.
namespace lpcheck {

class Definitions;

/// When, along every trajectory of a plant, a requirement must hold.
struct Timing {
  bool is_always = true;
  Rational from;
  /// Nothing if the window has no end.
  std::optional<Rational> to;
  /// The share of a simulated robot's runs in which it may fail.
  Rational allowed_rate;
};

/// A requirement whose names are not yet looked up.
struct Requirement {
  std::string name;
  /// What follows the colon.
  std::string text;
  Statement statement;
  /// Empty if there is no `=>`.
  std::vector<syntax::Token> premise;
  std::vector<syntax::Token> conclusion;
  /// Nothing for a requirement about one step. With it, the formulas need not be linear.
  std::optional<Timing> timing;
  /// If it is only about the states within so many standard deviations of a recorded one.
  std::optional<Rational> near;

  [[nodiscard]] std::size_t line() const { return statement.source.line; }
  /// The variables that it names itself, without those of the rules that it names. It must be written out.
  [[nodiscard]] std::vector<std::string> variables() const;
};

/// In the order of the file, which `file` names in errors.
std::vector<Requirement> read_requirements(const Program& program, std::string_view file);
void check_requirements(const Program& program, std::string_view file);

/// Without vectors or the names that `let` gives.
Requirement written_out(Requirement requirement, const Definitions& definitions, std::string_view file);

struct Implication {
  Formula premise;
  Formula conclusion;
};

/// A written-out requirement over `variables`, with the formula of a rule of `rules` in place of each `z0[1]`. Any
/// other name is an InputError that shows the line. `source_of_rules` is what the user can give rules with, if there
/// are none.
Implication resolve(const Requirement& requirement, std::span<const std::string> variables, const Program& rules,
                    std::string_view file, std::string_view source_of_rules);

}  // namespace lpcheck
