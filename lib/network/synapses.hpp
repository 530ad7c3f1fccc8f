#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace lpcheck {

/// Operator::kSynapses on a tape. Spelled out, a wide circuit's intermediate values overflow the caches and training
/// waits on memory; here they are never stored. The arithmetic and its order are the same.
template <typename Scalar>
struct FusedSynapses {
  /// The presynaptic values, then for each synapse its strength, steepness, midpoint and reversal potential.
  using Operands = std::array<Scalar*, 5>;

  std::size_t batch;
  std::size_t neurons;
  /// Each synapse's source, then each one's target.
  std::span<const std::uint32_t> ends;
  Operands values;

  /// Writes each neuron's current, then each one's conductance.
  void forward(Scalar* out) const;
  void backward(const Scalar* out_gradients, const Operands& gradients) const;
};

extern template struct FusedSynapses<float>;
extern template struct FusedSynapses<double>;

}  // namespace lpcheck
