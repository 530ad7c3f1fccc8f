#include "lib/policy/silencing.hpp"

#include <algorithm>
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

std::vector<NodeId> nodes_of(NodeId action, const std::vector<Slot>& responses) {
  std::vector<NodeId> nodes{action};
  for (const Slot slot : responses) nodes.push_back(slot.node);
  return nodes;
}

}  // namespace

SplitPolicy::SplitPolicy(const Policy& policy, const Graph& observer, NodeId observation) : front_(observer.inputs()) {
  const std::vector<GraphNode>& nodes = policy.graph.nodes();
  const std::vector<bool> behind = nodes_behind_layer(policy);
  std::vector<bool> needed(nodes.size());
  needed[policy.action] = true;
  needed[policy.graph.next_memory()] = true;
  for (const std::vector<Slot>& places : policy.layer().neurons) needed[places.back().node] = true;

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
  for (const NodeId id : handed_over) parts.push_back(inlined[id]);
  handed_over_ = front_.concat(parts);
  build_back(policy, in_back, handed_over);
}

void SplitPolicy::build_back(const Policy& policy, const std::vector<bool>& in_back,
                             const std::vector<NodeId>& handed_over) {
  const Graph& whole = policy.graph;
  const auto count = static_cast<std::uint32_t>(policy.layer().neurons.size());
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
  for (const std::vector<Slot>& places : policy.layer().neurons)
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
      front_(policy.front_, {&policy.handed_over_, 1}, kFrontRows),
      back_(policy.back_, nodes_of(policy.action_, policy.responses_), lanes_),
      is_silenced_(policy.neurons() * lanes_) {
  for (std::size_t lane = 1; lane < lanes_; ++lane) {
    for (const auto& [neuron, at] : sets[lane - 1]) {
      is_silenced_.at(neuron * lanes_ + lane) = true;
      hold(neuron, lane, at);
    }
  }
}

void SilencedCopies::hold(std::size_t neuron, std::size_t lane, double at) {
  const std::size_t flag = policy_.front_.width(policy_.handed_over_) + neuron;
  const std::span<double> input = back_.values(Graph::kInputNode);
  input[flag * lanes_ + lane] = 1;
  input[(flag + policy_.neurons()) * lanes_ + lane] = at;
}

void SilencedCopies::impose(std::size_t neuron, double response) {
  for (std::size_t lane = 0; lane < lanes_; ++lane) {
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
  for (std::size_t s = 0; s < states_.size(); ++s) {
    std::ranges::copy(std::span(states_[s]).subspan(first_row, count),
                      front_.values(Graph::kInputNode).subspan(s * kFrontRows).begin());
  }
  front_.forward();
  front_row_ = first_row;
}

void SilencedCopies::step(std::size_t row) {
  const std::size_t place = row % kFrontRows;
  if (!states_.empty() && front_row_ != row - place) run_front(row - place);
  const std::span<const double> handed_over = front_.values(policy_.handed_over_);
  const std::span<double> input = back_.values(Graph::kInputNode);
  for (std::size_t i = 0; i < handed_over.size() / kFrontRows; ++i)
    std::ranges::fill(input.subspan(i * lanes_, lanes_), handed_over[i * kFrontRows + place]);
  back_.forward();
  back_.advance();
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
