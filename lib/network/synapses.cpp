#include "lib/network/synapses.hpp"

#include <algorithm>

#include "lib/network/exponential.hpp"
#include "lib/support/simd.hpp"

namespace lpcheck {
namespace {

/// Calls `visit(lanes, source, synapse, target)` with offsets into a tape's values, where `lanes` is an array with room
/// for a value of each of the next few sequences. Results that go through such arrays cannot overlap what they are
/// computed from, which lets the compiler keep them in vector registers.
template <typename Scalar, typename Visit>
void for_each_synapse(const FusedSynapses<Scalar>& layer, const Visit& visit) {
  with_widest_vectors([&visit, ends = layer.ends, batch = layer.batch] {
    constexpr std::size_t kLanes = 16;
    const std::size_t count = ends.size() / 2;
    for (std::size_t s = 0; s < count; ++s) {
      const std::size_t source = ends[s] * batch;
      const std::size_t target = ends[count + s] * batch;
      std::size_t b = 0;
      for (; b + kLanes <= batch; b += kLanes)
        visit(std::array<Scalar, kLanes>(), source + b, s * batch + b, target + b);
      for (; b < batch; ++b) visit(std::array<Scalar, 1>(), source + b, s * batch + b, target + b);
    }
  });
}

template <typename Scalar, std::size_t kLanes>
void add_lanes(const std::array<Scalar, kLanes>& lanes, Scalar* totals) {
#pragma GCC unroll 1
  for (std::size_t i = 0; i < kLanes; ++i) totals[i] += lanes[i];
}

}  // namespace

template <typename Scalar>
void FusedSynapses<Scalar>::forward(Scalar* out) const {
  std::fill_n(out, 2 * neurons * batch, Scalar(0));
  Scalar* conductance = out + neurons * batch;
  for_each_synapse(*this, [=, in = values](auto open, std::size_t source, std::size_t s, std::size_t target) {
    const auto [presynaptic, strength, steepness, midpoint, reversal] = in;
    auto current = open;
#pragma GCC unroll 1
    for (std::size_t i = 0; i < open.size(); ++i) {
      open[i] = strength[s + i] * exponential::logistic(steepness[s + i] * (presynaptic[source + i] - midpoint[s + i]));
      current[i] = open[i] * reversal[s + i];
    }
    add_lanes(current, out + target);
    add_lanes(open, conductance + target);
  });
}

template <typename Scalar>
void FusedSynapses<Scalar>::backward(const Scalar* out_gradients, const Operands& gradients) const {
  const Scalar* d_conductance = out_gradients + neurons * batch;
  for_each_synapse(*this, [=, in = values](auto lanes, std::size_t source, std::size_t s, std::size_t target) {
    const auto [presynaptic, strength, steepness, midpoint, reversal] = in;
    std::array<decltype(lanes), std::tuple_size_v<Operands>> slopes;
    auto& [d_presynaptic, d_strength, d_steepness, d_midpoint, d_reversal] = slopes;
#pragma GCC unroll 1
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      const Scalar excess = presynaptic[source + i] - midpoint[s + i];
      const Scalar gate = exponential::logistic(steepness[s + i] * excess);
      const Scalar d_open = d_conductance[target + i] + out_gradients[target + i] * reversal[s + i];
      const Scalar d_drive = d_open * strength[s + i] * gate * (1 - gate);
      d_presynaptic[i] = d_drive * steepness[s + i];
      d_strength[i] = d_open * gate;
      d_steepness[i] = d_drive * excess;
      d_midpoint[i] = -d_presynaptic[i];
      d_reversal[i] = out_gradients[target + i] * (strength[s + i] * gate);
    }
    for (std::size_t operand = 0; operand < slopes.size(); ++operand)
      add_lanes(slopes[operand], gradients[operand] + (operand == 0 ? source : s));
  });
}

template struct FusedSynapses<float>;
template struct FusedSynapses<double>;

}  // namespace lpcheck
