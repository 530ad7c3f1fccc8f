#include "lib/quadratic/quadratic_bounder.hpp"

#include <algorithm>
#include <array>

#include "lib/bounds/interval_box.hpp"
#include "lib/quadratic/backward_pass.hpp"

namespace lpcheck {
namespace {

using quadratic::BoxForms;
using quadratic::Role;

constexpr std::ptrdiff_t kFewestSides = 8;
/// In multiplications: about a fifth of a second for a pass, and a second for narrowing.
constexpr double kMostWorkOfAPass = 5e9;
constexpr double kMostWorkOfNarrowing = 3e10;

struct QuadraticWork {
  double pass = 0;
  double narrowing = 0;
};

/// Even to lay out such a network would take too long.
bool is_far_too_large(std::span<const Role> roles) {
  const auto symbols =
      static_cast<double>(std::ranges::count(roles, Role::kNeuron) + std::ranges::count(roles, Role::kSource));
  constexpr double kMostSymbols = 4096;
  return symbols > kMostSymbols;
}

QuadraticWork work_of(const quadratic::Stages& stages) {
  constexpr double kProductsOfTheCube = 40;
  const auto sources = static_cast<double>(stages.sources().size());
  const auto first = static_cast<double>(stages.in_order().front().neurons.size());
  double later = 0;
  for (const quadratic::Stage& stage : stages.in_order().subspan(1)) later += static_cast<double>(stage.neurons.size());
  const double all = sources + first + later;
  return {(later + sources) * (later + sources) * all + kProductsOfTheCube * sources * sources * sources,
          2 * later * sources * sources * (first + sources)};
}

}  // namespace

struct QuadraticBounder::State {
  std::optional<quadratic::Stages> stages;
  std::optional<BoxForms> forms;
  QuadraticWork work;
  bool may_narrow = false;
};

QuadraticBounder::QuadraticBounder(const Bounder& bounder, std::vector<ValueId> wanted)
    : bounder_(bounder), wanted_(std::move(wanted)), state_(std::make_unique<State>()) {}

QuadraticBounder::~QuadraticBounder() = default;

bool QuadraticBounder::take_box() {
  state_->forms.reset();
  work_ = 0;
  if (std::ssize(bounder_.box()) - std::ranges::count_if(bounder_.box(), is_as_narrow_as_rounding) < kFewestSides)
    return false;
  std::vector<Role> roles = quadratic::roles_in(bounder_, wanted_);
  if (is_far_too_large(roles) || std::ranges::count(roles, Role::kNeuron) == 0) return false;
  if (!state_->stages || state_->stages->roles() != roles) state_->stages.emplace(bounder_.layers(), std::move(roles));
  const quadratic::Stages& stages = *state_->stages;
  state_->work = work_of(stages);
  if (state_->work.pass > kMostWorkOfAPass) return false;
  state_->may_narrow = stages.in_order().size() > 1 && state_->work.narrowing <= kMostWorkOfNarrowing;
  state_->forms.emplace(stages, bounder_, BoxForms::Ranges::kOfBounder);
  return true;
}

/// `is_hopeless` tells that narrower ranges would not reach the goal either.
double QuadraticBounder::tuned_bound(std::span<const Weighted> sum, std::optional<double> goal, bool& is_hopeless) {
  constexpr int kMostPasses = 10;
  constexpr double kFirstShare = 0.5;
  constexpr double kDecay = 0.7;
  // A bound that is further from its goal than this many of its last gain will not get there.
  constexpr double kPatience = 4;
  // The most by which later passes, and narrowing too, have been seen to shrink a first bound's rise above the centre.
  constexpr double kMostGainOfPasses = 3;
  constexpr double kMostGainOfNarrowing = 12;
  BoxForms& forms = state_->forms.value();
  const std::optional<quadratic::Forms> form = forms.form_of(sum);
  is_hopeless = !form || forms.stages_of(*form).empty();
  if (!form || is_hopeless) return kInfinity;

  quadratic::BackwardPass pass(*form, forms.stages_of(*form), forms.rounding());
  double best = kInfinity;
  for (int passes = 1;; ++passes) {
    const double share = kFirstShare * std::pow(kDecay, passes - 1);
    const double bound = pass.run();
    work_ += state_->work.pass;
    const double gain = best - bound;
    best = std::min(best, bound);
    if (bound == kInfinity || passes == kMostPasses || (goal && best < *goal)) return best;
    if (goal) {
      const double room = *goal - pass.value_at_anchor();
      const double rise = passes == 1 ? bound - pass.value_at_anchor() : 0;
      is_hopeless = rise >= kMostGainOfNarrowing * room;
      if (rise >= kMostGainOfPasses * room || best - *goal > kPatience * std::abs(gain)) return best;
    }
    pass.learn(share);
  }
}

/// A sum that reads just one neuron, as a squashed action does, is bounded by way of that neuron's input. That loses
/// nothing, where a parabola over the neuron's whole range would.
std::optional<double> QuadraticBounder::bound_through_neuron(std::span<const Weighted> sum,
                                                             std::optional<double> goal) {
  constexpr int kBisections = 40;
  const quadratic::Stages& stages = state_->stages.value();
  const quadratic::Matrix row = stages.weights_of(sum).transposed();
  const std::span<const double> weights = row.column(0);
  const auto is_read = [](double weight) { return weight != 0; };
  const auto column = static_cast<std::size_t>(std::ranges::find_if(weights, is_read) - weights.begin());
  if (std::ranges::count_if(weights, is_read) != 1 || column < stages.sources().size()) return std::nullopt;
  const quadratic::Stage& stage = stages.in_order()[stages.stages_in(column + 1) - 1];
  const Element& neuron = *stage.neurons[column - stage.first];
  const Enclosure whole = bounder_.range(neuron.operands[0]);
  const quadratic::Remainder rest = stages.remainder_of(sum, state_->forms.value().remainders());
  const auto peak_over = [&](Enclosure inputs) {
    const Enclosure outputs = neuron.activation->image(inputs).widened(bounder_.rounding_error(neuron.id));
    const Enclosure total = (weights[column] * outputs + Enclosure::at(rest.constant)).widened(rest.error);
    if (outputs.is_bounded() && total.is_bounded()) return total.high;
    return kInfinity;
  };
  if (!whole.is_bounded()) return kInfinity;

  // Turned so that the sum is higher at the high end.
  const double sign = peak_over(Enclosure::at(whole.high)) >= peak_over(Enclosure::at(whole.low)) ? 1 : -1;
  const Enclosure turned = sign > 0 ? whole : -whole;
  const auto peak_up_to = [&](double end) {
    const Enclosure part{turned.low, std::clamp(end, turned.low, turned.high)};
    return peak_over(sign > 0 ? part : -part);
  };
  Enclosure enough = turned;
  for (int step = 0; goal && step < kBisections; ++step)
    (peak_up_to(enough.middle()) < *goal ? enough.low : enough.high) = enough.middle();
  return peak_up_to(
      upper_bound(std::array{Weighted{neuron.operands[0], sign}}, goal ? std::optional(enough.low) : std::nullopt));
}

double QuadraticBounder::upper_bound(std::span<const Weighted> sum, std::optional<double> goal) {
  if (const std::optional<double> bound = bound_through_neuron(sum, goal)) return *bound;
  bool is_hopeless = false;
  const double bound = tuned_bound(sum, goal, is_hopeless);
  if (is_hopeless || !state_->may_narrow || (goal && bound < *goal)) return bound;
  state_->may_narrow = false;
  state_->forms.emplace(state_->stages.value(), bounder_, BoxForms::Ranges::kNarrowed);
  work_ += state_->work.narrowing;
  return std::min(bound, tuned_bound(sum, goal, is_hopeless));
}

}  // namespace lpcheck
