#include "lib/network/tape.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "lib/network/kernels.hpp"
#include "lib/support/memory.hpp"

namespace lpcheck {

namespace {

/// By node: those that the caller of a tape may read.
std::vector<bool> readable_nodes(const Graph& graph, std::span<const NodeId> wanted) {
  std::vector<bool> readable(graph.nodes().size());
  for (const NodeId node : {Graph::kInputNode, Graph::kMemoryNode, graph.next_memory()}) readable[node] = true;
  for (const NodeId node : wanted) readable.at(node) = true;
  return readable;
}

std::vector<bool> with_ancestors(const Graph& graph, std::vector<bool> needed) {
  for (std::size_t id = needed.size(); id-- > 0;) {
    for (const NodeId operand : graph.nodes()[id].operands) needed[operand] = needed[operand] || needed[id];
  }
  return needed;
}

/// As Graph::cast() makes them.
bool is_cast(const Graph& graph, const GraphNode& node) {
  if (node.op != Operator::kMultiply) return false;
  const GraphNode& factor = graph.nodes()[node.operands[1]];
  return factor.op == Operator::kParameter &&
         std::ranges::all_of(graph.weights().subspan(factor.weights, factor.width), [](double x) { return x == 1; });
}

}  // namespace

bool computes_in_floats(const Graph& graph, std::span<const NodeId> wanted) {
  const auto is_float = [](double value) { return std::isinf(value) || format_of(Precision::kFloat32).holds(value); };
  const auto is_input = [&](ValueId value) { return value < graph.inputs(); };
  if (std::ranges::any_of(wanted, [&](NodeId node) { return std::ranges::any_of(graph.values_of(node), is_input); }))
    return false;
  const std::vector<bool> needed = with_ancestors(graph, readable_nodes(graph, wanted));
  bool rounds = false;
  for (NodeId id = Graph::kMemoryNode + 1; id < needed.size(); ++id) {
    const GraphNode& node = graph.nodes()[id];
    if (!needed[id] || operator_info(node.op).semantics == Semantics::kCopy) continue;
    const std::size_t constants = node.op == Operator::kParameter ? node.width : node.op == Operator::kClamp ? 2 : 0;
    if (node.precision >= Precision::kFloat32) {
      rounds = true;
    } else if (constants > 0 ? !std::ranges::all_of(graph.weights().subspan(node.weights, constants), is_float)
                             : node.op != Operator::kArgMax) {
      return false;
    }
  }
  return rounds;
}

AnyTape tape_for_values(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, Numbers numbers) {
  if (numbers == Numbers::kOwn && computes_in_floats(graph, wanted))
    return Tape<float>::for_values(graph, wanted, batch);
  return Tape<double>::for_values(graph, wanted, batch);
}

template <typename Scalar>
Tape<Scalar>::Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps)
    : Tape(graph, wanted, batch, steps, Use::kGradients) {}

template <typename Scalar>
Tape<Scalar>::Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps, Use use)
    : graph_(&graph),
      batch_(batch),
      steps_(steps),
      use_(use),
      kernels_(graph.nodes().size()),
      varies_(graph.nodes().size()),
      rounds_to_half_(graph.nodes().size()),
      offsets_(graph.nodes().size()),
      weights_(room_for<Scalar>(graph.weights().size())),
      remembers_(steps * batch, 1) {
  weights_.assign(graph.weights().begin(), graph.weights().end());
  std::vector<bool> readable = readable_nodes(graph, wanted);
  const std::vector<bool> needed = with_ancestors(graph, readable);
  for (NodeId id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    order_.push_back(id);
    if constexpr (std::is_same_v<Scalar, float>) {
      kernels_[id] = operator_info(graph.nodes()[id].op).in_single_precision;
      rounds_to_half_[id] = graph.nodes()[id].precision == Precision::kFloat16 && is_cast(graph, graph.nodes()[id]);
    } else {
      kernels_[id] = operator_info(graph.nodes()[id].op).in_double_precision;
    }
    varies_[id] = id <= Graph::kMemoryNode ||
                  std::ranges::any_of(graph.nodes()[id].operands, [&](NodeId operand) { return varies_[operand]; });
  }
  if (use == Use::kGradients) {
    place_side_by_side();
    return;
  }
  const std::vector<NodeId> casts = drop_casts_of_input(readable);
  place_in_turn(std::move(readable));
  for (const NodeId id : casts) offsets_[id] = offsets_[Graph::kInputNode];
  std::erase_if(order_, [&](NodeId id) {
    if (!varies_[id]) kernels_[id].forward({*this, id, 0});
    return !varies_[id];
  });
}

