#include "lib/reach/taylor_step.hpp"

namespace lpcheck::reach {

TaylorStep::TaylorStep(const ClosedLoop& loop, Expressions expressions, std::span<const Expr> quantities)
    : plant_(loop.plant), first_(loop.variables() + plant_.noises.size()), remainders_(plant_.states()) {
  std::vector<Expr> deviations(plant_.states(), expressions.number(0));
  for (std::size_t i = 0; i < plant_.noises.size(); ++i)
    deviations.push_back(expressions.variable(loop.variables() + i));
  const std::vector<Expr> pushes = expressions.derivatives(plant_.dynamics, deviations);

  std::vector<Expr> bounded = plant_.dynamics;
  const auto expand = [&](std::vector<Expr> level, std::size_t depth) {
    std::vector<Series> all(level.size());
    for (std::size_t k = 0; k <= depth; ++k) {
      if (k > 0) {
        const std::vector<Expr> pushed = expressions.derivatives(level, pushes);
        for (std::size_t i = 0; i < all.size(); ++i) all[i].pushed.push_back(pushed[i]);
        bounded.insert(bounded.end(), pushed.begin(), pushed.end());
        level = expressions.derivatives(level, plant_.dynamics);
      }
      for (std::size_t i = 0; i < all.size(); ++i) all[i].derivatives.push_back(level[i]);
      bounded.insert(bounded.end(), level.begin(), level.end());
    }
    return all;
  };
  std::vector<Expr> states;
  for (std::size_t i = 0; i < plant_.states(); ++i) states.push_back(expressions.variable(i));
  states_ = expand(states, kOrder + 1);
  quantities_ = expand({quantities.begin(), quantities.end()}, 2);
  for (const Expr& quantity : quantities) {
    reads_noise_.push_back(std::ranges::any_of(expressions.variables_of({&quantity, 1}), [&](std::size_t variable) {
      return variable >= plant_.states() && variable < plant_.first_output();
    }));
  }

  std::vector<Expr> field = plant_.dynamics;
  for (const Expr function : plant_.expressions.partial_functions()) {
    partial_functions_.emplace_back(function, expressions[function].left);
    field.push_back(function);
  }
  std::vector<Expr> terms;
  for (const Series& state : states_) terms.insert(terms.end(), state.derivatives.begin(), state.derivatives.end() - 1);
  field_ = Evaluator(expressions, field);
  over_box_ = Evaluator(expressions, bounded);
  terms_ = Evaluator(expressions, terms);
}

/// Picard's test: if the states, moving at any rate that the box allows, stay strictly inside it, no solution leaves
/// it.
bool TaylorStep::find_box() {
  const Enclosure times{0, weights_[1].high};
  box_ = swept_ = first_;
  for (std::size_t attempt = 0; attempt < 8 + plant_.states(); ++attempt) {
    field_.evaluate(box_);
    work_ += 8 * static_cast<double>(field_.size());
    const auto is_defined = [&](const auto& function) { return field_.range(function.first).is_defined(); };
    if (!std::ranges::all_of(partial_functions_, is_defined)) return false;
    bool stays_inside = true;
    for (std::size_t i = 0; i < plant_.states(); ++i) {
      const Enclosure motion = range_of_product(times, field_.range(plant_.dynamics[i]));
      swept_[i] = range_of_sum(first_[i], motion);
      if (!swept_[i].is_defined()) return false;
      if (box_[i].low < swept_[i].low && swept_[i].high < box_[i].high) continue;
      stays_inside = false;
      box_[i] = swept_[i].widened(0.2 * motion.width());
    }
    if (stays_inside) return true;
  }
  return false;
}

bool TaylorStep::met_undefined() const {
  return std::ranges::any_of(partial_functions_, [&](const auto& function) {
    return !field_.range(function.first).is_defined() && field_.range(function.second).is_defined();
  });
}

TaylorStep::Remainder TaylorStep::remainder_of(const Series& state) const {
  // The first derivative's range includes the noise.
  Remainder best{0, range_of_product(weights_[1], over_box_.range(state.derivatives[1])), {}};
  Enclosure noise = range_of_product(weights_[1], over_box_.range(state.pushed[0]));
  for (std::size_t order = 1; order <= kOrder; ++order) {
    noise = range_of_sum(noise, range_of_product(weights_[order + 1], over_box_.range(state.pushed[order])));
    const Enclosure truncation = range_of_product(weights_[order + 1], over_box_.range(state.derivatives[order + 1]));
    if (!noise.is_defined() || !truncation.is_defined()) break;
    best = {order, truncation, noise};
  }
  return best;
}

bool TaylorStep::prepare(std::span<const Form> variables, Enclosure length) {
  weights_[1] = length;
  for (std::size_t k = 2; k < weights_.size(); ++k)
    weights_[k] = weights_[k - 1] * length * Enclosure::at(1 / static_cast<double>(k)).widened(0);
  std::ranges::transform(variables, first_.begin(), &Form::range);
  for (std::size_t i = 0; i < plant_.noises.size(); ++i) {
    const double radius = radius_of(first_[plant_.states() + i]);
    first_[variables.size() + i] = {-radius, radius};
  }
  if (!find_box()) return false;
  over_box_.evaluate(swept_);
  work_ += 8 * static_cast<double>(over_box_.size());
  for (std::size_t i = 0; i < states_.size(); ++i) remainders_[i] = remainder_of(states_[i]);
  return true;
}

double TaylorStep::relative_error(std::span<const Form> variables) const {
  // A state that starts as a point is judged by the others.
  double least_radius = 1e-100;
  for (const Form& state : variables.first(states_.size()))
    least_radius = std::max({least_radius, 0.01 * state.radius(), 1e-7 * std::abs(state.centre)});
  double worst = 0;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const double radius = std::max(variables[i].radius() + remainders_[i].noise.width() / 2, least_radius);
    // Only the first term of the noise's effect is sure to be real. The others add to it whatever their signs.
    const double pushed = weights_[1].high * over_box_.range(states_[i].pushed[0]).width();
    const double excess = remainders_[i].order > 0 ? remainders_[i].noise.width() - pushed : 0;
    worst = std::max(worst, (remainders_[i].truncation.width() + excess) / 2 / radius);
  }
  return worst;
}

