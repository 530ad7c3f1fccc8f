// Linear bounds let every neuron be at its worst at once, which a few dozen inputs cannot bring about. This keeps the
// quadratic terms instead. It is a feasible point of a semidefinite relaxation like that of Fazlyab, Morari and Pappas
// (IEEE TAC 2022), found without a solver.
//
// All symbols are measured from an anchor. Going backwards, a neuron's bend b has some weight in the objective, and
// weight × b + price × b² is put under a parabola in the neuron's place t. The parabola's slope goes on to the earlier
// symbols, as in any substitution. What is left at the end is linear in the sources u, plus Σ curvature × t² less
// Σ price × b². Write the first sum, over the later stages, as |F u + B c|², where c = √price × b. If L Lᵀ = I - B Bᵀ,
// then [L B] has norm 1, so |F u + B c|² - |c|² <= |L⁻¹ F u|². That leaves a quadratic in the sources alone.
//
// Any anchor, prices and parabolas give a bound, so long as that factorisation succeeds. They are chosen for a
// distribution of worst cases, which each run moves towards the worst case of its own bound.
//
// Rounding is paid for once. Every double that is chosen is taken as exact. Each sum that is computed from those has
// fewer than n terms, and no symbol is further than 2 from the anchor, so the whole is off by a small multiple of n
// roundings of the scale. The factorisation's error is n roundings in each entry, since L and B have rows no longer
// than 1, and so n² in norm. The scale is charged at that higher rate throughout.
#include "lib/quadratic/backward_pass.hpp"

#include <algorithm>
#include <numeric>

#include "lib/support/random.hpp"

namespace lpcheck::quadratic {
namespace {

/// A stage's prices are raised until its bends use up no more than this share of the slack, in any direction. Nearer to
/// 1, the parabolas are flatter, but what follows them is magnified, and the runs stop settling.
constexpr double kFirstShareOfSlack = 0.5;
constexpr double kMostShareOfSlack = 0.6;
constexpr double kLeastPrice = 1e-60;

void copy_lower(const Matrix& from, std::size_t size, Matrix& to) {
  for (std::size_t j = 0; j < size; ++j) std::ranges::copy(from.column(j).subspan(j, size - j), &to(j, j));
}

/// About the greatest eigenvalue of S⁻¹ P, by power iteration. S is the identity beyond its factor.
double greatest_ratio(const Matrix& product, const Matrix& factor) {
  constexpr int kIterations = 12;
  Random random(0);
  std::vector<double> x(product.rows());
  for (double& entry : x) entry = random.uniform(-1, 1);
  double ratio = 0;
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    std::vector<double> image = times(product, x);
    const double before = dot(x, image);
    if (!(before > 0)) return ratio;
    const std::span<double> earlier = std::span(image).first(factor.columns());
    solve_lower(factor, earlier);
    const double after = dot(image, image);
    solve_upper(factor, earlier);
    ratio = after / before;
    std::ranges::transform(image, x.begin(), [length = std::sqrt(after)](double entry) { return entry / length; });
  }
  return ratio;
}

}  // namespace

BackwardPass::BackwardPass(const Forms& objective, std::span<const StageForms> stages, double rounding)
    : objective_(objective),
      stages_(stages),
      rounding_(rounding),
      sources_(stages.front().first),
      anchor_(objective.slopes.columns()),
      covariance_(Matrix::identity(sources_)) {
  for (const StageForms& stage : stages) {
    Matrix& places = responses_.emplace_back().places = Matrix(sources_, stage.count());
    for (std::size_t j = 0; j < sources_; ++j) {
      for (std::size_t i = 0; i < stage.count(); ++i) places(j, i) = stage.places.slopes(i, j);
    }
  }
}

void BackwardPass::place_anchor() {
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    const StageForms& stage = stages_[s];
    std::vector<double>& places = responses_[s].anchor_places = times(stage.places.slopes, anchor_);
    add_scaled(1, stage.places.constants, places);
    for (std::size_t i = 0; i < places.size(); ++i) anchor_[stage.first + i] = stage.curves.bend_at(i, places[i]);
  }
  slopes_.resize(anchor_.size());
  for (std::size_t j = 0; j < slopes_.size(); ++j) slopes_[j] = objective_.slopes(0, j);
  value_at_anchor_ = objective_.constants[0] + dot(slopes_, anchor_);
  scale_ = std::abs(objective_.constants[0]) + absolute_sum(slopes_);
}

