// Every range is bounded, so any vertex is optimal for some choice of ends, and a change of ranges never needs a first
// phase. The inverse of the tight constraints is kept whole, which suits the few hundred variables of a neuron search.
// It is never factorised again: once its errors have grown, the method starts from the variables' own ranges.
//
// A constraint that cannot be met is a sum of the tight ones. That sum is formed again from the program itself, and
// whatever is left over is charged to the variables' ranges (Neumaier and Shcherbina, Mathematical Programming 2004).
#include "lib/search/neurons/simplex.hpp"

#include <algorithm>
#include <functional>

#include "lib/quadratic/matrix.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {
namespace {

// After scaling, the ranges of the variables and the lengths of the rows are near 1.
constexpr double kFeasibilityTolerance = 1e-9;
constexpr double kNegligibleEntry = 1e-10;
/// Slight random costs keep the method from stalling among vertices that are equally good.
constexpr double kTieBreakingCost = 1e-6;
constexpr std::size_t kPivotsBeforeFreshStart = 20'000;
/// In multiplications of whole vectors.
constexpr double kWorkOfASparseTerm = 6;

/// A power of two, so that scaling rounds nothing.
double scale_for(double size) {
  constexpr int kMostExponent = 100;
  return size > 0 ? std::ldexp(1, -std::clamp(std::ilogb(size), -kMostExponent, kMostExponent)) : 1;
}

}  // namespace

Simplex::Simplex(const LinearProgram& program)
    : objective_(program.objective),
      tight_(program.variables.size()),
      inverse_(size() * size()),
      prices_(size()),
      entering_(size()),
      point_(size()) {
  scale(program);
  for (std::size_t row = 0; row < rows_.size(); ++row) narrow_variables_by(row);
  ranges_ = first_ranges_;
  start_afresh();
}

void Simplex::scale(const LinearProgram& program) {
  for (const Enclosure range : program.variables)
    first_ranges_.push_back(scales_.emplace_back(scale_for(range.width())) * range);
  for (const auto& [terms, range] : program.rows) {
    std::vector<SparseTerm>& scaled = rows_.emplace_back(terms);
    double square = 0;
    for (auto& [variable, weight] : scaled) square += std::pow(weight /= scales_[variable], 2);
    const double factor = scales_.emplace_back(scale_for(std::sqrt(square)));
    for (SparseTerm& term : scaled) term.weight *= factor;
    first_ranges_.push_back(factor * range);
  }
}

/// A variable that one row pins down then never costs a pivot.
void Simplex::narrow_variables_by(std::size_t row) {
  Enclosure sum;
  for (const auto [variable, weight] : rows_[row]) sum = sum + weight * first_ranges_[variable];
  const Enclosure range = first_ranges_[size() + row];
  for (const auto [variable, weight] : rows_[row]) {
    // How far the term can lie below its greatest value, and above its least.
    const double down = round_up(round_up(sum.high - range.low) / std::abs(weight));
    const double up = round_up(round_up(range.high - sum.low) / std::abs(weight));
    if (!(down >= 0 && up >= 0)) return;
    Enclosure& own = first_ranges_[variable];
    const Enclosure narrowed =
        own.within({round_down(own.high - (weight > 0 ? down : up)), round_up(own.low + (weight > 0 ? up : down))});
    if (narrowed.is_defined()) own = narrowed;
  }
}

void Simplex::start_afresh() {
  Random random(0);
  positions_.assign(ranges_.size(), std::nullopt);
  std::ranges::fill(inverse_, 0);
  for (std::uint32_t variable = 0; variable < size(); ++variable) {
    tight_[variable] = {variable};
    positions_[variable] = variable;
    inverse_row(variable)[variable] = 1;
    const double sign = random.uniform() < 0.5 ? -1 : 1;
    prices_[variable] = variable == objective_ ? 1 : sign * kTieBreakingCost * random.uniform(0.5, 1);
  }
  pivots_since_start_ = 0;
  work_ += static_cast<double>(inverse_.size());
}

void Simplex::restrict(std::size_t constraint, Enclosure range) {
  ranges_[constraint] = first_ranges_[constraint].within(scales_[constraint] * range);
}

double Simplex::price(std::size_t constraint) const {
  const std::optional<std::uint32_t> position = positions_[constraint];
  return position ? std::abs(prices_[*position]) * scales_[constraint] / scales_[objective_] : 0;
}

double Simplex::level_of(const Tight& tight) const {
  return tight.is_at_top ? ranges_[tight.constraint].high : ranges_[tight.constraint].low;
}

