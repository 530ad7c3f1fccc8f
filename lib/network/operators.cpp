// The operator table. An activation's row states its function twice: once for the tape, and once for the bounds. The
// two share no arithmetic, which is what makes replaying a witness on the tape a check of the bounds.
#include "lib/network/operators.hpp"

#include <array>
#include <functional>
#include <numbers>

#include "lib/network/exponential.hpp"
#include "lib/network/kernels.hpp"
#include "lib/network/operand_rules.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

using enum Operator;

/// `forward` and `backward` take a KernelCall of either precision.
template <typename Forward, typename Backward>
OperatorInfo row(Operator op, std::string_view name, std::optional<unsigned> format, decltype(OperatorInfo::fits) fits,
                 Semantics semantics, Forward forward, Backward backward) {
  return {op, name, format, fits, {forward, backward}, {forward, backward}, semantics};
}

/// An elementwise function. `value(x)` and `gradient(x, y, d)` are Eigen expressions, where y is the value and d the
/// gradient with respect to it.
template <typename Value, typename Gradient>
OperatorInfo activation_row(Operator op, std::string_view name, unsigned format, Value /*value*/,
                            Gradient /*gradient*/) {
  return row(
      op, name, format, fits::unary, Semantics::kActivation, [](const auto& k) { k.out() = Value()(k.in()); },
      [](const auto& k) { k.d_in() += Gradient()(k.in(), k.out(), k.d_out()); });
}

/// The same for the activations that training spends its time on. `value` and `gradient` take single numbers, and get
/// the processor's widest vectors. Narrow batches take the Eigen expression `narrow`: a policy in a chaotic task then
/// acts as it has in every release, to the last bit.
template <typename Narrow, typename Value, typename Gradient>
OperatorInfo vectorised_row(Operator op, std::string_view name, unsigned format, Narrow /*narrow*/, Value /*value*/,
                            Gradient /*gradient*/) {
  return row(
      op, name, format, fits::unary, Semantics::kActivation,
      [](const auto& k) {
        if (k.has_wide_batch()) return k.map_elements(Value());
        k.out() = Narrow()(k.in());
      },
      [](const auto& k) { k.differentiate_elements(Gradient()); });
}

OperatorInfo operator|(OperatorInfo row, SmoothFunction smooth) {
  row.smooth = smooth;
  return row;
}

OperatorInfo operator|(OperatorInfo row, decltype(OperatorInfo::pieces) pieces) {
  row.pieces = pieces;
  return row;
}

constexpr auto kNoKernel = [](const auto& /*call*/) {};

template <typename Array>
auto logistic_of(const Array& x) {
  using Scalar = typename Array::Scalar;
  return (1 + (-x).min(exponential::kLargest<Scalar>).exp()).inverse();
}

/// `values` where the condition holds, and otherwise 0.
template <typename Condition, typename Array>
auto only_where(const Condition& condition, const Array& values) {
  return condition.select(values, typename Array::Scalar(0));
}

