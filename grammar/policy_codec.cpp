#include "grammar/policy_codec.hpp"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "grammar/framing.hpp"
#include "grammar/policy.pb.h"
#include "grammar/quiet_protobuf.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

constexpr std::string_view kPolicyKind = "lpcheck policy";
constexpr unsigned kPolicyFormat = 3;
/// The first that may hold weights in single precision.
constexpr unsigned kFormatWithSingles = 2;
/// The first in which ReLU, clamp, abs and SiLU are operators.
constexpr unsigned kFormatWithActivations = 3;

using Provenance = std::map<std::string, std::string>;

stored::PolicyFile policy_heading(const std::string& environment, const Provenance& provenance) {
  stored::PolicyFile file;
  file.set_kind(std::string(kPolicyKind));
  file.set_format(1);
  file.set_environment(environment);
  for (const auto& [key, value] : provenance) {
    stored::Setting* setting = file.add_provenance();
    setting->set_key(key);
    setting->set_value(value);
  }
  return file;
}

void store_numbers(const std::string& name, std::span<const double> values, bool trainable, stored::Numbers* out) {
  out->set_name(name);
  out->mutable_values()->Assign(values.begin(), values.end());
  out->set_trainable(trainable);
}

/// Halves the file of a convolutional network.
void narrow_if_exact(stored::Numbers* numbers) {
  const auto is_single = [](double value) { return std::abs(value) <= FLT_MAX && static_cast<float>(value) == value; };
  if (!std::ranges::all_of(numbers->values(), is_single)) return;
  for (const double value : numbers->values()) numbers->add_singles(static_cast<float>(value));
  numbers->clear_values();
}

std::vector<double> loaded_numbers(const stored::Numbers& in) {
  std::vector<double> values(in.values().begin(), in.values().end());
  values.insert(values.end(), in.singles().begin(), in.singles().end());
  return values;
}

stored::PolicyFile parse_policy_file(std::string_view bytes, std::string_view file) {
  framing::check(bytes, kPolicyKind, kPolicyFormat, file);
  const QuietProtobuf quiet;
  stored::PolicyFile message;
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) refuse("{}: the file is corrupt", file);
  return message;
}

Provenance stored_provenance(const stored::PolicyFile& message) {
  Provenance provenance;
  for (const stored::Setting& setting : message.provenance()) provenance[setting.key()] = setting.value();
  return provenance;
}

unsigned oldest_format_for(const Graph& graph) {
  unsigned format = 1;
  for (const GraphNode& node : graph.nodes()) {
    const OperatorInfo& row = operator_info(node.op);
    if (!row.format) refuse("the network has an operator ({}) that no file can hold", row.name);
    format = std::max(format, *row.format);
  }
  return format;
}

Layer load_layer(const stored::Network::Layer& in, const Graph& graph) {
  Layer layer{in.name()};
  for (const stored::Network::Neuron& neuron : in.neurons()) {
    if (neuron.nodes().empty() || neuron.nodes_size() != neuron.indices_size()) refuse("a neuron is malformed");
    std::vector<Slot>& slots = layer.neurons.emplace_back();
    for (int i = 0; i < neuron.nodes_size(); ++i) {
      if (neuron.indices(i) >= graph.width(neuron.nodes(i))) refuse("a neuron lies outside its node");
      slots.push_back({neuron.nodes(i), neuron.indices(i)});
    }
  }
  if (layer.neurons.empty()) refuse("a layer is empty");
  return layer;
}

