#include "lib/interpret/shared_axes.hpp"

#include <fmt/format.h>

#include <Eigen/Eigenvalues>
#include <Eigen/LU>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

#include "lib/interpret/slab_exchange.hpp"
#include "lib/support/error.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// With more, a core has more rules than a reader can follow, and faults show no better.
constexpr Eigen::Index kMostAxes = 16;
/// Axes and loadings each have about this many digits, so that their product is exact in a double.
constexpr int kAxisDigits = 3;

[[noreturn]] void refuse_too_few_neurons() {
  refuse(
      "too few neurons follow the states for rules that are calibrated for conflicts; record more steps, or give "
      "--shape trees");
}

/// Sixteen bands, cut at the normal quantiles from -2.6 to 2.6. They are narrow in the tails, where faults show.
std::vector<std::size_t> ranks_of_edges(std::size_t rows) {
  constexpr int kEdgesOnEachSide = 7;
  constexpr double kOutermost = 2.6;
  std::vector<std::size_t> ranks;
  for (int edge = -kEdgesOnEachSide; edge <= kEdgesOnEachSide; ++edge) {
    const double level = std::erfc(-kOutermost * edge / kEdgesOnEachSide / std::sqrt(2.0)) / 2;
    ranks.push_back(static_cast<std::size_t>(level * static_cast<double>(rows - 1)));
  }
  return ranks;
}

struct Standardised {
  explicit Standardised(const StepSample& steps)
      : values(steps.size(), steps.states().size()), spreads(steps.states().size()) {
    for (Eigen::Index s = 0; s < values.cols(); ++s) {
      const std::vector<double>& column = steps.states()[static_cast<std::size_t>(s)];
      const Moments moments = Moments::of(column);
      const double mean = moments.mean;
      const double deviation = moments.deviation();
      spreads[s] = deviation > 0 ? deviation : 1;
      values.col(s) = (Eigen::VectorXd::Map(column.data(), values.rows()).array() - mean) / spreads[s];
    }
  }

  Eigen::MatrixXd values;
  Eigen::VectorXd spreads;
};

/// A column for each neuron: its slopes over the deviation that they leave unexplained. Zeros if it has no bands.
Eigen::MatrixXd slopes_over_noise(const StepSample& steps, const Standardised& states,
                                  const std::vector<Bands>& neurons) {
  // A neuron that is linear in the states would otherwise outweigh all the others.
  constexpr double kLeastNoise = 1e-3;
  const std::vector<std::vector<double>> weights = regression_weights(steps, neurons.size());
  Eigen::MatrixXd slopes = Eigen::MatrixXd::Zero(states.values.cols(), static_cast<Eigen::Index>(neurons.size()));
  parallel_for(neurons.size(), [&](std::size_t n) {
    if (neurons[n].edges.empty()) return;
    std::vector<double> residuals = steps.responses(n);
    const double deviation = Moments::of(residuals).deviation();
    auto own = slopes.col(static_cast<Eigen::Index>(n));
    own = Eigen::VectorXd::Map(weights[n].data(), slopes.rows()).cwiseProduct(states.spreads);
    Eigen::VectorXd::Map(residuals.data(), states.values.rows()).noalias() -= states.values * own;
    own /= Moments::of(residuals).deviation() + kLeastNoise * deviation;
  });
  return slopes;
}

/// The slopes, less all but the leading principal axes of the values that they fit.
Eigen::MatrixXd principal_part(const Eigen::MatrixXd& slopes, const Eigen::MatrixXd& states) {
  constexpr double kLeastShareOfVariance = 1e-8;
  const Eigen::Index live = (slopes.colwise().norm().array() > 0).count();
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> spread(states.transpose() * states);
  const Eigen::MatrixXd fitted =
      spread.eigenvalues().cwiseMax(0).cwiseSqrt().asDiagonal() * spread.eigenvectors().transpose() * slopes;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> principal(fitted * fitted.transpose());
  const Eigen::VectorXd& variances = principal.eigenvalues();
  const Eigen::Index count =
      std::min({kMostAxes, live / 2, (variances.array() > kLeastShareOfVariance * variances.maxCoeff()).count()});
  if (count == 0) refuse_too_few_neurons();
  const Eigen::MatrixXd loadings =
      (fitted.transpose() * principal.eigenvectors().rightCols(count)).colwise().normalized();
  return slopes * loadings * loadings.transpose();
}

/// Axes in reduced echelon form that span the directions, as whole numbers times a power of ten for each state.
struct RoundedAxes {
  RoundedAxes(const Eigen::MatrixXd& directions, const Eigen::VectorXd& spreads) {
    constexpr double kLeastPivot = 1e-9;
    Eigen::ColPivHouseholderQR<Eigen::MatrixXd> factors(directions.transpose());
    const Eigen::Index count = factors.setThreshold(kLeastPivot).rank();
    pivots = factors.colsPermutation().indices().head(count);
    const Eigen::MatrixXd rows = factors.matrixR().topRows(count).triangularView<Eigen::Upper>();
    digits = rows.leftCols(count).triangularView<Eigen::Upper>().solve(rows) * factors.colsPermutation().transpose();
    for (Eigen::Index s = 0; s < digits.cols(); ++s) {
      exponents.push_back(static_cast<int>(std::floor(-std::log10(spreads[s]))) - kAxisDigits);
      digits.col(s) = (digits.col(s) / (spreads[s] * std::pow(10.0, exponents.back()))).array().round();
    }
  }

  /// Whole numbers. They are not finite for a direction of zeros.
  [[nodiscard]] Eigen::RowVectorXd loading_of(const Eigen::VectorXd& direction) const {
    const Eigen::RowVectorXd parts = direction(pivots).transpose();
    return (parts * std::pow(10.0, kAxisDigits) / parts.cwiseAbs().maxCoeff()).array().round();
  }

