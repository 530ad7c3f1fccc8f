// The point nearest to the centre that lies in all half-spaces is the residual of a non-negative least-squares problem
// (Lawson and Hanson, "Solving Least Squares Problems", chapter 23). If the residual is zero there is no such point,
// and the solution is Farkas's certificate: weights with which the inequalities add up to 0 <= -1.
#include "solver/rules/half_spaces.hpp"

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "lib/interpret/state_statistics.hpp"

namespace lpcheck {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kRoundoff = std::numeric_limits<double>::epsilon();

Eigen::Map<const VectorXd> as_vector(std::span<const double> values) {
  return {values.data(), static_cast<Index>(values.size())};
}

/// Minimises |columns * weights + e| over weights >= 0, where e is the last unit vector.
class NonNegativeFit {
 public:
  explicit NonNegativeFit(const MatrixXd& columns)
      : columns_(columns), gram_(columns.rows(), columns.rows()), weights_(VectorXd::Zero(columns.rows())) {
    constexpr double kLeastGain = 1e-12;
    constexpr Index kRoundsForEachRow = 20;
    update_residual();
    for (Index round = 0; round < kRoundsForEachRow * columns.rows() && size() < columns.rows() && columns.cols() > 0;
         ++round) {
      VectorXd slopes = columns.transpose() * residual_;
      for (const Index used : used_) slopes[used] = 0;
      Index steepest = 0;
      if (!(slopes.minCoeff(&steepest) < -kLeastGain) || !admit(steepest)) break;
      update_residual();
    }
  }

  [[nodiscard]] const VectorXd& residual() const { return residual_; }
  /// The columns whose weights are positive.
  [[nodiscard]] const std::vector<Index>& used() const { return used_; }

 private:
  [[nodiscard]] Index size() const { return static_cast<Index>(used_.size()); }
  [[nodiscard]] Index column(Index place) const { return used_[static_cast<std::size_t>(place)]; }

  void update_residual() {
    residual_ = VectorXd::Unit(columns_.rows(), columns_.rows() - 1);
    for (Index i = 0; i < size(); ++i) residual_ += weights_[i] * columns_.col(column(i));
  }

  void update_gram(Index place) {
    for (Index i = 0; i < size(); ++i)
      gram_(i, place) = gram_(place, i) = columns_.col(column(i)).dot(columns_.col(column(place)));
  }

  /// Moves the weights towards their free optimum, and drops each column whose weight reaches zero on the way. False if
  /// rounding has stopped all progress.
  bool admit(Index entering) {
    weights_[size()] = 0;
    used_.push_back(entering);
    update_gram(size() - 1);
    while (size() > 0) {
      const Eigen::LLT<MatrixXd> factors(gram_.topLeftCorner(size(), size()));
      if (factors.info() != Eigen::Success) return false;
      VectorXd optimum(size());
      for (Index i = 0; i < size(); ++i) optimum[i] = -columns_(columns_.rows() - 1, column(i));
      optimum = factors.solve(optimum).eval();
      double step = 1;
      std::optional<Index> blocking;
      for (Index i = 0; i < size(); ++i) {
        if (optimum[i] > 0 || !(weights_[i] / (weights_[i] - optimum[i]) <= step)) continue;
        step = weights_[i] / (weights_[i] - optimum[i]);
        blocking = i;
      }
      weights_.head(size()) += step * (optimum - weights_.head(size()));
      if (!blocking) return true;
      if (step == 0) return false;
      weights_[*blocking] = weights_[size() - 1];
      used_[static_cast<std::size_t>(*blocking)] = used_.back();
      used_.pop_back();
      if (*blocking < size()) update_gram(*blocking);
    }
    return false;
  }

  const MatrixXd& columns_;
  MatrixXd gram_;
  VectorXd weights_;
  VectorXd residual_;
  std::vector<Index> used_;
};

/// Bounds on rounding errors are relative, so a number must be far from the ends of the doubles' range.
bool is_moderate(const Rational& number) {
  const double size = std::abs(number.to_double());
  return number.sign() == 0 || (size > 1e-100 && size < 1e100);
}

}  // namespace