std::vector<OperatorInfo> structural_rows() {
  // clang-format off
  return {
      row(kInput, "input", 1, fits::never, Semantics::kInput, kNoKernel, kNoKernel),
      row(kMemory, "memory", 1, fits::never, Semantics::kOpaque,
          [](const auto& k) { k.recall(); },
          [](const auto& k) { k.differentiate_recall(); }),
      row(kParameter, "parameter", 1, fits::parameter, Semantics::kConstant,
          [](const auto& k) { k.fill_with(k.weights()); },
          [](const auto& k) {
            for (std::size_t i = 0; i < k.node().width; ++i) k.d_weights()[i] += k.element(k.d_out(), i).sum();
          }),
      row(kLinear, "linear", 1, fits::linear, Semantics::kLinear,
          [](const auto& k) { k.map_linearly(); },
          [](const auto& k) { k.differentiate_linear_map(); }),
      row(kGather, "gather", 1, fits::gather, Semantics::kCopy,
          [](const auto& k) { k.gather(k.in(), k.out()); },
          [](const auto& k) { k.add_scattered(k.d_out(), k.d_in()); }),
      row(kScatter, "scatter", 1, fits::scatter, Semantics::kScatter,
          [](const auto& k) { k.out().setZero(); k.add_scattered(k.in(), k.out()); },
          [](const auto& k) { k.add_gathered(k.d_out(), k.d_in()); }),
      row(kConcat, "concat", 1, fits::concat, Semantics::kCopy,
          [](const auto& k) { k.concatenate(); },
          [](const auto& k) { k.differentiate_concatenation(); }),
      row(kArgMax, "argmax", 1, fits::arg_max, Semantics::kArgMax, [](const auto& k) { k.find_greatest(); }, kNoKernel),
      row(kConvolution, "convolution", 2, fits::convolution, Semantics::kOpaque,
          [](const auto& k) { Convolution::of(k.node().indices)->forward(k.image_layer()); },
          [](const auto& k) { k.differentiate_convolution(); }),
      row(kGroupNorm, "group norm", 2, fits::group_norm, Semantics::kOpaque,
          [](const auto& k) { GroupNorm::of(k.node().indices, k.node().width)->forward(k.image_layer()); },
          [](const auto& k) {
            GroupNorm::of(k.node().indices, k.node().width)->backward(k.image_layer_with_gradients());
          }),
      row(kDropout, "dropout", 2, fits::dropout, Semantics::kCopy,
          [](const auto& k) { k.out().setZero(); k.add_undropped(k.in(), k.out()); },
          [](const auto& k) { k.add_undropped(k.d_out(), k.d_in()); }),
      row(kSynapses, "synapses", std::nullopt, fits::synapses, Semantics::kOpaque,
          [](const auto& k) { k.synapses().forward(k.out().data()); },
          [](const auto& k) { k.differentiate_synapses(); }),
  };
  // clang-format on
}

std::vector<OperatorInfo> arithmetic_rows() {
  // clang-format off
  return {
      row(kAdd, "add", 1, fits::binary, Semantics::kSum,
          [](const auto& k) { k.combine_elements(std::plus()); },
          [](const auto& k) { k.d_in(0) += k.d_out(); k.d_in(1) += k.d_out(); }),
      row(kSubtract, "subtract", 1, fits::binary, Semantics::kDifference,
          [](const auto& k) { k.combine_elements(std::minus()); },
          [](const auto& k) { k.d_in(0) += k.d_out(); k.d_in(1) -= k.d_out(); }),
      row(kMultiply, "multiply", 1, fits::binary, Semantics::kProduct,
          [](const auto& k) { k.combine_elements(std::multiplies()); },
          [](const auto& k) { k.d_in(0) += k.d_out() * k.in(1); k.d_in(1) += k.d_out() * k.in(0); }),
      row(kDivide, "divide", 1, fits::binary, Semantics::kQuotient,
          [](const auto& k) { k.combine_elements(std::divides()); },
          [](const auto& k) { k.d_in(0) += k.d_out() / k.in(1); k.d_in(1) -= k.d_out() * k.out() / k.in(1); }),
      row(kMin, "min", 1, fits::binary, Semantics::kMin,
          [](const auto& k) { k.out() = k.in(0).min(k.in(1)); },
          [](const auto& k) { k.differentiate_choice(); }),
      row(kMax, "max", 1, fits::binary, Semantics::kMax,
          [](const auto& k) { k.out() = k.in(0).max(k.in(1)); },
          [](const auto& k) { k.differentiate_choice(); }),
      row(kGreater, "greater", 3, fits::binary, Semantics::kGreater,
          [](const auto& k) { k.out() = only_where(k.in(0) > k.in(1), k.out().Ones(k.out().size())); }, kNoKernel),
      row(kSelect, "select", 3, fits::ternary, Semantics::kSelect,
          [](const auto& k) { k.select(); },
          [](const auto& k) {
            k.d_in(1) += only_where(k.in(0) > 0, k.d_out());
            k.d_in(2) += only_where(!(k.in(0) > 0), k.d_out());
          }),
  };
  // clang-format on
}

