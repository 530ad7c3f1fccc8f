#pragma once

#include <optional>
#include <vector>

#include "lib/interpret/bands.hpp"

namespace lpcheck {

/// Slabs whose sums are all made of a few axes. Rules can conflict only if they outnumber their directions, so a sum
/// that is exactly such a mix is what lets a wide layer's rules check each other.
struct SharedAxes {
  /// A weight for each state. Each axis has a state that no other has.
  std::vector<std::vector<Rational>> axes;
  /// Each band's two bounds are at its mean, and have the neuron's deviation within bands as their scale.
  std::vector<Bands> neurons;
  /// By neuron, its sum in terms of the axes; empty if it has no bands.
  std::vector<std::vector<double>> loadings;

  /// For each step, by how many scales its rules must be widened to have a common state. It reads only the responses.
  [[nodiscard]] std::vector<double> depths(const StepSample& steps) const;
  [[nodiscard]] std::vector<Meta> meta() const;
};

/// It is an InputError if fewer than two neurons follow the states.
SharedAxes fit_shared_axes(const StepSample& steps, std::size_t neurons);

/// Those that a program stores, over its variables; none if they cannot be read. They are a hint, and prove nothing.
std::vector<std::vector<Rational>> stored_axes(const Program& program);

}  // namespace lpcheck
