#include <algorithm>

#include "frontends/formats/onnx/operators/call.hpp"
#include "lib/policy/cells.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck::onnx_operators {
namespace {

struct CellKind {
  std::int64_t gates;
  /// The activations that it has unless its attribute names others.
  const char* activations;
  /// Whether the weights are 8-bit integers, and each factor is quantised before it meets them.
  bool is_quantised = false;
};
constexpr CellKind kPlainCell{1, "Tanh"};
constexpr CellKind kGruCell{3, "Sigmoid Tanh"};
constexpr CellKind kLstmCell{4, "Sigmoid Tanh Tanh"};
constexpr CellKind kQuantisedLstmCell{4, "Sigmoid Tanh Tanh", true};

/// Each activation that has an alpha or a beta takes the next one of the node's lists. Runtimes differ in what they
/// take for one that is missing.
std::vector<onnx::NodeProto> cell_activations(const Call& call, CellKind kind, std::int64_t direction) {
  static const std::map<std::string, std::pair<const char*, std::size_t>> kWithParameters{
      {"relu", {"Relu", 0}},
      {"tanh", {"Tanh", 0}},
      {"sigmoid", {"Sigmoid", 0}},
      {"softsign", {"Softsign", 0}},
      {"softplus", {"Softplus", 0}},
      {"elu", {"Elu", 1}},
      {"leakyrelu", {"LeakyRelu", 1}},
      {"thresholdedrelu", {"ThresholdedRelu", 1}},
      {"hardsigmoid", {"HardSigmoid", 2}}};
  std::vector<std::string> names = split(kind.activations, ' ');
  const std::ptrdiff_t count = std::ssize(names);
  const auto* given = onnx_model::attribute(call.node, "activations");
  if (given != nullptr) names.assign(given->strings().begin(), given->strings().end());
  const std::ptrdiff_t first = given != nullptr ? direction * count : 0;
  if (std::ssize(names) < first + count) refuse("it names too few activations");
  std::vector<onnx::NodeProto> activations;
  std::map<std::string, int> used;
  for (const std::string& name : names) {
    const auto known = kWithParameters.find(lower_case(name));
    if (known == kWithParameters.end()) refuse("its activation {} is not supported", quote(name));
    std::map<std::string, double> parameters;
    for (std::size_t i = 0; i < known->second.second; ++i) {
      const std::string parameter = i == 0 ? "alpha" : "beta";
      const auto* list = onnx_model::attribute(call.node, "activation_" + parameter);
      if (list == nullptr || used[parameter] == list->floats_size())
        refuse("its activation_{} lacks a value for {}", parameter, known->second.first);
      parameters[parameter] = list->floats(used[parameter]++);
    }
    activations.push_back(node_of(known->second.first, parameters));
  }
  return {activations.begin() + first, activations.begin() + first + count};
}

/// One direction of a recurrent layer. It works with the axes in ONNX's first layout: step, direction, sequence, value.
class RecurrentPass {
 public:
  RecurrentPass(const Call& call, CellKind kind, std::int64_t direction, bool backwards)
      : call_(call),
        kind_(kind),
        activations_(cell_activations(call, kind, direction)),
        size_(call[2].shape[kind.is_quantised ? 1 : 2]),
        direction_(direction),
        batch_first_(call.integer("layout", 0) != 0) {
    input_ = batch_first_ ? call[0].transposed({1, 0, 2}) : call[0];
    sequences_ = input_.shape[1];
    if (call.has(4) && call[4].integers() != Shape(static_cast<std::size_t>(sequences_), input_.shape[0]))
      refuse("its sequence length is not that of its input");
    for (std::int64_t step = 0; step < input_.shape[0]; ++step)
      steps_.push_back(backwards ? input_.shape[0] - 1 - step : step);
    if (kind.is_quantised) {
      // One scale serves the whole sequence.
      input_ = quantised_product(input_, 1);
    } else {
      input_weights_ = own(call[1]).reshaped({kind.gates * size_, input_.shape[2]});
      hidden_weights_ = own(call[2]).reshaped({kind.gates * size_, size_});
    }
    const Shape both_sides{2, kind.gates * size_};
    biases_ = call.has(3) ? tensors::trainable(call.graph, own(call[3]).reshaped(both_sides))
                          : Tensor::scalar(0).broadcast(both_sides);
  }

