#pragma once

#include <string>
#include <vector>

#include "lib/network/tape.hpp"
#include "lib/search/margin.hpp"
#include "lib/support/random.hpp"
#include "solver/network/problem.hpp"

namespace lpcheck {

/// A state, with what the plain evaluator gives there. It suggests where a claim fails, and proves nothing.
struct SampledState {
  std::vector<double> state;
  /// In the order of ViolationDepth::outputs().
  std::vector<double> outputs;
  /// Positive where the claim fails. It is by how much the tightest comparison does so, in standard deviations of that
  /// comparison's sum over the box.
  double depth = -kInfinity;

  [[nodiscard]] bool fails() const { return depth > 0; }
};

/// Measures how far states lie within the set that a formula describes. The network must outlive it.
class ViolationDepth {
 public:
  static constexpr std::size_t kBatch = 32;

  ViolationDepth(const Network& network, const StateBox& box, const Formula& violation);

  /// The responses and actions that the formula names.
  [[nodiscard]] const std::vector<std::string>& outputs() const { return outputs_; }
  [[nodiscard]] std::vector<SampledState> at(std::vector<std::vector<double>> states);
  [[nodiscard]] std::vector<SampledState> uniform(const IntervalBox& box, std::size_t count, Random& random);

 private:
  /// In the last batch.
  [[nodiscard]] double value(Slot slot, std::size_t lane) {
    return tape_.values(slot.node)[slot.index * kBatch + lane];
  }

  std::vector<std::string> outputs_;
  std::vector<Slot> slots_;
  Tape<double> tape_;
  Margin margin_;
};

/// The formula's variables that are not states.
std::vector<std::string> outputs_named(std::span<const std::string> states, const Formula& formula);

}  // namespace lpcheck
