#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "lib/env/environment.hpp"

/// Environments that lpcheck does not run itself: a caller's own, and Gymnasium's.
namespace lpcheck {

struct OutsideStep {
  std::vector<double> state;
  std::vector<double> observation;
  Environment::StepResult result;
};

struct OutsideSimulator {
  std::function<OutsideStep(std::uint32_t seed)> reset;
  std::function<OutsideStep(const std::vector<double>& action)> step;
};

struct OutsideSpaces {
  std::string name;
  std::vector<std::string> states;
  std::size_t observations = 0;
  /// Either the number of choices, or the limits of each continuous action.
  std::size_t choices = 0;
  std::vector<double> low;
  std::vector<double> high;
};

/// `open` is called for each environment that is made. Whatever does not keep to the spaces is an InputError.
Task outside_task(const OutsideSpaces& spaces, std::function<OutsideSimulator()> open);

}  // namespace lpcheck
