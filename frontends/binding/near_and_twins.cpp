#include "frontends/binding/near_and_twins.hpp"

#include <algorithm>

#include "frontends/binding/network_problem.hpp"
#include "grammar/names.hpp"
#include "lib/model/logged_states.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void require_bounded_sides(const Box& box, std::string_view subject) {
  for (const auto& [name, side] : box.sides()) {
    if (!enclose(side.low.value().value).hull(enclose(side.high.value().value)).is_bounded())
      refuse("{} takes {} beyond {}", subject, print_name(name), kLargestValue);
  }
}

}  // namespace

std::vector<Twin> twins_among(std::span<const std::string> variables, const Definitions& definitions) {
  std::vector<Twin> named;
  std::ranges::copy_if(definitions.twins(), std::back_inserter(named), [&](const Twin& twin) {
    return std::ranges::any_of(variables, [&](const std::string& name) { return name.starts_with(twin.variable("")); });
  });
  return named;
}

std::vector<std::string> NearAndTwins::with_those_of_twins(std::vector<std::string> names) const {
  const std::size_t originals = names.size();
  for (const Twin& twin : definitions_.twins()) {
    for (std::size_t n = 0; n < originals; ++n) names.push_back(twin.variable(names[n]));
  }
  return names;
}

Formula NearAndTwins::of_the_original(const Formula& formula) const {
  return map_atoms(formula, [&](Atom atom) {
    // A comparison of two values, as in mirrored.a0 == a0, tests neither for being a certain number.
    const std::optional<Threshold> test = as_threshold(atom);
    for (const Twin& twin : definitions_.twins()) {
      if (test && test->variable.starts_with(twin.variable("")))
        return comparison(test->variable.substr(twin.variable("").size()), test->relation, test->value);
    }
    return comparison(std::move(atom));
  });
}

const std::vector<double>& NearAndTwins::deviations(const std::string& subject) {
  if (trace_ == nullptr) refuse("{} is measured on recorded states; give a log of them with --trace", subject);
  if (!deviations_) deviations_ = deviations_in(*trace_, bound_.states);
  return *deviations_;
}

void NearAndTwins::require_variation(std::string_view consequence) {
  std::vector<std::string> constant;
  for (std::size_t s = 0; s < bound_.states.size(); ++s) {
    if (deviations_.value()[s] == 0) constant.push_back(bound_.states[s]);
  }
  if (constant.size() == bound_.states.size()) refuse("no state varies in {}, so {}", trace_->name(), consequence);
  if (constant.empty()) return;
  caution_ =
      fmt::format("{}: a state that never varies there has no standard deviation, so near and twins do not move {}",
                  trace_->name(), abridge(constant));
}

void NearAndTwins::bind_twins(BoundRequirement& requirement) {
  std::vector<Twin> twins = twins_among(variables(requirement.claim.sought()), definitions_);
  if (twins.empty()) return;
  std::vector<std::string> names;
  std::span<const double> spreads;
  for (const Twin& twin : twins) {
    names.push_back(twin.name);
    if (twin.within) spreads = deviations("the noise of twin " + print_name(twin.name));
  }
  if (!spreads.empty()) require_variation("a twin within its standard deviations would be no other");
  std::shared_ptr<const TwinNetwork>& made = networks_[names];
  if (!made)
    made = std::make_shared<const TwinNetwork>(bound_.network.value(), bound_.states, std::move(twins), spreads);
  require_bounded_sides(made->noise, "a twin");
  requirement.twins = made;
  Question& claim = requirement.claim;
  claim.premise = by_single_choices(made->network, claim.premise);
  claim.conclusion = by_single_choices(made->network, claim.conclusion.value());
}

void NearAndTwins::bind_near(const Rational& radius, BoundRequirement& requirement) {
  const Program& program = file_.program;
  Neighbourhood near{radius, deviations("near"), program.ranges()};
  if (radius != 0) require_variation("near would reach no further than the recorded state");
  for (double& reach : near.reaches)
    reach = std::min(reach * std::min(radius.to_double(), kLargestValue), 2 * kLargestValue);
  std::vector<Formula> assumptions;
  for (const AssumeLine& line : program.assumptions) assumptions.push_back(line.formula);
  near.assumed = conjunction(std::move(assumptions));
  const BoxOption given(request_.box.value_or(""));
  if (!extent_) extent_ = extent_in(*trace_, bound_.states);
  for (std::size_t s = 0; s < bound_.states.size(); ++s) {
    const std::string& name = bound_.states[s];
    if (const std::optional<Interval> range = given.range(name)) near.limits.intersect(name, *range);
    requirement.box.intersect(name, near.around(extent_->side(name), name, s));
  }
  require_bounded_sides(requirement.box, "near");
  requirement.near = std::move(near);
}

void NearAndTwins::bind(const std::optional<Rational>& radius, BoundRequirement& requirement) {
  if (bound_.network.value().graph.is_recurrent() &&
      (radius || !twins_among(variables(requirement.claim.sought()), definitions_).empty())) {
    refuse("{} is for a policy without memory, and {} is recurrent", radius ? "near" : "a twin", request_.policy.name);
  }
  bind_twins(requirement);
  if (radius) bind_near(*radius, requirement);
}

}  // namespace lpcheck
