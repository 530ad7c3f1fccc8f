// Whether the neurons of two traces respond alike to a state. Where the traces hold other episodes, this is a
// permutation test on the largest statistic of all rules (Westfall and Young, 1993), so it allows for the number of
// neurons and for how steps of one episode depend on each other.
#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>

#include "lib/difference/refit_noise.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

/// In standard deviations. It is more than float16 changes, or a trace that was written with few digits.
constexpr double kLeastShift = 0.02;
/// The same weights then read as changed once in a thousand times.
constexpr std::size_t kShuffles = 999;

/// The columns of both datasets, one above the other, each with a mean of 0 and a deviation of 1 unless it is constant.
template <typename Columns>
Eigen::MatrixXd standardised(const Columns& before, const Columns& after, std::size_t rows) {
  Eigen::MatrixXd matrix(rows, before.size());
  for (std::size_t c = 0; c < before.size(); ++c) {
    auto column = matrix.col(static_cast<Eigen::Index>(c));
    std::ranges::copy(after[c], std::ranges::copy(before[c], column.data()).out);
    const bool varies = column.minCoeff() < column.maxCoeff();
    column.array() -= column.mean();
    column *= varies ? std::sqrt(static_cast<double>(rows)) / column.norm() : 0;
  }
  return matrix;
}

/// For each rule of each neuron and each episode: its steps, and the sum of their residuals.
class RuleSums {
 public:
  RuleSums(const Program& program, const Dataset& before, const Dataset& after, const Eigen::MatrixXd& residuals) {
    const std::array units{resampling_units(before), resampling_units(after)};
    const std::array rules{true_rules(program, before), true_rules(program, after)};
    old_episodes_ = std::ranges::max(units[0]) + 1;
    for (std::size_t n = 0; n < rules[0].size(); ++n) {
      first_rule_.push_back(std::ssize(neuron_of_));
      neuron_of_.insert(neuron_of_.end(), std::max(std::ranges::max(rules[0][n]), std::ranges::max(rules[1][n])) + 1,
                        n);
    }
    steps_ = sums_ = Eigen::ArrayXXd::Zero(std::ssize(neuron_of_), old_episodes_ + std::ranges::max(units[1]) + 1);
    for (std::size_t n = 0; n < first_rule_.size(); ++n) {
      const double* residual = residuals.col(static_cast<Eigen::Index>(n)).data();
      for (std::size_t side = 0; side < 2; ++side) {
        for (std::size_t row = 0; row < units[side].size(); ++row) {
          const Eigen::Index rule = first_rule_[n] + rules[side][n][row];
          const Eigen::Index episode = (side == 0 ? 0 : old_episodes_) + units[side][row];
          ++steps_(rule, episode);
          sums_(rule, episode) += *residual++;
        }
      }
    }
    const Eigen::ArrayXd means = sums_.rowwise().sum() / steps_.rowwise().sum().max(1);
    sums_ -= steps_.colwise() * means;
    spreads_ = sums_.square().rowwise().sum().sqrt().max(1e-12);
  }

  [[nodiscard]] std::vector<MeasuredChange> shifts() const {
    std::vector<Eigen::Index> recorded(static_cast<std::size_t>(steps_.cols()));
    std::iota(recorded.begin(), recorded.end(), 0);
    std::vector<double> by_chance(kShuffles);
    parallel_for(kShuffles, [&](std::size_t i) {
      std::vector<Eigen::Index> order = recorded;
      Random(0, i).shuffle(order);
      by_chance[i] = (of_old(sums_, order).abs() / spreads_).maxCoeff();
    });

    // A sum of residuals, times this, is the distance between the two means.
    const Eigen::ArrayXd old_steps = of_old(steps_, recorded);
    const Eigen::ArrayXd scale = old_steps.max(1).inverse() + (steps_.rowwise().sum() - old_steps).max(1).inverse();
    const Eigen::ArrayXd sizes = of_old(sums_, recorded).abs() * scale;
    const Eigen::ArrayXd noises = (std::ranges::max(by_chance) * spreads_ * scale * (1 + 1e-9)).max(kLeastShift);
    std::vector<MeasuredChange> shifts(first_rule_.size(), {0, kLeastShift});
    for (Eigen::Index rule = 0; rule < sizes.size(); ++rule) {
      MeasuredChange& shift = shifts[neuron_of_[static_cast<std::size_t>(rule)]];
      if (sizes(rule) / noises(rule) > shift.size / shift.noise) shift = {sizes(rule), noises(rule)};
    }
    return shifts;
  }

 private:
  /// The total of the episodes that come first in this order, as many as the old trace has.
  [[nodiscard]] Eigen::ArrayXd of_old(const Eigen::ArrayXXd& table, const std::vector<Eigen::Index>& order) const {
    Eigen::ArrayXd total = Eigen::ArrayXd::Zero(table.rows());
    for (const Eigen::Index episode : std::span(order).first(static_cast<std::size_t>(old_episodes_)))
      total += table.col(episode);
    return total;
  }

  Eigen::Index old_episodes_ = 0;
  std::vector<Eigen::Index> first_rule_;
  std::vector<std::size_t> neuron_of_;
  Eigen::ArrayXXd steps_;
  Eigen::ArrayXXd sums_;
  Eigen::ArrayXd spreads_;
};

}  // namespace

std::vector<MeasuredChange> compare_responses(const Program& program, const Dataset& before, const Dataset& after) {
  const std::size_t rows = before.rows() + after.rows();
  const Eigen::MatrixXd responses = standardised(before.responses, after.responses, rows);
  if (before.states == after.states) {
    const Eigen::Index half = responses.rows() / 2;
    std::vector<MeasuredChange> shifts;
    for (Eigen::Index n = 0; n < responses.cols(); ++n) {
      const double apart = (responses.col(n).head(half) - responses.col(n).tail(half)).norm();
      shifts.push_back({apart / std::sqrt(static_cast<double>(half)), kLeastShift});
    }
    return shifts;
  }
  // What a linear fit explains is taken off first. Which states an episode happens to visit then matters far less.
  const Eigen::MatrixXd states = standardised(before.states, after.states, rows);
  Eigen::MatrixXd gram = states.transpose() * states;
  gram.diagonal().array() += 1e-6 * static_cast<double>(rows);
  const Eigen::MatrixXd residuals = responses - states * gram.llt().solve(states.transpose() * responses);
  return RuleSums(program, before, after, residuals).shifts();
}

}  // namespace lpcheck
