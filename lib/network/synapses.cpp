#include "lib/network/synapses.hpp"

#include <Eigen/Core>
#include <algorithm>

namespace lpcheck {
namespace {

/// Calls `visit(lanes, source, synapse, target)` with offsets into a tape's values, where `lanes(pointer)` is an array
/// of fixed size, so that all that is computed from it stays in registers.
template <typename Scalar, typename Visit>
void for_each_synapse(const FusedSynapses<Scalar>& layer, const Visit& visit) {
  constexpr int kLanes = 16 / sizeof(Scalar);
  const auto several = [](auto* at) { return Eigen::Array<Scalar, kLanes, 1>::Map(at); };
  const auto one = [](auto* at) { return Eigen::Array<Scalar, 1, 1>::Map(at); };
  const std::size_t count = layer.ends.size() / 2;
  const std::size_t batch = layer.batch;
  for (std::size_t s = 0; s < count; ++s) {
    const std::size_t source = layer.ends[s] * batch;
    const std::size_t target = layer.ends[count + s] * batch;
    std::size_t b = 0;
    for (; b + kLanes <= batch; b += kLanes) visit(several, source + b, s * batch + b, target + b);
    for (; b < batch; ++b) visit(one, source + b, s * batch + b, target + b);
  }
}

template <typename Lanes>
auto logistic(const Lanes& x) {
  using Scalar = typename Lanes::Scalar;
  return (Scalar(1) + (-x).min(Scalar(80)).exp()).inverse().eval();
}

}  // namespace

template <typename Scalar>
[[gnu::flatten]] void FusedSynapses<Scalar>::forward(Scalar* out) const {
  std::fill_n(out, 2 * neurons * batch, Scalar(0));
  Scalar* conductance = out + neurons * batch;
  for_each_synapse(*this, [=, in = values](auto lanes, std::size_t source, std::size_t s, std::size_t target) {
    const auto [presynaptic, strength, steepness, midpoint, reversal] = in;
    const auto gate = logistic(lanes(steepness + s) * (lanes(presynaptic + source) - lanes(midpoint + s)));
    const auto open = (lanes(strength + s) * gate).eval();
    lanes(out + target) += open * lanes(reversal + s);
    lanes(conductance + target) += open;
  });
}

template <typename Scalar>
[[gnu::flatten]] void FusedSynapses<Scalar>::backward(const Scalar* out_gradients, const Operands& gradients) const {
  const Scalar* d_conductance = out_gradients + neurons * batch;
  for_each_synapse(*this, [=, in = values](auto lanes, std::size_t source, std::size_t s, std::size_t target) {
    const auto [presynaptic, strength, steepness, midpoint, reversal] = in;
    const auto [d_presynaptic, d_strength, d_steepness, d_midpoint, d_reversal] = gradients;
    const auto excess = (lanes(presynaptic + source) - lanes(midpoint + s)).eval();
    const auto gate = logistic(lanes(steepness + s) * excess);
    const auto d_open = (lanes(d_conductance + target) + lanes(out_gradients + target) * lanes(reversal + s)).eval();
    const auto d_drive = (d_open * lanes(strength + s) * gate * (Scalar(1) - gate)).eval();
    const auto d_excess = (d_drive * lanes(steepness + s)).eval();
    lanes(d_reversal + s) += lanes(out_gradients + target) * (lanes(strength + s) * gate);
    lanes(d_strength + s) += d_open * gate;
    lanes(d_steepness + s) += d_drive * excess;
    lanes(d_midpoint + s) -= d_excess;
    lanes(d_presynaptic + source) += d_excess;
  });
}

template struct FusedSynapses<float>;
template struct FusedSynapses<double>;

}  // namespace lpcheck