Policy load_network(const stored::Network& in) {
  Policy policy{Graph(in.inputs(), in.memory()), in.action(), {}, in.interpreted()};
  for (const stored::Numbers& weights : in.weights()) {
    policy.graph.add_weights(weights.name(), loaded_numbers(weights), weights.trainable());
  }
  for (const stored::Network::Node& node : in.nodes()) {
    const std::optional<Operator> op = stored_operator(node.op());
    if (!op) refuse("it has an operator that this lpcheck lacks");
    policy.graph.add({*op,
                      node.width(),
                      {node.operands().begin(), node.operands().end()},
                      {node.indices().begin(), node.indices().end()},
                      node.weights()});
  }
  policy.graph.set_next_memory(in.next_memory());
  for (const stored::Network::Layer& layer : in.layers()) policy.layers.push_back(load_layer(layer, policy.graph));
  if (policy.graph.width(policy.action) == 0 || policy.interpreted >= policy.layers.size())
    refuse("it lacks an action or a layer");
  return policy;
}

}  // namespace

std::string encode_policy(const Policy& policy) {
  stored::PolicyFile file = policy_heading(policy.environment, policy.provenance);
  stored::Network& out = *file.mutable_network();
  const Graph& graph = policy.graph;
  out.set_inputs(static_cast<std::uint32_t>(graph.inputs()));
  out.set_memory(static_cast<std::uint32_t>(graph.memory()));
  for (const Parameter& parameter : graph.parameters()) {
    store_numbers(parameter.name, graph.weights().subspan(parameter.offset, parameter.size), parameter.trainable,
                  out.add_weights());
  }
  file.set_format(oldest_format_for(graph));
  if (file.format() >= kFormatWithSingles) {
    for (stored::Numbers& weights : *out.mutable_weights()) narrow_if_exact(&weights);
  }
  for (const GraphNode& node : std::span(graph.nodes()).subspan(Graph::kMemoryNode + 1)) {
    stored::Network::Node* added = out.add_nodes();
    added->set_op(static_cast<std::uint32_t>(node.op));
    added->set_width(static_cast<std::uint32_t>(node.width));
    added->mutable_operands()->Assign(node.operands.begin(), node.operands.end());
    added->mutable_indices()->Assign(node.indices.begin(), node.indices.end());
    added->set_weights(node.weights);
  }
  out.set_next_memory(graph.next_memory());
  out.set_action(policy.action);
  out.set_interpreted(static_cast<std::uint32_t>(policy.interpreted));
  for (const Layer& layer : policy.layers) {
    stored::Network::Layer* added = out.add_layers();
    added->set_name(layer.name);
    for (const std::vector<Slot>& slots : layer.neurons) {
      stored::Network::Neuron* neuron = added->add_neurons();
      for (const Slot slot : slots) {
        neuron->add_nodes(slot.node);
        neuron->add_indices(slot.index);
      }
    }
  }
  return framing::sealed(file.SerializeAsString());
}

Policy decode_policy(std::string_view bytes, std::string_view file) {
  const stored::PolicyFile message = parse_policy_file(bytes, file);
  if (!message.has_network()) refuse("{}: this is a checkpoint; finish it with lpcheck train --resume", file);
  try {
    Policy policy = load_network(message.network());
    if (message.format() < kFormatWithActivations) policy.fuse_activations();
    policy.environment = message.environment();
    policy.provenance = stored_provenance(message);
    return policy;
  } catch (const InputError& error) {
    refuse("{}: the stored policy is not valid: {}", file, error.what());
  }
}

bool is_encoded_policy(std::string_view bytes) { return framing::starts_as(bytes, kPolicyKind); }

std::string encode_checkpoint(const Checkpoint& checkpoint) {
  stored::PolicyFile file = policy_heading(checkpoint.environment, checkpoint.provenance);
  for (const auto& [name, values] : checkpoint.state) store_numbers(name, values, false, file.add_training());
  return framing::sealed(file.SerializeAsString());
}

Checkpoint decode_checkpoint(std::string_view bytes, std::string_view file) {
  const stored::PolicyFile message = parse_policy_file(bytes, file);
  if (message.training().empty()) refuse("{}: this is not a checkpoint", file);
  Checkpoint checkpoint{message.environment(), stored_provenance(message)};
  for (const stored::Numbers& entry : message.training()) checkpoint.state[entry.name()] = loaded_numbers(entry);
  return checkpoint;
}

}  // namespace lpcheck
