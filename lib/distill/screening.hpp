#pragma once

#include <Eigen/Core>
#include <span>

namespace lpcheck {

/// Foretells what cutting a linear leaf would gain, without fitting its sides. It is the score test of model-based
/// recursive partitioning (Zeileis, Hothorn and Hornik, 2008): where one fit serves badly, the gradient of its error
/// points one way below the cut and the other way above it.
class CutScreen {
 public:
  /// Each has a column for each row. The regressors must have been made uncorrelated, and of one size.
  CutScreen(Eigen::MatrixXd whitened_regressors, Eigen::MatrixXd residuals);

  /// For the state with these values in the rows, the best of a few cuts. Only its rank among states means anything.
  [[nodiscard]] double promise(std::span<const double> values) const;

 private:
  Eigen::MatrixXd regressors_;
  Eigen::MatrixXd residuals_;
  Eigen::MatrixXd whole_gradient_;
};

}  // namespace lpcheck