  /// These give the hidden state at every step, and then each state after the last.
  std::vector<Tensor> plain() {
    Signal hidden = initial(5);
    for (const std::int64_t step : steps_) {
      hidden = activated(0, gate(call_.combine(Operator::kAdd, from_input(step), from_hidden(hidden)), 0));
      outputs_.push_back(Tensor::of({1, 1, sequences_, size_}, hidden));
    }
    return {all_steps(), last_step(hidden)};
  }

  std::vector<Tensor> lstm() {
    Signal hidden = initial(5);
    Signal cell = initial(6);
    for (const std::int64_t step : steps_) {
      const Tensor sums = call_.combine(Operator::kAdd, from_input(step), from_hidden(hidden));
      // ONNX orders the gates input, output, forget, candidate.
      std::tie(hidden, cell) =
          lstm_update(cell, gate(sums, 0), gate(sums, 2), gate(sums, 3), gate(sums, 1), activation());
      outputs_.push_back(Tensor::of({1, 1, sequences_, size_}, hidden));
    }
    return {all_steps(), last_step(hidden), last_step(cell)};
  }

  std::vector<Tensor> gru() {
    Signal hidden = initial(5);
    for (const std::int64_t step : steps_) {
      const Tensor seen = from_input(step);
      const Tensor kept = from_hidden(hidden);
      // ONNX orders the gates update, reset, candidate.
      const Signal reset = activated(0, gate(seen, 1) + gate(kept, 1));
      const Signal recalled =
          call_.integer("linear_before_reset", 0) != 0 ? reset * gate(kept, 2) : gate(from_hidden(reset * hidden), 2);
      hidden = gru_update(hidden, gate(seen, 0) + gate(kept, 0), gate(seen, 2) + recalled, activation());
      outputs_.push_back(Tensor::of({1, 1, sequences_, size_}, hidden));
    }
    return {all_steps(), last_step(hidden)};
  }

 private:
  [[nodiscard]] Signal activated(std::size_t which, Signal sums) const {
    const Tensor operand = Tensor::of({sequences_, size_}, sums);
    return call_.through(activations_[which], {&operand}).at(0).signal(call_.graph);
  }
  [[nodiscard]] CellActivation activation() const {
    return [this](std::size_t which, Signal sums) { return activated(which, sums); };
  }
  /// By the weights of that operand. Their scales and zero points follow the peepholes.
  [[nodiscard]] Tensor quantised_product(const Tensor& rows, std::size_t operand) const {
    const auto flat = [&](std::size_t i) {
      const Tensor part = own(call_[i]);
      return part.reshaped({std::ssize(part.elements)});
    };
    const std::vector<Tensor> factor = call_.through(node_of("DynamicQuantizeLinear"), {&rows});
    const Tensor weights = own(call_[operand]).reshaped({rows.shape.back(), kind_.gates * size_});
    const Tensor zero_point = flat(2 * operand + 7);
    const Tensor sums =
        call_.through(node_of("MatMulInteger"), {factor.data(), &weights, &factor[2], &zero_point}).at(0);
    const Tensor scale = call_.combine(Operator::kMultiply, factor[1], flat(2 * operand + 6));
    return call_.combine(Operator::kMultiply, sums.converted(Type::kFloat32), scale);
  }
  /// This direction's part of a tensor whose first axis is the direction. A whole one keeps its name.
  [[nodiscard]] Tensor own(const Tensor& tensor) const {
    return call_[2].shape[0] == 1 ? tensor : tensor.sliced(0, direction_, 1);
  }
  [[nodiscard]] Signal initial(std::size_t operand) const {
    const Shape shape{sequences_, size_};
    if (!call_.has(operand)) return Tensor::scalar(0).broadcast(shape).signal(call_.graph);
    return own(batch_first_ ? call_[operand].transposed({1, 0, 2}) : call_[operand])
        .reshaped(shape)
        .signal(call_.graph);
  }
  [[nodiscard]] Tensor all_steps() const { return tensors::joined(outputs_, 0).picked(0, steps_); }
  [[nodiscard]] Tensor last_step(Signal state) const { return Tensor::of({1, sequences_, size_}, state); }
  /// These give all gates side by side, in a row for each sequence.
  [[nodiscard]] Tensor from_input(std::int64_t step) const {
    const Tensor rows = input_.sliced(0, step, 1).reshaped({sequences_, input_.shape[2]});
    const Tensor sums = kind_.is_quantised ? rows : tensors::linear_map(call_.graph, rows, input_weights_);
    return call_.combine(Operator::kAdd, sums, biases_.sliced(0, 0, 1));
  }
  [[nodiscard]] Tensor from_hidden(Signal hidden) const {
    const Tensor rows = Tensor::of({sequences_, size_}, hidden);
    const Tensor sums =
        kind_.is_quantised ? quantised_product(rows, 2) : tensors::linear_map(call_.graph, rows, hidden_weights_);
    return call_.combine(Operator::kAdd, sums, biases_.sliced(0, 1, 1));
  }
  [[nodiscard]] Signal gate(const Tensor& gates, std::int64_t which) const {
    return gates.sliced(1, which * size_, size_).signal(call_.graph);
  }

