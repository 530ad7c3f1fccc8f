// One regression tree from the states to all the responses at once, grown best first. Its leaves are the modes.
#include "lib/interpret/modes.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <regex>
#include <utility>

#include "lib/interpret/bands.hpp"
#include "lib/logic/box.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostModes = 8;
constexpr std::size_t kMostCuts = 4;
constexpr double kLeastShareOfMode = 0.02;

struct ModeCut {
  std::size_t state = 0;
  double threshold = 0;
  bool is_above = false;

  [[nodiscard]] bool holds(const Dataset& data, std::size_t row) const {
    return (data.states[state][row] > threshold) == is_above;
  }
};

struct ModeLeaf {
  std::vector<ModeCut> cuts;
  /// Among the sample's.
  std::vector<Eigen::Index> steps;
  /// The best further cut, and the variance that it explains.
  ModeCut next;
  double gain = 0;
};

/// Some of the steps, with their responses standardised.
class ModeSample {
 public:
  explicit ModeSample(const Dataset& data) : data_(data) {
    constexpr std::size_t kMostSteps = 8192;
    // Even spacing could fall in step with a gait.
    const std::size_t stride = (data.rows() + kMostSteps - 1) / kMostSteps;
    Random random(0);
    for (std::size_t row = 0; row + stride <= data.rows(); row += stride) rows_.push_back(row + random.below(stride));
    const StepSample steps(data, rows_);
    responses.resize(std::ssize(data.responses), std::ssize(rows_));
    for (Eigen::Index n = 0; n < responses.rows(); ++n) {
      const std::vector<double> own = steps.responses(static_cast<std::size_t>(n));
      const Moments moments = Moments::of(own);
      const double mean = moments.mean;
      const double deviation = moments.deviation();
      responses.row(n) =
          (Eigen::RowVectorXd::Map(own.data(), responses.cols()).array() - mean) / (deviation > 0 ? deviation : 1);
    }
    // The last action predicts the responses well, and says nothing of what the robot is doing.
    static const std::regex kLastAction(R"((la[_\d]|last_?a|prev).*)", std::regex::icase);
    for (std::size_t s = 0; s < data.states.size(); ++s) {
      if (!std::regex_match(data.state_names[s].substr(0, 16), kLastAction)) states_.push_back(s);
    }
  }

  [[nodiscard]] std::vector<Eigen::Index> all_steps() const {
    std::vector<Eigen::Index> steps(rows_.size());
    std::iota(steps.begin(), steps.end(), 0);
    return steps;
  }

  [[nodiscard]] ModeLeaf leaf(std::vector<ModeCut> cuts, std::vector<Eigen::Index> steps) const {
    ModeLeaf made{std::move(cuts), std::move(steps)};
    std::vector<std::pair<double, ModeCut>> best(made.cuts.size() < kMostCuts ? states_.size() : 0);
    parallel_for(best.size(), [&](std::size_t s) { best[s] = best_cut(made.steps, states_[s]); });
    for (const auto& [gain, cut] : best) {
      if (gain > made.gain) std::tie(made.gain, made.next) = std::tie(gain, cut);
    }
    return made;
  }

  /// False if no leaf can be cut.
  bool split_best(std::vector<ModeLeaf>& leaves) const {
    const auto best = std::ranges::max_element(leaves, {}, &ModeLeaf::gain);
    if (best->gain <= 0) return false;
    const ModeLeaf parent = std::move(*best);
    leaves.erase(best);
    for (const bool is_above : {false, true}) {
      std::vector<ModeCut> cuts = parent.cuts;
      cuts.push_back({parent.next.state, parent.next.threshold, is_above});
      std::vector<Eigen::Index> steps = parent.steps;
      std::erase_if(steps, [&](Eigen::Index step) { return !cuts.back().holds(data_, row_of(step)); });
      leaves.push_back(leaf(std::move(cuts), std::move(steps)));
    }
    return true;
  }

