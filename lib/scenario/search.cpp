// The search is CMA-ES in the form of Beyer and Sendhoff's MA-ES (2017), which adapts a square root of the covariance
// and so needs no decomposition. It works in the unit cube. A point outside is run at the nearest point inside, which
// suits failures that lie in corners, as most do. As in Hansen's lq-CMA-ES (2019), a cheap model of the margin
// chooses among the draws.
#include "lib/scenario/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace lpcheck {
namespace {

constexpr std::size_t kPopulation = 8;
constexpr std::size_t kParents = 4;
/// For each run, so many are drawn, of which those that the trend favours are run.
constexpr std::size_t kDrawsForRun = 5;
constexpr double kFirstStep = 0.4;
/// By then it has found a failure, or has settled where there is none.
constexpr std::size_t kGenerationsToRestart = 25;
/// Later steps are too fine for a trend over all the ranges.
constexpr std::size_t kGenerationsWithTrend = 7;

/// A longer conjunction is most likely one limit on a vector, in one unit.
constexpr std::size_t kMostParts = 3;

using Direction = std::vector<double>;

class EvolutionStrategy {
 public:
  explicit EvolutionStrategy(Direction mean) : mean_(std::move(mean)), path_(size()), root_(size(), Direction(size())) {
    for (std::size_t i = 0; i < size(); ++i) root_[i][i] = 1;
    for (std::size_t k = 1; k <= kParents; ++k) weights_.push_back(std::log((kParents + 0.5) / static_cast<double>(k)));
    const double total = std::reduce(weights_.begin(), weights_.end());
    for (double& weight : weights_) weight /= total;
  }

  [[nodiscard]] std::size_t size() const { return mean_.size(); }

  [[nodiscard]] Direction point_for(const Direction& draw) const {
    Direction point = transformed(draw);
    for (std::size_t i = 0; i < size(); ++i) point[i] = std::clamp(mean_[i] + step_ * point[i], 0.0, 1.0);
    return point;
  }

  /// `ranked` are a generation's standard normal draws, the best first.
  void learn(const std::vector<Direction>& ranked) {
    const auto n = static_cast<double>(size());
    const double parents = 1 / std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0);
    const double path_rate = (parents + 2) / (parents + n + 5);
    const double rank_one_rate = 2 / ((n + 1.3) * (n + 1.3) + parents);
    const double rank_rate =
        std::min(1 - rank_one_rate, 2 * (parents - 2 + 1 / parents) / ((n + 2) * (n + 2) + parents));

    Direction best(size());
    for (std::size_t k = 0; k < kParents; ++k) {
      for (std::size_t i = 0; i < size(); ++i) best[i] += weights_[k] * ranked[k][i];
    }
    mean_ = point_for(best);
    for (std::size_t i = 0; i < size(); ++i)
      path_[i] = (1 - path_rate) * path_[i] + std::sqrt(parents * path_rate * (2 - path_rate)) * best[i];

    std::vector<Direction> root = root_;
    for (Direction& row : root) {
      for (double& entry : row) entry *= 1 - rank_one_rate / 2 - rank_rate / 2;
    }
    const auto add_outer = [&](const Direction& draw, double weight) {
      const Direction moved = transformed(draw);
      for (std::size_t i = 0; i < size(); ++i) {
        for (std::size_t j = 0; j < size(); ++j) root[i][j] += weight * moved[i] * draw[j];
      }
    };
    add_outer(path_, rank_one_rate / 2);
    for (std::size_t k = 0; k < kParents; ++k) add_outer(ranked[k], rank_rate / 2 * weights_[k]);
    root_ = std::move(root);
    const double length = std::inner_product(path_.begin(), path_.end(), path_.begin(), 0.0);
    step_ = std::min(kFirstStep, step_ * std::exp(path_rate / 2 * (length / n - 1)));
  }

 private:
  [[nodiscard]] Direction transformed(const Direction& draw) const {
    Direction moved;
    for (const Direction& row : root_) moved.push_back(std::inner_product(row.begin(), row.end(), draw.begin(), 0.0));
    return moved;
  }

  Direction mean_;
  Direction path_;
  std::vector<Direction> root_;
  std::vector<double> weights_;
  double step_ = kFirstStep;
};

struct SearchedRun {
  Direction point;
  RunOutcome outcome;
};

/// How many of the runs came nearer to failing than each, in one part of a conjunction or else in the whole.
std::vector<double> ranks_of(const std::vector<SearchedRun>& runs, std::optional<std::size_t> part) {
  const auto margin = [&](const SearchedRun& run) { return part ? run.outcome.parts.at(*part) : run.outcome.margin; };
  std::vector<double> ranks;
  for (const SearchedRun& run : runs)
    ranks.push_back(static_cast<double>(
        std::ranges::count_if(runs, [&](const SearchedRun& other) { return margin(other) < margin(run); })));
  return ranks;
}

/// A sum of one parabola for each parameter, fitted to the ranks of the runs so far.
class Trend {
 public:
  Trend() = default;
  /// Ridge regression, one weight at a time.
  Trend(const std::vector<SearchedRun>& runs, std::vector<double> ranks) {
    constexpr int kSweeps = 30;
    constexpr double kRidge = 0.5;
    std::vector<std::vector<double>> terms;
    for (const SearchedRun& run : runs) terms.push_back(terms_of(run.point));
    weights_.resize(terms.front().size());
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
      for (std::size_t t = 0; t < weights_.size(); ++t) {
        double slope = -kRidge * weights_[t];
        double curvature = kRidge;
        for (std::size_t r = 0; r < runs.size(); ++r) {
          slope += terms[r][t] * ranks[r];
          curvature += terms[r][t] * terms[r][t];
        }
        weights_[t] += slope / curvature;
        for (std::size_t r = 0; r < runs.size(); ++r) ranks[r] -= slope / curvature * terms[r][t];
      }
    }
  }

  [[nodiscard]] double at(const Direction& point) const {
    return std::inner_product(weights_.begin(), weights_.end(), terms_of(point).begin(), 0.0);
  }

 private:
  static std::vector<double> terms_of(const Direction& point) {
    std::vector<double> terms{1};
    for (const double share : point)
      terms.insert(terms.end(), {2 * share - 1, (2 * share - 1) * (2 * share - 1) - 0.5});
    return terms;
  }

  std::vector<double> weights_;
};

