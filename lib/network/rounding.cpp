#include "lib/network/rounding.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "lib/network/graph.hpp"

namespace lpcheck {
namespace {

/// One step rounds once. The others are for what runtimes do to it: they fold a scale into the weights or a shift into
/// the bias, and convert an operand.
constexpr float kRoundingsOfAStep = 4;
/// Libraries approximate each function in their own way. ONNX Runtime's worst is 3 units of 1 + |y|.
constexpr float kErrorOfAFunction = 8;
/// How many operators back to look for the origin of an operand.
constexpr int kDepthOfOrigins = 3;

class RoundingReader {
 public:
  RoundingReader(const Graph& graph, Slot element)
      : graph_(graph), element_(element), node_(graph.nodes()[element.node]), rounding_{node_.precision} {}

  Rounding read() {
    switch (operator_info(node_.op).semantics) {
      case Semantics::kLinear: return row();
      case Semantics::kScatter: return sum(static_cast<std::size_t>(std::ranges::count(node_.indices, element_.index)));
      case Semantics::kSum:
      case Semantics::kDifference: return is_small_integer() ? Rounding() : addition();
      case Semantics::kProduct: return is_small_integer() ? Rounding() : product();
      case Semantics::kQuotient: return step();
      case Semantics::kActivation: return activation();
      case Semantics::kOpaque:
      case Semantics::kInput:
      case Semantics::kConstant:
      case Semantics::kCopy:
      case Semantics::kMin:
      case Semantics::kMax:
      case Semantics::kGreater:
      case Semantics::kSelect:
      case Semantics::kArgMax: break;
    }
    return {};
  }

 private:
  [[nodiscard]] const GraphNode& node_of(Slot slot) const { return graph_.nodes()[slot.node]; }
  [[nodiscard]] Slot operand(Slot slot, std::size_t which) const {
    return graph_.slot_of(graph_.value_of({node_of(slot).operands[which], slot.index}));
  }
  [[nodiscard]] std::optional<double> constant_at(Slot slot) const {
    const GraphNode& node = node_of(slot);
    return node.op == Operator::kParameter ? std::optional(graph_.weights()[node.weights + slot.index]) : std::nullopt;
  }

  Rounding step() {
    rounding_.relative = kRoundingsOfAStep;
    rounding_.is_monotone = true;
    return rounding_;
  }

  Rounding sum(std::size_t products) {
    rounding_.relative = rounding_of_sum(node_.precision, products);
    rounding_.is_monotone = products <= 2;
    return rounding_;
  }

  Rounding row() {
    const std::size_t inputs = graph_.width(node_.operands[0]);
    const std::span<const double> weights = graph_.weights().subspan(node_.weights + element_.index * inputs, inputs);
    const std::size_t products = inputs - static_cast<std::size_t>(std::ranges::count(weights, 0.0));
    if (products != 1 || graph_.weights()[node_.weights + node_.width * inputs + element_.index] != 0)
      return sum(products);
    const auto only = std::ranges::find_if(weights, [](double weight) { return weight != 0; });
    const Slot input{node_.operands[0], static_cast<std::uint32_t>(only - weights.begin())};
    return scaling(graph_.slot_of(graph_.value_of(input)), std::abs(*only));
  }

  /// How many terms of matrix products a value is the sum of.
  [[nodiscard]] std::size_t products_in(Slot slot, int depth) const {
    const GraphNode& node = node_of(slot);
    if (node.op == Operator::kLinear) return graph_.width(node.operands[0]);
    if (node.op == Operator::kScatter) return static_cast<std::size_t>(std::ranges::count(node.indices, slot.index));
    const bool passes_on = node.op == Operator::kAdd || node.op == Operator::kSubtract ||
                           (node.op == Operator::kMultiply && constant_at(operand(slot, 1)));
    if (!passes_on || depth < 0) return 0;
    return products_in(operand(slot, 0), depth - 1) + products_in(operand(slot, 1), depth - 1);
  }

  /// A runtime may start a matrix product from what is added to it, which is then rounded with every term.
  Rounding addition() {
    const std::size_t products = products_in(element_, kDepthOfOrigins);
    if (products == 0) return step();
    rounding_.relative = rounding_of_sum(node_.precision, products);
    return rounding_;
  }

  Rounding product() {
    const std::size_t varying = constant_at(operand(element_, 1)) ? 0 : 1;
    const double factor = std::abs(constant_at(operand(element_, 1 - varying)).value_or(0));
    if (node_.blur > 0) {
      rounding_.absolute = node_.blur;
      return rounding_;
    }
    return scaling(operand(element_, varying), factor);
  }

