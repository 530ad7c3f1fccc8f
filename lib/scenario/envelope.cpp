// Every box of up to three bounds is tried, on a grid of round numbers. A tree would choose one bound at a time, and a
// rule with more bounds fits the few failures that there are so closely that it then misses its rate.
#include "lib/scenario/envelope.hpp"

#include <algorithm>
#include <array>
#include <boost/dynamic_bitset.hpp>
#include <cmath>
#include <numeric>

namespace lpcheck {
namespace {

constexpr std::size_t kMostBounds = 3;
/// Only the parameters that matter most are bounded, which keeps the boxes to a few million.
constexpr std::size_t kMostBounded = 6;
constexpr double kLeastGridPoints = 15;
/// What a further bound must add to the volume, as a factor.
constexpr double kGainOfABound = 1.15;
/// A box with no failure among few runs is not known to have few.
constexpr double kFailuresUnseen = 0.5;

/// The best bound would lie right against a failure. So one that is this near, as a share of the range, counts as
/// inside.
constexpr double kClearance = 0.0125;

struct Cut {
  std::size_t parameter;
  bool is_upper;
  double value;
  /// Those of the failed runs that it keeps.
  boost::dynamic_bitset<> keeps;
};

std::vector<double> round_numbers_within(const VariedParameter& range) {
  const double rough = (range.high - range.low) / kLeastGridPoints;
  const double exponent = std::floor(std::log10(rough));
  const double unit = std::pow(10.0, std::abs(exponent));
  const auto scaled = [&](double units) { return exponent < 0 ? units / unit : units * unit; };
  const double step = scaled(5) <= rough ? 5 : scaled(2) <= rough ? 2 : 1;
  const double first = std::floor(range.low / scaled(step));
  std::vector<double> values;
  for (int k = 0; k <= 3 * kLeastGridPoints; ++k) {
    const double value = scaled((first + k) * step) + 0.0;
    if (value > range.low && value < range.high) values.push_back(value);
  }
  return values;
}

class EnvelopeFit {
 public:
  EnvelopeFit(const ScenarioSpace& space, std::span<const JudgedRun> runs, double rate)
      : space_(space), allowed_(rate * static_cast<double>(runs.size())), box_(space) {
    std::vector<const Scenario*> failed;
    for (const JudgedRun& run : runs) {
      if (run.fails) failed.push_back(&run.scenario);
    }
    std::vector<std::size_t> bounded = by_influence(space, runs);
    bounded.resize(std::min(bounded.size(), kMostBounded));
    for (const std::size_t p : bounded) {
      for (const bool is_upper : {false, true}) {
        for (const double value : round_numbers_within(space[p])) {
          Cut& cut = cuts_.emplace_back(Cut{p, is_upper, value});
          const double clearance = kClearance * (space[p].high - space[p].low);
          for (const Scenario* run : failed)
            cut.keeps.push_back((is_upper ? run->values[p] - value : value - run->values[p]) <= clearance);
        }
      }
    }
    kept_.fill(boost::dynamic_bitset<>(failed.size()).set());
  }

  std::optional<ScenarioSpace> run() && {
    visit(0, 0, 1);
    return std::move(best_);
  }

 private:
  void visit(std::size_t bounds, std::size_t first_cut, double volume) {
    const double worth = volume / std::pow(kGainOfABound, static_cast<double>(bounds));
    if (worth <= best_worth_) return;
    if (static_cast<double>(kept_.at(bounds).count()) + kFailuresUnseen <= allowed_ * volume) {
      best_worth_ = worth;
      best_ = box_;
      return;
    }
    for (std::size_t c = first_cut; bounds < kMostBounds && c < cuts_.size(); ++c) {
      const Cut& cut = cuts_[c];
      VariedParameter& side = box_[cut.parameter];
      double& end = cut.is_upper ? side.high : side.low;
      const double unbounded = cut.is_upper ? space_[cut.parameter].high : space_[cut.parameter].low;
      if (end != unbounded) continue;
      const double width = side.high - side.low;
      end = cut.value;
      (kept_.at(bounds + 1) = kept_.at(bounds)) &= cut.keeps;
      visit(bounds + 1, c + 1, volume * (side.high - side.low) / width);
      end = unbounded;
    }
  }

  const ScenarioSpace& space_;
  /// The failures that the whole could have.
  double allowed_;
  std::vector<Cut> cuts_;
  ScenarioSpace box_;
  /// By the number of bounds so far.
  std::array<boost::dynamic_bitset<>, kMostBounds + 1> kept_;
  std::optional<ScenarioSpace> best_;
  double best_worth_ = 0;
};

}  // namespace

std::optional<ScenarioSpace> fit_envelope(const ScenarioSpace& space, std::span<const JudgedRun> runs, double rate) {
  return EnvelopeFit(space, runs, rate).run();
}

double volume_of(const ScenarioSpace& part, const ScenarioSpace& whole) {
  double volume = 1;
  for (std::size_t p = 0; p < whole.size(); ++p) {
    if (whole[p].varies()) volume *= (part[p].high - part[p].low) / (whole[p].high - whole[p].low);
  }
  return volume;
}

std::vector<std::size_t> by_influence(const ScenarioSpace& space, std::span<const JudgedRun> runs) {
  constexpr std::size_t kBins = 6;
  // A run that fails has a margin of any size, so the runs are ranked, and the worst of them count for most.
  std::vector<const JudgedRun*> ranked;
  for (const JudgedRun& run : runs) ranked.push_back(&run);
  std::ranges::stable_sort(ranked, {}, [](const JudgedRun* run) { return std::pair(!run->fails, run->margin); });
  std::vector<double> explained(space.size());
  std::vector<std::size_t> order;
  for (std::size_t p = 0; p < space.size(); ++p) {
    if (!space[p].varies()) continue;
    order.push_back(p);
    std::array<double, kBins> sums{};
    std::array<double, kBins> counts{};
    for (std::size_t r = 0; r < ranked.size(); ++r) {
      const double share = (ranked[r]->scenario.values[p] - space[p].low) / (space[p].high - space[p].low);
      const std::size_t bin = std::min(kBins - 1, static_cast<std::size_t>(share * kBins));
      const double badness = 1 - static_cast<double>(r) / static_cast<double>(ranked.size());
      sums.at(bin) += ranked[r]->fails ? 2 : std::pow(badness, 8);
      ++counts.at(bin);
    }
    for (std::size_t bin = 0; bin < kBins; ++bin)
      explained[p] += sums.at(bin) * sums.at(bin) / std::max(counts.at(bin), 1.0);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t p) { return explained[p]; });
  return order;
}

}  // namespace lpcheck
