#include "lib/distill/screening.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace lpcheck {

CutScreen::CutScreen(Eigen::MatrixXd whitened_regressors, Eigen::MatrixXd residuals)
    : regressors_(std::move(whitened_regressors)),
      residuals_(std::move(residuals)),
      whole_gradient_(regressors_ * residuals_.transpose()) {}

double CutScreen::promise(std::span<const double> values) const {
  constexpr std::size_t kParts = 8;
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t row) { return values[row]; });
  Eigen::MatrixXd gradient = Eigen::MatrixXd::Zero(whole_gradient_.rows(), whole_gradient_.cols());
  double best = 0;
  for (std::size_t below = 1, part = 1; below < order.size(); ++below) {
    const auto row = static_cast<Eigen::Index>(order[below - 1]);
    gradient.noalias() += regressors_.col(row) * residuals_.col(row).transpose();
    // A cut waits for the first change of value after its quantile.
    if (below * kParts < part * order.size() || values[order[below - 1]] == values[order[below]]) continue;
    part = below * kParts / order.size() + 1;
    const double share = static_cast<double>(below) / static_cast<double>(order.size());
    best = std::max(best, (gradient - share * whole_gradient_).squaredNorm() / (share * (1 - share)));
  }
  return best;
}

}  // namespace lpcheck