  /// Of a linear discriminant that is fitted on two stretches of steps in three, and tried on the third.
  [[nodiscard]] double accuracy(const std::vector<ModeLeaf>& leaves) const {
    constexpr Eigen::Index kStretches = 60;
    constexpr double kRidge = 1e-4;
    const auto is_held_out = [&](Eigen::Index step) { return step * kStretches / responses.cols() % 3 == 2; };
    if (gram_.size() == 0) {
      std::vector<Eigen::Index> fitted = all_steps();
      std::erase_if(fitted, is_held_out);
      const Eigen::MatrixXd own = responses(Eigen::indexing::all, fitted);
      gram_ = own * own.transpose();
    }
    Eigen::MatrixXd means = Eigen::MatrixXd::Zero(responses.rows(), std::ssize(leaves));
    Eigen::VectorXd counts = Eigen::VectorXd::Zero(means.cols());
    for (Eigen::Index m = 0; m < means.cols(); ++m) {
      for (const Eigen::Index step : leaves[static_cast<std::size_t>(m)].steps) {
        if (!is_held_out(step)) means.col(m) += (responses.col(step) - means.col(m)) / ++counts[m];
      }
    }
    Eigen::MatrixXd within = (gram_ - means * counts.asDiagonal() * means.transpose()) / counts.sum();
    within.diagonal().array() += kRidge;
    const Eigen::MatrixXd weights = within.llt().solve(means);
    const Eigen::VectorXd offsets =
        counts.array().log().matrix() - weights.cwiseProduct(means).colwise().sum().transpose() / 2;
    double right = 0;
    for (Eigen::Index m = 0; m < means.cols(); ++m) {
      for (const Eigen::Index step : leaves[static_cast<std::size_t>(m)].steps) {
        Eigen::Index inferred = -1;
        if (is_held_out(step)) (weights.transpose() * responses.col(step) + offsets).maxCoeff(&inferred);
        right += inferred == m ? 1 : 0;
      }
    }
    return right / (static_cast<double>(responses.cols()) - counts.sum());
  }

  /// A column for each step.
  Eigen::MatrixXd responses;

 private:
  [[nodiscard]] std::size_t row_of(Eigen::Index step) const { return rows_[static_cast<std::size_t>(step)]; }

  /// Among quantiles that are rounded to be read easily.
  [[nodiscard]] std::pair<double, ModeCut> best_cut(std::vector<Eigen::Index> steps, std::size_t state) const {
    constexpr std::size_t kCandidates = 32;
    const auto value_at = [&](Eigen::Index step) { return double{data_.states[state][row_of(step)]}; };
    std::ranges::stable_sort(steps, {}, value_at);
    const double range = value_at(steps.back()) - value_at(steps.front());
    if (!(range > 0)) return {};
    const int digits = 2 - static_cast<int>(std::floor(std::log10(range)));
    std::vector<std::pair<double, std::size_t>> thresholds;
    Eigen::MatrixXd sums(responses.rows(), kCandidates);
    Eigen::VectorXd sum = Eigen::VectorXd::Zero(responses.rows());
    for (std::size_t below = 0, c = 1; c <= kCandidates; ++c) {
      const double quantile = value_at(steps[(steps.size() - 1) * c / kCandidates]);
      const double threshold =
          c < kCandidates ? significant(std::round(quantile * std::pow(10.0, digits)) / std::pow(10.0, digits), 12)
                          : HUGE_VAL;
      for (; below < steps.size() && value_at(steps[below]) <= threshold; ++below) sum += responses.col(steps[below]);
      sums.col(std::ssize(thresholds)) = sum;
      thresholds.emplace_back(threshold, below);
    }
    std::pair<double, ModeCut> best;
    for (Eigen::Index c = 0; c < sums.cols(); ++c) {
      const auto [threshold, count] = thresholds[static_cast<std::size_t>(c)];
      const auto below = static_cast<double>(count);
      const auto above = static_cast<double>(steps.size() - count);
      if (std::min(below, above) < kLeastShareOfMode * static_cast<double>(rows_.size())) continue;
      const double gain =
          (sums.col(c) / below - (sum - sums.col(c)) / above).squaredNorm() * below * above / (below + above);
      if (gain > best.first) best = {gain, {state, threshold}};
    }
    return best;
  }

  const Dataset& data_;
  std::vector<std::size_t> rows_;
  std::vector<std::size_t> states_;
  mutable Eigen::MatrixXd gram_;
};

Formula rule_of_cuts(const Dataset& data, const std::vector<ModeCut>& cuts) {
  Box box;
  std::vector<std::string> order;
  for (const ModeCut& cut : cuts) {
    const std::string& name = data.state_names[cut.state];
    if (std::ranges::count(order, name) == 0) order.push_back(name);
    box.intersect(name, Interval::where(cut.is_above ? Relation::kGreater : Relation::kLessEqual,
                                        Rational::of_decimal(cut.threshold)));
  }
  return box.to_formula(order);
}

std::vector<Modes::Shift> greatest_shifts(const std::vector<std::string>& names, const Eigen::VectorXd& shifts) {
  constexpr std::size_t kMostNamed = 3;
  std::vector<Modes::Shift> all;
  for (Eigen::Index i = 0; i < shifts.size(); ++i) {
    if (std::isnormal(shifts[i])) all.push_back({names[static_cast<std::size_t>(i)], shifts[i]});
  }
  std::ranges::stable_sort(all, std::greater(), [](const Modes::Shift& shift) { return std::abs(shift.deviations); });
  all.resize(std::min(all.size(), kMostNamed));
  return all;
}

