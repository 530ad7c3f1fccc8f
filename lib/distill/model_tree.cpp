// A leaf's error depends on its rows only through their Gram matrix. So one pass over the rows in a state's order,
// adding up that matrix, scores every cut of that state by the error that is left once both sides have been fitted.
#include "lib/distill/model_tree.hpp"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "lib/logic/box.hpp"
#include "lib/network/product.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/random.hpp"
#include "lib/support/sorting.hpp"
#include "lib/support/spacing.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

/// On standardised states, in rows.
constexpr double kRidge = 1;
/// More rows than this would choose the same cut.
constexpr std::size_t kMostRowsScored = 8000;
/// Scoring a state's cuts takes the square of the number of states, so of more than this only the likeliest are scored.
constexpr std::size_t kMostStatesScored = 48;
constexpr std::size_t kMostRowsScreened = 2000;
/// The share of an action's spread by which rounding one number may move it.
constexpr double kRoundingError = 1e-3;

struct Cut {
  double gain = 0;
  std::size_t state = 0;
  Rational threshold;
};

struct Leaf {
  std::vector<std::size_t> rows;
  Box box;
  Cut best;
};

struct Spread {
  double mean = 0;
  double deviation = 0;
};

std::vector<Spread> spreads_of(const Rows& rows) {
  constexpr double kLeastRelativeDeviation = 1e-9;
  std::vector<Spread> spreads;
  for (std::size_t c = 0; c < rows.front().size(); ++c) {
    const Moments column = Moments::of(rows, [c](const std::vector<double>& row) { return row[c]; });
    const bool varies = column.deviation() > kLeastRelativeDeviation * std::abs(column.mean);
    spreads.push_back({column.mean, varies ? column.deviation() : 1});
  }
  return spreads;
}

Rational rounded_to(double value, double unit) {
  return Rational::of_decimal(value).rounded(static_cast<int>(std::ceil(-std::log10(unit))));
}

/// Foretells what cutting a linear leaf would gain, without fitting its sides. It is the score test of model-based
/// recursive partitioning (Zeileis, Hothorn and Hornik, 2008): where one fit serves badly, the gradient of its error
/// points one way below the cut and the other way above it.
class CutScreen {
 public:
  /// Each has a column for each row. The regressors must have been made uncorrelated, and of one size.
  CutScreen(MatrixXd whitened_regressors, MatrixXd residuals)
      : regressors_(std::move(whitened_regressors)),
        residuals_(std::move(residuals)),
        whole_gradient_(regressors_ * residuals_.transpose()) {}

  /// For the state with these values in the rows, the best of a few cuts. Only its rank among states means anything.
  [[nodiscard]] double promise(std::span<const double> values) const {
    constexpr std::size_t kParts = 8;
    const std::vector<std::size_t> order = ascending_order(values);
    MatrixXd gradient = MatrixXd::Zero(whole_gradient_.rows(), whole_gradient_.cols());
    double best = 0;
    for (std::size_t below = 1, part = 1; below < order.size(); ++below) {
      const auto row = static_cast<Index>(order[below - 1]);
      gradient.noalias() += regressors_.col(row) * residuals_.col(row).transpose();
      // A cut waits for the first change of value after its quantile.
      if (below * kParts < part * order.size() || values[order[below - 1]] == values[order[below]]) continue;
      part = below * kParts / order.size() + 1;
      const double share = static_cast<double>(below) / static_cast<double>(order.size());
      best = std::max(best, (gradient - share * whole_gradient_).squaredNorm() / (share * (1 - share)));
    }
    return best;
  }

 private:
  MatrixXd regressors_;
  MatrixXd residuals_;
  MatrixXd whole_gradient_;
};

class ModelTreeGrower {
 public:
  ModelTreeGrower(const RulePolicy& blank, const Demonstrations& shown, bool is_linear, std::uint64_t variant)
      : blank_(blank),
        shown_(shown),
        variant_(variant),
        states_(spreads_of(shown.states)),
        targets_(spreads_of(shown.targets)),
        regressors_(is_linear ? std::ssize(states_) + 1 : 1),
        columns_(regressors_ + std::ssize(targets_), std::ssize(shown.states)) {
    // An action that hardly varies would otherwise outweigh all others. All choices count alike.
    const double widest = std::ranges::max(targets_, {}, &Spread::deviation).deviation;
    for (Spread& target : targets_) target.deviation = blank.choices > 0 ? 1 : std::max(target.deviation, widest / 10);
    for (std::size_t row = 0; row < shown.states.size(); ++row) {
      auto column = columns_.col(static_cast<Index>(row));
      Index next = 0;
      column[next++] = 1;
      for (std::size_t s = 0; is_linear && s < states_.size(); ++s)
        column[next++] = (shown.states[row][s] - states_[s].mean) / states_[s].deviation;
      for (std::size_t a = 0; a < targets_.size(); ++a) column[next++] = shown.targets[row][a] / targets_[a].deviation;
      column *= std::sqrt(shown.weights[row]);
    }
  }

