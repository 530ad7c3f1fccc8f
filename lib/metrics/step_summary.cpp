#include "lib/metrics/step_summary.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/bands.hpp"
#include "lib/logic/box.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/sorting.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

struct BoundScore {
  double chosen = 0;
  double all = 0;

  [[nodiscard]] double f1(double wanted) const { return 2 * chosen / (all + wanted); }
};

struct SummaryBound {
  double threshold = 0;
  bool is_above = false;
  BoundScore score;
};

/// The number with the fewest digits that is at least `low` and below `high`.
double short_between(double low, double high) {
  constexpr int kMostDigits = 15;
  if (low <= 0 && high > 0) return 0;
  for (int digits = 1; digits < kMostDigits; ++digits) {
    if (const double rounded = significant(low / 2 + high / 2, digits); rounded >= low && rounded < high)
      return rounded;
  }
  return low;
}

/// Each of the two samples holds at most about a million numbers.
std::size_t most_sampled(std::size_t states) {
  return std::clamp<std::size_t>((std::size_t{1} << 20U) / std::max<std::size_t>(states, 1), 1024, 32768) / 2 * 2;
}

/// One state's values at the sampled steps, in rising order, and the step of each.
struct SortedState {
  std::vector<double> values;
  std::vector<std::size_t> steps;
};

/// `weights` are the steps that each sampled one stands for, and are 0 outside the box so far.
SummaryBound best_bound(const SortedState& state, std::span<const BoundScore> weights, BoundScore total,
                        double wanted) {
  SummaryBound best;
  double best_f1 = 0;
  std::pair<double, double> gap;
  BoundScore below;
  double last = 0;
  for (std::size_t i = 0; i < state.values.size(); ++i) {
    const BoundScore weight = weights[state.steps[i]];
    if (weight.all == 0) continue;
    for (const bool is_above : {false, true}) {
      const BoundScore score = is_above ? BoundScore{total.chosen - below.chosen, total.all - below.all} : below;
      if (below.all == 0 || last == state.values[i] || score.f1(wanted) <= best_f1) continue;
      best = {0, is_above, score};
      best_f1 = score.f1(wanted);
      gap = {last, state.values[i]};
    }
    below = {below.chosen + weight.chosen, below.all + weight.all};
    last = state.values[i];
  }
  if (best.score.all > 0) best.threshold = short_between(gap.first, gap.second);
  return best;
}

}  // namespace

StepSummariser::StepSummariser(std::vector<std::string> states, std::size_t first_column)
    : states_(std::move(states)),
      first_column_(first_column),
      ranges_(states_.size(), {HUGE_VAL, -HUGE_VAL}),
      chosen_(most_sampled(states_.size())),
      others_(chosen_) {}

void StepSummariser::add(const Batch& batch, const Bits& chosen) {
  for (std::size_t row = 0; row < batch.rows && !states_.empty(); ++row) {
    const bool is_chosen = chosen.test(row);
    for (std::size_t s = 0; is_chosen && s < states_.size(); ++s) {
      const double value = batch.columns[first_column_ + s][row];
      ranges_[s] = {std::min(ranges_[s].low, value), std::max(ranges_[s].high, value)};
    }
    (is_chosen ? chosen_ : others_).sample([&] {
      Kept kept{std::vector<double>(states_.size()), is_chosen ? batch.where(row) : ""};
      for (std::size_t s = 0; s < states_.size(); ++s) kept.state[s] = batch.columns[first_column_ + s][row];
      return kept;
    });
  }
}

void StepSummariser::choose_box(StepSummary& summary) const {
  constexpr int kMostBounds = 4;
  constexpr double kLeastGain = 0.002;
  std::vector<const double*> steps;
  std::vector<BoundScore> weights;
  for (const Sample* sample : {&chosen_, &others_}) {
    for (const Kept& step : sample->items()) {
      const double weight = static_cast<double>(sample->seen()) / static_cast<double>(sample->items().size());
      steps.push_back(step.state.data());
      weights.push_back({sample == &chosen_ ? weight : 0, weight});
    }
  }
  std::vector<SortedState> sorted(states_.size());
  parallel_for(states_.size(), [&](std::size_t s) {
    std::vector<double> values(steps.size());
    for (std::size_t i = 0; i < steps.size(); ++i) values[i] = steps[i][s];
    sorted[s].steps = ascending_order(values);
    for (const std::size_t step : sorted[s].steps) sorted[s].values.push_back(values[step]);
  });
  const auto wanted = static_cast<double>(chosen_.seen());
  BoundScore now{wanted, wanted + static_cast<double>(others_.seen())};
  Box box;
  for (int bounds = 0; bounds < kMostBounds; ++bounds) {
    std::vector<SummaryBound> best(states_.size());
    parallel_for(states_.size(), [&](std::size_t s) { best[s] = best_bound(sorted[s], weights, now, wanted); });
    const auto taken =
        std::ranges::max_element(best, {}, [&](const SummaryBound& bound) { return bound.score.f1(wanted); });
    if (taken->score.f1(wanted) < now.f1(wanted) + kLeastGain) break;
    const auto state = static_cast<std::size_t>(taken - best.begin());
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if ((steps[i][state] > taken->threshold) != taken->is_above) weights[i] = {};
    }
    box.intersect(states_[state], Interval::where(taken->is_above ? Relation::kGreater : Relation::kLessEqual,
                                                  Rational::of_decimal(taken->threshold)));
    now = taken->score;
  }
  summary.box = box.to_formula(states_);
  summary.precision = std::min(now.chosen / now.all, 1.0);
  summary.recall = std::min(now.chosen / wanted, 1.0);
}

std::optional<StepSummary> StepSummariser::finish() const {
  if (chosen_.items().empty()) return std::nullopt;
  std::vector<double> distances(chosen_.items().size());
  for (std::size_t s = 0; s < states_.size(); ++s) {
    std::vector<double> values;
    for (const Kept& step : chosen_.items()) values.push_back(step.state[s]);
    const Moments moments = Moments::of(values);
    const double mean = moments.mean;
    const double deviation = moments.deviation();
    for (std::size_t i = 0; deviation > 0 && i < values.size(); ++i)
      distances[i] += std::pow((values[i] - mean) / deviation, 2);
  }
  const Kept& typical =
      chosen_.items()[static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin())];
  StepSummary summary{states_, ranges_, typical.state, typical.place};
  choose_box(summary);
  return summary;
}

}  // namespace lpcheck
