#include "lib/effects/drivers.hpp"

#include <algorithm>
#include <cmath>

#include "lib/model/bound_policy.hpp"
#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

bool ends_in_argmax(const Policy& policy) { return policy.graph.nodes()[policy.action].op == Operator::kArgMax; }

SplitPolicy split_for_drivers(const PolicyFile& file, const std::optional<BoundInputs>& inputs) {
  // One neuron seldom changes a choice, but each moves the scores behind it.
  Policy policy = file.policy;
  if (ends_in_argmax(policy)) policy.action = policy.graph.nodes()[policy.action].operands.front();
  if (inputs) return {policy, inputs->observer, inputs->observation};
  if (!responses_decide_action(policy)) {
    refuse("the action of {} depends on more than the responses of layer {}; give the state too", file.name,
           quote(file.binding.layer));
  }
  return {policy, Graph(policy.graph.inputs()), Graph::kInputNode};
}

std::vector<std::vector<Silenced>> each_at_zero(std::size_t neurons) {
  std::vector<std::vector<Silenced>> sets;
  sets.reserve(neurons);
  for (std::size_t n = 0; n < neurons; ++n) sets.push_back({{n, 0}});
  return sets;
}

std::vector<double> finite_output(std::vector<double> output) {
  require_finite_outputs(output);
  return output;
}

/// Networks compute in float32, so further digits would be noise.
double float32_digits(double value) {
  const bool fits = std::abs(value) <= std::numeric_limits<float>::max();
  return fits ? widen_by_decimal(static_cast<float>(value)) : value;
}

}  // namespace

DriverFinder::DriverFinder(const ProgramFile& file, const PolicyFile& policy, const std::optional<BoundInputs>& inputs)
    : acting_(acting_policy(policy)),
      ends_in_argmax_(ends_in_argmax(policy.policy)),
      binding_(inputs ? inputs->binding : policy.binding),
      states_(inputs ? inputs->states : std::vector<std::string>()),
      positions_(layer_positions(file, binding_)),
      names_(numbered_names("z", binding_.neurons)),
      neurons_(binding_.neurons),
      split_(split_for_drivers(policy, inputs)),
      copies_(split_, each_at_zero(binding_.neurons)) {
  for (std::size_t n = 0; n < positions_.size(); ++n) {
    const std::optional<std::size_t> position = positions_[n];
    if (!position) continue;
    names_[*position] = file.program.neurons[n].name;
    neurons_[*position] = n;
  }
  const auto missing = static_cast<std::size_t>(std::ranges::count(neurons_, std::optional<std::size_t>()));
  if (missing == 0 || inputs) return;
  const std::string shortfall = fmt::format("{} has {} of the {} of layer {}", file.name, neurons_.size() - missing,
                                            counted(neurons_.size(), "neuron"), quote(binding_.layer));
  refuse("{}, so its responses do not decide the action; give the state too", shortfall);
}

DrivenAction DriverFinder::step(std::size_t row, std::size_t count) {
  copies_.step(row);
  copies_.share_intact_memory();
  const std::vector<double> output = finite_output(copies_.intact_output());
  const auto choice = static_cast<double>(std::ranges::max_element(output) - output.begin());
  DrivenAction found{acting_.action_for(ends_in_argmax_ ? std::vector{choice} : output), output};
  for (std::size_t n = 0; n < names_.size(); ++n) {
    DrivenAction::Driver driver{names_[n], neurons_[n], copies_.response(n), finite_output(copies_.silenced_output(n))};
    for (std::size_t a = 0; a < output.size(); ++a) {
      driver.shifts[a] = output[a] - driver.shifts[a];
      driver.effect += std::abs(driver.shifts[a]) / static_cast<double>(output.size());
    }
    found.drivers.push_back(std::move(driver));
  }
  std::ranges::stable_sort(found.drivers, std::greater(), &DrivenAction::Driver::effect);
  found.drivers.resize(std::min(count, found.drivers.size()));

  const auto shorten = [](std::vector<double>& values) {
    std::ranges::transform(values, values.begin(), float32_digits);
  };
  shorten(found.action);
  shorten(found.output);
  for (DrivenAction::Driver& driver : found.drivers) {
    require_finite_outputs({&driver.response, 1});
    shorten(driver.shifts);
    driver.response = float32_digits(driver.response);
    driver.effect = float32_digits(driver.effect);
  }
  return found;
}

}  // namespace lpcheck