/// Sets each mode's share of all the steps, and the mode that follows it.
void follow_steps(const Dataset& data, const std::vector<ModeLeaf>& leaves, Modes& modes) {
  std::vector<std::vector<std::size_t>> followers(leaves.size(), std::vector<std::size_t>(leaves.size()));
  std::map<std::size_t, std::size_t> last_of_episode;
  for (const EpisodeRun& run : data.runs.empty() ? std::vector{EpisodeRun{0, data.rows()}} : data.runs) {
    for (std::size_t row = run.begin; row < run.end; ++row) {
      const auto holds_row = [&](const ModeLeaf& leaf) {
        return std::ranges::all_of(leaf.cuts, [&](const ModeCut& cut) { return cut.holds(data, row); });
      };
      const auto mode = static_cast<std::size_t>(std::ranges::find_if(leaves, holds_row) - leaves.begin());
      ++modes.all[mode].share;
      const std::size_t last = std::exchange(last_of_episode.try_emplace(run.episode, mode).first->second, mode);
      if (last != mode) ++followers[last][mode];
    }
  }
  for (std::size_t m = 0; m < leaves.size(); ++m) {
    modes.all[m].share /= static_cast<double>(data.rows());
    if (const auto most = std::ranges::max_element(followers[m]); *most > 0)
      modes.all[m].next = most - followers[m].begin();
  }
}

}  // namespace

std::optional<Modes> find_modes(const Dataset& data) {
  constexpr std::size_t kLeastSteps = 300;
  constexpr std::size_t kFewestModes = 6;
  constexpr double kGoodAccuracy = 0.95;
  if (data.rows() < kLeastSteps) return std::nullopt;
  const ModeSample sample(data);
  std::vector<ModeLeaf> leaves{sample.leaf({}, sample.all_steps())};
  std::vector<ModeLeaf> chosen;
  Modes modes;
  // A finer summary is better, as long as the responses can still tell its modes apart.
  for (bool grows = sample.split_best(leaves); grows;) {
    const std::vector<ModeLeaf> candidate = leaves;
    grows = leaves.size() < kMostModes && sample.split_best(leaves);
    if (grows && candidate.size() < kFewestModes) continue;
    if (const double accuracy = sample.accuracy(candidate); accuracy >= std::min(modes.accuracy, kGoodAccuracy)) {
      chosen = candidate;
      modes.accuracy = accuracy;
    }
  }
  if (chosen.empty()) return std::nullopt;
  std::ranges::stable_sort(chosen, std::greater(), [](const ModeLeaf& leaf) { return leaf.steps.size(); });
  for (const ModeLeaf& leaf : chosen) {
    const Eigen::VectorXd mean = sample.responses(Eigen::indexing::all, leaf.steps).rowwise().mean();
    modes.all.push_back({.rule = rule_of_cuts(data, leaf.cuts), .neurons = greatest_shifts(data.neuron_names, mean)});
  }
  follow_steps(data, chosen, modes);
  return modes;
}

void add_driven_actions(const Trace& trace, const std::vector<std::string>& actions, Modes& modes) {
  std::vector<std::string> columns = actions;
  for (const Modes::Mode& mode : modes.all) add_variables(mode.rule, columns);
  Predicates predicates(columns);
  std::vector<std::size_t> rules;
  for (const Modes::Mode& mode : modes.all) rules.push_back(predicates.add(mode.rule));
  Eigen::ArrayXXd sums = Eigen::ArrayXXd::Zero(std::ssize(actions), std::ssize(rules));
  Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(sums.rows());
  Eigen::ArrayXd counts = Eigen::ArrayXd::Zero(sums.cols());
  trace.scan({.columns = columns, .may_be_empty = true}, [&](const Batch& batch) {
    return [&, truth = predicates.evaluate(batch.columns, batch.rows)] {
      for (Eigen::Index m = 0; m < sums.cols(); ++m) {
        truth[rules[static_cast<std::size_t>(m)]].for_each([&](std::size_t row) {
          ++counts[m];
          for (Eigen::Index a = 0; a < sums.rows(); ++a) {
            const double action = batch.columns[static_cast<std::size_t>(a)][row];
            sums(a, m) += action;
            squares[a] += action * action;
          }
        });
      }
    };
  });
  const Eigen::ArrayXd mean = sums.rowwise().sum() / counts.sum();
  const Eigen::ArrayXd deviation = (squares / counts.sum() - mean.square()).sqrt();
  for (Eigen::Index m = 0; m < sums.cols(); ++m)
    modes.all[static_cast<std::size_t>(m)].actions =
        greatest_shifts(actions, (sums.col(m) / counts[m] - mean) / deviation);
}

}  // namespace lpcheck
