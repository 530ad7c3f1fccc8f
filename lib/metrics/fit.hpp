#pragma once

#include <vector>

#include "lib/metrics/bootstrap.hpp"
#include "lib/metrics/score.hpp"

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

/// A second pass over the trace that gave `score`, which holds the ranges of the responses. A step at which a
/// neuron has no true rule, or two, is an InputError. MIG and modularity cost the square of the number of neurons
/// at each step, so they are computed only `with_information`.
Fit measure_fit(const Program& program, const Trace& trace, const Score& score, bool with_information,
                ResamplingSeed seed);

}  // namespace lpcheck
