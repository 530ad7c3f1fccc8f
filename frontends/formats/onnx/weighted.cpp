#include <algorithm>
#include <cmath>

#include "frontends/formats/onnx/operators.hpp"
#include "lib/policy/cells.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

/// `a` has any rank from 2, and `b` is a matrix.
Tensor matrix_product(const Call& call, const Tensor& a, const Tensor& b) {
  if (b.is_constant()) return tensors::linear_map(call.graph, a, b.transposed({1, 0}));
  if (!a.is_constant()) refuse("it multiplies two tensors that both depend on the input");
  Shape shape = a.shape;
  shape.back() = b.shape[1];
  const Shape leading(a.shape.begin(), a.shape.end() - 1);
  const Tensor rows = a.reshaped({static_cast<std::int64_t>(tensors::element_count(leading)), a.shape.back()});
  return tensors::linear_map(call.graph, b.transposed({1, 0}), rows).transposed({1, 0}).reshaped(shape);
}

/// As NumPy's matmul: the last two axes are matrices, and the others broadcast.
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

/// Each factor has its zero point taken off: the first's has one for each row, and the second's one for each column.
std::vector<Tensor> integer_product(const Call& call) {
  const auto centred = [&](std::size_t i) {
    const Tensor factor = call[i].converted(Type::kInt32);
    if (!call.has(i + 2)) return factor;
    const Tensor zero = call[i + 2].converted(Type::kInt32);
    const bool by_row = i == 0 && zero.rank() == 1 && factor.rank() > 1;
    return call.combine(Operator::kSubtract, factor, by_row ? zero.reshaped({zero.shape[0], 1}) : zero);
  };
  const Tensor left = centred(0);
  return {product(call, left, centred(1))};
}

std::vector<Tensor> gemm(const Call& call) {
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
  const Tensor b = operand(1, "transB");
  const bool is_dense_layer = call.real("alpha", 1) == 1 && call.real("beta", 1) == 1 && b.rank() == 2 &&
                              b.is_constant() && call.has(2) && call[2].is_constant() &&
                              (call[2].shape == Shape{b.shape[1]} || call[2].shape == Shape{1, b.shape[1]});
  if (is_dense_layer && a.rank() == 2) return {tensors::linear_map(call.graph, a, b.transposed({1, 0}), &call[2])};
  const Tensor result = scaled(product(call, a, b), "alpha");
  return {call.has(2) ? call.combine(Operator::kAdd, result, scaled(call[2], "beta")) : result};
}

/// MATLAB writes a dense layer as a convolution whose kernel covers its whole input.
std::vector<Tensor> dense_convolution(const Call& call) {
  const Tensor& kernel = call[1];
  const auto* padding = onnx_model::attribute(call.node, "auto_pad");
  const bool unpadded = std::ranges::all_of(call.list("pads"), [](std::int64_t pad) { return pad == 0; }) &&
                        (padding == nullptr || !padding->s().starts_with("SAME"));
  const bool undilated = std::ranges::all_of(call.list("dilations"), [](std::int64_t step) { return step == 1; });
  if (kernel.rank() < 3 || call[0].rank() != kernel.rank() || call[0].elements.empty() || !unpadded || !undilated ||
      !std::equal(kernel.shape.begin() + 1, kernel.shape.end(), call[0].shape.begin() + 1)) {
    refuse("only a convolution that covers its whole input, as a dense layer does, is supported");
  }
  const std::int64_t inputs = std::ssize(call[0].elements) / call[0].shape[0];
  Tensor result = tensors::linear_map(call.graph, call[0].reshaped({call[0].shape[0], inputs}),
                                      kernel.reshaped({kernel.shape[0], inputs}));
  if (call.has(2)) result = call.combine(Operator::kAdd, result, call[2]);
  Shape shape = result.shape;
  shape.resize(kernel.shape.size(), 1);
  return {result.reshaped(shape)};
}

/// A forward LSTM or GRU with the usual activations. It works with the axes in ONNX's first layout: step, sequence,
/// value.
class RecurrentLayer {
 public:
  RecurrentLayer(const Call& call, std::int64_t gates)
      : call_(call), size_(call[2].rank() == 3 ? call[2].shape[2] : 0), batch_first_(call.integer("layout", 0) != 0) {
    for (const onnx::AttributeProto& attribute : call.node.attribute()) {
      const std::string& name = attribute.name();
      const std::string functions =
          lower_case(join(std::vector(attribute.strings().begin(), attribute.strings().end()), " "));
      const bool usual = name == "hidden_size" || name == "linear_before_reset" || name == "output_sequence" ||
                         name == "layout" || (name == "direction" && attribute.s() == "forward") ||
                         (name == "input_forget" && attribute.i() == 0) ||
                         (name == "activations" && functions == (gates == 4 ? "sigmoid tanh tanh" : "sigmoid tanh"));
      if (!usual) refuse("its attribute {} is not supported", quote(name));
    }
    if (call.has(7)) refuse("peepholes are not supported");
    if (call[0].rank() != 3 || call[0].elements.empty() || size_ == 0) refuse("its input or weights lack three axes");
    input_ = batch_first_ ? call[0].transposed({1, 0, 2}) : call[0];
    sequences_ = input_.shape[1];
    if (call.has(4) && call[4].integers() != Shape(static_cast<std::size_t>(sequences_), input_.shape[0]))
      refuse("its sequence length is not that of its input");
    input_weights_ = call[1].reshaped({gates * size_, input_.shape[2]});
    hidden_weights_ = call[2].reshaped({gates * size_, size_});
    const Shape both_sides{2, gates * size_};
    biases_ = call.has(3) ? tensors::trainable(call.graph, call[3].reshaped(both_sides))
                          : Tensor::of({}, {0.0}).broadcast(both_sides);
  }