  Rounding scaling(Slot scaled, double factor) {
    int exponent = 0;
    if (factor < 1 || std::frexp(factor, &exponent) != 0.5) return step();
    // A power of two changes no digit. So only a cast rounds, which is such a product in a coarser type.
    rounding_.is_monotone = true;
    if (node_of(scaled).precision < node_.precision) rounding_.relative = 1;
    return factor == 1 && rounding_.relative == 0 ? Rounding() : rounding_;
  }

  /// At least its size, if it is sure to be a whole number, as one that is made of comparisons is.
  [[nodiscard]] double size_as_integer(Slot slot, int depth) const {
    using enum Operator;
    const GraphNode& node = node_of(slot);
    if (node.op == kGreater) return 1;
    if (node.op == kArgMax) return static_cast<double>(graph_.width(node.operands[0]));
    if (const std::optional<double> value = constant_at(slot))
      return *value == std::floor(*value) ? std::abs(*value) : kInfinity;
    const bool is_sum = node.op == kAdd || node.op == kSubtract;
    if (depth < 0 || !(is_sum || node.op == kMultiply || node.op == kMin || node.op == kMax || node.op == kSelect))
      return kInfinity;
    const double last = size_as_integer(operand(slot, node.operands.size() - 1), depth - 1);
    if (last == kInfinity) return last;
    const double other = size_as_integer(operand(slot, node.operands.size() - 2), depth - 1);
    return is_sum ? last + other : std::max(last, 1.0) * std::max(other, 1.0);
  }

  [[nodiscard]] bool is_small_integer() const {
    return node_.blur == 0 && size_as_integer(element_, kDepthOfOrigins) <= std::ldexp(1, rounding_.format().digits);
  }

  Rounding activation() {
    using enum Operator;
    const std::optional<SmoothFunction>& smooth = operator_info(node_.op).smooth;
    if (!smooth || smooth->rounds) return {};
    if (node_.op == kSqrt || node_.op == kSquare || node_.op == kReciprocal) {
      rounding_.relative = kRoundingsOfAStep;
      return rounding_;
    }
    rounding_.relative = kErrorOfAFunction;
    rounding_.absolute = node_.op == kExp ? 0 : kErrorOfAFunction;
    rounding_.is_never_negative = node_.op == kSoftplus;
    // SiLU is x times a sigmoid, and a sine's argument is first divided by its period.
    if (node_.op == kSilu) rounding_.of_operand = 2 * kErrorOfAFunction;
    if (node_.op == kSin || node_.op == kCos) rounding_.of_operand = 1;
    return rounding_;
  }

  const Graph& graph_;
  Slot element_;
  const GraphNode& node_;
  Rounding rounding_;
};

}  // namespace

bool FloatFormat::holds(double x) const {
  if (x == 0) return true;
  if (!(std::abs(x) <= greatest && std::abs(x) * unit >= underflow)) return false;
  int exponent = 0;
  const double whole = std::ldexp(std::frexp(x, &exponent), digits);
  return whole == std::floor(whole);
}

/// No term goes through more roundings than there are terms, and (1 + u)^n - 1 is below exp(n u) - 1 (Higham, Accuracy
/// and Stability of Numerical Algorithms, section 3.1).
float rounding_of_sum(Precision precision, std::size_t products) {
  constexpr double kSlackForFloat = 1 + 0x1p-20;
  constexpr double kLargestExponent = 60;
  const double unit = format_of(precision).unit;
  const double exponent = (static_cast<double>(products) + kRoundingsOfAStep) * unit;
  if (exponent > kLargestExponent) return std::numeric_limits<float>::infinity();
  return unit == 0 ? 0 : static_cast<float>(kSlackForFloat * std::expm1(exponent) / unit);
}

Rounding rounding_of(const Graph& graph, Slot element) {
  if (graph.nodes()[element.node].precision == Precision::kExact) return {};
  return RoundingReader(graph, element).read();
}

// A float16 has 11 significant bits, none of them below 2^-24.
double nearest_float16(double value) {
  if (!std::isfinite(value) || value == 0) return value;
  const double unit = std::ldexp(1.0, std::max(std::ilogb(value) - 10, -24));
  const double nearest = std::nearbyint(value / unit) * unit;
  return std::abs(nearest) > 65504 ? value * HUGE_VAL : nearest;
}

}  // namespace lpcheck
