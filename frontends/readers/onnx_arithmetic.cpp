#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "frontends/readers/onnx_operators.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Signal positive(Signal x) { return x.with(Operator::kMax, 0.0); }
Signal negative(Signal x) { return x.with(Operator::kMin, 0.0); }
Signal magnitude(Signal x) { return x.with(Operator::kMax, x * -1.0); }
Signal reciprocal(Signal x) { return Signal{x.graph, x.graph->filled(x.width(), 1)} / x; }
Signal elu(Signal x, double alpha) { return positive(x) + (negative(x)(Operator::kExp) - 1.0) * alpha; }

Signal gelu(Signal x, const Call& call) {
  const auto* form = onnx_model::attribute(call.node, "approximate");
  const Signal curve = form != nullptr && form->s() == "tanh"
                           ? ((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))(Operator::kTanh)
                           : (x / std::numbers::sqrt2)(Operator::kErf);
  return x * (curve + 1.0) * 0.5;
}

Signal power(Signal x, const Call& call) {
  const std::vector<double> exponents = call[1].values();
  const double exponent = exponents.size() == 1 ? std::abs(exponents[0]) : 0;
  if (exponent != 0.5 && (exponent < 1 || exponent > 16 || exponent != std::floor(exponent)))
    refuse("only one small whole exponent, or a square root, is supported");
  Signal result = exponent == 0.5 ? x(Operator::kSqrt) : x;
  for (int factors = 1; factors < exponent; ++factors) result = result * x;
  return exponents[0] < 0 ? reciprocal(result) : result;
}

Signal clip(Signal x, const Call& call) {
  constexpr double kFar = std::numeric_limits<double>::infinity();
  const auto bound = [&](std::size_t i, const char* name, double otherwise) {
    return call.has(i) ? call[i].reshaped({}).values()[0] : call.real(name, otherwise);
  };
  return x.with(Operator::kMax, bound(1, "min", -kFar)).with(Operator::kMin, bound(2, "max", kFar));
}

/// Reduces over some axes, which stay with an extent of 1.
class Reduction {
 public:
  Reduction(Graph& graph, const Shape& shape, const Shape& axes) : graph_(graph), kept_(shape) {
    if (axes.empty()) std::ranges::fill(kept_, 1);
    for (const std::int64_t axis : axes) kept_[tensors::axis_index(axis, std::ssize(shape))] = 1;
    std::vector<double> numbers(tensors::element_count(kept_));
    std::iota(numbers.begin(), numbers.end(), 0);
    for (const double group : Tensor::of(kept_, numbers).broadcast(shape).values())
      groups_.push_back(static_cast<std::uint32_t>(group));
    members_.resize(numbers.size());
    for (std::uint32_t i = 0; i < groups_.size(); ++i) members_[groups_[i]].push_back(i);
    if (groups_.empty()) refuse("its operand is empty");
    dropped_ = axes.empty() ? Shape() : kept_;
    for (const std::int64_t axis : axes) dropped_[tensors::axis_index(axis, std::ssize(shape))] = -1;
    std::erase(dropped_, -1);
  }

  [[nodiscard]] Signal sum(Signal x) const { return x.scatter(groups_, members_.size()); }
  [[nodiscard]] Signal mean(Signal x) const { return sum(x) / static_cast<double>(members_.front().size()); }
  [[nodiscard]] Signal spread(Signal reduced) const { return reduced.gather(groups_); }
  [[nodiscard]] Signal log_sum_exp(Signal x) const {
    const Signal top = max(x);
    return top + sum((x - spread(top))(Operator::kExp))(Operator::kLog);
  }
  [[nodiscard]] Signal max(Signal x) const {
    std::optional<Signal> top;
    for (std::size_t i = 0; i < members_.front().size(); ++i) {
      std::vector<std::uint32_t> ith;
      for (const auto& members : members_) ith.push_back(members[i]);
      top = top ? top->with(Operator::kMax, x.gather(ith)) : x.gather(ith);
    }
    return top.value_or(x);
  }
  [[nodiscard]] Signal arg_max(Signal x) const {
    std::vector<NodeId> choices;
    for (const auto& members : members_) choices.push_back(x.gather(members)(Operator::kArgMax).node);
    return {&graph_, graph_.concat(choices)};
  }
  [[nodiscard]] Tensor result(Signal reduced, const Call& call) const {
    return Tensor::of(call.integer("keepdims", 1) != 0 ? kept_ : dropped_, reduced);
  }