LinearPieces clamp_pieces(std::span<const double> limits) {
  LinearPieces pieces;
  if (limits[0] > -kInfinity) pieces.push_back({-kInfinity, {0, limits[0]}});
  pieces.push_back({limits[0], {1, 0}});
  if (limits[1] < kInfinity) pieces.push_back({limits[1], {0, limits[1]}});
  return pieces;
}

std::vector<OperatorInfo> piecewise_linear_rows() {
  // clang-format off
  return {
      activation_row(kRelu, "relu", 3,
          [](auto x) { return x.max(0); }, [](auto x, auto /*y*/, auto d) { return only_where(x >= 0, d); })
          | +[](std::span<const double> /*weights*/) { return LinearPieces{{-kInfinity, {0, 0}}, {0, {1, 0}}}; },
      activation_row(kAbs, "abs", 3,
          [](auto x) { return x.abs(); }, [](auto x, auto /*y*/, auto d) { return (x >= 0).select(d, -d); })
          | +[](std::span<const double> /*weights*/) { return LinearPieces{{-kInfinity, {-1, 0}}, {0, {1, 0}}}; },
      row(kClamp, "clamp", 3, fits::clamp, Semantics::kActivation,
          [](const auto& k) { k.out() = k.in().max(k.weights()[0]).min(k.weights()[1]); },
          [](const auto& k) { k.d_in() += only_where(k.out() == k.in(), k.d_out()); })
          | clamp_pieces,
  };
  // clang-format on
}

Enclosure image_under(Operator op, Enclosure x) { return operator_info(op).activation().image(x); }
Enclosure monotonic(Enclosure /*x*/, Enclosure ends) { return ends; }
Enclosure monotonic_and_positive(Enclosure /*x*/, Enclosure ends) { return ends.within({0, kInfinity}); }
Enclosure monotonic_within_one(Enclosure /*x*/, Enclosure ends) { return ends.within({-1, 1}); }
bool holds_zero(Enclosure x) { return x.low <= 0 && x.high >= 0; }

/// The image under a sine wave that has a maximum at `peak`.
Enclosure wave(Enclosure x, Enclosure ends, double peak) {
  constexpr double kTurn = 2 * std::numbers::pi;
  const double slack = (1 + x.magnitude()) * 1e-12;
  const auto may_reach = [&](double angle) {
    return std::ceil((x.low - angle) / kTurn - slack) <= (x.high - angle) / kTurn + slack;
  };
  return Enclosure{may_reach(peak + std::numbers::pi) ? -1 : ends.low, may_reach(peak) ? 1 : ends.high}.within({-1, 1});
}

/// Its only turning point is a minimum of -0.278464542761074 at -1.278464542761074.
Enclosure silu_image(Enclosure x, Enclosure ends) {
  return x.low <= -1.27846 && x.high >= -1.27847 ? ends.hull(Enclosure::at(-0.27846454276108)) : ends;
}

/// Nearer to a pole than this, the powers in a second derivative would overflow.
constexpr double kNearPole = 1e-50;

