#include "solver/check/summary.hpp"

#include <cmath>
#include <numeric>

namespace lpcheck {

std::optional<double> Spread::mean() const {
  if (values.empty()) return std::nullopt;
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

std::optional<double> Spread::deviation() const {
  if (values.size() < 2) return std::nullopt;
  const double centre = mean().value_or(0);
  double squares = 0;
  for (const double value : values) squares += (value - centre) * (value - centre);
  return std::sqrt(squares / static_cast<double>(values.size() - 1));
}

void Summary::add(const Program& program, const Measurement& measurement) {
  const Fit fit = measurement.fit.value_or(Fit());
  const Rates& rates = measurement.rates;
  const std::array<std::optional<double>, kSummaryMeasures.size()> run{fit.variance.value,
                                                                       fit.mig.value,
                                                                       fit.modularity.value,
                                                                       rates.path_accuracy.value,
                                                                       rates.conflict_rate.value,
                                                                       rates.pair_conflict_rate.value,
                                                                       static_cast<double>(program.size())};
  for (std::size_t m = 0; m < run.size(); ++m) {
    if (const std::optional<double>& value = run.at(m)) measures.at(m).values.push_back(*value);
  }
}

}  // namespace lpcheck
