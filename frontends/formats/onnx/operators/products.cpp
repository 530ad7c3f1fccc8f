// Matrix products, as dense layers have them and as attention does.
#include "frontends/formats/onnx/operators/products.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/formats/onnx/operators/reduction.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// Of two matrices that both depend on the input: every product of elements, and their sums.
Tensor computed_product(const Call& call, const Tensor& a, const Tensor& b) {
  if (a.shape[1] != b.shape[0]) refuse("its operands' shapes do not line up");
  const Tensor terms = call.combine(Operator::kMultiply, a.reshaped({a.shape[0], a.shape[1], 1}), b);
  return Tensor::of({a.shape[0], b.shape[1]}, Reduction(call.graph, terms.shape, {1}).sum(terms.signal(call.graph)),
                    terms.type);
}

/// `a` has any rank from 2, and `b` is a matrix.
Tensor matrix_product(const Call& call, const Tensor& a, const Tensor& b) {
  if (b.is_constant()) return tensors::linear_map(call.graph, a, b.transposed({1, 0}));
  Shape shape = a.shape;
  shape.back() = b.shape[1];
  const Shape leading(a.shape.begin(), a.shape.end() - 1);
  const Tensor rows = a.reshaped({static_cast<std::int64_t>(tensors::element_count(leading)), a.shape.back()});
  if (!a.is_constant()) return computed_product(call, rows, b).reshaped(shape);
  return tensors::linear_map(call.graph, b.transposed({1, 0}), rows).transposed({1, 0}).reshaped(shape);
}

/// Each factor has its zero point taken off: the first's has one for each row, and the second's one for each column.
Tensor integer_product(const Call& call) {
  const auto centred = [&](std::size_t i) {
    Tensor factor = call[i].converted(Type::kInt32);
    if (!call.has(i + 2)) return factor;
    const Tensor zero = call[i + 2].converted(Type::kInt32);
    const bool by_row = i == 0 && zero.rank() == 1 && factor.rank() > 1;
    return call.combine(Operator::kSubtract, factor, by_row ? zero.reshaped({zero.shape[0], 1}) : zero);
  };
  const Tensor left = centred(0);
  return product(call, left, centred(1));
}

Tensor gemm(const Call& call) {
  // Old exporters, MATLAB's among them, pass a tensor of any rank and mean its flattening.
  const auto operand = [&](std::size_t i, const char* flag) {
    const Tensor& given = call[i];
    const Tensor flat = given.rank() > 2 && !given.elements.empty()
                            ? given.reshaped({given.shape[0], std::ssize(given.elements) / given.shape[0]})
                            : given;
    return call.integer(flag, 0) != 0 ? flat.transposed({1, 0}) : flat;
  };
  const auto scaled = [&](const Tensor& tensor, const char* factor) {
    if (is_integer(tensor.type) && call.real(factor, 1) != std::floor(call.real(factor, 1)))
      refuse("it scales integers by a fraction");
    return call.real(factor, 1) == 1
               ? tensor
               : call.combine(Operator::kMultiply, tensor, Tensor::of({}, {call.real(factor, 1)}));
  };
  const Tensor a = operand(0, "transA");
  const bool is_transposed = call.integer("transB", 0) != 0;
  const std::int64_t outputs = call[1].rank() == 2 ? call[1].shape[is_transposed ? 0 : 1] : 0;
  const bool is_dense_layer = call.real("alpha", 1) == 1 && call.real("beta", 1) == 1 && outputs > 0 &&
                              call[1].is_constant() && call.has(2) && call[2].is_constant() &&
                              (call[2].shape == Shape{outputs} || call[2].shape == Shape{1, outputs});
  if (is_dense_layer && a.rank() == 2) {
    return is_transposed ? tensors::linear_map(call.graph, a, call[1], &call[2])
                         : tensors::linear_map(call.graph, a, call[1].transposed({1, 0}), &call[2]);
  }
  const Tensor result = scaled(product(call, a, operand(1, "transB")), "alpha");
  return call.has(2) ? call.combine(Operator::kAdd, result, scaled(call[2], "beta")) : result;
}

/// ONNX Runtime's fusion of a product with the transposes before it and a scale.
Tensor fused_product(const Call& call) {
  const auto operand = [&](std::size_t i, const char* swaps, const char* moves_batch) {
    if (call[i].rank() < 2) return call[i];
    Shape order(call[i].shape.size());
    std::iota(order.begin(), order.end(), 0);
    if (call.integer(moves_batch, 0) != 0) std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    if (call.integer(swaps, 0) != 0) std::iter_swap(order.end() - 2, order.end() - 1);
    return call[i].transposed(order);
  };
  const Tensor result = product(call, operand(0, "transA", "transBatchA"), operand(1, "transB", "transBatchB"));
  return call.real("alpha", 1) == 1 ? result
                                    : call.combine(Operator::kMultiply, result, Tensor::scalar(call.real("alpha", 1)));
}

}  // namespace