std::vector<double> BackwardPass::variances_along(const Matrix& directions) const {
  Matrix product(sources_, directions.columns());
  add_times(covariance_, directions, product);
  std::vector<double> variances(directions.columns());
  for (std::size_t i = 0; i < variances.size(); ++i)
    variances[i] = std::max(dot(product.column(i), directions.column(i)), 0.0);
  return variances;
}

/// The worst case moves a bend by its pull over its price. That should be as far as the neuron itself could go.
bool BackwardPass::price_bends(const StageForms& stage, std::span<const double> variances, Response& response) {
  const bool is_first_run = response.pulls.columns() == 0;
  const std::vector<double> reaches =
      stage.curves.bend_variances(response.anchor_places, std::span(anchor_).subspan(stage.first), variances);
  const std::vector<double> pulls = is_first_run ? std::vector<double>() : variances_along(response.pulls);
  response.prices.resize(stage.count());
  response.pull_scales.assign(stage.count(), 0);
  if (root_count_ == 0) {
    std::ranges::fill(response.prices, 0);
    return true;
  }
  for (std::size_t i = 0; i < stage.count(); ++i) {
    const std::span<double> column = roots_.column(stage.first + i).first(root_count_);
    const double balanced = std::sqrt((is_first_run ? dot(column, column) : pulls[i]) / reaches[i]);
    double& price = response.prices[i];
    price = std::max(price > 0 ? std::sqrt(price * balanced) : balanced, kLeastPrice);
    response.pull_scales[i] = std::sqrt(price);
    for (double& entry : column) entry *= 1 / response.pull_scales[i];
  }

  const Block bends(roots_, root_count_, stage.first, stage.count());
  product_.reset(root_count_, root_count_);
  add_lower_product(bends, bends, product_);
  product_.mirror();
  factor_ = slack_;
  if (!factorise(factor_)) return false;
  const double ratio = greatest_ratio(product_, factor_);
  const double raise =
      is_first_run ? std::max(ratio / kFirstShareOfSlack, kLeastPrice) : std::max(ratio / kMostShareOfSlack, 1.0);
  for (double& price : response.prices) price *= raise;

  factor_ = Matrix::identity(root_count_);
  copy_lower(slack_, slack_.columns(), factor_);
  std::swap(slack_, factor_);
  for (std::size_t j = 0; j < root_count_; ++j) add_scaled(-1 / raise, product_.column(j), slack_.column(j));
  return true;
}

void BackwardPass::add_roots(const StageForms& stage, std::span<const double> curvatures) {
  std::vector<std::pair<std::size_t, double>> curved;
  for (std::size_t i = 0; i < curvatures.size(); ++i) {
    if (curvatures[i] > 0) curved.emplace_back(i, std::sqrt(curvatures[i]));
  }
  for (std::size_t j = 0; j < stage.first; ++j) {
    const std::span<const double> from = stage.places.slopes.column(j);
    std::ranges::transform(curved, roots_.column(j).subspan(root_count_).begin(),
                           [&](const auto& row) { return row.second * from[row.first]; });
  }
  root_count_ += curved.size();
}

double BackwardPass::peak_over_sources(std::span<const double> first_curvatures) {
  factor_.reset(root_count_ + sources_, root_count_);
  copy_lower(slack_, root_count_, factor_);
  for (std::size_t i = 0; i < root_count_; ++i) {
    for (std::size_t j = 0; j < sources_; ++j) factor_(root_count_ + j, i) = roots_(i, j);
  }
  if (!factorise(factor_)) return kInfinity;
  solved_.reset(sources_, root_count_);
  for (std::size_t i = 0; i < root_count_; ++i) {
    std::ranges::copy(factor_.column(i).subspan(root_count_), solved_.column(i).begin());
    scale_ += std::pow(absolute_sum(solved_.column(i)), 2);
  }

  CubeQuadratic quadratic{{slopes_.begin(), slopes_.begin() + static_cast<std::ptrdiff_t>(sources_)},
                          Matrix(sources_, sources_)};
  // The first stage's places are exactly these sums of the sources, and so its curvatures may have either sign.
  const Matrix& places = responses_.front().places;
  product_.reset(sources_, places.columns());
  for (std::size_t i = 0; i < places.columns(); ++i)
    add_scaled(first_curvatures[i], places.column(i), product_.column(i));
  add_lower_product(product_, places, quadratic.curvature);
  add_lower_product(solved_, solved_, quadratic.curvature);
  quadratic.curvature.mirror();

  // From the anchor to the centre.
  const std::span<const double> anchor = std::span(anchor_).first(sources_);
  const std::vector<double> tilt = times(quadratic.curvature, anchor);
  const double at_centre = dot(tilt, anchor) - dot(quadratic.slopes, anchor);
  add_scaled(-2, tilt, quadratic.slopes);
  peak_ = peak_of(quadratic);
  return round_up(at_centre + peak_.bound);
}