std::vector<OperatorInfo> neural_activation_rows() {
  // clang-format off
  return {
      vectorised_row(kTanh, "tanh", 1, [](auto x) { return x.tanh(); },
          [](auto x) { return exponential::tanh(x); }, [](auto /*x*/, auto y, auto d) { return d * (1 - y * y); })
          | SmoothFunction{[](double x) { return std::tanh(x); }, monotonic_within_one,
                           [](Enclosure /*x*/, Enclosure y) { return -2 * y * (1 - image_under(kSquare, y)); }},
      vectorised_row(kSigmoid, "sigmoid", 1, [](auto x) { return logistic_of(x); },
          [](auto x) { return exponential::logistic(x); }, [](auto /*x*/, auto y, auto d) { return d * y * (1 - y); })
          | SmoothFunction{[](double x) { return 1 / (1 + std::exp(-x)); },
                           [](Enclosure /*x*/, Enclosure ends) { return ends.within({0, 1}); },
                           [](Enclosure /*x*/, Enclosure y) { return y * (1 - y) * (1 - 2 * y); }},
      vectorised_row(kSilu, "silu", 3, [](auto x) { return x * logistic_of(x); },
          [](auto x) { return x * exponential::logistic(x); },
          [](auto x, auto y, auto d) { return d * (y + exponential::logistic(x) * (1 - y)); })
          | SmoothFunction{[](double x) { return x * (1 / (1 + std::exp(-x))); }, silu_image,
                           [](Enclosure x, Enclosure /*y*/) {
                             const Enclosure s = image_under(kSigmoid, x);
                             return s * (1 - s) * (2 - x * (2 * s - Enclosure::at(1)));
                           }},
      row(kSoftplus, "softplus", 1, fits::unary, Semantics::kActivation,
          [](const auto& k) { k.map_distinct([](auto x) { return x.max(0) + (-x.abs()).exp().log1p(); }); },
          [](const auto& k) {
            k.differentiate_elements([](auto x, auto /*y*/, auto d) { return d * exponential::logistic(x); });
          })
          | SmoothFunction{[](double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); },
                           monotonic_and_positive,
                           [](Enclosure x, Enclosure /*y*/) {
                             const Enclosure s = image_under(kSigmoid, x);
                             return s * (1 - s);
                           }},
      vectorised_row(kElu, "elu", 2, [](auto x) { return x.max(0) + (x.min(0).exp() - 1); },
          [](auto x) { return exponential::elu(x); },
          [](auto /*x*/, auto y, auto d) { return d * (std::min<decltype(y)>(y, 0) + 1); })
          | SmoothFunction{[](double x) { return x > 0 ? x : std::expm1(x); }, monotonic,
                           [](Enclosure x, Enclosure y) {
                             return Enclosure{0, x.low >= 0 ? 0 : std::min(round_up(y.high + 1), 1.0)};
                           }},
  };
  // clang-format on
}