Tensor product(const Call& call, const Tensor& a, const Tensor& b) {
  if (a.elements.empty() || b.elements.empty() || a.rank() == 0 || b.rank() == 0)
    refuse("an operand is empty or a scalar");
  if (b.rank() == 1) {
    const Tensor column = product(call, a, b.reshaped({b.shape[0], 1}));
    return column.reshaped({column.shape.begin(), column.shape.end() - 1});
  }
  if (a.rank() == 1) {
    const Tensor row = product(call, a.reshaped({1, a.shape[0]}), b);
    Shape shape = row.shape;
    shape.erase(shape.end() - 2);
    return row.reshaped(shape);
  }
  if (b.rank() == 2) return matrix_product(call, a, b);
  Shape shape = tensors::common_shape({a.shape.begin(), a.shape.end() - 2}, {b.shape.begin(), b.shape.end() - 2});
  const auto count = static_cast<std::int64_t>(tensors::element_count(shape));
  const auto stacked = [&](const Tensor& tensor) {
    Shape whole = shape;
    whole.insert(whole.end(), tensor.shape.end() - 2, tensor.shape.end());
    return tensor.broadcast(whole).reshaped({count, whole[whole.size() - 2], whole.back()});
  };
  const Tensor left = stacked(a);
  const Tensor right = stacked(b);
  std::vector<Tensor> products;
  for (std::int64_t i = 0; i < count; ++i) {
    products.push_back(
        matrix_product(call, left.sliced(0, i, 1), right.sliced(0, i, 1).reshaped({right.shape[1], right.shape[2]})));
  }
  shape.insert(shape.end(), {left.shape[1], right.shape[2]});
  return tensors::joined(products, 0).reshaped(shape);
}

Tensor with_fused_activation(const Call& call, const Tensor& sums) {
  const std::string activation = call.text("activation", "Identity");
  if (!all_operators().contains(activation) || sampling().contains(activation))
    refuse("its activation {} is not supported", quote(activation));
  // FusedGemm names the activation's attributes, and FusedConv lists them.
  std::map<std::string, double> attributes;
  const std::vector<double> listed = onnx_model::numbers(call.node, "activation_params");
  const auto names = activation == "Clip" ? std::array{"min", "max"} : std::array{"alpha", "beta"};
  for (std::size_t i = 0; i < listed.size(); ++i) attributes[names.at(i)] = listed[i];
  for (const char* name : {"alpha", "beta", "gamma"}) {
    if (const auto* given = onnx_model::attribute(call.node, fmt::format("activation_{}", name)))
      attributes[name] = given->f();
  }
  return call.through(node_of(activation, attributes), {&sums}).at(0);
}

Tensor sparse_product(const Call& call, const Tensor& a, const Shape& shape, std::vector<MatrixEntry> entries) {
  const bool is_transposed = call.integer("transB", 0) != 0;
  const std::int64_t inputs = shape[is_transposed ? 1 : 0];
  const std::int64_t outputs = shape[is_transposed ? 0 : 1];
  if (a.rank() == 0 || a.shape.back() != inputs) refuse("its weights do not fit its input");
  for (MatrixEntry& entry : entries) {
    if (!is_transposed) std::swap(entry.row, entry.column);
  }
  // A runtime multiplies by the zeros too, so one operand that overflows spoils every output. A last operand, which is
  // the sum of the others times zero, keeps that so.
  for (std::uint32_t row = 0; row < outputs; ++row) entries.push_back({row, static_cast<std::uint32_t>(inputs), 0});
  const Tensor rows = a.reshaped({std::ssize(a.elements) / inputs, inputs});
  const std::vector<double> biases = call.has(2) ? call[2].broadcast({outputs}).reshaped({outputs}).values()
                                                 : std::vector<double>(static_cast<std::size_t>(outputs));
  std::vector<NodeId> mapped;
  for (std::int64_t row = 0; row < rows.shape[0]; ++row) {
    const Signal operand = rows.sliced(0, row, 1).signal(call.graph);
    const Signal zero = (operand * 0.0).scatter(std::vector<std::uint32_t>(operand.width()), 1);
    mapped.push_back(sparse_map(operand.then(zero), entries, biases).node);
  }
  Shape result = a.shape;
  result.back() = outputs;
  return Tensor::of(result, Signal{&call.graph, call.graph.concat(mapped)}, a.type);
}

Registry products() {
  return folding_constants(single_results({
      {"Gemm", gemm},
      {"MatMul", [](const Call& call) { return product(call, call[0], call[1]); }},
      {"MatMulInteger", integer_product},
      {"com.microsoft.FusedGemm", [](const Call& call) { return with_fused_activation(call, gemm(call)); }},
      {"com.microsoft.FusedMatMul", fused_product},
  }));
}

}  // namespace lpcheck::onnx_operators