  [[nodiscard]] std::vector<RulePolicy::Rule> grow(std::size_t most_leaves) const {
    std::vector<Leaf> leaves(1);
    leaves.front().rows.resize(shown_.states.size());
    std::iota(leaves.front().rows.begin(), leaves.front().rows.end(), 0);
    leaves.front().best = best_cut(leaves.front().rows);
    while (leaves.size() < most_leaves) {
      InterruptScope::poll();
      const auto chosen = std::ranges::max_element(leaves, {}, [](const Leaf& leaf) { return leaf.best.gain; });
      if (!(chosen->best.gain > 1e-9 * static_cast<double>(chosen->rows.size()))) break;
      Leaf above = side_of(*chosen, Relation::kGreater);
      *chosen = side_of(*chosen, Relation::kLessEqual);
      leaves.insert(chosen + 1, std::move(above));
    }
    std::vector<RulePolicy::Rule> rules;
    for (const Leaf& leaf : leaves) rules.push_back({leaf.box.to_formula(blank_.states), actions_for(leaf.rows)});
    return rules;
  }

 private:
  [[nodiscard]] MatrixXd gram_of(std::span<const std::size_t> rows) const {
    // The rows come in blocks that stay in the cache. The matrix is symmetric, so each strip starts at its diagonal.
    constexpr std::size_t kRowsAtOnce = 128;
    constexpr std::size_t kStripColumns = 24;
    const auto size = static_cast<std::size_t>(columns_.rows());
    MatrixXd gram = MatrixXd::Zero(columns_.rows(), columns_.rows());
    std::vector<double> some(size * kRowsAtOnce);
    for (std::size_t done = 0; done < rows.size(); done += kRowsAtOnce) {
      const std::size_t count = std::min(kRowsAtOnce, rows.size() - done);
      for (std::size_t i = 0; i < count; ++i)
        std::copy_n(columns_.data() + rows[done + i] * size, size, &some[i * size]);
      for (std::size_t first = 0; first < size; first += kStripColumns) {
        add_product<double>({size - first, count, std::min(kStripColumns, size - first)},
                            {gram.data() + first * size + first, size}, {&some[first], size}, {&some[first], 1, size});
      }
    }
    return gram.selfadjointView<Eigen::Lower>();
  }

  /// The constant, which comes first, is not shrunk.
  [[nodiscard]] Eigen::LLT<MatrixXd> normal_equations(const MatrixXd& gram) const {
    MatrixXd normal = gram.topLeftCorner(regressors_, regressors_);
    normal(0, 0) += 1e-12;
    for (Index i = 1; i < regressors_; ++i) normal(i, i) += kRidge;
    return normal.llt();
  }

  /// A column for each target.
  [[nodiscard]] MatrixXd coefficients(const MatrixXd& gram) const {
    return normal_equations(gram).solve(MatrixXd(gram.topRightCorner(regressors_, std::ssize(targets_))));
  }

  /// The part of the targets' sum of squares that the fit takes away.
  [[nodiscard]] double explained(const MatrixXd& gram) const {
    return coefficients(gram).cwiseProduct(gram.topRightCorner(regressors_, std::ssize(targets_))).sum();
  }

  [[nodiscard]] Cut best_cut_of(std::size_t state, const std::vector<std::size_t>& scored,
                                const MatrixXd& whole) const {
    // A wide fit costs more to score, and so is tried at fewer quantiles.
    const std::size_t parts = regressors_ <= 8 ? 32 : regressors_ <= 32 ? 16 : 8;
    const auto least_rows = static_cast<std::size_t>(5 * regressors_);
    const auto value = [&](std::size_t row) { return shown_.states[row][state]; };
    std::vector<double> values(scored.size());
    std::ranges::transform(scored, values.begin(), value);
    std::vector<std::size_t> rows = ascending_order(values);
    for (std::size_t& row : rows) row = scored[row];
    const double uncut = explained(whole);
    MatrixXd below = MatrixXd::Zero(whole.rows(), whole.cols());
    Cut best{0, state};
    for (std::size_t part = 1, taken = 0; part < parts; ++part) {
      // The number with the fewest digits near the quantile.
      const auto near = [&](std::size_t eighths) {
        return Bound{Rational::of_decimal(value(rows[eighths * rows.size() / (8 * parts)]))};
      };
      const Rational threshold = Interval{near(8 * part - 1), near(8 * part + 1)}.simple_point();
      const auto count =
          static_cast<std::size_t>(std::ranges::upper_bound(rows, threshold.to_double(), {}, value) - rows.begin());
      if (count <= taken || count < least_rows || rows.size() - count < least_rows) continue;
      below += gram_of(std::span(rows).subspan(taken, count - taken));
      taken = count;
      if (const double gain = explained(below) + explained(whole - below) - uncut; gain > best.gain)
        best = {gain, state, threshold};
    }
    return best;
  }

