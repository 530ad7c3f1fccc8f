// In the cube, d (1 - u²) is never negative if d is not. Adding it for each side makes a quadratic concave once the d
// are large enough, and its peak is then Σ d + gᵀ (diag d - Q)⁻¹ g / 4. Any such d give a bound (Shor's relaxation), so
// the search for good ones needs no care, and only that formula pays for its rounding.
#include "lib/quadratic/cube.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace lpcheck::quadratic {
namespace {

/// The concave function that some multipliers d give.
class Concave {
 public:
  /// With `inverts`, it can give inverse() too.
  Concave(const CubeQuadratic& quadratic, bool inverts)
      : quadratic_(quadratic), size_(quadratic.slopes.size()), inverts_(inverts) {}

  /// False if they are too small.
  bool take(std::span<const double> multipliers) {
    if (!std::ranges::all_of(multipliers, [](double d) { return d > 0; })) return false;
    factor_.reset(size_ + 1 + (inverts_ ? size_ : 0), size_);
    double scale = 0;
    for (std::size_t j = 0; j < size_; ++j) {
      for (std::size_t i = j; i < size_; ++i) factor_(i, j) = -quadratic_.curvature(i, j);
      factor_(j, j) += multipliers[j];
      factor_(size_, j) = quadratic_.slopes[j];
      if (inverts_) factor_(size_ + 1 + j, j) = 1;
      scale += multipliers[j] + std::abs(quadratic_.curvature(j, j));
    }
    if (!factorise(factor_)) return false;
    solved_.resize(size_);
    for (std::size_t j = 0; j < size_; ++j) solved_[j] = factor_(size_, j);
    // The squares of the factor's entries add up to the trace, which the scale exceeds. So in the cube the errors of
    // factorise() come to at most n (n + 8) roundings of the scale, and as many again for the slopes.
    const double squares = dot(solved_, solved_);
    const auto roundings = static_cast<double>(2 * (size_ + 4) * (size_ + 4));
    bound_ = round_up(absolute_sum(multipliers) + squares / 4 + roundings * kRounding * (scale + squares));
    return scale + squares <= kLargestValue;
  }

  [[nodiscard]] double bound() const { return bound_; }

  [[nodiscard]] std::vector<double> summit() const {
    std::vector<double> point = solved_;
    solve_upper(factor_, point);
    for (double& coordinate : point) coordinate /= 2;
    return point;
  }

  [[nodiscard]] double log_determinant() const {
    double sum = 0;
    for (std::size_t j = 0; j < size_; ++j) sum += 2 * std::log(factor_(j, j));
    return sum;
  }

  [[nodiscard]] Matrix inverse() const {
    Matrix root(size_, size_);
    for (std::size_t j = 0; j < size_; ++j)
      std::ranges::copy(factor_.column(j).subspan(size_ + 1), root.column(j).begin());
    Matrix product(size_, size_);
    add_times_transposed(root, root, product);
    return product;
  }