  const Call& call_;
  CellKind kind_;
  std::vector<onnx::NodeProto> activations_;
  std::int64_t size_;
  std::int64_t direction_;
  bool batch_first_;
  std::int64_t sequences_ = 1;
  /// In the order in which they are taken.
  Shape steps_;
  /// In a quantised layer, already times its weights.
  Tensor input_;
  Tensor input_weights_;
  Tensor hidden_weights_;
  Tensor biases_;
  std::vector<Tensor> outputs_;
};

void refuse_unusual_layer(const Call& call) {
  if (call.has(7)) refuse("peepholes are not supported");
  if (call[0].rank() != 3 || call[0].elements.empty() || call[2].rank() != 3 || call[2].elements.empty())
    refuse("its input or weights lack three axes");
}

std::vector<Tensor> one_direction(const Call& call, CellKind kind, std::int64_t direction, bool backwards) {
  RecurrentPass pass(call, kind, direction, backwards);
  if (kind.gates == kPlainCell.gates) return pass.plain();
  return kind.gates == kGruCell.gates ? pass.gru() : pass.lstm();
}

std::vector<Tensor> recurrent_layer(const Call& call, CellKind kind) {
  refuse_unusual_layer(call);
  const std::string direction = call.text("direction", "forward");
  const bool both_ways = direction == "bidirectional";
  if ((!both_ways && direction != "forward" && direction != "reverse") || call[2].shape[0] != (both_ways ? 2 : 1))
    refuse("its direction {} does not fit its weights", quote(direction));
  std::vector<Tensor> outputs = one_direction(call, kind, 0, direction == "reverse");
  const std::vector<Tensor> backwards = both_ways ? one_direction(call, kind, 1, true) : std::vector<Tensor>();
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (both_ways) outputs[i] = tensors::joined({outputs[i], backwards[i]}, -3);
    if (call.integer("layout", 0) != 0) outputs[i] = outputs[i].transposed(i == 0 ? Shape{2, 0, 1, 3} : Shape{1, 0, 2});
  }
  return outputs;
}

}  // namespace

Registry recurrent_layers() {
  return folding_constants({{"RNN", [](const Call& call) { return recurrent_layer(call, kPlainCell); }},
                            {"GRU", [](const Call& call) { return recurrent_layer(call, kGruCell); }},
                            {"LSTM", [](const Call& call) { return recurrent_layer(call, kLstmCell); }},
                            {"com.microsoft.DynamicQuantizeLSTM",
                             [](const Call& call) { return recurrent_layer(call, kQuantisedLstmCell); }}});
}

}  // namespace lpcheck::onnx_operators
