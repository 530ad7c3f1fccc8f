// Nothing here needs to be exact, since the shielded file is proved afterwards like any other.
#include "solver/repair/shield_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "grammar/names.hpp"
#include "grammar/observation.hpp"
#include "lib/bounds/bounder.hpp"
#include "lib/network/outputs.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

/// A shield sees only the network's inputs. This is a state as (input - offset) / slope.
struct FedState {
  std::uint32_t input = 0;
  double slope = 1;
  double offset = 0;
};

/// Reads the limits of one requirement. It throws an InputError that says why, if it is no such limits.
class LimitReader {
 public:
  LimitReader(const BoundRequirements& bound, const BoundRequirement& requirement, const ShieldSite& site)
      : bound_(bound), requirement_(requirement), site_(site) {
    const ObservationMap observation = parse_observation(bound.scope.value().inputs, bound.states);
    const std::span<const ValueId> inputs = observation.graph.values_of(observation.observation);
    Bounder bounder(observation.graph, inputs);
    bounder.bound(StateBox(bound.states, requirement.box).enclosure());
    for (const ValueId input : inputs) take_input(bounder, input);
  }

  [[nodiscard]] std::vector<ActionLimit> limits() const {
    if (requirement_.twins) refuse("it is about a twin");
    const Formula premise = flattened(requirement_.claim.premise);
    std::vector<ActionLimit> all;
    for (const Formula& alternative : premise.kind == Formula::Kind::kOr ? premise.operands : std::vector{premise}) {
      std::vector<InputSum> conditions;
      for (const auto& [sum, is_strict] :
           sums_below_zero(alternative, "its premise has \"or\" within \"and\", or \"!=\""))
        conditions.push_back(moved(of_inputs(sum.times(-1)), 1, false));
      for (const auto& [sum, is_strict] : sums_below_zero(flattened(requirement_.claim.conclusion.value()),
                                                          "it leaves a choice between alternatives")) {
        all.push_back(limit_of(sum, is_strict));
        all.back().conditions = conditions;
      }
    }
    if (all.empty()) refuse("it limits no action");
    return all;
  }

 private:
  void take_input(Bounder& bounder, ValueId value) {
    constexpr double kTolerance = 1e-9;
    const auto position = static_cast<std::uint32_t>(input_sizes_.size());
    const double size = input_sizes_.emplace_back(bounder.range(value).magnitude());
    const std::array sum{Weighted{value}};
    const std::optional<Plane> above = bounder.linear_upper_bound(sum, 1);
    const std::optional<Plane> below = bounder.linear_upper_bound(sum, -1);
    const auto is_read = [](double slope) { return slope != 0; };
    if (!above || !below || std::ranges::count_if(above->slopes, is_read) != 1) return;
    const auto state = static_cast<std::size_t>(std::ranges::find_if(above->slopes, is_read) - above->slopes.begin());
    const double slope = above->slopes[state];
    if (below->slopes[state] != -slope || above->offset + below->offset > kTolerance * (1 + size)) return;
    fed_.try_emplace(bound_.states[state], FedState{position, slope, (above->offset - below->offset) / 2});
  }

  /// Of a flat formula that holds where they all are at most 0, or below it if they are strict.
  static std::vector<std::pair<Linear, bool>> sums_below_zero(const Formula& flat, std::string_view otherwise) {
    std::vector<std::pair<Linear, bool>> sums;
    for (const Formula& part : conjuncts(flat)) {
      if (part.kind == Formula::Kind::kTrue) continue;
      if (part.kind != Formula::Kind::kAtom || part.atom.relation == Relation::kNotEqual) refuse("{}", otherwise);
      for (const int sign : {1, -1}) {
        if (!holds(part.atom.relation, sign))
          sums.emplace_back(part.atom.difference().times(sign), !holds(part.atom.relation, 0));
      }
    }
    return sums;
  }