 private:
  Graph& graph_;
  Shape kept_;
  Shape dropped_;
  std::vector<std::uint32_t> groups_;
  std::vector<std::vector<std::uint32_t>> members_;
};

Shape axes_from(std::int64_t axis, std::int64_t rank) {
  Shape axes;
  for (auto at = static_cast<std::int64_t>(tensors::axis_index(axis, rank)); at < rank; ++at) axes.push_back(at);
  return axes;
}

Signal log_softmax(Signal x, const Call& call) {
  const Reduction over(
      call.graph, call[0].shape,
      call.opset >= 13 ? Shape{call.integer("axis", -1)} : axes_from(call.integer("axis", 1), call[0].rank()));
  return x - over.spread(over.log_sum_exp(x));
}

Tensor scale_and_shift(const Call& call, const Tensor& x, const Tensor& scale, const Tensor& shift) {
  return call.combine(Operator::kAdd, call.combine(Operator::kMultiply, x, scale), shift);
}

std::vector<Tensor> layer_normalisation(const Call& call) {
  const Reduction over(call.graph, call[0].shape, axes_from(call.integer("axis", -1), call[0].rank()));
  const Signal x = call[0].signal(call.graph);
  const Signal centred = x - over.spread(over.mean(x));
  const Signal normal =
      centred / over.spread((over.mean(centred * centred) + call.real("epsilon", 1e-5))(Operator::kSqrt));
  return {
      scale_and_shift(call, Tensor::of(call[0].shape, normal), call[1], call.has(2) ? call[2] : Tensor::of({}, {0.0}))};
}

std::vector<Tensor> batch_normalisation(const Call& call) {
  if (call.integer("training_mode", 0) != 0 || call[0].rank() < 2)
    refuse("it is in training mode, or its input has no channels");
  Shape by_channel(call[0].shape.size() - 1, 1);
  by_channel[0] = call[0].shape[1];
  std::vector<double> scales = call[4].values();
  for (double& variance : scales) variance = 1 / std::sqrt(variance + call.real("epsilon", 1e-5));
  const Tensor normal =
      call.combine(Operator::kMultiply, call.combine(Operator::kSubtract, call[0], call[3].reshaped(by_channel)),
                   Tensor::of(by_channel, scales));
  return {scale_and_shift(call, normal, call[1].reshaped(by_channel), call[2].reshaped(by_channel))};
}

/// 1 where a > b: the index of the greater of b and a, with ties going to the first.
std::vector<Tensor> exceeds(const Call& call, const Tensor& a, const Tensor& b) {
  const Shape shape = tensors::common_shape(a.shape, b.shape);
  const auto count = static_cast<std::int64_t>(tensors::element_count(shape));
  const Tensor both =
      tensors::joined({b.broadcast(shape).reshaped({1, count}), a.broadcast(shape).reshaped({1, count})}, 0);
  return {Tensor::of(shape, Reduction(call.graph, both.shape, {0}).arg_max(both.signal(call.graph)))};
}