std::vector<OperatorInfo> elementary_function_rows() {
  // clang-format off
  return {
      activation_row(kExp, "exp", 1, [](auto x) { return x.exp(); }, [](auto /*x*/, auto y, auto d) { return d * y; })
          | SmoothFunction{[](double x) { return std::exp(x); }, monotonic_and_positive,
                           [](Enclosure /*x*/, Enclosure y) { return y; }},
      activation_row(kLog, "log", 1, [](auto x) { return x.log(); }, [](auto x, auto /*y*/, auto d) { return d / x; })
          | SmoothFunction{[](double x) { return std::log(x); }, monotonic,
                           [](Enclosure x, Enclosure /*y*/) {
                             if (x.low < kNearPole) return Enclosure::whole();
                             return -image_under(kSquare, image_under(kReciprocal, x));
                           }},
      activation_row(kSqrt, "sqrt", 1,
          [](auto x) { return x.sqrt(); }, [](auto /*x*/, auto y, auto d) { return d / (2 * y); })
          | SmoothFunction{[](double x) { return std::sqrt(x); }, monotonic_and_positive,
                           [](Enclosure x, Enclosure y) {
                             return x.low < kNearPole ? Enclosure::whole() : -0.25 * image_under(kReciprocal, x * y);
                           }},
      activation_row(kSquare, "square", 3,
          [](auto x) { return x * x; }, [](auto x, auto /*y*/, auto d) { return 2 * d * x; })
          | SmoothFunction{[](double x) { return x * x; },
                           [](Enclosure x, Enclosure ends) {
                             return Enclosure{holds_zero(x) ? 0 : std::max(ends.low, 0.0), ends.high};
                           },
                           [](Enclosure /*x*/, Enclosure /*y*/) { return Enclosure::at(2); }},
      activation_row(kReciprocal, "reciprocal", 3,
          [](auto x) { return x.inverse(); }, [](auto /*x*/, auto y, auto d) { return -d * y * y; })
          | SmoothFunction{[](double x) { return 1 / x; },
                           [](Enclosure x, Enclosure ends) { return holds_zero(x) ? Enclosure::whole() : ends; },
                           [](Enclosure /*x*/, Enclosure y) { return 2 * y * y * y; }},
      activation_row(kRound, "round", 3,
          [](auto x) { return x.rint(); }, [](auto /*x*/, auto /*y*/, auto d) { return 0 * d; })
          | SmoothFunction{[](double x) { return std::nearbyint(x); }, monotonic,
                           [](Enclosure /*x*/, Enclosure y) { return y.width() > 0 ? Enclosure::whole() : Enclosure(); },
                           true},
      activation_row(kSin, "sin", 1,
          [](auto x) { return x.sin(); }, [](auto x, auto /*y*/, auto d) { return d * x.cos(); })
          | SmoothFunction{[](double x) { return std::sin(x); },
                           [](Enclosure x, Enclosure ends) { return wave(x, ends, std::numbers::pi / 2); },
                           [](Enclosure /*x*/, Enclosure y) { return -y; }},
      activation_row(kCos, "cos", 1,
          [](auto x) { return x.cos(); }, [](auto x, auto /*y*/, auto d) { return -(d * x.sin()); })
          | SmoothFunction{[](double x) { return std::cos(x); },
                           [](Enclosure x, Enclosure ends) { return wave(x, ends, 0); },
                           [](Enclosure /*x*/, Enclosure y) { return -y; }},
      activation_row(kAtan, "atan", 3,
          [](auto x) { return x.atan(); }, [](auto x, auto /*y*/, auto d) { return d / (1 + x * x); })
          | SmoothFunction{[](double x) { return std::atan(x); }, monotonic,
                           [](Enclosure /*x*/, Enclosure y) {
                             // -2x / (1 + x²)², in terms that cannot overflow.
                             const Enclosure cosine = image_under(kCos, y);
                             return -2 * image_under(kSin, y) * cosine * image_under(kSquare, cosine);
                           }},
      activation_row(kErf, "erf", 1,
          [](auto x) { return x.unaryExpr([](auto one) { return std::erf(one); }); },
          [](auto x, auto /*y*/, auto d) { return d * (2 * std::numbers::inv_sqrtpi) * (-x * x).exp(); })
          | SmoothFunction{[](double x) { return std::erf(x); }, monotonic_within_one,
                           [](Enclosure x, Enclosure /*y*/) {
                             return Enclosure::at(-4 * std::numbers::inv_sqrtpi).widened(0) * x *
                                    image_under(kExp, -image_under(kSquare, x));
                           }},
  };
  // clang-format on
}

}  // namespace

std::span<const OperatorInfo> operator_table() {
  static const std::vector<OperatorInfo> table = [] {
    std::vector<OperatorInfo> all;
    for (const auto& rows : {structural_rows(), arithmetic_rows(), piecewise_linear_rows(), neural_activation_rows(),
                             elementary_function_rows()}) {
      all.insert(all.end(), rows.begin(), rows.end());
    }
    return all;
  }();
  return table;
}

const OperatorInfo& operator_info(Operator op) {
  static const auto by_number = [] {
    std::array<const OperatorInfo*, 256> rows{};
    for (const OperatorInfo& one : operator_table()) rows.at(static_cast<std::size_t>(one.op)) = &one;
    return rows;
  }();
  const OperatorInfo* found = by_number[static_cast<std::size_t>(op)];
  if (found == nullptr) throw SelfCheckError("an operator has no row in the table");
  return *found;
}

std::optional<Operator> stored_operator(std::uint32_t number) {
  for (const OperatorInfo& one : operator_table()) {
    if (one.format && static_cast<std::uint32_t>(one.op) == number) return one.op;
  }
  return std::nullopt;
}

}  // namespace lpcheck
