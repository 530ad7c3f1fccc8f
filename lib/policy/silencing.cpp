#include "lib/policy/silencing.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "lib/network/composition.hpp"

namespace lpcheck {
namespace {

/// Arithmetic runs along a batch, so the front takes this many steps at once.
constexpr std::size_t kFrontRows = 32;

/// By node: whether it depends on the memory or on a neuron of the interpreted layer.
std::vector<bool> nodes_behind_layer(const Policy& policy) {
  const std::vector<GraphNode>& nodes = policy.graph.nodes();
  std::vector<bool> has_neuron(nodes.size());
  for (const std::vector<Slot>& places : policy.layer().neurons) {
    for (const Slot place : places) has_neuron[place.node] = true;
  }
  std::vector<bool> behind(nodes.size());
  behind[Graph::kMemoryNode] = true;
  for (std::size_t id = Graph::kMemoryNode + 1; id < nodes.size(); ++id)
    behind[id] = std::ranges::any_of(nodes[id].operands, [&](NodeId from) { return behind[from] || has_neuron[from]; });
  return behind;
}

/// The linear map that alone reads the interpreted layer, if there is one.
std::optional<NodeId> sole_readout(const Policy& policy, const std::vector<bool>& behind) {
  const std::vector<std::vector<Slot>>& neurons = policy.layer().neurons;
  const std::vector<GraphNode>& nodes = policy.graph.nodes();
  if (neurons.empty() || policy.graph.is_recurrent()) return std::nullopt;
  const NodeId layer = neurons.front().front().node;
  const auto is_in_layer = [&](const std::vector<Slot>& places) {
    return places.size() == 1 && places[0].node == layer;
  };
  if (behind[layer] || layer == policy.action || !std::ranges::all_of(neurons, is_in_layer)) return std::nullopt;
  const auto reads_layer = [&](const GraphNode& node) { return std::ranges::count(node.operands, layer) > 0; };
  const auto reader = std::ranges::find_if(nodes, reads_layer);
  if (std::ranges::count_if(nodes, reads_layer) != 1 || reader->op != Operator::kLinear) return std::nullopt;
  return static_cast<NodeId>(reader - nodes.begin());
}

std::vector<NodeId> nodes_of(NodeId action, const std::vector<Slot>& responses) {
  std::vector<NodeId> nodes{action};
  for (const Slot slot : responses) nodes.push_back(slot.node);
  return nodes;
}

}  // namespace

SplitPolicy::SplitPolicy(const Policy& policy, const Graph& observer, NodeId observation)
    : neurons_(policy.layer().neurons.size()), front_(observer.inputs()) {
  const std::vector<GraphNode>& nodes = policy.graph.nodes();
  std::vector<bool> behind = nodes_behind_layer(policy);
  const std::optional<NodeId> readout = sole_readout(policy, behind);
  std::vector<bool> needed(nodes.size());
  needed[policy.action] = true;
  needed[policy.graph.next_memory()] = true;
  for (const std::vector<Slot>& places : policy.layer().neurons) needed[readout.value_or(places.back().node)] = true;
  if (readout) behind[*readout] = false;

  std::vector<bool> in_back(nodes.size());
  std::vector<NodeId> handed_over;
  for (auto id = static_cast<NodeId>(nodes.size()); id-- > 0;) {
    if (!needed[id]) continue;
    in_back[id] = behind[id];
    if (!behind[id]) {
      handed_over.push_back(id);
      continue;
    }
    for (const NodeId operand : nodes[id].operands) needed[operand] = true;
  }
  // A node cannot be empty, even for a policy that ignores its input.
  if (handed_over.empty()) handed_over.push_back(Graph::kInputNode);

  const NodeId observed = Subgraph(front_, observer).apply(Graph::kInputNode)[observation];
  const Inlined inlined = Subgraph(front_, policy.graph).apply(observed);
  std::vector<NodeId> parts;
  parts.reserve(handed_over.size());
  std::size_t offset = 0;
  for (const NodeId id : handed_over) {
    if (id == readout) readout_ = {.offset = offset, .width = nodes[id].width};
    parts.push_back(inlined[id]);
    offset += nodes[id].width;
  }
  handed_over_ = front_.concat(parts);
  if (readout && readout_) {
    const NodeId layer = nodes[*readout].operands.front();
    std::vector<std::uint32_t> positions;
    for (const std::vector<Slot>& places : policy.layer().neurons) {
      positions.push_back(places.front().index);
      for (std::size_t o = 0; o < readout_->width; ++o)
        readout_->weights.push_back(
            policy.graph.weights()[nodes[*readout].weights + o * nodes[layer].width + positions.back()]);
    }
    readout_->responses = front_.gather(inlined[layer], std::move(positions));
  }
  build_back(policy, in_back, handed_over);
}

void SplitPolicy::build_back(const Policy& policy, const std::vector<bool>& in_back,
                             const std::vector<NodeId>& handed_over) {
  const Graph& whole = policy.graph;
  const auto count = static_cast<std::uint32_t>(readout_ ? 0 : neurons_);
  const auto first_flag = static_cast<std::uint32_t>(front_.width(handed_over_));
  const std::uint32_t zero = first_flag + 2 * count;
  back_ = Graph(zero + 1, whole.memory());
  back_.add_weights("", whole.weights(), false);

  // For each node with neurons: where in the back's input the flag of each element is.
  std::map<NodeId, std::vector<std::uint32_t>> flags;
  for (std::uint32_t n = 0; n < count; ++n) {
    for (const Slot place : policy.layer().neurons[n])
      flags.try_emplace(place.node, whole.width(place.node), zero).first->second[place.index] = first_flag + n;
  }
  std::vector<NodeId> copy_of(whole.nodes().size());
  const auto set_copy = [&](NodeId id, NodeId copy) {
    copy_of[id] = copy;
    if (!flags.contains(id)) return;
    std::vector<std::uint32_t> values = flags.at(id);
    for (std::uint32_t& place : values) place = std::min(place + count, zero);
    const Signal input{&back_, Graph::kInputNode};
    const Signal is_held = input.gather(flags.at(id));
    copy_of[id] = is_held.select(input.gather(std::move(values)), {&back_, copy}).node;
  };

  std::size_t offset = 0;
  for (const NodeId id : handed_over) {
    set_copy(id, back_.slice(Graph::kInputNode, offset, whole.width(id)));
    offset += whole.width(id);
  }
  set_copy(Graph::kMemoryNode, Graph::kMemoryNode);
  for (NodeId id = Graph::kMemoryNode + 1; id < whole.nodes().size(); ++id) {
    if (!in_back[id]) continue;
    GraphNode node = whole.nodes()[id];
    for (NodeId& operand : node.operands) operand = copy_of[operand];
    set_copy(id, back_.add(std::move(node)));
  }
  back_.set_next_memory(copy_of[whole.next_memory()]);
  action_ = copy_of[policy.action];
  for (const std::vector<Slot>& places : std::span(policy.layer().neurons).first(count))
    responses_.push_back({copy_of[places.back().node], places.back().index});
}

bool responses_decide_action(const Policy& policy) {
  const Graph& graph = policy.graph;
  std::vector<bool> decided(graph.value_count());
  for (const std::vector<Slot>& places : policy.layer().neurons) decided[graph.value_of(places.back())] = true;
  const auto is_decided = [&](NodeId node) {
    return std::ranges::all_of(graph.values_of(node), [&](ValueId value) { return decided[value]; });
  };
  for (NodeId id = Graph::kMemoryNode + 1; id < graph.nodes().size(); ++id) {
    if (!std::ranges::all_of(graph.nodes()[id].operands, is_decided)) continue;
    for (const ValueId value : graph.values_of(id)) decided[value] = true;
  }
  return is_decided(policy.action);
}

SilencedCopies::SilencedCopies(const SplitPolicy& policy, const std::vector<std::vector<Silenced>>& sets)
    : policy_(policy),
      lanes_(sets.size() + 1),
      front_(tape_for_values(
          policy.front_,
          std::array{policy.handed_over_, policy.readout_ ? policy.readout_->responses : policy.handed_over_},
          kFrontRows, Numbers::kOwn)),
      back_(policy.back_, nodes_of(policy.action_, policy.responses_), lanes_),
      imposed_(policy.neurons()),
      is_silenced_(policy.neurons() * lanes_) {
  for (std::size_t lane = 1; lane < lanes_; ++lane) {
    for (const auto& [neuron, at] : sets[lane - 1]) {
      if (!is_silenced_.at(neuron * lanes_ + lane)) hold(neuron, lane, at);
      is_silenced_[neuron * lanes_ + lane] = true;
    }
  }
}

void SilencedCopies::hold(std::size_t neuron, std::size_t lane, double at) {
  if (policy_.readout_) return held_.push_back({lane, {neuron, at}});
  const std::size_t flag = policy_.front_.width(policy_.handed_over_) + neuron;
  const std::span<double> input = back_.values(Graph::kInputNode);
  input[flag * lanes_ + lane] = 1;
  input[(flag + policy_.neurons()) * lanes_ + lane] = at;
}

void SilencedCopies::impose(std::size_t neuron, double response) {
  imposed_[neuron] = response;
  for (std::size_t lane = 0; !policy_.readout_ && lane < lanes_; ++lane) {
    if (!is_silenced_[neuron * lanes_ + lane]) hold(neuron, lane, response);
  }
}

void SilencedCopies::load(Columns states, std::size_t rows) {
  states_ = states;
  rows_ = rows;
  front_row_.reset();
}

void SilencedCopies::run_front(std::size_t first_row) {
  const std::size_t count = std::min(kFrontRows, rows_ - first_row);
  std::visit(
      [&](auto& tape) {
        for (std::size_t s = 0; s < states_.size(); ++s)
          std::copy_n(&states_[s][first_row], count, &tape.values(Graph::kInputNode)[s * kFrontRows]);
        tape.forward();
      },
      front_);
  front_row_ = first_row;
}

/// From the responses that the front gave, to those that are imposed or held.
void SilencedCopies::move_readout() {
  const SplitPolicy::Readout& readout = policy_.readout_.value();
  const std::span<double> responses = std::span(from_front_).last(policy_.neurons());
  double* const outputs = &back_.values(Graph::kInputNode)[readout.offset * lanes_];
  for (std::size_t n = 0; n < responses.size(); ++n) {
    const std::optional<double> imposed = imposed_[n];
    if (!imposed) continue;
    const double change = *imposed - std::exchange(responses[n], *imposed);
    for (std::size_t o = 0; o < readout.width; ++o)
      from_front_[readout.offset + o] += change * readout.weights[n * readout.width + o];
  }
  for (std::size_t o = 0; o < readout.width; ++o)
    std::fill_n(outputs + o * lanes_, lanes_, from_front_[readout.offset + o]);
  for (const auto& [lane, silenced] : held_) {
    const auto& [neuron, at] = silenced;
    const double change = at - responses[neuron];
    const double* const weights = &readout.weights[neuron * readout.width];
    for (std::size_t o = 0; o < readout.width; ++o) outputs[o * lanes_ + lane] += change * weights[o];
  }
}

void SilencedCopies::step(std::size_t row) {
  const std::size_t place = row % kFrontRows;
  if (states_.empty() ? !front_row_ : front_row_ != row - place) run_front(row - place);
  from_front_.clear();
  const auto take = [&](NodeId node) {
    std::visit(
        [&](auto& tape) {
          const auto values = tape.values(node);
          for (std::size_t at = place; at < values.size(); at += kFrontRows) from_front_.push_back(values[at]);
        },
        front_);
  };
  take(policy_.handed_over_);
  const std::span<double> input = back_.values(Graph::kInputNode);
  for (std::size_t i = 0; i < from_front_.size(); ++i) std::fill_n(&input[i * lanes_], lanes_, from_front_[i]);
  if (policy_.readout_) {
    take(policy_.readout_->responses);
    move_readout();
  }
  back_.forward();
  back_.advance();
}

double SilencedCopies::response(std::size_t neuron) {
  return policy_.readout_ ? std::span(from_front_).last(policy_.neurons())[neuron]
                          : value(policy_.responses_[neuron], 0);
}

std::vector<double> SilencedCopies::output_of_lane(std::size_t lane) {
  std::vector<double> output(policy_.outputs());
  for (std::uint32_t i = 0; i < output.size(); ++i) output[i] = value({policy_.action_, i}, lane);
  return output;
}

void SilencedCopies::share_intact_memory() {
  const std::span<double> all = memory();
  for (std::size_t first = 0; first < all.size(); first += lanes_)
    std::ranges::fill(all.subspan(first + 1, lanes_ - 1), all[first]);
}

}  // namespace lpcheck
