#include "lib/network/tape.hpp"

#include <algorithm>
#include <type_traits>
#include <utility>

#include "lib/network/kernels.hpp"

namespace lpcheck {

template <typename Scalar>
Tape<Scalar>::Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps)
    : graph_(&graph),
      batch_(batch),
      steps_(steps),
      kernels_(graph.nodes().size()),
      varies_(graph.nodes().size()),
      offsets_(graph.nodes().size()),
      weights_(graph.weights().begin(), graph.weights().end()),
      remembers_(steps * batch, 1) {
  std::vector<bool> needed(graph.nodes().size());
  for (const NodeId node : {Graph::kInputNode, Graph::kMemoryNode, graph.next_memory()}) needed[node] = true;
  for (const NodeId node : wanted) needed.at(node) = true;
  for (std::size_t id = needed.size(); id-- > 0;) {
    for (const NodeId operand : graph.nodes()[id].operands) needed[operand] = needed[operand] || needed[id];
  }
  std::size_t fixed = 0;
  for (NodeId id = 0; id < needed.size(); ++id) {
    if (!needed[id]) continue;
    order_.push_back(id);
    if constexpr (std::is_same_v<Scalar, float>) {
      kernels_[id] = operator_info(graph.nodes()[id].op).in_single_precision;
    } else {
      kernels_[id] = operator_info(graph.nodes()[id].op).in_double_precision;
    }
    varies_[id] = id <= Graph::kMemoryNode ||
                  std::ranges::any_of(graph.nodes()[id].operands, [&](NodeId operand) { return varies_[operand]; });
    std::size_t& end = varies_[id] ? stride_ : fixed;
    offsets_[id] = std::exchange(end, end + size(id));
  }
  for (const NodeId id : order_) offsets_[id] += varies_[id] ? fixed : 0;
  values_.resize(fixed + steps * stride_);
}

template <typename Scalar>
void Tape<Scalar>::forward() {
  for (std::size_t step = 0; step < steps_; ++step) {
    for (const NodeId id : order_) {
      if (step > 0 && !varies_[id]) continue;
      kernels_[id].forward({*this, id, step});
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
