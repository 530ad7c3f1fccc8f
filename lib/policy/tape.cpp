#include "lib/policy/tape.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "lib/policy/image_layers.hpp"
#include "lib/policy/product.hpp"
#include "lib/policy/synapses.hpp"

namespace lpcheck {
namespace {

template <typename Scalar>
auto flat(std::span<Scalar> values) {
  return Eigen::Map<Eigen::Array<Scalar, Eigen::Dynamic, 1>>(values.data(), static_cast<Eigen::Index>(values.size()));
}

/// Column-major. A node's values have a row for each sequence; a linear map's weights, a row for each input.
template <typename Scalar>
auto matrix(Scalar* values, std::size_t rows, std::size_t columns) {
  return Eigen::Map<Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>>(values, static_cast<Eigen::Index>(rows),
                                                                           static_cast<Eigen::Index>(columns));
}

/// Narrow layers and batches would leave the vectors of add_product() mostly empty.
bool is_wide_product(std::size_t batch, std::size_t inputs, std::size_t outputs) {
  return batch >= 8 && std::max(inputs, outputs) > 64;
}

template <typename Operand>
auto synapse_operands(const Operand& operand) {
  return std::array{operand(0).data(), operand(1).data(), operand(2).data(), operand(3).data(), operand(4).data()};
}

}  // namespace

template <typename Scalar>
Tape<Scalar>::Tape(const Graph& graph, std::span<const NodeId> wanted, std::size_t batch, std::size_t steps)
    : graph_(&graph),
      batch_(batch),
      steps_(steps),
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
      compute(id, step);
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
void Tape<Scalar>::compute(NodeId id, std::size_t step) {
  const GraphNode& node = graph_->nodes()[id];
  const auto operand = [&](std::size_t i) {
    return flat(i < node.operands.size() ? values(node.operands[i], step) : std::span<Scalar>());
  };
  const auto element = [&](auto array, std::size_t i) { return flat(std::span(array.data() + i * batch_, batch_)); };
  auto out = flat(values(id, step));
  auto a = operand(0);
  auto b = operand(1);
  switch (node.op) {
    case Operator::kInput: break;
    case Operator::kMemory:
      for (std::size_t i = 0; step > 0 && i < node.width; ++i) {
        element(out, i) =
            element(flat(values(graph_->next_memory(), step - 1)), i) * element(flat(std::span(remembers_)), step);
      }
      break;
    case Operator::kParameter:
      for (std::size_t i = 0; i < node.width; ++i) element(out, i) = weights_[node.weights + i];
      break;
    case Operator::kLinear: compute_linear(id, step); break;
    case Operator::kGather:
      for (std::size_t i = 0; i < node.width; ++i) element(out, i) = element(a, node.indices[i]);
      break;
    case Operator::kScatter:
      out = 0;
      for (std::size_t i = 0; i < node.indices.size(); ++i) element(out, node.indices[i]) += element(a, i);
      break;
    case Operator::kConcat: {
      Scalar* end = out.data();
      for (const NodeId part : node.operands) end = std::ranges::copy(values(part, step), end).out;
      break;
    }
    case Operator::kAdd: out = a + b; break;
    case Operator::kSubtract: out = a - b; break;
    case Operator::kMultiply: out = a * b; break;
    case Operator::kDivide: out = a / b; break;
    case Operator::kMin: out = a.min(b); break;
    case Operator::kMax: out = a.max(b); break;
    case Operator::kGreater: out = (a > b).template cast<Scalar>(); break;
    case Operator::kSelect: out = (a > Scalar(0)).select(b, operand(2)); break;
    case Operator::kTanh: out = a.tanh(); break;
    case Operator::kSigmoid:
      out = (Scalar(1) + (-a).min(Scalar(sizeof(Scalar) == sizeof(float) ? 80 : 700)).exp()).inverse();
      break;
    case Operator::kSoftplus: out = a.max(Scalar(0)) + (-a.abs()).exp().log1p(); break;
    case Operator::kExp: out = a.exp(); break;
    case Operator::kLog: out = a.log(); break;
    case Operator::kSqrt: out = a.sqrt(); break;
    case Operator::kSin: out = a.sin(); break;
    case Operator::kCos: out = a.cos(); break;
    case Operator::kErf: out = a.unaryExpr([](Scalar x) { return std::erf(x); }); break;
    case Operator::kElu: out = a.max(Scalar(0)) + (a.min(Scalar(0)).exp() - Scalar(1)); break;
    case Operator::kConvolution:
      Convolution::of(node.indices)->template forward<Scalar>({batch_, a.data(), &weights_[node.weights], out.data()});
      break;
    case Operator::kGroupNorm:
      GroupNorm::of(node.indices, node.width)
          ->template forward<Scalar>({batch_, a.data(), &weights_[node.weights], out.data()});
      break;
    case Operator::kDropout:
      out = 0;
      pass_dropout(id, step, values(node.operands[0], step), values(id, step));
      break;
    case Operator::kSynapses:
      FusedSynapses<Scalar>{batch_, node.width / 2, node.indices, synapse_operands(operand)}.forward(out.data());
      break;
    case Operator::kArgMax:
      for (Eigen::Index sequence = 0; sequence < out.size(); ++sequence) {
        Eigen::Index best = 0;
        matrix(a.data(), batch_, graph_->width(node.operands[0])).row(sequence).maxCoeff(&best);
        out[sequence] = static_cast<Scalar>(best);
      }
  }
}

template <typename Scalar>
void Tape<Scalar>::compute_linear(NodeId id, std::size_t step) {
  const GraphNode& node = graph_->nodes()[id];
  const std::size_t inputs = graph_->width(node.operands[0]);
  Scalar* weights = &weights_[node.weights];
  Scalar* in = values(node.operands[0], step).data();
  Scalar* out = values(id, step).data();
  for (std::size_t i = 0; i < node.width; ++i) std::fill_n(out + i * batch_, batch_, weights[inputs * node.width + i]);
  if (is_wide_product(batch_, inputs, node.width)) {
    add_product<Scalar>({batch_, inputs, node.width}, {out, batch_}, {in, batch_}, {weights, inputs});
  } else {
    matrix(out, batch_, node.width).noalias() += matrix(in, batch_, inputs) * matrix(weights, inputs, node.width);
  }
}

template <typename Scalar>
void Tape<Scalar>::differentiate_linear(NodeId id, std::size_t step) {
  const GraphNode& node = graph_->nodes()[id];
  const std::size_t inputs = graph_->width(node.operands[0]);
  Scalar* weights = &weights_[node.weights];
  Scalar* in = values(node.operands[0], step).data();
  Scalar* d_weights = &weight_gradients_[node.weights];
  Scalar* d_in = gradients(node.operands[0], step).data();
  Scalar* d_out = gradients(id, step).data();
  for (std::size_t i = 0; i < node.width; ++i)
    d_weights[inputs * node.width + i] += flat(std::span(d_out + i * batch_, batch_)).sum();
  if (is_wide_product(batch_, inputs, node.width)) {
    transposed_.resize(std::max(transposed_.size(), inputs * batch_));
    transpose(in, batch_, inputs, transposed_.data());
    add_product<Scalar>({inputs, batch_, node.width}, {d_weights, inputs}, {transposed_.data(), inputs},
                        {d_out, batch_});
    add_product<Scalar>({batch_, node.width, inputs}, {d_in, batch_}, {d_out, batch_}, {weights, 1, inputs});
  } else {
    const auto outer = matrix(d_out, batch_, node.width);
    matrix(d_weights, inputs, node.width).noalias() += matrix(in, batch_, inputs).transpose() * outer;
    matrix(d_in, batch_, inputs).noalias() += outer * matrix(weights, inputs, node.width).transpose();
  }
}

template <typename Scalar>
void Tape<Scalar>::pass_dropout(NodeId id, std::size_t step, std::span<Scalar> from, std::span<Scalar> to) const {
  if (dropout_seed_) {
    const auto key = static_cast<std::uint32_t>(*dropout_seed_ + step * graph_->nodes().size() + id);
    add_with_dropout<Scalar>(from, to, graph_->nodes()[id].indices[0], key);
  } else {
    flat(to) += flat(from);
  }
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
      if (step == 0 || varies_[order_[i]]) differentiate(order_[i], step);
    }
  }
}