void add_elementwise(Registry& registry) {
  const auto add = [&](const std::string& name, const std::function<Signal(Signal, const Call&)>& lower) {
    registry[name] = [lower](const Call& call) {
      return std::vector{Tensor::of(call[0].shape, lower(call[0].signal(call.graph), call))};
    };
  };
  const auto add_plain = [&](const std::string& name, const std::function<Signal(Signal)>& lower) {
    add(name, [lower](Signal x, const Call& /*call*/) { return lower(x); });
  };
  const std::map<std::string, Operator> direct{
      {"Tanh", Operator::kTanh}, {"Sigmoid", Operator::kSigmoid}, {"Softplus", Operator::kSoftplus},
      {"Exp", Operator::kExp},   {"Log", Operator::kLog},         {"Sqrt", Operator::kSqrt},
      {"Sin", Operator::kSin},   {"Cos", Operator::kCos},         {"Erf", Operator::kErf}};
  for (const auto& entry : direct) add_plain(entry.first, [op = entry.second](Signal x) { return x(op); });
  add_plain("Relu", positive);
  add_plain("Abs", magnitude);
  add_plain("Reciprocal", reciprocal);
  add_plain("Neg", [](Signal x) { return x * -1.0; });
  add_plain("Softsign", [](Signal x) { return x / (magnitude(x) + 1.0); });
  add_plain("Mish", [](Signal x) { return x * x(Operator::kSoftplus)(Operator::kTanh); });
  add("LeakyRelu", [](Signal x, const Call& call) { return positive(x) + negative(x) * call.real("alpha", 0.01F); });
  add("Elu", [](Signal x, const Call& call) { return elu(x, call.real("alpha", 1)); });
  add("Selu", [](Signal x, const Call& call) {
    return elu(x, call.real("alpha", 1.6732632F)) * call.real("gamma", 1.0507010F);
  });
  add("HardSigmoid", [](Signal x, const Call& call) {
    return positive(x * call.real("alpha", 0.2F) + call.real("beta", 0.5)).with(Operator::kMin, 1.0);
  });
  add("Gelu", gelu);
  add("Pow", power);
  add("Clip", clip);
  add("LogSoftmax", log_softmax);
  add("Softmax", [](Signal x, const Call& call) { return log_softmax(x, call)(Operator::kExp); });
}

Registry make_arithmetic() {
  Registry registry{{"LayerNormalization", layer_normalisation}, {"BatchNormalization", batch_normalisation}};
  add_elementwise(registry);
  registry["Greater"] = [](const Call& call) { return exceeds(call, call[0], call[1]); };
  registry["Less"] = [](const Call& call) { return exceeds(call, call[1], call[0]); };
  const std::map<std::string, Operator> binary{
      {"Add", Operator::kAdd},    {"Sum", Operator::kAdd}, {"Sub", Operator::kSubtract}, {"Mul", Operator::kMultiply},
      {"Div", Operator::kDivide}, {"Min", Operator::kMin}, {"Max", Operator::kMax}};
  for (const auto& entry : binary) {
    registry[entry.first] = [op = entry.second](const Call& call) {
      if (onnx_model::attribute(call.node, "axis") != nullptr)
        refuse("it broadcasts as before opset 7; export with a newer one");
      Tensor result = call[0];
      for (std::size_t i = 1; i < call.operands.size(); ++i) result = call.combine(op, result, call[i]);
      return std::vector{result};
    };
  }
  const std::map<std::string, Signal (Reduction::*)(Signal) const> reductions{
      {"ReduceSum", &Reduction::sum},
      {"ReduceMean", &Reduction::mean},
      {"ReduceMax", &Reduction::max},
      {"ReduceLogSumExp", &Reduction::log_sum_exp}};
  for (const auto& entry : reductions) {
    registry[entry.first] = [reduce = entry.second](const Call& call) {
      const Shape axes = call.list(1, "axes");
      if (axes.empty() && call.integer("noop_with_empty_axes", 0) != 0) return std::vector{call[0]};
      const Reduction over(call.graph, call[0].shape, axes);
      return std::vector{over.result((over.*reduce)(call[0].signal(call.graph)), call)};
    };
  }
  registry["ArgMax"] = [](const Call& call) {
    if (call.integer("select_last_index", 0) != 0) refuse("select_last_index is not supported");
    const Reduction over(call.graph, call[0].shape, {call.integer("axis", 0)});
    Tensor choice = over.result(over.arg_max(call[0].signal(call.graph)), call);
    choice.integer = true;
    return std::vector{choice};
  };
  registry["Scaler"] = [](const Call& call) {
    const auto listed = [&](const char* name) {
      const std::vector<double> values = onnx_model::numbers(call.node, name);
      return Tensor::of({std::ssize(values)}, values);
    };
    return std::vector{call.combine(Operator::kMultiply, call.combine(Operator::kSubtract, call[0], listed("offset")),
                                    listed("scale"))};
  };
  return registry;
}

}  // namespace

const Registry& arithmetic() {
  static const Registry registry = make_arithmetic();
  return registry;
}

}  // namespace lpcheck::onnx_operators