  [[nodiscard]] InputSum of_inputs(const Linear& of_states) const {
    InputSum sum{of_states.constant.to_double()};
    for (const auto& [name, coefficient] : of_states.terms) {
      if (!bound_.network.value().is_state(name)) refuse("its premise names {}, which is no state", print_name(name));
      const auto fed = fed_.find(name);
      if (fed == fed_.end())
        refuse("no input of the network is {} itself, or that scaled and shifted", print_name(name));
      const double weight = sum.weights[fed->second.input] = coefficient.to_double() / fed->second.slope;
      sum.constant -= weight * fed->second.offset;
    }
    return sum;
  }

  [[nodiscard]] ActionLimit limit_of(Linear below_zero, bool is_strict) const {
    const Network& network = bound_.network.value();
    const auto is_output = [&](const Term& term) { return !network.is_state(term.variable); };
    if (std::ranges::count_if(below_zero.terms, is_output) != 1)
      refuse("each of its comparisons would have to name just one action");
    const Term output = *std::ranges::find_if(below_zero.terms, is_output);
    const std::vector<std::string> actions = numbered_names("a", bound_.scope.value().binding.action_width);
    const auto action = static_cast<std::uint32_t>(std::ranges::find(actions, output.variable) - actions.begin());
    if (action == actions.size()) refuse("{} is no action", print_name(output.variable));
    if (!score_slots(network.graph, network.names.at(output.variable)).empty())
      refuse("{} is a choice", output.variable);

    std::erase_if(below_zero.terms, is_output);
    Linear value = below_zero.times(Rational(-1) / output.coefficient);
    if (!site_.action_scale.empty()) {
      const auto [low, high] = site_.action_scale[action];
      value.add(Linear::of(Rational::of_binary(low / 2 + high / 2)), -1);
      value = value.times(Rational(1) / Rational::of_binary(high / 2 - low / 2));
    }
    const bool is_upper = output.coefficient.sign() > 0;
    InputSum limit = of_inputs(value);
    if (limit.weights.empty()) limit.constant = is_upper ? enclose(value.constant).low : enclose(value.constant).high;
    const bool is_exact = limit.weights.empty() && !is_strict && site_.action_scale.empty();
    return {action, is_upper, moved(std::move(limit), is_upper ? -1 : 1, is_exact)};
  }

  /// Up or down to the site's numbers and, unless a clamp can just meet it, by more than the site's rounding.
  [[nodiscard]] InputSum moved(InputSum sum, double direction, bool is_exact) const {
    constexpr double kRoundingsOfATerm = 16;
    const auto rounded = [&](double number) {
      int exponent = 0;
      const double whole = std::ceil(std::ldexp(std::frexp(direction * number, &exponent), site_.digits));
      return direction * std::ldexp(whole, exponent - site_.digits) + 0.0;
    };
    // Scaling an action rounds too, and a strict limit of 0 has no size of its own.
    double size = std::abs(sum.constant) + (sum.weights.empty() || !site_.action_scale.empty() ? 1 : 0);
    for (auto& [input, weight] : sum.weights) {
      weight = rounded(weight);
      size += std::abs(weight) * input_sizes_[input];
    }
    const auto terms = static_cast<double>(std::max<std::size_t>(sum.weights.size(), 1));
    const double margin = is_exact ? 0 : std::ldexp(kRoundingsOfATerm * terms * size, -site_.digits);
    sum.constant = rounded(sum.constant + direction * margin);
    return sum;
  }

  const BoundRequirements& bound_;
  const BoundRequirement& requirement_;
  const ShieldSite& site_;
  std::map<std::string, FedState> fed_;
  /// The most that each input reaches in the requirement's box.
  std::vector<double> input_sizes_;
};

}  // namespace

ShieldPlan::ShieldPlan(const BoundRequirements& bound, const ShieldSite& site) {
  for (const BoundRequirement& requirement : bound.requirements) {
    std::string& obstacle = obstacles.emplace_back();
    try {
      std::ranges::move(LimitReader(bound, requirement, site).limits(), std::back_inserter(limits));
    } catch (const InputError& error) {
      obstacle = error.what();
    }
  }
}

}  // namespace lpcheck