// Proves that d + 1 half-spaces over d variables share no point: the square system for Farkas's weights has a positive
// solution. With R an approximate inverse of its matrix M and a >= |I - RM| below 1/2, the true weights are within
// 2a of the computed ones, relative to the greatest.
bool surely_exclude(std::span<const RoundedHalfSpace> all, const std::vector<std::size_t>& chosen) {
  const auto count = static_cast<Index>(chosen.size());
  MatrixXd system(count, count);
  Index rows = 0;
  const auto add_row = [&](const auto& entry) {
    for (Index i = 0; i < count; ++i) {
      const RoundedHalfSpace& half = all[chosen[static_cast<std::size_t>(i)]];
      system(rows, i) = half.outward * entry(half);
    }
    ++rows;
  };
  for (std::size_t v = 0; v < all.front().normal.size(); ++v) {
    if (std::ranges::all_of(chosen, [&](std::size_t i) { return all[i].normal[v] == 0; })) continue;
    if (rows + 1 >= count) return false;
    add_row([v](const RoundedHalfSpace& half) { return half.normal[v]; });
  }
  if (rows + 1 != count) return false;
  add_row([](const RoundedHalfSpace& half) { return half.bound; });

  const MatrixXd inverse = system.partialPivLu().inverse();
  const VectorXd defect =
      (MatrixXd::Identity(count, count) - inverse * system).cwiseAbs().rowwise().sum() +
      static_cast<double>(count + 4) * kRoundoff * (inverse.cwiseAbs() * system.cwiseAbs().rowwise().sum());
  if (!inverse.allFinite() || !defect.allFinite()) return false;
  const VectorXd weights = -inverse.col(count - 1);
  // Twice the bound again covers the rounding of the bound itself.
  return defect.maxCoeff() < 0.25 && weights.minCoeff() > 4 * defect.maxCoeff() * weights.cwiseAbs().maxCoeff();
}

bool is_half_space(const Formula& predicate) {
  const Atom& atom = predicate.atom;
  if (predicate.kind != Formula::Kind::kAtom || holds(atom.relation, -1) == holds(atom.relation, 1)) return false;
  const Linear difference = atom.difference();
  return !difference.terms.empty() && is_moderate(difference.constant) &&
         std::ranges::all_of(difference.terms, is_moderate, &Term::coefficient);
}

SearchFrame SearchFrame::of(const Program& program) {
  const StateStatistics stored(program);
  SearchFrame frame;
  for (const std::string& name : program.variables()) {
    const double spread = stored.spread(name).value_or(0);
    frame.centre.push_back(stored.centre(name).value_or(0));
    frame.unit.push_back(spread > 0 ? spread : 1);
  }
  return frame;
}

bool RoundedHalfSpace::surely_holds(std::span<const double> point) const {
  const double magnitude = as_vector(normal).cwiseAbs().dot(as_vector(point).cwiseAbs()) + std::abs(bound);
  const double error =
      static_cast<double>(point.size() + 4) * (kRoundoff * magnitude + std::numeric_limits<double>::min());
  return outward * (bound - as_vector(normal).dot(as_vector(point))) > error;
}

Intersection intersect(std::span<const RoundedHalfSpace> half_spaces, const SearchFrame& frame) {
  // The search keeps this far inside each half-space, in the frame's units, to leave room for rounding.
  constexpr double kClearance = 1e-6;
  const auto centre = as_vector(frame.centre);
  const auto unit = as_vector(frame.unit);
  const Index variables = centre.size();
  MatrixXd columns(variables + 1, static_cast<Index>(half_spaces.size()));
  for (Index i = 0; i < columns.cols(); ++i) {
    const RoundedHalfSpace& half = half_spaces[static_cast<std::size_t>(i)];
    auto normal = columns.col(i).head(variables);
    normal = as_vector(half.normal).cwiseProduct(unit);
    const double scale = half.outward / normal.norm();
    normal *= scale;
    columns(variables, i) = scale * (half.bound - as_vector(half.normal).dot(centre)) - kClearance;
  }
  const NonNegativeFit fit(columns);
  const VectorXd point = centre - fit.residual().head(variables).cwiseProduct(unit) / fit.residual()[variables];
  Intersection common{.point = {point.begin(), point.end()}};
  if (std::ranges::all_of(half_spaces, [&](const RoundedHalfSpace& half) { return half.surely_holds(common.point); })) {
    common.verdict = Verdict::kSat;
    return common;
  }
  common.clashing.assign(fit.used().begin(), fit.used().end());
  std::ranges::sort(common.clashing);
  if (surely_exclude(half_spaces, common.clashing)) common.verdict = Verdict::kUnsat;
  return common;
}

}  // namespace lpcheck
