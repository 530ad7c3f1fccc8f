#include "lib/comparison/altered_copies.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <tuple>

#include "lib/model/bound_policy.hpp"
#include "lib/network/composition.hpp"
#include "lib/support/random.hpp"
#include "lib/support/statistics.hpp"
#include "lib/train/action_space.hpp"

namespace lpcheck {
namespace {

using Alteration = std::function<Signal(Signal)>;

Policy with_action(Policy policy, const Alteration& alter) {
  policy.action = alter({&policy.graph, policy.action}).node;
  return policy;
}

Policy with_input(const Policy& policy, const Alteration& alter) {
  Policy copy = policy;
  Graph& graph = copy.graph = Graph(policy.graph.inputs(), policy.graph.memory());
  const NodeId input = alter({&graph, Graph::kInputNode}).node;
  const Inlined inner =
      Subgraph(graph, policy.graph)
          .apply(input, policy.graph.is_recurrent() ? std::optional(Graph::kMemoryNode) : std::nullopt);
  if (policy.graph.is_recurrent()) graph.set_next_memory(inner[policy.graph.next_memory()]);
  copy.action = inner[policy.action];
  for (Layer& layer : copy.layers) {
    for (std::vector<Slot>& neuron : layer.neurons)
      std::ranges::transform(neuron, neuron.begin(), [&](Slot slot) { return inner[slot]; });
  }
  return copy;
}

Policy in_float16(Policy policy) {
  constexpr int kBits = 11;
  for (const Parameter& parameter : policy.graph.parameters()) {
    for (double& weight : policy.graph.weights().subspan(parameter.offset, parameter.trainable ? parameter.size : 0)) {
      int exponent = 0;
      const double fraction = std::frexp(weight, &exponent);
      weight = std::ldexp(std::nearbyint(std::ldexp(fraction, kBits)), exponent - kBits);
    }
  }
  return policy;
}

/// Each matrix keeps the size of its weights. Rules and quantised networks have none that could be trained, so their
/// constants are shuffled.
Policy with_random_weights(Policy policy) {
  Random random(0);
  const bool has_trainable = std::ranges::any_of(policy.graph.parameters(), &Parameter::trainable);
  for (const Parameter& parameter : policy.graph.parameters()) {
    const std::span<double> weights = policy.graph.weights().subspan(parameter.offset, parameter.size);
    const double size = std::sqrt(std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0) /
                                  static_cast<double>(weights.size()));
    for (std::size_t w = 0; w < weights.size(); ++w) {
      if (parameter.trainable) weights[w] = size * random.normal();
      if (!has_trainable && weights.size() > 2 && std::isfinite(size))
        std::swap(weights[w], weights[random.below(w + 1)]);
    }
  }
  return policy;
}

std::vector<RunningMoments> moments_of(const Rows& rows) {
  std::vector<RunningMoments> columns(rows.at(0).size());
  for (const std::vector<double>& row : rows) {
    for (std::size_t c = 0; c < columns.size(); ++c) columns[c].add(row[c]);
  }
  return columns;
}

/// At a few of the observations, each taken as the first of an episode.
Rows outputs_at_some(const Policy& policy, const Rows& observations,
                     const std::function<void(std::vector<double>&)>& alter) {
  constexpr std::size_t kMostTried = 32;
  const std::size_t count = std::min(observations.size(), kMostTried);
  Actor actor(policy, count);
  for (std::size_t i = 0; i < count; ++i) {
    std::vector<double> observation = observations[i * observations.size() / count];
    alter(observation);
    actor.observe(i, observation);
  }
  actor.step();
  Rows outputs;
  for (std::size_t i = 0; i < count; ++i) outputs.push_back(actor.output(i));
  return outputs;
}

std::size_t liveliest_action(const Policy& policy, const Rows& observations) {
  const std::vector<RunningMoments> actions =
      moments_of(outputs_at_some(policy, observations, [](std::vector<double>& /*unaltered*/) {}));
  return static_cast<std::size_t>(std::ranges::max_element(actions, {}, &RunningMoments::deviation) - actions.begin());
}

/// Of the pairs among the inputs that vary most, the one that moves the output most. A network may ignore some inputs.
std::vector<std::uint32_t> most_telling_swap(const Policy& policy, const Rows& observations,
                                             const std::vector<RunningMoments>& inputs) {
  constexpr std::size_t kMostCandidates = 6;
  std::vector<std::uint32_t> order(inputs.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<std::uint32_t> candidates = order;
  std::ranges::stable_sort(candidates, std::greater(), [&](std::uint32_t i) { return inputs[i].deviation(); });
  candidates.resize(std::min(candidates.size(), kMostCandidates));
  const Rows usual = outputs_at_some(policy, observations, [](std::vector<double>& /*unaltered*/) {});
  std::tuple<double, std::uint32_t, std::uint32_t> best{-1, 0, 1};
  for (const std::uint32_t first : candidates) {
    for (const std::uint32_t second : candidates) {
      if (second <= first) continue;
      const Rows moved = outputs_at_some(policy, observations,
                                         [&](std::vector<double>& input) { std::swap(input[first], input[second]); });
      double change = 0;
      for (std::size_t i = 0; i < moved.size(); ++i) {
        for (std::size_t a = 0; a < moved[i].size(); ++a) change += std::abs(moved[i][a] - usual[i][a]);
      }
      best = std::max(best, {change, first, second});
    }
  }
  std::swap(order[std::get<1>(best)], order[std::get<2>(best)]);
  return order;
}

}  // namespace

Policy zeroed_copy(const Policy& policy) {
  return with_action(policy, [](Signal action) { return action * 0.0; });
}

std::vector<AlteredCopy> altered_copies(const Policy& policy, const Rows& observations) {
  using enum AlteredCopy::Harm;
  std::vector<AlteredCopy> copies{{"unchanged", kNone, policy}, {"float16", kNone, in_float16(policy)}};
  const Graph& graph = policy.graph;
  const bool chooses = is_choice(graph, policy.action);
  const std::size_t choices =
      chooses ? std::max<std::size_t>(score_slots(graph, graph.value_of({policy.action, 0})).size(), 2) : 0;
  copies.push_back({"negated", kCertain, with_action(policy, [&](Signal action) {
                      return chooses ? action * -1.0 + static_cast<double>(choices - 1) : action * -1.0;
                    })});
  copies.push_back({"zeroed", kCertain, zeroed_copy(policy)});
  copies.push_back({"random weights", kCertain, with_random_weights(policy)});
  if (const std::size_t width = graph.width(policy.action); width > 1) {
    std::vector<double> kept(width, 1);
    kept[liveliest_action(policy, observations)] = 0;
    copies.push_back({"one dead action", kLikely, with_action(policy, [&](Signal action) {
                        return action * Signal{action.graph, action.graph->constant(kept)};
                      })});
  }
  const std::vector<RunningMoments> inputs = moments_of(observations);
  if (inputs.size() > 1) {
    const std::vector<std::uint32_t> order = most_telling_swap(policy, observations, inputs);
    copies.push_back(
        {"swapped inputs", kLikely, with_input(policy, [&](Signal input) { return input.gather(order); })});
  }
  // As if the statistics of another run were used: every mean is off by a deviation, and every scale by half.
  std::vector<double> offsets;
  for (const RunningMoments& input : inputs) offsets.push_back(input.deviation() - input.mean);
  copies.push_back({"wrong normaliser", kLikely, with_input(policy, [&](Signal input) {
                      return input * 2.0 + Signal{input.graph, input.graph->constant(offsets)};
                    })});
  return copies;
}

}  // namespace lpcheck