/// A product of the input with ones marks its rounding for proofs, and changes nothing here. For a camera's frames it
/// would be two more passes over memory. Gives those nodes, which become readable so that nothing takes their room.
template <typename Scalar>
std::vector<NodeId> Tape<Scalar>::drop_casts_of_input(std::vector<bool>& readable) {
  const std::vector<GraphNode>& nodes = graph_->nodes();
  std::vector<NodeId> casts;
  std::vector<bool> is_read = readable;
  for (std::size_t i = order_.size(); i-- > 0;) {
    const NodeId id = order_[i];
    if (is_cast(*graph_, nodes[id]) && nodes[id].operands[0] == Graph::kInputNode && !rounds_to_half_[id]) {
      casts.push_back(id);
      readable[id] = true;
      is_read[id] = false;
    }
    for (const NodeId operand : nodes[id].operands) is_read[operand] = is_read[operand] || is_read[id];
  }
  std::erase_if(order_, [&](NodeId id) { return !is_read[id]; });
  return casts;
}

template <typename Scalar>
void Tape<Scalar>::place_side_by_side() {
  std::size_t fixed = 0;
  for (const NodeId id : order_) {
    std::size_t& end = varies_[id] ? stride_ : fixed;
    offsets_[id] = std::exchange(end, end + size(id));
  }
  for (const NodeId id : order_) offsets_[id] += varies_[id] ? fixed : 0;
  values_.resize(fixed + steps_ * stride_);
}

/// A node takes the room of one of its size that has had its last reader. The windows of a convolution then stay in
/// the cache.
template <typename Scalar>
void Tape<Scalar>::place_in_turn(std::vector<bool> kept) {
  std::vector<NodeId> last_reader(offsets_.size());
  for (const NodeId id : order_) {
    for (const NodeId operand : graph_->nodes()[id].operands) last_reader[operand] = id;
  }
  std::map<std::size_t, std::vector<std::size_t>> vacant;
  std::size_t end = 0;
  for (const NodeId id : order_) {
    std::vector<std::size_t>& fitting = vacant[size(id)];
    if (fitting.empty() || !varies_[id]) {
      offsets_[id] = std::exchange(end, end + size(id));
    } else {
      offsets_[id] = fitting.back();
      fitting.pop_back();
    }
    for (const NodeId operand : graph_->nodes()[id].operands) {
      if (last_reader[operand] != id || kept[operand] || !varies_[operand]) continue;
      vacant[size(operand)].push_back(offsets_[operand]);
      kept[operand] = true;  // the node may read it twice
    }
  }
  values_.reserve(end);
  prefer_huge_pages(values_.data(), end * sizeof(Scalar));
  values_.resize(end);
}

template <typename Scalar>
void Tape<Scalar>::forward() {
  for (std::size_t step = 0; step < steps_; ++step) {
    for (const NodeId id : order_) {
      if (step > 0 && !varies_[id]) continue;
      kernels_[id].forward({*this, id, step});
      for (Scalar& value : rounds_to_half_[id] ? values(id, step) : std::span<Scalar>())
        value = static_cast<Scalar>(nearest_float16(value));
      if (!clamps_.empty()) apply_clamps(id, step);
    }
  }
}

template <typename Scalar>
void Tape<Scalar>::apply_clamps(NodeId id, std::size_t step) {
  for (const auto& [slot, value] : clamps_) {
    if (slot.node == id) std::ranges::fill(values(id, step).subspan(slot.index * batch_, batch_), value);
  }
}

template <typename Scalar>
void Tape<Scalar>::advance() {
  if (graph_->next_memory() != Graph::kMemoryNode)
    std::ranges::copy(values(graph_->next_memory(), steps_ - 1), values(Graph::kMemoryNode).begin());
}

template <typename Scalar>
void Tape<Scalar>::forget(std::size_t sequence) {
  for (std::size_t i = 0; i < graph_->memory(); ++i) values(Graph::kMemoryNode)[i * batch_ + sequence] = 0;
}

template <typename Scalar>
void Tape<Scalar>::clear_gradients() {
  gradients_.assign(values_.size(), 0);
  weight_gradients_.assign(weights_.size(), 0);
}

template <typename Scalar>
void Tape<Scalar>::backward() {
  for (std::size_t step = steps_; step-- > 0;) {
    for (std::size_t i = order_.size(); i-- > 0;) {
      if (step == 0 || varies_[order_[i]]) kernels_[order_[i]].backward({*this, order_[i], step});
    }
  }
}

template class Tape<float>;
template class Tape<double>;

}  // namespace lpcheck
