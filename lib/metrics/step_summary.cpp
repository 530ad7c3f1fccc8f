#include "lib/metrics/step_summary.hpp"

#include <algorithm>
#include <cmath>

#include "lib/interpret/bands.hpp"
#include "lib/logic/box.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

struct WeightedStep {
  const double* state;
  /// The steps that it stands for: chosen ones, and all.
  double chosen;
  double all;
};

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

SummaryBound best_bound(const std::vector<WeightedStep>& steps, std::size_t state, double wanted) {
  std::vector<std::pair<double, const WeightedStep*>> sorted;
  BoundScore total;
  for (const WeightedStep& step : steps) {
    sorted.emplace_back(step.state[state], &step);
    total = {total.chosen + step.chosen, total.all + step.all};
  }
  std::ranges::sort(sorted);
  SummaryBound best;
  std::size_t last_below = 0;
  BoundScore below;
  for (std::size_t i = 0; i + 1 < sorted.size(); ++i) {
    below = {below.chosen + sorted[i].second->chosen, below.all + sorted[i].second->all};
    if (sorted[i].first == sorted[i + 1].first) continue;
    for (const bool is_above : {false, true}) {
      const BoundScore score = is_above ? BoundScore{total.chosen - below.chosen, total.all - below.all} : below;
      if (score.f1(wanted) <= best.score.f1(wanted)) continue;
      best = {0, is_above, score};
      last_below = i;
    }
  }
  if (best.score.all > 0) best.threshold = short_between(sorted[last_below].first, sorted[last_below + 1].first);
  return best;
}

}  // namespace

StepSummariser::StepSummariser(std::vector<std::string> states, std::size_t first_column)
    : states_(std::move(states)), first_column_(first_column), ranges_(states_.size(), {HUGE_VAL, -HUGE_VAL}) {}

void StepSummariser::add(const Batch& batch, const Bits& chosen) {
  // Each of the two samples holds at most about a million numbers.
  const std::size_t most =
      std::clamp<std::size_t>((std::size_t{1} << 20U) / std::max<std::size_t>(states_.size(), 1), 1024, 32768) / 2 * 2;
  for (std::size_t row = 0; row < batch.rows && !states_.empty(); ++row) {
    const bool is_chosen = chosen.test(row);
    for (std::size_t s = 0; is_chosen && s < states_.size(); ++s) {
      const double value = batch.columns[first_column_ + s][row];
      ranges_[s] = {std::min(ranges_[s].low, value), std::max(ranges_[s].high, value)};
    }
    Sample& sample = is_chosen ? chosen_ : others_;
    if (sample.seen++ % sample.stride != 0) continue;
    Kept& kept =
        sample.steps.emplace_back(Kept{std::vector<double>(states_.size()), is_chosen ? batch.where(row) : ""});
    for (std::size_t s = 0; s < states_.size(); ++s) kept.state[s] = batch.columns[first_column_ + s][row];
    if (sample.steps.size() < most) continue;
    for (std::size_t i = 1; 2 * i < most; ++i) sample.steps[i] = std::move(sample.steps[2 * i]);
    sample.steps.resize(most / 2);
    sample.stride *= 2;
  }
}

void StepSummariser::choose_box(StepSummary& summary) const {
  constexpr int kMostBounds = 4;
  constexpr double kLeastGain = 0.002;
  std::vector<WeightedStep> inside;
  for (const Sample* sample : {&chosen_, &others_}) {
    const double weight = static_cast<double>(sample->seen) / static_cast<double>(sample->steps.size());
    for (const Kept& step : sample->steps)
      inside.push_back({step.state.data(), sample == &chosen_ ? weight : 0, weight});
  }
  const auto wanted = static_cast<double>(chosen_.seen);
  BoundScore now{wanted, wanted + static_cast<double>(others_.seen)};
  Box box;
  for (int bounds = 0; bounds < kMostBounds; ++bounds) {
    std::vector<SummaryBound> best(states_.size());
    parallel_for(states_.size(), [&](std::size_t s) { best[s] = best_bound(inside, s, wanted); });
    const auto taken =
        std::ranges::max_element(best, {}, [&](const SummaryBound& bound) { return bound.score.f1(wanted); });
    if (taken->score.f1(wanted) < now.f1(wanted) + kLeastGain) break;
    const auto state = static_cast<std::size_t>(taken - best.begin());
    std::erase_if(inside,
                  [&](const WeightedStep& step) { return (step.state[state] > taken->threshold) != taken->is_above; });
    box.intersect(states_[state], Interval::where(taken->is_above ? Relation::kGreater : Relation::kLessEqual,
                                                  Rational::of_decimal(taken->threshold)));
    now = taken->score;
  }
  summary.box = box.to_formula(states_);
  summary.precision = std::min(now.chosen / now.all, 1.0);
  summary.recall = std::min(now.chosen / wanted, 1.0);
}

std::optional<StepSummary> StepSummariser::finish() const {
  if (chosen_.steps.empty()) return std::nullopt;
  std::vector<double> distances(chosen_.steps.size());
  for (std::size_t s = 0; s < states_.size(); ++s) {
    std::vector<double> values;
    for (const Kept& step : chosen_.steps) values.push_back(step.state[s]);
    const Moments moments = Moments::of(values);
    const double mean = moments.mean;
    const double deviation = moments.deviation();
    for (std::size_t i = 0; deviation > 0 && i < values.size(); ++i)
      distances[i] += std::pow((values[i] - mean) / deviation, 2);
  }
  const Kept& typical =
      chosen_.steps[static_cast<std::size_t>(std::ranges::min_element(distances) - distances.begin())];
  StepSummary summary{states_, ranges_, typical.state, typical.place};
  choose_box(summary);
  return summary;
}

}  // namespace lpcheck