double BackwardPass::run() {
  place_anchor();
  roots_.reset(anchor_.size() - sources_ - stages_.front().count(), stages_.back().first);
  root_count_ = 0;
  slack_.reset(0, 0);
  double height = value_at_anchor_;
  Parabolas parabolas;
  for (std::size_t s = stages_.size(); s-- > 0;) {
    const StageForms& stage = stages_[s];
    Response& response = responses_[s];
    const std::vector<double> variances = variances_along(response.places);
    if (!price_bends(stage, variances, response)) return kInfinity;
    const BendCosts costs{std::span(slopes_).subspan(stage.first), response.prices, response.anchor_places,
                          std::span(anchor_).subspan(stage.first)};
    parabolas =
        stage.curves.above(costs, variances, s == 0 ? Curves::Curvature::kAnySign : Curves::Curvature::kNotNegative);
    for (std::size_t i = 0; i < stage.count(); ++i) {
      height += parabolas.heights[i];
      scale_ += std::abs(costs.weights[i]) + costs.prices[i] +
                (std::abs(parabolas.slopes[i]) + std::abs(parabolas.curvatures[i]) * stage.sizes[i]) * stage.sizes[i];
    }
    for (std::size_t j = 0; j < stage.first; ++j) slopes_[j] += dot(stage.places.slopes.column(j), parabolas.slopes);
    if (s > 0) add_roots(stage, parabolas.curvatures);
  }
  const double peak = peak_over_sources(parabolas.curvatures);
  constexpr double kSpareRoundings = 32;
  const double error = (kSpareRoundings + 8 * static_cast<double>(root_count_)) * rounding_ * scale_;
  const double bound = round_up(round_up(height + peak) + round_up(error + objective_.errors[0]));
  if (scale_ <= kLargestValue && std::abs(bound) <= kLargestValue) return bound;
  return kInfinity;
}

void BackwardPass::learn(double share) {
  divide_by_lower(solved_, factor_);
  // How the worst case moves each symbol with the sources.
  Matrix& moves = product_;
  moves.reset(sources_, stages_.back().first);
  for (std::size_t j = 0; j < sources_; ++j) moves(j, j) = 1;
  for (std::size_t s = 0; s < stages_.size(); ++s) {
    const StageForms& stage = stages_[s];
    Response& response = responses_[s];
    if (s > 0) {
      response.places.reset(sources_, stage.count());
      add_times_transposed({moves, sources_, 0, stage.first}, stage.places.slopes, response.places);
    }
    if (s + 1 == stages_.size()) break;
    response.pulls.reset(sources_, stage.count());
    add_times(solved_, {roots_, root_count_, stage.first, stage.count()}, response.pulls);
    for (std::size_t i = 0; i < stage.count(); ++i) {
      for (double& pull : response.pulls.column(i)) pull *= response.pull_scales[i];
      if (response.prices[i] > 0)
        add_scaled(1 / response.prices[i], response.pulls.column(i), moves.column(stage.first + i));
    }
  }

  std::vector<double> step = peak_.mean;
  add_scaled(-1, std::span(anchor_).first(sources_), step);
  for (std::size_t j = 0; j < sources_; ++j) {
    for (std::size_t i = 0; i < sources_; ++i)
      covariance_(i, j) = std::lerp(covariance_(i, j), peak_.covariance(i, j) + (1 - share) * step[i] * step[j], share);
    anchor_[j] = std::clamp(anchor_[j] + share * step[j], -1.0, 1.0);
  }
}

}  // namespace lpcheck::quadratic