  std::vector<Tensor> lstm() {
    Signal hidden = initial(5);
    Signal cell = initial(6);
    for (std::int64_t step = 0; step < input_.shape[0]; ++step) {
      const Tensor sums = call_.combine(Operator::kAdd, from_input(step), from_hidden(hidden));
      // ONNX orders the gates input, output, forget, candidate.
      std::tie(hidden, cell) = lstm_update(cell, gate(sums, 0), gate(sums, 2), gate(sums, 3), gate(sums, 1));
      outputs_.push_back(Tensor::of({1, 1, sequences_, size_}, hidden));
    }
    return {all_steps(), last_step(hidden), last_step(cell)};
  }

  std::vector<Tensor> gru() {
    Signal hidden = initial(5);
    for (std::int64_t step = 0; step < input_.shape[0]; ++step) {
      const Tensor seen = from_input(step);
      const Tensor kept = from_hidden(hidden);
      // ONNX orders the gates update, reset, candidate.
      const Signal reset = (gate(seen, 1) + gate(kept, 1))(Operator::kSigmoid);
      const Signal recalled =
          call_.integer("linear_before_reset", 0) != 0 ? reset * gate(kept, 2) : gate(from_hidden(reset * hidden), 2);
      hidden = gru_update(hidden, gate(seen, 0) + gate(kept, 0), gate(seen, 2) + recalled);
      outputs_.push_back(Tensor::of({1, 1, sequences_, size_}, hidden));
    }
    return {all_steps(), last_step(hidden)};
  }

 private:
  [[nodiscard]] Signal initial(std::size_t operand) const {
    const Shape shape{sequences_, size_};
    return (call_.has(operand) ? call_[operand].reshaped(shape) : Tensor::of({}, {0.0}).broadcast(shape))
        .signal(call_.graph);
  }
  [[nodiscard]] Tensor all_steps() const {
    const Tensor steps = tensors::joined(outputs_, 0);
    return batch_first_ ? steps.transposed({2, 0, 1, 3}) : steps;
  }
  [[nodiscard]] Tensor last_step(Signal state) const {
    return Tensor::of(batch_first_ ? Shape{sequences_, 1, size_} : Shape{1, sequences_, size_}, state);
  }
  /// These give all gates side by side, in a row for each sequence.
  [[nodiscard]] Tensor from_input(std::int64_t step) const {
    const Tensor rows = input_.sliced(0, step, 1).reshaped({sequences_, input_.shape[2]});
    return call_.combine(Operator::kAdd, tensors::linear_map(call_.graph, rows, input_weights_),
                         biases_.sliced(0, 0, 1));
  }
  [[nodiscard]] Tensor from_hidden(Signal hidden) const {
    const Tensor rows = Tensor::of({sequences_, size_}, hidden);
    return call_.combine(Operator::kAdd, tensors::linear_map(call_.graph, rows, hidden_weights_),
                         biases_.sliced(0, 1, 1));
  }
  [[nodiscard]] Signal gate(const Tensor& gates, std::int64_t which) const {
    return gates.sliced(1, which * size_, size_).signal(call_.graph);
  }

  const Call& call_;
  std::int64_t size_;
  bool batch_first_;
  std::int64_t sequences_ = 1;
  Tensor input_;
  Tensor input_weights_;
  Tensor hidden_weights_;
  Tensor biases_;
  std::vector<Tensor> outputs_;
};

}  // namespace

const Registry& weighted() {
  static const Registry registry =
      folding_constants({{"Gemm", gemm},
                         {"MatMul", [](const Call& call) { return std::vector{product(call, call[0], call[1])}; }},
                         {"MatMulInteger", integer_product},
                         {"Conv", dense_convolution},
                         {"LSTM", [](const Call& call) { return RecurrentLayer(call, 4).lstm(); }},
                         {"GRU", [](const Call& call) { return RecurrentLayer(call, 3).gru(); }}});
  return registry;
}

}  // namespace lpcheck::onnx_operators