/// A generation's worth of the draws, in order of their scores.
std::vector<Direction> least_by(const std::vector<Direction>& draws,
                                const std::function<double(std::size_t draw)>& score) {
  std::vector<std::pair<double, std::size_t>> scored;
  for (std::size_t d = 0; d < draws.size(); ++d) scored.emplace_back(score(d), d);
  std::ranges::sort(scored);
  std::vector<Direction> least;
  for (std::size_t k = 0; k < kPopulation; ++k) least.push_back(draws[scored[k].second]);
  return least;
}

Scenario scenario_at(const ScenarioSpace& space, const Direction& point, Random& random) {
  Scenario scenario = Scenario::drawn(space, random);
  auto share = point.begin();
  for (std::size_t p = 0; p < space.size(); ++p) {
    if (space[p].varies()) scenario.values[p] = std::lerp(space[p].low, space[p].high, *share++);
  }
  return scenario;
}

/// The nearest multiple of a power of ten, as its decimal reads.
double rounded_to_place(double value, int exponent) {
  const double unit = std::pow(10.0, std::abs(exponent));
  return (exponent < 0 ? std::round(value * unit) / unit : std::round(value / unit) * unit) + 0.0;
}

}  // namespace

FailureSearch search_for_failure(const ScenarioSpace& space, const JudgeScenarios& judge, std::uint64_t seed,
                                 const std::function<bool(std::size_t runs)>& go_on) {
  const auto size = static_cast<std::size_t>(std::ranges::count_if(space, &VariedParameter::varies));
  FailureSearch found;
  Random random(seed);
  std::vector<EvolutionStrategy> strategies(kMostParts, EvolutionStrategy(Direction(size, 0.5)));
  std::vector<SearchedRun> seen;
  for (std::size_t generation = 0; size > 0 && go_on(found.runs); ++generation) {
    // The parts of a conjunction have their own units, so the least of their margins may always be the same one's,
    // and lead away from where another fails. A few parts therefore take turns.
    const std::size_t parts = seen.empty() ? 0 : seen.front().outcome.parts.size();
    const std::size_t turns = parts > 1 && parts <= kMostParts ? parts : 1;
    const std::optional<std::size_t> part = turns > 1 ? std::optional(generation % turns) : std::nullopt;
    EvolutionStrategy& strategy = strategies[part.value_or(0)];
    const bool has_trend = !seen.empty() && seen.size() < turns * kGenerationsWithTrend * kPopulation;
    const Trend trend = has_trend ? Trend(seen, ranks_of(seen, part)) : Trend();

    std::vector<Direction> draws(kDrawsForRun * kPopulation, Direction(size));
    for (Direction& draw : draws) std::ranges::generate(draw, [&] { return random.normal(); });
    draws = least_by(draws, [&](std::size_t d) { return trend.at(strategy.point_for(draws[d])); });
    std::vector<Scenario> scenarios;
    for (const Direction& draw : draws) scenarios.push_back(scenario_at(space, strategy.point_for(draw), random));
    const std::vector<RunOutcome> outcomes = judge(scenarios);
    for (std::size_t s = 0; s < kPopulation; ++s) {
      ++found.runs;
      if (outcomes[s].fails) return {scenarios[s], found.runs};
      seen.push_back({strategy.point_for(draws[s]), outcomes[s]});
    }

    const std::vector<double> ranks = ranks_of({seen.end() - kPopulation, seen.end()}, part);
    strategy.learn(least_by(draws, [&](std::size_t d) { return ranks[d]; }));
    if (seen.size() < turns * kGenerationsToRestart * kPopulation) continue;
    seen.clear();
    for (EvolutionStrategy& each : strategies) {
      Direction start(size);
      std::ranges::generate(start, [&] { return random.uniform(); });
      each = EvolutionStrategy(start);
    }
  }
  return found;
}

Scenario shortened(const ScenarioSpace& space, const JudgeScenarios& judge, Scenario failing) {
  constexpr int kMostDigits = 8;
  // Digits are counted from the size of a parameter's range.
  const auto with_digits = [&](Scenario scenario, std::size_t p, int digits) {
    const auto& [name, low, high] = space[p];
    if (low == high || scenario.values[p] == low || scenario.values[p] == high) return scenario;
    const int place = static_cast<int>(std::floor(std::log10(high - low))) + 1 - digits;
    scenario.values[p] = std::clamp(rounded_to_place(scenario.values[p], place), low, high);
    return scenario;
  };
  const auto take_if_it_fails = [&](const Scenario& shorter) {
    if (shorter.values != failing.values && !judge({&shorter, 1}).front().fails) return false;
    failing = shorter;
    return true;
  };
  int digits = 1;
  for (; digits <= kMostDigits; ++digits) {
    Scenario shorter = failing;
    for (std::size_t p = 0; p < space.size(); ++p) shorter = with_digits(shorter, p, digits);
    if (take_if_it_fails(shorter)) break;
  }
  for (std::size_t p = 0; p < space.size(); ++p) {
    for (int fewer = 1; fewer < digits && !take_if_it_fails(with_digits(failing, p, fewer));) ++fewer;
  }
  return failing;
}

}  // namespace lpcheck