void Simplex::place_vertex() {
  std::vector<double>& levels = entering_;
  for (std::size_t position = 0; position < size(); ++position) {
    if (prices_[position] != 0) tight_[position].is_at_top = prices_[position] > 0;
    levels[position] = level_of(tight_[position]);
  }
  for (std::size_t variable = 0; variable < size(); ++variable) {
    const std::optional<std::uint32_t> position = positions_[variable];
    point_[variable] = position ? levels[*position] : quadratic::dot(inverse_row(variable), levels);
    work_ += position ? kWorkOfASparseTerm : static_cast<double>(size());
  }
}

void Simplex::move_vertex(std::size_t position, double by) {
  if (tight_[position].constraint < size()) point_[tight_[position].constraint] += by;
  for (std::size_t variable = 0; variable < size(); ++variable) {
    if (!positions_[variable]) point_[variable] += by * inverse_[variable * size() + position];
  }
  work_ += kWorkOfASparseTerm * static_cast<double>(size());
}

std::optional<Simplex::Violation> Simplex::worst_violation() {
  Violation worst{0, kFeasibilityTolerance};
  bool is_found = false;
  std::size_t terms = ranges_.size();
  for (std::size_t constraint = 0; constraint < ranges_.size(); ++constraint) {
    if (positions_[constraint]) continue;
    double value = constraint < size() ? point_[constraint] : 0;
    if (constraint >= size()) {
      for (const auto [variable, weight] : rows_[constraint - size()]) value += weight * point_[variable];
      terms += rows_[constraint - size()].size();
    }
    const double shortfall = std::clamp(value, ranges_[constraint].low, ranges_[constraint].high) - value;
    if (!(std::abs(shortfall) > std::abs(worst.shortfall))) continue;
    worst = {constraint, shortfall};
    is_found = true;
  }
  work_ += kWorkOfASparseTerm * static_cast<double>(terms);
  return is_found ? std::optional(worst) : std::nullopt;
}

/// As a sum of the tight constraints.
void Simplex::express(std::size_t constraint) {
  if (constraint < size()) {
    std::ranges::copy(inverse_row(constraint), entering_.begin());
    return;
  }
  std::ranges::fill(entering_, 0);
  for (const auto [variable, weight] : rows_[constraint - size()]) {
    if (const std::optional<std::uint32_t> position = positions_[variable]) {
      entering_[*position] += weight;
    } else {
      quadratic::add_scaled(weight, inverse_row(variable), entering_);
      work_ += static_cast<double>(size());
    }
  }
}

/// The ratio test with long steps: the constraints that are cheapest to give up go to their other ends for as long as
/// that is not enough. Nothing if all of them together are not.
std::optional<std::size_t> Simplex::choose_release(double& shortfall) {
  constexpr double kLeastShareOfLargestPivot = 0.01;
  breakpoints_.clear();
  for (std::uint32_t position = 0; position < size(); ++position) {
    const double entry = entering_[position];
    if (std::abs(entry) > kNegligibleEntry && (entry * shortfall < 0) == tight_[position].is_at_top)
      breakpoints_.emplace_back(std::abs(prices_[position] / entry), position);
  }
  const auto width_at = [&](std::size_t position) { return ranges_[tight_[position].constraint].width(); };
  std::ranges::make_heap(breakpoints_, std::greater());
  work_ += 4 * kWorkOfASparseTerm * static_cast<double>(size());
  // The heap leaves those that it has given up at the end, the latest first.
  auto last = breakpoints_.end();
  double largest = 0;
  for (double left = std::abs(shortfall); left > kFeasibilityTolerance / 2;) {
    if (last == breakpoints_.begin()) return std::nullopt;
    std::pop_heap(breakpoints_.begin(), last--, std::greater());
    const double entry = std::abs(entering_[last->second]);
    left -= entry * width_at(last->second);
    if (width_at(last->second) > kFeasibilityTolerance) largest = std::max(largest, entry);
  }
  while (std::abs(entering_[last->second]) < kLeastShareOfLargestPivot * largest) ++last;
  for (const auto& [ratio, position] : std::span(last + 1, breakpoints_.end())) {
    const double change = tight_[position].is_at_top ? -width_at(position) : width_at(position);
    tight_[position].is_at_top = !tight_[position].is_at_top;
    shortfall -= change * entering_[position];
    if (std::abs(change) > kNegligibleEntry * kFeasibilityTolerance) move_vertex(position, change);
  }
  return last->second;
}

