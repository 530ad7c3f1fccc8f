#include "solver/network/refutation/violation_depth.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <tuple>

#include "lib/network/outputs.hpp"
#include "lib/support/statistics.hpp"

namespace lpcheck {
namespace {

std::vector<Slot> slots_named(const Network& network, const std::vector<std::string>& names) {
  std::vector<Slot> slots;
  for (const std::string& name : names) slots.push_back(network.graph.slot_of(network.names.at(name)));
  return slots;
}

std::vector<NodeId> nodes_with_input(std::span<const Slot> slots) {
  std::vector<NodeId> nodes = nodes_of(slots);
  nodes.push_back(Graph::kInputNode);
  return nodes;
}

}  // namespace

std::vector<std::string> outputs_named(std::span<const std::string> states, const Formula& formula) {
  std::vector<std::string> names = variables(formula);
  std::erase_if(names, [&](const std::string& name) { return std::ranges::count(states, name) > 0; });
  return names;
}

ViolationDepth::ViolationDepth(const Network& network, const StateBox& box, const Formula& violation)
    : outputs_(outputs_named(box.names(), violation)),
      slots_(slots_named(network, outputs_)),
      tape_(network.graph, nodes_with_input(slots_), kBatch),
      margin_(box.simplified(violation), network) {
  // A sum that meets its limit exactly is a choice or a saturated value, which nearby states share.
  constexpr double kOnTheLimit = 1e-3;
  Random random(0);
  std::ignore = uniform(box.enclosure(), kBatch, random);
  margin_.change_comparisons([&](Margin::Comparison& comparison) {
    std::array<double, kBatch> sums{};
    for (std::size_t lane = 0; lane < kBatch; ++lane)
      sums[lane] = comparison.sum([&](Slot slot) { return value(slot, lane); });
    if (const Moments moments = Moments::of(sums); std::isnormal(moments.variance))
      comparison.unit = moments.deviation();
    comparison.on_the_limit = kOnTheLimit;
  });
}

std::vector<SampledState> ViolationDepth::at(std::vector<std::vector<double>> states) {
  std::vector<SampledState> samples(states.size());
  for (std::size_t first = 0; first < states.size(); first += kBatch) {
    const std::size_t count = std::min(kBatch, states.size() - first);
    const std::span<double> inputs = tape_.values(Graph::kInputNode);
    for (std::size_t b = 0; b < count; ++b) {
      for (std::size_t s = 0; s < states[first + b].size(); ++s) inputs[s * kBatch + b] = states[first + b][s];
    }
    tape_.forward();
    for (std::size_t b = 0; b < count; ++b) {
      SampledState& sample = samples[first + b];
      sample.state = std::move(states[first + b]);
      for (const Slot slot : slots_) sample.outputs.push_back(value(slot, b));
      sample.depth = margin_.at([&](Slot slot) { return value(slot, b); }).margin;
    }
  }
  return samples;
}

std::vector<SampledState> ViolationDepth::uniform(const IntervalBox& box, std::size_t count, Random& random) {
  std::vector<std::vector<double>> states(count);
  std::ranges::generate(states, [&] { return random_state(box, random); });
  return at(std::move(states));
}

}  // namespace lpcheck
