#pragma once

#include <vector>

#include "lib/metrics/bootstrap.hpp"
#include "lib/metrics/fit_sums.hpp"

namespace lpcheck {

struct NeuronMeasures {
  std::optional<double> variance;
  std::optional<double> r2;
  std::optional<double> mig;  ///< the mean over the neuron's own rules
  std::optional<double> modularity;
};

/// How well the true rules account for the responses.
struct Fit {
  Estimate variance;
  Estimate r2;
  Estimate mig;
  Estimate modularity;
  std::vector<NeuronMeasures> neurons;
};

Fit measure_fit(const Program& program, const FitSums& sums, ResamplingSeed seed);

}  // namespace lpcheck
