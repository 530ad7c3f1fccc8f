#pragma once

#include <string>
#include <vector>

#include "frontends/report/json.hpp"
#include "lib/logic/program.hpp"

/// Rules in the forms that the page's script draws. A variable is its position among `variables`.
namespace lpcheck {

/// As ["and", ...], ["or", ...], or [[[variable, coefficient], ...], constant, holds if negative, holds if positive].
Json drawable(const Formula& flat, const std::vector<std::string>& variables);

/// As {variable: [low, high]}, with null for an open end. It is null unless the formula is a box with a state in it.
Json drawable_box(const Formula& formula, const std::vector<std::string>& variables);

/// A neuron's rules as boxes in which sums of states are further variables. The rules of a calibrated neuron share
/// their sums, so each is written once.
class SumBoxes {
 public:
  explicit SumBoxes(const std::vector<std::string>& variables) : variables_(variables) {}

  /// As drawable_box(). It is null unless the formula is a conjunction of inequalities.
  [[nodiscard]] Json box_of(const Formula& formula);
  /// Each as [[variable, coefficient], ...]. They are numbered on from the last variable.
  [[nodiscard]] Json sums() const;

 private:
  using Sum = std::vector<std::pair<std::size_t, double>>;

  /// The number of the variable that is the sum divided by the given factor.
  std::pair<std::size_t, double> variable_for(const Sum& sum);

  const std::vector<std::string>& variables_;
  std::vector<Sum> sums_;
};

}  // namespace lpcheck