void Simplex::pivot(std::size_t position, std::size_t constraint, double shortfall) {
  const double entry = entering_[position];
  move_vertex(position, shortfall / entry);
  positions_[tight_[position].constraint].reset();
  const auto eliminate = [&](std::span<double> row) {
    const double factor = std::exchange(row[position], 0) / entry;
    if (std::abs(factor) < kNegligibleEntry * kNegligibleEntry) return;
    quadratic::add_scaled(-factor, entering_, row);
    row[position] = factor;
    work_ += static_cast<double>(size());
  };
  eliminate(prices_);
  for (std::size_t variable = 0; variable < size(); ++variable) {
    if (!positions_[variable]) eliminate(inverse_row(variable));
  }
  if (constraint < size()) {
    std::ranges::fill(inverse_row(constraint), 0);
    inverse_row(constraint)[position] = 1;
  }
  positions_[constraint] = static_cast<std::uint32_t>(position);
  ++pivots_since_start_;
}

/// With these weights the constraints add up to zero at every point, and yet their ranges keep the sum below zero.
bool Simplex::confirm_conflict(const Violation& violation) {
  const double sign = violation.shortfall > 0 ? 1 : -1;
  std::vector<std::pair<std::size_t, double>> weights;
  if (violation.constraint >= size()) weights.emplace_back(violation.constraint, -sign);
  for (std::size_t position = 0; position < size(); ++position) {
    if (tight_[position].constraint >= size() && std::abs(entering_[position]) > kNegligibleEntry)
      weights.emplace_back(tight_[position].constraint, sign * entering_[position]);
  }
  std::vector<double> remainders(size());
  double scale = 0;
  for (const auto& [constraint, factor] : weights) {
    for (const auto [variable, weight] : rows_[constraint - size()]) {
      remainders[variable] -= factor * weight;
      scale += (std::abs(factor * weight) + kUnderflow) * first_ranges_[variable].magnitude();
    }
    work_ += 2 * kWorkOfASparseTerm * static_cast<double>(rows_[constraint - size()].size());
  }
  double greatest = round_up(scale * kRounding * static_cast<double>(weights.size() + 2));
  for (std::size_t variable = 0; variable < size(); ++variable) {
    if (remainders[variable] != 0) weights.emplace_back(variable, remainders[variable]);
  }

  std::vector<std::pair<double, std::size_t>> gains;
  for (const auto& [constraint, factor] : weights) {
    const double term = (factor * ranges_[constraint]).high;
    greatest = round_up(greatest + term);
    if (const double unrestricted = (factor * first_ranges_[constraint]).high; unrestricted > term)
      gains.emplace_back(round_up(unrestricted - term), constraint);
  }
  if (!(greatest < 0)) return false;
  std::ranges::sort(gains);
  for (const auto& [gain, constraint] : gains) {
    if (round_up(greatest + gain) < 0) {
      greatest = round_up(greatest + gain);
    } else {
      conflict_.push_back(constraint);
    }
  }
  return true;
}

Simplex::Outcome Simplex::iterate() {
  constexpr std::size_t kMostPivotsForEachConstraint = 10;
  place_vertex();
  for (std::size_t pivots = 0; pivots < kMostPivotsForEachConstraint * ranges_.size(); ++pivots) {
    const std::optional<Violation> violation = worst_violation();
    if (!violation) return Outcome::kOptimal;
    express(violation->constraint);
    double shortfall = violation->shortfall;
    const std::optional<std::size_t> released = choose_release(shortfall);
    if (!released) return confirm_conflict(*violation) ? Outcome::kInfeasible : Outcome::kFailed;
    pivot(*released, violation->constraint, shortfall);
    tight_[*released] = {violation->constraint, violation->shortfall < 0};
  }
  return Outcome::kFailed;
}

Simplex::Outcome Simplex::solve() {
  conflict_.clear();
  if (const auto empty = std::ranges::find_if(ranges_, [](Enclosure range) { return range.low > range.high; });
      empty != ranges_.end()) {
    conflict_.push_back(static_cast<std::size_t>(empty - ranges_.begin()));
    return Outcome::kInfeasible;
  }
  if (pivots_since_start_ > kPivotsBeforeFreshStart) start_afresh();
  const bool is_fresh = pivots_since_start_ == 0;
  const Outcome outcome = iterate();
  if (outcome != Outcome::kFailed || is_fresh) return outcome;
  start_afresh();
  return iterate();
}

}  // namespace lpcheck
