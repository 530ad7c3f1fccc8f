#include "lib/distill/teacher.hpp"
#include "lib/support/error.hpp"
#include "lib/support/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lpcheck {
namespace {

/// A clipped action is fitted a little past its limit, so that a line can saturate where the teacher does.
double within_reach(double action, Enclosure limits) {
  const double slack = std::isfinite(limits.width()) ? limits.width() / 4 : 0;
  return std::clamp(action, limits.low - slack, limits.high + slack);
}

/// A gait keeps to a thin set of states, which leaves a linear fit free in most directions, and it is along those that
/// the student slips. So the teacher is also asked at a state near each. That is only possible if it observes the
/// state.
void add_neighbours(Steps& steps, Random random) {
  constexpr double kReach = 0.2;
  const auto is_same = [](double a, double b) { return std::abs(a - b) <= 1e-5 * (1 + std::abs(a)); };
  const auto is_observed = [&](const auto& state, const auto& seen) {
    return std::ranges::equal(state, seen, is_same);
  };
  if (!std::ranges::equal(steps.states, steps.observations, is_observed)) return;
  const std::size_t count = steps.size();
  for (std::size_t row = 0; row < count; ++row) {
    // The difference between two steps tells how much each state varies.
    const std::vector<double>& one = steps.states[random.below(count)];
    const std::vector<double>& other = steps.states[random.below(count)];
    std::vector<double> state = steps.states[row];
    for (std::size_t s = 0; s < state.size(); ++s) state[s] += kReach * random.normal() * (one[s] - other[s]);
    steps.observations.push_back(state);
    steps.states.push_back(std::move(state));
    steps.episodes.push_back(steps.episodes[row]);
  }
}

/// By how much the best score leads the next.
double lead_of(std::vector<double> scores) {
  std::ranges::sort(scores, std::greater());
  return scores.front() - scores[std::min<std::size_t>(1, scores.size() - 1)];
}

}  // namespace

Teacher::Teacher(const Policy& policy, ActionSpace actions, const Steps& own)
    : policy_(policy), actions_(std::move(actions)) {
  if (own.returns.empty() || actions_.discrete) return;
  for (std::size_t s = 0; s < own.states.front().size(); ++s) {
    std::vector<double> lows(own.returns.size(), std::numeric_limits<double>::infinity());
    std::vector<double> highs(own.returns.size(), -std::numeric_limits<double>::infinity());
    for (std::size_t row = 0; row < own.size(); ++row) {
      lows[own.episodes[row]] = std::min(lows[own.episodes[row]], own.states[row][s]);
      highs[own.episodes[row]] = std::max(highs[own.episodes[row]], own.states[row][s]);
    }
    // The teacher may fall too, so the fifth of its episodes that go furthest do not count.
    std::ranges::sort(lows);
    std::ranges::sort(highs, std::greater());
    familiar_.push_back({lows[lows.size() / 5], highs[highs.size() / 5]});
  }
}

Steps Teacher::without_strays(const Steps& steps) const {
  const auto is_within = [](double value, Enclosure range) { return range.low <= value && value <= range.high; };
  Steps kept;
  for (std::size_t row = 0; row < steps.size(); ++row) {
    if (std::ranges::equal(steps.states[row], familiar_, is_within)) kept.append_step(steps, row);
  }
  // Among very many states, most steps have one that is out of its range.
  return kept.size() < steps.size() / 10 + 1 ? steps : kept;
}

void Teacher::demonstrate(const Steps& steps, std::size_t most, Demonstrations& shown) const {
  Steps kept = without_strays(steps).thinned_to(most);
  if (!actions_.discrete) add_neighbours(kept, Random(0, shown.states.size()));
  std::ranges::copy(kept.states, std::back_inserter(shown.states));
  for (std::vector<double>& outputs :
       evaluate_slots(policy_.graph, actions_.outputs, kept.observations, Numbers::kOwn)) {
    for (std::size_t a = 0; a < actions_.limits.size(); ++a) outputs[a] = within_reach(outputs[a], actions_.limits[a]);
    // A score of minus infinity only rules a choice out.
    const auto is_usable = [&](double value) { return std::isfinite(value) || (actions_.discrete && value < 0); };
    if (!std::ranges::all_of(outputs, is_usable)) refuse("the policy gives an action that is not a finite number");
    // A choice matters as much as the teacher prefers it, as in VIPER (Bastani, Pu and Solar-Lezama, 2018).
    constexpr double kLargestLead = 1e6;
    shown.weights.push_back(actions_.discrete ? std::min(lead_of(outputs), kLargestLead) : 1);
    if (actions_.discrete) {
      const auto choice = static_cast<std::size_t>(std::ranges::max_element(outputs) - outputs.begin());
      std::ranges::fill(outputs, 0);
      outputs[choice] = 1;
    }
    shown.targets.push_back(std::move(outputs));
  }
}

std::optional<double> return_of_fall(std::vector<double> teacher_returns) {
  const std::optional<double> median = median_of(teacher_returns);
  if (!median) return std::nullopt;
  std::ranges::sort(teacher_returns);
  const std::size_t count = teacher_returns.size();
  return *median - std::max(std::abs(*median) / 4, 3 * (teacher_returns[3 * count / 4] - teacher_returns[count / 4]));
}

}  // namespace lpcheck
