#include <algorithm>

#include "frontends/readers/onnx_operators.hpp"
#include "lib/policy/cells.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

Tensor product(const Call& call, const Tensor& a, const Tensor& b) {
  if (!b.is_constant() && b.rank() == 2)
    return tensors::linear_map(call.graph, b.transposed({1, 0}), a).transposed({1, 0});
  if (!b.is_constant() && b.rank() == 1) return tensors::linear_map(call.graph, b, a);
  if (b.rank() != 1) return tensors::linear_map(call.graph, a, b.transposed({1, 0}));
  const Tensor column = tensors::linear_map(call.graph, a, b.reshaped({1, b.shape[0]}));
  return column.reshaped({a.shape.begin(), a.shape.end() - 1});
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
    return call.real(factor, 1) == 1
               ? tensor
               : call.combine(Operator::kMultiply, tensor, Tensor::of({}, {call.real(factor, 1)}));
  };
  const Tensor result = scaled(product(call, operand(0, "transA"), operand(1, "transB")), "alpha");
  return {call.has(2) ? call.combine(Operator::kAdd, result, scaled(call[2], "beta")) : result};
}

/// MATLAB writes a dense layer as a convolution whose kernel covers its whole input.
std::vector<Tensor> dense_convolution(const Call& call) {
  const Tensor& kernel = call[1];
  const auto* padding = onnx_model::attribute(call.node, "auto_pad");
  const bool unpadded = std::ranges::all_of(call.list(9, "pads"), [](std::int64_t pad) { return pad == 0; }) &&
                        (padding == nullptr || !padding->s().starts_with("SAME"));
  if (kernel.rank() < 3 || call[0].rank() != kernel.rank() || call[0].elements.empty() || !unpadded ||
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

/// A forward LSTM or GRU with the usual activations, on one sequence.
class RecurrentLayer {
 public:
  RecurrentLayer(const Call& call, std::int64_t gates)
      : call_(call), size_(call[2].rank() == 3 ? call[2].shape[2] : 0) {
    for (const onnx::AttributeProto& attribute : call.node.attribute()) {
      const std::string& name = attribute.name();
      const std::string functions =
          lower_case(join(std::vector(attribute.strings().begin(), attribute.strings().end()), " "));
      const bool usual = name == "hidden_size" || name == "linear_before_reset" || name == "output_sequence" ||
                         (name == "direction" && attribute.s() == "forward") ||
                         ((name == "layout" || name == "input_forget") && attribute.i() == 0) ||
                         (name == "activations" && functions == (gates == 4 ? "sigmoid tanh tanh" : "sigmoid tanh"));
      if (!usual) refuse("its attribute {} is not supported", quote(name));
    }
    if (call[0].rank() != 3 || call[0].shape[1] != 1 || call[0].elements.empty() || size_ == 0 || call.has(7))
      refuse("it must take one sequence, and have no peepholes");
    if (call.has(4) && call[4].integers() != Shape{call[0].shape[0]})
      refuse("its sequence length is not that of its input");
    input_weights_ = call[1].reshaped({gates * size_, call[0].shape[2]});
    hidden_weights_ = call[2].reshaped({gates * size_, size_});
    biases_ =
        (call.has(3) ? call[3] : Tensor::of({}, {0.0}).broadcast({2 * gates * size_})).reshaped({2, gates * size_});
  }

  std::vector<Tensor> lstm() {
    Signal hidden = initial(5);
    Signal cell = initial(6);
    for (std::int64_t step = 0; step < call_[0].shape[0]; ++step) {
      const auto sum = [&](std::int64_t gate) { return from_input(step, gate) + from_hidden(hidden, gate); };
      // ONNX orders the gates input, output, forget, candidate.
      std::tie(hidden, cell) = lstm_update(cell, sum(0), sum(2), sum(3), sum(1));
      outputs_.push_back(Tensor::of({1, 1, 1, size_}, hidden));
    }
    return {tensors::joined(outputs_, 0), Tensor::of({1, 1, size_}, hidden), Tensor::of({1, 1, size_}, cell)};
  }

  std::vector<Tensor> gru() {
    Signal hidden = initial(5);
    for (std::int64_t step = 0; step < call_[0].shape[0]; ++step) {
      const Signal reset = (from_input(step, 1) + from_hidden(hidden, 1))(Operator::kSigmoid);
      const Signal recalled = call_.integer("linear_before_reset", 0) != 0 ? reset * from_hidden(hidden, 2)
                                                                           : from_hidden(reset * hidden, 2);
      hidden = gru_update(hidden, from_input(step, 0) + from_hidden(hidden, 0), from_input(step, 2) + recalled);
      outputs_.push_back(Tensor::of({1, 1, 1, size_}, hidden));
    }
    return {tensors::joined(outputs_, 0), Tensor::of({1, 1, size_}, hidden)};
  }

 private:
  [[nodiscard]] Signal initial(std::size_t operand) const {
    return (call_.has(operand) ? call_[operand].reshaped({size_}) : Tensor::of({}, {0.0}).broadcast({size_}))
        .signal(call_.graph);
  }
  [[nodiscard]] Signal gate_of(const Tensor& input, const Tensor& weights, std::int64_t side, std::int64_t gate) const {
    return tensors::linear_map(call_.graph, input, weights.sliced(0, gate * size_, size_)).signal(call_.graph) +
           biases_.sliced(0, side, 1).sliced(1, gate * size_, size_).signal(call_.graph);
  }
  [[nodiscard]] Signal from_input(std::int64_t step, std::int64_t gate) const {
    return gate_of(call_[0].sliced(0, step, 1), input_weights_, 0, gate);
  }
  [[nodiscard]] Signal from_hidden(Signal hidden, std::int64_t gate) const {
    return gate_of(Tensor::of({size_}, hidden), hidden_weights_, 1, gate);
  }

  const Call& call_;
  std::int64_t size_;
  Tensor input_weights_;
  Tensor hidden_weights_;
  Tensor biases_;
  std::vector<Tensor> outputs_;
};

}  // namespace

const Registry& weighted() {
  static const Registry registry{
      {"Gemm", gemm},
      {"MatMul", [](const Call& call) { return std::vector{product(call, call[0], call[1])}; }},
      {"Conv", dense_convolution},
      {"LSTM", [](const Call& call) { return RecurrentLayer(call, 4).lstm(); }},
      {"GRU", [](const Call& call) { return RecurrentLayer(call, 3).gru(); }}};
  return registry;
}

}  // namespace lpcheck::onnx_operators
