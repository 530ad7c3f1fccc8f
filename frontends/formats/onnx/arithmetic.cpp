#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "frontends/formats/onnx/operators.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::onnx_operators {
namespace {

Signal positive(Signal x) { return x(Operator::kRelu); }
Signal negative(Signal x) { return x.clamped(-kInfinity, 0); }
Signal elu(Signal x, double alpha) { return positive(x) + (negative(x)(Operator::kExp) - 1.0) * alpha; }

Signal gelu(Signal x, const Call& call) {
  const auto* form = onnx_model::attribute(call.node, "approximate");
  const Signal curve = form != nullptr && form->s() == "tanh"
                           ? ((x + x * x * x * 0.044715) * std::sqrt(2 / std::numbers::pi))(Operator::kTanh)
                           : (x / std::numbers::sqrt2)(Operator::kErf);
  return x * (curve + 1.0) * 0.5;
}

/// An operator on integers rounds its result. folding_constants() does that, but only for constants.
void refuse_rounding(const Call& call) {
  if (is_integer(call[0].type) && !call[0].is_constant())
    refuse("it rounds a result of integers that depend on the input");
}

Signal raised(Signal x, double exponent) {
  if (exponent < 0) return raised(x, -exponent)(Operator::kReciprocal);
  if (exponent == 0) return {x.graph, x.graph->filled(x.width(), 1)};
  if (exponent == 1) return x;
  if (exponent == 0.5) return x(Operator::kSqrt);
  if (exponent != std::floor(exponent)) return (x(Operator::kLog) * exponent)(Operator::kExp);
  const Signal even = raised(x, std::floor(exponent / 2))(Operator::kSquare);
  return std::fmod(exponent, 2) == 0 ? even : even * x;
}

std::vector<Tensor> power(const Call& call) {
  if (onnx_model::attribute(call.node, "axis") != nullptr)
    refuse("it broadcasts as before opset 7; export with a newer one");
  if (!call[1].is_constant()) refuse("its exponent depends on the input");
  Tensor result = call[0].broadcast(call[1].shape);
  const std::vector<double> exponents = call[1].broadcast(call[0].shape).values();
  std::map<double, Shape> positions_of;
  for (std::size_t i = 0; i < exponents.size(); ++i) {
    if (!std::isfinite(exponents[i])) refuse("its exponent is {}", exponents[i]);
    positions_of[exponents[i]].push_back(static_cast<std::int64_t>(i));
  }
  const Tensor bases = result.reshaped({std::ssize(exponents)});
  for (const auto& [exponent, positions] : positions_of) {
    if (exponent < 0 || exponent != std::floor(exponent)) refuse_rounding(call);
    const Tensor part = bases.picked(0, positions);
    const Tensor powers = part.is_constant() ? part : Tensor::of(part.shape, raised(part.signal(call.graph), exponent));
    for (std::size_t i = 0; i < positions.size(); ++i) {
      const auto [slot, value] = powers.elements[i];
      result.elements[static_cast<std::size_t>(positions[i])] = {slot, slot ? 0 : std::pow(value, exponent)};
    }
  }
  return {result};
}

std::vector<Tensor> clip(const Call& call) {
  const auto limit = [&](std::size_t operand, const char* name, double otherwise) {
    return call.has(operand) ? call[operand].reshaped({}) : Tensor::of({}, {call.real(name, otherwise)});
  };
  const Tensor low = limit(1, "min", -kInfinity);
  const Tensor high = limit(2, "max", kInfinity);
  if (!low.is_constant() || !high.is_constant() || !(low.values()[0] < high.values()[0]))
    return {call.combine(Operator::kMin, call.combine(Operator::kMax, call[0], low), high)};
  return {
      Tensor::of(call[0].shape, call[0].signal(call.graph).clamped(low.values()[0], high.values()[0]), call[0].type)};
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
  [[nodiscard]] Signal arg_max(Signal x, bool last_of_equals) const {
    std::vector<NodeId> choices;
    for (std::vector<std::uint32_t> members : members_) {
      if (last_of_equals) std::ranges::reverse(members);
      choices.push_back(x.gather(members)(Operator::kArgMax).node);
    }
    const Signal chosen{&graph_, graph_.concat(choices)};
    return last_of_equals ? chosen * -1.0 + static_cast<double>(members_.front().size() - 1) : chosen;
  }
  [[nodiscard]] Tensor result(Signal reduced, const Call& call, Type type) const {
    return Tensor::of(call.integer("keepdims", 1) != 0 ? kept_ : dropped_, reduced, type);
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
  const Tensor scaled = call.combine(Operator::kMultiply, x, tensors::trainable(call.graph, scale));
  return call.combine(Operator::kAdd, scaled, tensors::trainable(call.graph, shift));
}

std::vector<Tensor> layer_normalisation(const Call& call) {
  const Reduction over(call.graph, call[0].shape, axes_from(call.integer("axis", -1), call[0].rank()));
  const Signal x = call[0].signal(call.graph);
  const Signal mean = over.mean(x);
  const Signal centred = x - over.spread(mean);
  const Signal deviation = (over.mean(centred(Operator::kSquare)) + call.real("epsilon", 1e-5F))(Operator::kSqrt);
  const Tensor normal = Tensor::of(call[0].shape, centred / over.spread(deviation), call[0].type);
  return {scale_and_shift(call, normal, call[1], call.has(2) ? call[2] : Tensor::of({}, {0.0})),
          over.result(mean, call, Type::kFloat32), over.result(deviation(Operator::kReciprocal), call, Type::kFloat32)};
}

std::vector<Tensor> batch_normalisation(const Call& call) {
  // Before opset 14, asking for the statistics is what turns training on.
  if (call.integer("training_mode", 0) != 0 || call.node.output_size() > 1)
    refuse("it is in training mode; export after model.eval()");
  if (call[0].rank() < 2) refuse("its input has no channels");
  Shape by_channel(call[0].shape.size() - 1, 1);
  by_channel[0] = call[0].shape[1];
  std::vector<double> scales = call[4].values();
  for (double& variance : scales) variance = 1 / std::sqrt(variance + call.real("epsilon", 1e-5F));
  const Tensor normal =
      call.combine(Operator::kMultiply, call.combine(Operator::kSubtract, call[0], call[3].reshaped(by_channel)),
                   Tensor::of(by_channel, scales));
  return {scale_and_shift(call, normal, call[1].reshaped(by_channel), call[2].reshaped(by_channel))};
}

void add_elementwise(Registry& registry) {
  const auto add = [&](const std::string& name, const std::function<Signal(Signal, const Call&)>& lower) {
    const bool keeps_integers = name == "Relu" || name == "Abs" || name == "Neg";
    registry[name] = [lower, keeps_integers](const Call& call) {
      if (!keeps_integers) refuse_rounding(call);
      return std::vector{Tensor::of(call[0].shape, lower(call[0].signal(call.graph), call), call[0].type)};
    };
  };
  const auto add_plain = [&](const std::string& name, const std::function<Signal(Signal)>& lower) {
    add(name, [lower](Signal x, const Call& /*call*/) { return lower(x); });
  };
  const std::map<std::string, Operator> direct{
      {"Tanh", Operator::kTanh},  {"Sigmoid", Operator::kSigmoid}, {"Softplus", Operator::kSoftplus},
      {"Exp", Operator::kExp},    {"Log", Operator::kLog},         {"Sqrt", Operator::kSqrt},
      {"Sin", Operator::kSin},    {"Cos", Operator::kCos},         {"Erf", Operator::kErf},
      {"Relu", Operator::kRelu},  {"Abs", Operator::kAbs},         {"Reciprocal", Operator::kReciprocal},
      {"Round", Operator::kRound}};
  for (const auto& entry : direct) add_plain(entry.first, [op = entry.second](Signal x) { return x(op); });
  add_plain("Neg", [](Signal x) { return x * -1.0; });
  add_plain("Softsign", [](Signal x) { return x / (x(Operator::kAbs) + 1.0); });
  add_plain("Mish", [](Signal x) { return x * x(Operator::kSoftplus)(Operator::kTanh); });
  add("LeakyRelu", [](Signal x, const Call& call) { return positive(x) + negative(x) * call.real("alpha", 0.01F); });
  add("Elu", [](Signal x, const Call& call) { return elu(x, call.real("alpha", 1)); });
  add("Selu", [](Signal x, const Call& call) {
    return elu(x, call.real("alpha", 1.6732632F)) * call.real("gamma", 1.0507010F);
  });
  add("HardSigmoid",
      [](Signal x, const Call& call) { return (x * call.real("alpha", 0.2F) + call.real("beta", 0.5)).clamped(0, 1); });
  add("Gelu", gelu);
  add("LogSoftmax", log_softmax);
  add("Softmax", [](Signal x, const Call& call) { return log_softmax(x, call)(Operator::kExp); });
}

Registry make_arithmetic() {
  Registry registry{{"LayerNormalization", layer_normalisation},
                    {"BatchNormalization", batch_normalisation},
                    {"Pow", power},
                    {"Clip", clip}};
  add_elementwise(registry);
  registry["Greater"] = [](const Call& call) {
    return std::vector{call.combine(Operator::kGreater, call[0], call[1])};
  };
  registry["Less"] = [](const Call& call) { return std::vector{call.combine(Operator::kGreater, call[1], call[0])}; };
  const std::map<std::string, Operator> binary{
      {"Add", Operator::kAdd},    {"Sum", Operator::kAdd}, {"Sub", Operator::kSubtract}, {"Mul", Operator::kMultiply},
      {"Div", Operator::kDivide}, {"Min", Operator::kMin}, {"Max", Operator::kMax}};
  for (const auto& entry : binary) {
    registry[entry.first] = [op = entry.second](const Call& call) {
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
      if (reduce != &Reduction::sum && reduce != &Reduction::max) refuse_rounding(call);
      const Reduction over(call.graph, call[0].shape, axes);
      return std::vector{over.result((over.*reduce)(call[0].signal(call.graph)), call, call[0].type)};
    };
  }
  registry["ArgMax"] = [](const Call& call) {
    const Reduction over(call.graph, call[0].shape, {call.integer("axis", 0)});
    const Signal choice = over.arg_max(call[0].signal(call.graph), call.integer("select_last_index", 0) != 0);
    return std::vector{over.result(choice, call, Type::kInt64)};
  };
  registry["Scaler"] = [](const Call& call) {
    const auto listed = [&](const char* name) {
      const std::vector<double> values = onnx_model::numbers(call.node, name, call.directory);
      return Tensor::of({std::ssize(values)}, values);
    };
    return std::vector{call.combine(
        Operator::kMultiply, call.combine(Operator::kSubtract, call[0].converted(Type::kFloat32), listed("offset")),
        listed("scale"))};
  };
  return registry;
}

}  // namespace

const Registry& arithmetic() {
  static const Registry registry = folding_constants(make_arithmetic());
  return registry;
}

}  // namespace lpcheck::onnx_operators
