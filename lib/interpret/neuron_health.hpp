#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/logic/program.hpp"

/// What rules that are calibrated for conflicts can tell of single neurons.
namespace lpcheck {

/// A neuron's `meta` keys for the two figures below, as they were in the calibration.
inline constexpr std::string_view kSlackKey = "slack";
inline constexpr std::string_view kBandSpreadKey = "band_spread";

/// The rule that each response infers, for a neuron whose `when` lines are bands in rising order.
std::vector<std::size_t> bands_of(const Neuron& neuron, std::span<const double> responses);
/// The standard deviation of the band's number, from how often each was inferred.
double band_spread(std::span<const std::uint64_t> counts);

/// At each step, the state that suits all the inferred slabs best by least squares leaves each some way from its
/// middle. This is the mean square of that distance, in half widths, for each neuron. It is 0 for one without slabs.
std::vector<double> mean_squared_slacks(const Program& program, const std::vector<std::vector<double>>& responses);

struct NeuronAtFault {
  std::size_t neuron = 0;
  /// Its slack over that of the calibration.
  double ratio = 0;
};

/// Nothing if no one neuron stands out, as when the whole robot has changed.
std::optional<NeuronAtFault> neuron_at_fault(const Program& program, const std::vector<std::vector<double>>& responses);

}  // namespace lpcheck