void TaylorStep::advance(AffineArithmetic& arithmetic, std::span<Form> variables) {
  without_noise_.assign(variables.begin(), variables.end());
  for (std::size_t i = plant_.states(); i < plant_.first_output(); ++i)
    without_noise_[i] = AffineArithmetic::constant(Enclosure::at(variables[i].range.middle()));
  terms_.evaluate(arithmetic, without_noise_);
  for (std::size_t i = 0; i < states_.size(); ++i) {
    if (plant_.is_constant(i)) continue;
    const Remainder& remainder = remainders_[i];
    Form change = AffineArithmetic::constant(range_of_sum(remainder.truncation, remainder.noise));
    for (std::size_t k = remainder.order; k > 0; --k)
      change = arithmetic.sum(change, AffineArithmetic::scaled(weights_[k], terms_.form(states_[i].derivatives[k])));
    variables[i] = arithmetic.sum(variables[i], change);
    if (variables[i].is_defined()) variables[i].range = narrowed(variables[i].range, swept_[i]);
  }
}

/// A function strays from its chord over a time h by at most h² / 8 times its second derivative, to the side that the
/// sign of that allows. What noise adds strays by at most h / 4 times the width of the range of its slope.
Enclosure TaylorStep::range_between(std::size_t quantity, Enclosure first, Enclosure last) const {
  const Series& series = quantities_[quantity];
  const Enclosure anywhere = over_box_.range(series.derivatives[0]);
  if (reads_noise_[quantity] || !anywhere.is_defined() || !first.is_defined() || !last.is_defined()) return anywhere;
  if (is_monotonic(quantity)) return first.hull(last).within(anywhere);
  const Enclosure bend = range_of_sum(over_box_.range(series.derivatives[2]), over_box_.range(series.pushed[1]));
  const Enclosure push = over_box_.range(series.pushed[0]);
  if (!bend.is_defined() || !push.is_defined() || !over_box_.range(series.derivatives[1]).is_defined()) return anywhere;
  const Enclosure chord = first.hull(last) - 0.25 * weights_[2] * bend.hull(Enclosure::at(0));
  return chord.widened((0.5 * radius_of(push) * weights_[1]).high).within(anywhere);
}

bool TaylorStep::is_monotonic(std::size_t quantity) const {
  // The derivative's range is over all values of the noises.
  const Enclosure rate = over_box_.range(quantities_[quantity].derivatives[1]);
  return !reads_noise_[quantity] && (rate.low >= 0 || rate.high <= 0);
}

}  // namespace lpcheck::reach
