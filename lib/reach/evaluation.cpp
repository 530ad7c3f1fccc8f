#include "lib/reach/evaluation.hpp"

#include "lib/support/error.hpp"

namespace lpcheck::reach {
namespace {

using Kind = Expressions::Kind;

Enclosure range_of_function(Operator function, const Activation& activation, Enclosure x) {
  if (!x.is_defined()) return x;
  if (function == Operator::kSquare) {
    const Enclosure size{std::max({x.low, -x.high, 0.0}), x.magnitude()};
    return range_of_product(size, size);
  }
  return activation.image(x);
}

Enclosure range_of_step(Enclosure x) {
  return x.is_defined() ? Enclosure{x.low > 0 ? 1.0 : 0.0, x.high < 0 ? 0.0 : 1.0} : x;
}

Enclosure range_of_impulse(Enclosure x) { return x.low > 0 || x.high < 0 ? Enclosure::at(0) : Enclosure::undefined(); }

template <typename Each>
void apply_in_doubles(Operator function, Each each) {
  switch (function) {
    case Operator::kSin: return each([](double x, double) { return std::sin(x); });
    case Operator::kCos: return each([](double x, double) { return std::cos(x); });
    case Operator::kTanh: return each([](double x, double) { return std::tanh(x); });
    case Operator::kExp: return each([](double x, double) { return std::exp(x); });
    case Operator::kLog: return each([](double x, double) { return std::log(x); });
    case Operator::kSqrt: return each([](double x, double) { return std::sqrt(x); });
    case Operator::kAbs: return each([](double x, double) { return std::abs(x); });
    case Operator::kSquare: return each([](double x, double) { return x * x; });
    case Operator::kReciprocal: return each([](double x, double) { return 1 / x; });
    default: throw SelfCheckError("a plant has a function that cannot be simulated");
  }
}

}  // namespace

const Activation& activation_of(Operator function) {
  static const auto kActivations = [] {
    std::map<Operator, Activation> all;
    for (const OperatorInfo& row : operator_table()) {
      if (row.semantics == Semantics::kActivation && row.op != Operator::kClamp) all.emplace(row.op, row.activation());
    }
    return all;
  }();
  return kActivations.at(function);
}

Evaluator::Evaluator(const Expressions& expressions, std::span<const Expr> wanted) : places_(expressions.size()) {
  for (const Expr expression : expressions.needed_for(wanted)) {
    const Expressions::Node& node = expressions[expression];
    Step step{node.kind, node.left, node.right, node.function, nullptr, bounded_or_undefined(node.enclosure)};
    if (node.kind == Kind::kFunction) step.activation = &activation_of(node.function);
    if (node.has_operands()) {
      ++steps_[step.left = places_[node.left]].readers;
      if (step.right = places_[node.right]; step.right != step.left) ++steps_[step.right].readers;
    }
    places_[expression] = static_cast<std::uint32_t>(steps_.size());
    steps_.push_back(step);
  }
  for (const Expr expression : wanted) ++steps_[places_[expression]].readers;
  ranges_.resize(steps_.size());
  forms_.resize(steps_.size());
}

Enclosure Evaluator::range_of(const Step& step) const {
  const Enclosure a = ranges_[step.left];
  const Enclosure b = ranges_[step.right];
  switch (step.kind) {
    case Kind::kAdd: return range_of_sum(a, b);
    case Kind::kSubtract: return range_of_sum(a, -b);
    case Kind::kMultiply: return range_of_product(a, b);
    case Kind::kFunction: return range_of_function(step.function, *step.activation, a);
    case Kind::kMin: return -range_of_maximum(-a, -b);
    case Kind::kMax: return range_of_maximum(a, b);
    case Kind::kWrap: return range_of_wrapped(a);
    case Kind::kStep: return range_of_step(a);
    case Kind::kImpulse: return range_of_impulse(a);
    case Kind::kNumber:
    case Kind::kVariable: break;
  }
  return step.number;
}

void Evaluator::evaluate(std::span<const Enclosure> variables) {
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    ranges_[i] = step.kind == Kind::kVariable ? bounded_or_undefined(variables[step.left]) : range_of(step);
  }
}

Form Evaluator::form_of(const Step& step, AffineArithmetic& arithmetic) const {
  const Form& a = forms_[step.left];
  const Form& b = forms_[step.right];
  switch (step.kind) {
    case Kind::kAdd: return arithmetic.sum(a, b);
    case Kind::kSubtract: return arithmetic.difference(a, b);
    case Kind::kMultiply: return arithmetic.product(a, b);
    case Kind::kFunction: return arithmetic.apply(*step.activation, a);
    case Kind::kMin: return arithmetic.minimum(a, b);
    case Kind::kMax: return arithmetic.maximum(a, b);
    case Kind::kWrap: return AffineArithmetic::wrapped(a);
    case Kind::kStep: return AffineArithmetic::constant(range_of_step(a.range));
    case Kind::kImpulse: return AffineArithmetic::constant(range_of_impulse(a.range));
    case Kind::kNumber:
    case Kind::kVariable: break;
  }
  return AffineArithmetic::constant(step.number);
}

void Evaluator::evaluate(AffineArithmetic& arithmetic, std::span<const Form> variables, bool share_errors) {
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    Form& form = forms_[i] = step.kind == Kind::kVariable ? variables[step.left] : form_of(step, arithmetic);
    if (share_errors && step.readers > 1 && form.length > 0) form = arithmetic.with_symbol_above(1e-4, form);
  }
}

void Evaluator::evaluate(std::span<const double> variables, std::size_t lanes) {
  lanes_ = lanes;
  values_.resize(steps_.size() * lanes);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    const double* source = step.kind == Kind::kVariable ? variables.data() : values_.data();
    const auto each = [&, out = &values_[i * lanes]](auto operation) {
      for (std::size_t lane = 0; lane < lanes; ++lane)
        out[lane] = operation(source[step.left * lanes + lane], source[step.right * lanes + lane]);
    };
    switch (step.kind) {
      case Kind::kNumber: std::fill_n(&values_[i * lanes], lanes, step.number.middle()); break;
      case Kind::kVariable: each([](double a, double) { return a; }); break;
      case Kind::kAdd: each(std::plus()); break;
      case Kind::kSubtract: each(std::minus()); break;
      case Kind::kMultiply: each(std::multiplies()); break;
      case Kind::kFunction: apply_in_doubles(step.function, each); break;
      case Kind::kMin: each([](double a, double b) { return std::min(a, b); }); break;
      case Kind::kMax: each([](double a, double b) { return std::max(a, b); }); break;
      case Kind::kWrap: each([](double a, double) { return a - kTurn.low * std::floor(a / kTurn.low + 0.5); }); break;
      case Kind::kStep:
      case Kind::kImpulse: throw SelfCheckError("a derivative was simulated");
    }
  }
}

}  // namespace lpcheck::reach