  [[nodiscard]] std::vector<std::size_t> likeliest_states(const std::vector<std::size_t>& scored,
                                                          const MatrixXd& whole) const {
    std::vector<std::size_t> states(states_.size());
    std::iota(states.begin(), states.end(), 0);
    if (states.size() <= kMostStatesScored || regressors_ == 1) return states;
    const std::vector<std::size_t> rows = evenly_thinned(scored, kMostRowsScreened);
    const MatrixXd some = columns_(Eigen::indexing::all, rows);
    const auto regressors = some.topRows(regressors_);
    const CutScreen screen(normal_equations(whole).matrixL().solve(regressors),
                           some.bottomRows(std::ssize(targets_)) - coefficients(whole).transpose() * regressors);
    std::vector<double> promises(states.size());
    parallel_for(states.size(), [&](std::size_t state) {
      std::vector<double> values(rows.size());
      std::ranges::transform(rows, values.begin(), [&](std::size_t row) { return shown_.states[row][state]; });
      promises[state] = screen.promise(values);
    });
    std::ranges::stable_sort(states, std::greater(), [&](std::size_t state) { return promises[state]; });
    states.resize(kMostStatesScored);
    return states;
  }

  [[nodiscard]] Cut best_cut(const std::vector<std::size_t>& rows) const {
    const std::vector<std::size_t> scored = evenly_thinned(rows, kMostRowsScored);
    const MatrixXd whole = gram_of(scored);
    const std::vector<std::size_t> states = likeliest_states(scored, whole);
    std::vector<Cut> cuts(states.size());
    parallel_for(cuts.size(), [&](std::size_t i) { cuts[i] = best_cut_of(states[i], scored, whole); });
    Random random(variant_, rows.size());
    for (Cut& cut : cuts) cut.gain *= variant_ == 0 ? 1 : std::exp(random.normal());
    Cut best = std::ranges::max(cuts, {}, &Cut::gain);
    best.gain *= static_cast<double>(rows.size()) / static_cast<double>(scored.size());
    return best;
  }

  [[nodiscard]] Leaf side_of(const Leaf& parent, Relation relation) const {
    const Cut& cut = parent.best;
    Leaf side{{}, parent.box};
    side.box.intersect(blank_.states[cut.state], Interval::where(relation, cut.threshold));
    std::ranges::copy_if(parent.rows, std::back_inserter(side.rows), [&](std::size_t row) {
      return (shown_.states[row][cut.state] > cut.threshold.to_double()) == (relation == Relation::kGreater);
    });
    side.best = best_cut(side.rows);
    return side;
  }

  [[nodiscard]] std::vector<Linear> actions_for(const std::vector<std::size_t>& rows) const {
    const MatrixXd gram = gram_of(rows);
    const MatrixXd fitted = coefficients(gram);
    if (blank_.choices > 0) {
      Index commonest = 0;
      fitted.row(0).maxCoeff(&commonest);
      return {Linear::of(static_cast<int>(commonest))};
    }
    std::vector<Linear> actions(targets_.size());
    for (std::size_t a = 0; a < actions.size(); ++a) {
      const double scale = targets_[a].deviation;
      // The constant makes up for the rounding of the slopes, so that the leaf's mean action is kept.
      double constant = scale * gram(0, regressors_ + static_cast<Index>(a)) / gram(0, 0);
      for (Index i = 1; i < regressors_; ++i) {
        const auto state = static_cast<std::size_t>(i - 1);
        const auto [mean, deviation] = states_[state];
        const Rational slope =
            rounded_to(fitted(i, static_cast<Index>(a)) * scale / deviation, kRoundingError * scale / deviation);
        if (slope != 0) actions[a].terms.push_back({blank_.states[state], slope});
        constant -= slope.to_double() * (mean + deviation * gram(0, i) / gram(0, 0));
      }
      actions[a].constant = rounded_to(constant, kRoundingError * scale);
    }
    return actions;
  }

  const RulePolicy& blank_;
  const Demonstrations& shown_;
  std::uint64_t variant_;
  std::vector<Spread> states_;
  std::vector<Spread> targets_;
  /// The constant, and the states if leaves are linear.
  Index regressors_;
  /// A column for each demonstration: its regressors and then its targets, times the root of its weight.
  MatrixXd columns_;
};

}  // namespace

RulePolicy fit_model_tree(RulePolicy blank, const Demonstrations& shown, const ModelTreeOptions& options) {
  blank.rules =
      ModelTreeGrower(blank, shown, options.is_linear && blank.choices == 0, options.variant).grow(options.leaves);
  return blank;
}

}  // namespace lpcheck