  [[nodiscard]] std::vector<Rational> weights(const Eigen::RowVectorXd& whole, int exponent) const {
    std::vector<Rational> exact;
    for (const double number : whole)
      exact.push_back(Rational::of_binary(number) * Rational::power_of_ten(exponents[exact.size()] + exponent));
    return exact;
  }

  Eigen::VectorXi pivots;
  Eigen::MatrixXd digits;
  std::vector<int> exponents;
};

/// False if the sum does not vary.
bool centre_bands(const StepSample& steps, const std::vector<double>& responses, Bands& bands) {
  constexpr double kLeastShareOfSpread = 1e-3;
  constexpr int kScaleDigits = 4;
  std::vector<double> sums = bands.weighted_sums(steps);
  const double spread = Moments::of(sums).deviation();
  std::vector<double> means(bands.edges.size() + 1);
  std::vector<double> counts(means.size());
  for (std::size_t row = 0; row < sums.size(); ++row) {
    const std::size_t band = bands.band_of(responses[row]);
    means[band] += (sums[row] - means[band]) / ++counts[band];
  }
  for (std::size_t row = 0; row < sums.size(); ++row) sums[row] -= means[bands.band_of(responses[row])];
  const double scale = significant(std::max(Moments::of(sums).deviation(), kLeastShareOfSpread * spread), kScaleDigits);
  for (const double mean : means) bands.bounds.push_back({{0, -1, mean, scale}, {0, 1, mean, scale}});
  return spread > 0;
}

}  // namespace

std::vector<double> SharedAxes::depths(const StepSample& steps) const {
  constexpr std::size_t kStepsPerTask = 512;
  std::vector<std::vector<double>> normals;
  std::vector<std::vector<double>> centres(steps.size());
  for (std::size_t n = 0; n < neurons.size(); ++n) {
    if (loadings[n].empty()) continue;
    const double scale = neurons[n].bounds.front().front().scale;
    for (double& part : normals.emplace_back(loadings[n])) part /= scale;
    const std::vector<double> responses = steps.responses(n);
    for (std::size_t row = 0; row < steps.size(); ++row)
      centres[row].push_back(neurons[n].bounds[neurons[n].band_of(responses[row])].front().value / scale);
  }
  if (!SlabExchange(normals).is_usable()) refuse_too_few_neurons();
  std::vector<double> found(steps.size());
  parallel_for((steps.size() + kStepsPerTask - 1) / kStepsPerTask, [&](std::size_t task) {
    SlabExchange exchange(normals);
    for (std::size_t row = task * kStepsPerTask; row < std::min((task + 1) * kStepsPerTask, steps.size()); ++row) {
      const double depth = exchange.solve(centres[row], centres[row], 0);
      // A step that cannot be measured must not widen the rules.
      found[row] = std::isnan(depth) ? 0 : depth;
    }
  });
  return found;
}

std::vector<Meta> SharedAxes::meta() const {
  std::vector<Meta> all;
  for (const std::vector<Rational>& axis : axes) {
    std::vector<std::string> weights;
    std::ranges::transform(axis, std::back_inserter(weights),
                           [](const Rational& weight) { return weight.to_string(); });
    all.push_back({fmt::format("axis{}", all.size()), join(weights, " ")});
  }
  return all;
}

SharedAxes fit_shared_axes(const StepSample& steps, std::size_t neurons) {
  SharedAxes fitted{.neurons = std::vector<Bands>(neurons), .loadings = std::vector<std::vector<double>>(neurons)};
  const std::vector<std::size_t> ranks = ranks_of_edges(steps.size());
  parallel_for(neurons, [&](std::size_t n) { fitted.neurons[n].edges = band_edges(steps.responses(n), ranks); });
  const Standardised states(steps);
  const Eigen::MatrixXd slopes = slopes_over_noise(steps, states, fitted.neurons);
  const Eigen::MatrixXd directions = principal_part(slopes, states.values);
  const RoundedAxes rounded(directions, states.spreads);
  for (Eigen::Index a = 0; a < rounded.digits.rows(); ++a)
    fitted.axes.push_back(rounded.weights(rounded.digits.row(a), 0));

  parallel_for(neurons, [&](std::size_t n) {
    Bands& bands = fitted.neurons[n];
    const Eigen::RowVectorXd loading = rounded.loading_of(directions.col(static_cast<Eigen::Index>(n)));
    if (!bands.edges.empty() && loading.allFinite()) {
      for (const Rational& weight : rounded.weights(loading * rounded.digits, -kAxisDigits))
        bands.weights.push_back(weight.to_double());
      for (const double part : loading) fitted.loadings[n].push_back(part * std::pow(10.0, -kAxisDigits));
      if (centre_bands(steps, steps.responses(n), bands)) return;
    }
    bands = {.bounds = {{}}};
    fitted.loadings[n].clear();
  });
  return fitted;
}

std::vector<std::vector<Rational>> stored_axes(const Program& program) {
  const std::size_t variables = program.variables().size();
  std::vector<std::vector<Rational>> axes;
  for (const Meta& entry : program.meta) {
    const auto* text = std::get_if<std::string>(&entry.value);
    if (text == nullptr || entry.key != fmt::format("axis{}", axes.size())) continue;
    std::vector<Rational>& axis = axes.emplace_back();
    for (const std::string& word : split(*text, ' ')) axis.push_back(Rational::parse(word).value_or(0));
    if (axis.size() != variables) return {};
  }
  return axes;
}

}  // namespace lpcheck