 private:
  const CubeQuadratic& quadratic_;
  std::size_t size_;
  bool inverts_;
  Matrix factor_;
  std::vector<double> solved_;
  double bound_ = kInfinity;
};

/// Without curvature, half of each slope's size is the best multiplier. This adds one number to all of those.
struct CommonShift {
  double bound = kInfinity;
  double shift = 0;
};

std::vector<double> shifted_multipliers(const CubeQuadratic& quadratic, double shift) {
  std::vector<double> multipliers = quadratic.slopes;
  for (double& d : multipliers) d = std::abs(d) / 2 + shift;
  return multipliers;
}

/// Bisects below the curvature's Frobenius norm, which is always enough. The best shift puts the summit as far from the
/// centre as the corners are.
CommonShift best_common_shift(const CubeQuadratic& quadratic) {
  constexpr int kBisections = 4;
  constexpr double kLeastShare = 1.0 / 16;
  constexpr double kLeastShift = 1e-9;
  const std::size_t size = quadratic.slopes.size();
  double squares = 0;
  for (std::size_t j = 0; j < size; ++j) {
    const std::span<const double> lower = quadratic.curvature.column(j).subspan(j);
    squares += 2 * dot(lower, lower);
  }
  double high = std::sqrt(squares) + kLeastShift * (absolute_sum(quadratic.slopes) + kLeastShift);
  double low = kLeastShare * high;
  Concave concave(quadratic, false);
  CommonShift best;
  for (int step = 0; step < kBisections || (step == kBisections && best.bound == kInfinity); ++step) {
    const double shift = step < kBisections ? std::sqrt(low * high) : high;
    bool is_enough = concave.take(shifted_multipliers(quadratic, shift));
    if (is_enough) {
      if (concave.bound() < best.bound) best = {concave.bound(), shift};
      const std::vector<double> summit = concave.summit();
      is_enough = dot(summit, summit) <= static_cast<double>(size);
    }
    (is_enough ? high : low) = shift;
  }
  return best;
}

double behind_barrier(const Concave& concave, std::span<const double> multipliers, double barrier) {
  double logarithms = concave.log_determinant();
  for (const double d : multipliers) logarithms += std::log(d);
  return concave.bound() - barrier * logarithms;
}

std::optional<std::vector<double>> newton_step(const Concave& concave, std::span<const double> multipliers,
                                               double barrier) {
  const std::vector<double> summit = concave.summit();
  Matrix hessian = concave.inverse();
  std::vector<double> step(summit.size());
  for (std::size_t j = 0; j < step.size(); ++j) {
    step[j] = summit[j] * summit[j] - 1 + barrier * (hessian(j, j) + 1 / multipliers[j]);
    for (std::size_t i = j; i < step.size(); ++i) hessian(i, j) *= 2 * summit[i] * summit[j] + barrier * hessian(i, j);
    hessian(j, j) += barrier / (multipliers[j] * multipliers[j]);
  }
  if (!factorise(hessian)) return std::nullopt;
  solve_lower(hessian, step);
  solve_upper(hessian, step);
  return step;
}

}  // namespace

double quick_peak_of(const CubeQuadratic& quadratic) { return best_common_shift(quadratic).bound; }

/// Newton's method, behind a logarithmic barrier that shrinks after each full step.
CubePeak peak_of(const CubeQuadratic& quadratic) {
  constexpr int kNewtonSteps = 12;
  constexpr int kMostHalvings = 8;
  constexpr double kFirstBarrier = 0.1;
  constexpr double kShrinkage = 0.5;
  // Clear of where the function stops being concave.
  constexpr double kFirstShift = 1.25;
  const CommonShift start = best_common_shift(quadratic);
  std::vector<double> multipliers = shifted_multipliers(quadratic, kFirstShift * start.shift);
  Concave concave(quadratic, true);
  if (start.bound == kInfinity || !concave.take(multipliers)) return {};

  double barrier = kFirstBarrier * start.shift;
  for (int taken = 0; taken < kNewtonSteps; ++taken) {
    const std::optional<std::vector<double>> step = newton_step(concave, multipliers, barrier);
    if (!step) break;
    const double before = behind_barrier(concave, multipliers, barrier);
    int halvings = 0;
    for (; halvings < kMostHalvings; ++halvings) {
      std::vector<double> tried = multipliers;
      add_scaled(std::ldexp(1.0, -halvings), *step, tried);
      if (!concave.take(tried) || !(behind_barrier(concave, tried, barrier) <= before)) continue;
      multipliers = std::move(tried);
      break;
    }
    if (halvings == kMostHalvings) {
      concave.take(multipliers);
      break;
    }
    if (halvings == 0 && taken + 1 < kNewtonSteps) barrier *= kShrinkage;
  }
  CubePeak peak{std::min(start.bound, concave.bound()), concave.summit(), concave.inverse()};
  for (std::size_t j = 0; j < multipliers.size(); ++j) {
    for (double& entry : peak.covariance.column(j)) entry *= barrier;
  }
  return peak;
}

}  // namespace lpcheck::quadratic