template <typename Scalar>
void Tape<Scalar>::differentiate(NodeId id, std::size_t step) {
  const GraphNode& node = graph_->nodes()[id];
  const auto value = [&](std::size_t i) {
    return flat(i < node.operands.size() ? values(node.operands[i], step) : std::span<Scalar>());
  };
  const auto gradient = [&](std::size_t i) {
    return flat(i < node.operands.size() ? gradients(node.operands[i], step) : std::span<Scalar>());
  };
  const auto element = [&](auto array, std::size_t i) { return flat(std::span(array.data() + i * batch_, batch_)); };
  auto out = flat(values(id, step));
  auto d = flat(gradients(id, step));
  auto a = value(0);
  auto b = value(1);
  auto da = gradient(0);
  auto db = gradient(1);
  const auto layer_data = [&](Scalar* in_gradients) {
    return LayerData<Scalar>{batch_,     a.data(),     &weights_[node.weights],
                             out.data(), in_gradients, &weight_gradients_[node.weights],
                             d.data()};
  };
  switch (node.op) {
    case Operator::kInput:
    case Operator::kGreater:
    case Operator::kArgMax: break;
    case Operator::kSelect:
      db += (a > Scalar(0)).select(d, Scalar(0));
      gradient(2) += (a > Scalar(0)).select(Scalar(0), d);
      break;
    case Operator::kMemory:
      for (std::size_t i = 0; step > 0 && i < node.width; ++i) {
        element(flat(gradients(graph_->next_memory(), step - 1)), i) +=
            element(d, i) * element(flat(std::span(remembers_)), step);
      }
      break;
    case Operator::kParameter:
      for (std::size_t i = 0; i < node.width; ++i) weight_gradients_[node.weights + i] += element(d, i).sum();
      break;
    case Operator::kLinear: differentiate_linear(id, step); break;
    case Operator::kGather:
      for (std::size_t i = 0; i < node.width; ++i) element(da, node.indices[i]) += element(d, i);
      break;
    case Operator::kScatter:
      for (std::size_t i = 0; i < node.indices.size(); ++i) element(da, i) += element(d, node.indices[i]);
      break;
    case Operator::kConcat:
      for (std::size_t part = 0, at = 0; part < node.operands.size(); at += size(node.operands[part++])) {
        gradient(part) += flat(std::span(d.data() + at, size(node.operands[part])));
      }
      break;
    case Operator::kAdd: da += d, db += d; break;
    case Operator::kSubtract: da += d, db -= d; break;
    case Operator::kMultiply: da += d * b, db += d * a; break;
    case Operator::kDivide: da += d / b, db -= d * out / b; break;
    case Operator::kMin:
    case Operator::kMax: da += (out == a).select(d, Scalar(0)), db += (out == a).select(Scalar(0), d); break;
    case Operator::kTanh: da += d * (Scalar(1) - out * out); break;
    case Operator::kSigmoid: da += d * out * (Scalar(1) - out); break;
    case Operator::kSoftplus: da += d * (a - out).exp(); break;
    case Operator::kExp: da += d * out; break;
    case Operator::kLog: da += d / a; break;
    case Operator::kSqrt: da += d / (Scalar(2) * out); break;
    case Operator::kSin: da += d * a.cos(); break;
    case Operator::kCos: da -= d * a.sin(); break;
    case Operator::kErf: da += d * (Scalar(2) * std::numbers::inv_sqrtpi_v<Scalar>)*(-a * a).exp(); break;
    case Operator::kElu: da += d * (out.min(Scalar(0)) + Scalar(1)); break;
    case Operator::kConvolution: {
      const bool wanted = pixel_gradients_ || node.operands[0] != Graph::kInputNode;
      Convolution::of(node.indices)->backward(layer_data(wanted ? da.data() : nullptr));
      break;
    }
    case Operator::kGroupNorm: GroupNorm::of(node.indices, node.width)->backward(layer_data(da.data())); break;
    case Operator::kDropout: pass_dropout(id, step, gradients(id, step), gradients(node.operands[0], step)); break;
    case Operator::kSynapses:
      FusedSynapses<Scalar>{batch_, node.width / 2, node.indices, synapse_operands(value)}.backward(
          d.data(), synapse_operands(gradient));
      break;
  }
}

template class Tape<float>;
template class Tape<double>;

}  // namespace lpcheck
