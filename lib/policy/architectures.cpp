#include "lib/policy/architectures.hpp"

#include <algorithm>
#include <functional>

#include "lib/policy/vision.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// Actions start near zero, so that the first episodes explore by noise alone.
constexpr double kReadoutGain = 0.05;

Signal normalised_input(Graph& graph) {
  const auto statistic = [&](std::string_view name, double value) {
    const std::size_t offset = graph.add_weights(std::string(name), std::vector(graph.inputs(), value), false);
    return Signal{&graph, graph.add({Operator::kParameter, graph.inputs(), {}, {}, offset})};
  };
  const Signal centred = Signal{&graph, Graph::kInputNode} - statistic(kInputMean, 0);
  return centred * statistic(kInputScale, 1);
}

Layer layer_of(std::string name, const std::vector<Signal>& places, std::size_t first, std::size_t count) {
  Layer layer{std::move(name), std::vector<std::vector<Slot>>(count)};
  for (std::size_t n = 0; n < count; ++n) {
    for (const Signal place : places) layer.neurons[n].push_back({place.node, static_cast<std::uint32_t>(first + n)});
  }
  return layer;
}

void validate(std::string_view architecture, const NetworkSizes& sizes) {
  constexpr std::size_t kWidestLayer = 2048;
  if (std::ranges::count(kArchitectures, architecture) == 0) {
    refuse("unknown architecture {}{}", quote(architecture),
           suggestion(architecture, std::vector<std::string>(kArchitectures.begin(), kArchitectures.end())));
  }
  if (std::min({sizes.inter, sizes.neurons, sizes.sensory_fanout, sizes.inter_fanout, sizes.motor_fanin}) == 0 ||
      std::max({sizes.features, sizes.inter, sizes.neurons, sizes.recurrent_synapses}) > kWidestLayer) {
    refuse("layer sizes and fans must be from 1 to {}", kWidestLayer);
  }
}

Policy policy_behind(const std::function<Signal(Graph&)>& front, std::string_view architecture, std::size_t inputs,
                     std::size_t outputs, const NetworkSizes& sizes, Random& random, SynapseForm form) {
  validate(architecture, sizes);
  const std::size_t memory_size = architecture == "fc"     ? 0
                                  : architecture == "lstm" ? 2 * sizes.neurons
                                  : architecture == "ncp"  ? outputs + sizes.neurons + sizes.inter
                                                           : sizes.neurons;
  Policy policy{Graph(inputs, memory_size)};
  CellBuilder builder(policy.graph, random);
  const Signal memory{&policy.graph, Graph::kMemoryNode};
  Signal signal = front(policy.graph);
  const auto add_tanh_layer = [&](const std::string& name, std::size_t size) {
    signal = builder.layer(name, signal, size)(Operator::kTanh);
    policy.layers.push_back(layer_of(name, {signal}, 0, size));
  };
  if (sizes.features > 0) add_tanh_layer("features", sizes.features);

  if (architecture == "ncp") {
    const auto [potentials, output] =
        builder.ncp(signal, memory, Wiring::draw(signal.width(), outputs, sizes, random), form);
    policy.graph.set_next_memory(potentials.back().node);
    policy.layers.push_back(layer_of("inter", potentials, outputs + sizes.neurons, sizes.inter));
    policy.layers.push_back(layer_of("command", potentials, outputs, sizes.neurons));
    policy.action = output.node;
  } else {
    if (architecture != "cfc") add_tanh_layer("inter", sizes.inter);
    if (architecture == "fc") {
      add_tanh_layer("hidden", sizes.neurons);
    } else {
      signal = architecture == "gru"      ? builder.gru(signal, memory)
               : architecture == "lstm"   ? builder.lstm(signal, memory)
               : architecture == "odernn" ? builder.ode_rnn(signal, memory)
                                          : builder.cfc(signal, memory, sizes.inter, false);
      policy.graph.set_next_memory(signal.node);
      policy.layers.push_back(layer_of("hidden", {signal}, 0, sizes.neurons));
    }
    policy.action = builder.layer("readout", signal.slice(0, sizes.neurons), outputs, kReadoutGain).node;
  }
  policy.interpreted = policy.layers.size() - 1;
  return policy;
}

}  // namespace

Policy make_policy(std::string_view architecture, std::size_t inputs, std::size_t outputs, const NetworkSizes& sizes,
                   Random& random, SynapseForm form) {
  return policy_behind(normalised_input, architecture, inputs, outputs, sizes, random, form);
}

Policy make_camera_policy(std::string_view architecture, std::size_t height, std::size_t width, std::size_t outputs,
                          const NetworkSizes& sizes, Random& random) {
  const auto features = [&](Graph& graph) {
    return camera_features({&graph, Graph::kInputNode}, height, width, random);
  };
  return policy_behind(features, architecture, height * width * 3, outputs, sizes, random, SynapseForm::kSpelledOut);
}

Graph make_critic(std::size_t inputs, std::size_t width, Random& random) {
  Graph graph(inputs);
  CellBuilder builder(graph, random);
  const Signal first = builder.layer("first", normalised_input(graph), width)(Operator::kTanh);
  builder.layer("value", builder.layer("second", first, width)(Operator::kTanh), 1);
  return graph;
}

}  // namespace lpcheck
