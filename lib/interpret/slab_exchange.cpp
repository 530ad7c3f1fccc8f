// Stiefel's exchange method for Chebyshev approximation, which is the dual simplex method. Any basis is a valid start
// for any bounds, and neighbouring steps of an episode need nearly the same one.
#include "lib/interpret/slab_exchange.hpp"

#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

namespace lpcheck {

struct SlabExchange::State {
  /// A column for each slab, over coordinates that are scaled alike.
  Eigen::MatrixXd normals;
  Eigen::VectorXd scales;
  std::vector<Eigen::Index> first_basis;
  std::vector<Eigen::Index> basis;
  /// Of the matrix whose rows are the basis's sides, each as (outward normal, -1).
  Eigen::MatrixXd inverse;
  Eigen::VectorXd solution;
  std::size_t pivots_since_inversion = 0;

  [[nodiscard]] Eigen::RowVectorXd row_of(Eigen::Index side) const {
    Eigen::RowVectorXd row(normals.rows() + 1);
    row << (side % 2 == 0 ? -1 : 1) * normals.col(side / 2).transpose(), -1;
    return row;
  }

  void invert() {
    Eigen::MatrixXd rows(normals.rows() + 1, normals.rows() + 1);
    for (std::size_t i = 0; i < basis.size(); ++i) rows.row(static_cast<Eigen::Index>(i)) = row_of(basis[i]);
    inverse = rows.partialPivLu().inverse();
    pivots_since_inversion = 0;
  }

  /// The ratio test keeps every multiplier, which is minus the inverse's last row, from turning negative.
  bool exchange(Eigen::Index entering) {
    constexpr double kLeastPivot = 1e-9;
    const Eigen::RowVectorXd mix = row_of(entering).lazyProduct(inverse);
    const Eigen::Index last = inverse.rows() - 1;
    Eigen::Index leaving = -1;
    for (Eigen::Index i = 0; i <= last; ++i) {
      if (mix[i] > kLeastPivot && (leaving < 0 || -inverse(last, i) * mix[leaving] < -inverse(last, leaving) * mix[i]))
        leaving = i;
    }
    if (leaving < 0) return false;
    const Eigen::VectorXd column = inverse.col(leaving) / mix[leaving];
    inverse.noalias() -= column * mix;
    inverse.col(leaving) = column;
    basis[static_cast<std::size_t>(leaving)] = entering;
    ++pivots_since_inversion;
    return true;
  }
};

SlabExchange::SlabExchange(const std::vector<std::vector<double>>& normals) : state_(std::make_unique<State>()) {
  if (normals.empty() || normals.front().empty() || normals.size() <= normals.front().size()) return;
  const auto size = static_cast<Eigen::Index>(normals.front().size());
  Eigen::MatrixXd& columns = state_->normals;
  columns.resize(size, static_cast<Eigen::Index>(normals.size()));
  for (Eigen::Index i = 0; i < columns.cols(); ++i)
    columns.col(i) = Eigen::VectorXd::Map(normals[static_cast<std::size_t>(i)].data(), size);
  state_->scales = columns.rowwise().norm().cwiseInverse();
  columns = state_->scales.asDiagonal() * columns;
  if (!columns.allFinite()) return;
  const Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(columns);
  if (factors.rank() < size) return;
  // One more normal is a sum of the first few. Taking their opposite sides makes all of them add up to zero.
  const Eigen::VectorXi order = factors.colsPermutation().indices();
  const Eigen::VectorXd parts = factors.solve(columns.col(order[size]));
  for (Eigen::Index i = 0; i <= size; ++i)
    state_->first_basis.push_back(2 * Eigen::Index{order[i]} + (i == size || parts[order[i]] < 0 ? 1 : 0));
  state_->basis = state_->first_basis;
  state_->invert();
}

SlabExchange::~SlabExchange() = default;

bool SlabExchange::is_usable() const { return !state_->basis.empty(); }

double SlabExchange::solve(std::span<const double> lows, std::span<const double> highs, double enough) {
  constexpr double kTolerance = 1e-9;
  constexpr std::size_t kPivotsPerInversion = 200;
  constexpr Eigen::Index kMostPivotsPerSide = 100;
  State& state = *state_;
  const Eigen::Index size = state.normals.rows();
  const auto low = Eigen::VectorXd::Map(lows.data(), state.normals.cols());
  const auto high = Eigen::VectorXd::Map(highs.data(), state.normals.cols());
  if (state.pivots_since_inversion > kPivotsPerInversion) state.invert();
  Eigen::VectorXd limits(size + 1);
  Eigen::VectorXd positions(state.normals.cols());
  for (Eigen::Index pivot = 0; pivot < kMostPivotsPerSide * (size + 1); ++pivot) {
    for (Eigen::Index i = 0; i <= size; ++i) {
      const Eigen::Index side = state.basis[static_cast<std::size_t>(i)];
      limits[i] = side % 2 == 0 ? -low[side / 2] : high[side / 2];
    }
    state.solution.noalias() = state.inverse * limits;
    positions.noalias() = state.normals.transpose() * state.solution.head(size);
    Eigen::Index worst = 0;
    const double needed = (low - positions).cwiseMax(positions - high).maxCoeff(&worst);
    if (needed < enough || needed <= state.solution[size] + kTolerance) return needed;
    if (!state.exchange(2 * worst + (positions[worst] - high[worst] > low[worst] - positions[worst] ? 1 : 0))) break;
  }
  state.basis = state.first_basis;
  state.invert();
  return NAN;
}

std::vector<double> SlabExchange::point() const {
  const Eigen::VectorXd point = state_->solution.head(state_->scales.size()).cwiseProduct(state_->scales);
  return {point.begin(), point.end()};
}

std::vector<std::size_t> SlabExchange::tight_sides() const {
  std::vector<std::size_t> sides(state_->basis.begin(), state_->basis.end());
  std::ranges::sort(sides);
  return sides;
}

}  // namespace lpcheck
