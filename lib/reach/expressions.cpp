#include "lib/reach/expressions.hpp"

#include <bit>

#include "lib/bounds/state_box.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::reach {

Expr Expressions::intern(Kind kind, Expr left, Expr right, Operator function) {
  const auto [place, is_new] = operations_.try_emplace({kind, left, right, function}, static_cast<Expr>(size()));
  const Expr made = place->second;
  if (!is_new) return made;
  nodes_.push_back({kind, left, right, function});
  unwrapped_.push_back(kind == Kind::kWrap ? left : made);
  if ((kind == Kind::kAdd || kind == Kind::kSubtract) && (unwrapped(left) != left || unwrapped(right) != right)) {
    const Expr without_wraps = intern(kind, unwrapped(left), unwrapped(right));
    unwrapped_[made] = without_wraps;
  }
  return made;
}

Expr Expressions::number(const Rational& value) {
  const auto [place, is_new] = numbers_.try_emplace(value, static_cast<Expr>(size()));
  if (is_new) {
    nodes_.push_back({.number = value, .enclosure = enclose(value)});
    unwrapped_.push_back(place->second);
  }
  return place->second;
}

/// Repeated squaring could make an exact number of any length.
Expr Expressions::folded(const Rational& value, Kind kind, Expr a, Expr b) {
  return value.within_limits() ? number(value) : intern(kind, a, b);
}

bool Expressions::equals(Expr expression, int value) const {
  return is_number(expression) && nodes_[expression].number == value;
}

Expr Expressions::variable(std::size_t position) {
  return intern(Kind::kVariable, static_cast<Expr>(position), static_cast<Expr>(position));
}

Expr Expressions::add(Expr a, Expr b) {
  if (is_number(a) && is_number(b)) return folded(nodes_[a].number + nodes_[b].number, Kind::kAdd, a, b);
  if (equals(a, 0)) return b;
  if (equals(b, 0)) return a;
  return intern(Kind::kAdd, std::min(a, b), std::max(a, b));
}

Expr Expressions::subtract(Expr a, Expr b) {
  if (is_number(a) && is_number(b)) return folded(nodes_[a].number - nodes_[b].number, Kind::kSubtract, a, b);
  if (equals(a, 0)) return negate(b);
  return equals(b, 0) ? a : intern(Kind::kSubtract, a, b);
}

Expr Expressions::multiply(Expr a, Expr b) {
  if (is_number(a) && is_number(b)) return folded(nodes_[a].number * nodes_[b].number, Kind::kMultiply, a, b);
  if (is_number(b) || (!is_number(a) && b < a)) std::swap(a, b);
  if (equals(a, 0)) return a;
  if (equals(a, 1)) return b;
  return a == b ? apply(Operator::kSquare, a) : intern(Kind::kMultiply, a, b);
}

Expr Expressions::power(Expr base, Expr exponent) {
  constexpr int kLargestWholeExponent = 1024;
  const Rational times = nodes_[exponent].number;
  const Rational halves = times * 2;
  if (!is_number(exponent) || halves.floor() != halves || times.abs() > kLargestWholeExponent)
    return apply(Operator::kExp, multiply(exponent, apply(Operator::kLog, base)));
  const auto whole = static_cast<unsigned>(times.abs().floor().to_double());
  Expr result = number(1);
  for (unsigned bit = std::bit_floor(whole); bit > 0; bit >>= 1U) {
    result = multiply(result, result);
    if ((whole & bit) != 0) result = multiply(result, base);
  }
  if (times.floor() != times) result = multiply(result, apply(Operator::kSqrt, base));
  return times.sign() < 0 ? apply(Operator::kReciprocal, result) : result;
}

Expr Expressions::apply(Operator function, Expr a) {
  if (function == Operator::kReciprocal && is_number(a) && !equals(a, 0)) return number(1 / nodes_[a].number);
  if (function == Operator::kSin || function == Operator::kCos) a = unwrapped(a);
  return intern(Kind::kFunction, a, a, function);
}

Expr Expressions::wrap(Expr angle) { return intern(Kind::kWrap, unwrapped(angle), unwrapped(angle)); }

std::vector<Expr> Expressions::needed_for(std::span<const Expr> wanted) const {
  std::vector<bool> needed(size());
  for (const Expr expression : wanted) needed[expression] = true;
  std::vector<Expr> order;
  for (auto expression = static_cast<Expr>(size()); expression-- > 0;) {
    if (!needed[expression]) continue;
    order.push_back(expression);
    const Node& node = nodes_[expression];
    if (node.has_operands()) needed[node.left] = needed[node.right] = true;
  }
  std::ranges::reverse(order);
  return order;
}

std::vector<std::size_t> Expressions::variables_of(std::span<const Expr> wanted) const {
  std::vector<std::size_t> positions;
  for (const Expr expression : needed_for(wanted)) {
    if (nodes_[expression].kind == Kind::kVariable) positions.push_back(nodes_[expression].left);
  }
  return positions;
}

std::vector<Expr> Expressions::partial_functions() const {
  std::vector<Expr> found;
  for (Expr expression = 0; expression < size(); ++expression) {
    const Operator function = nodes_[expression].function;
    if (function == Operator::kReciprocal || function == Operator::kLog || function == Operator::kSqrt)
      found.push_back(expression);
  }
  return found;
}

/// The derivative of a function with respect to its operand.
Expr Expressions::slope(Expr function) {
  using enum Operator;
  const Expr x = nodes_[function].left;
  switch (nodes_[function].function) {
    case kSin: return apply(kCos, x);
    case kCos: return negate(apply(kSin, x));
    case kTanh: return subtract(number(1), apply(kSquare, function));
    case kExp: return function;
    case kLog: return apply(kReciprocal, x);
    case kSqrt: return divide(number(Rational(1) / 2), function);
    case kAbs: return subtract(multiply(number(2), intern(Kind::kStep, x, x)), number(1));
    case kSquare: return multiply(number(2), x);
    case kReciprocal: return negate(apply(kSquare, function));
    default: throw SelfCheckError("a plant has a function without a derivative");
  }
}

Expr Expressions::derivative(Expr of, Expr left_rate, Expr right_rate) {
  const Expr a = nodes_[of].left;
  const Expr b = nodes_[of].right;
  const auto if_greater = [&](Expr first, Expr second, Expr rate) {
    const Expr excess = subtract(first, second);
    return multiply(intern(Kind::kStep, excess, excess), rate);
  };
  const auto sum_of = [&](auto first, auto second) {
    // One after the other, so that expressions are numbered alike by every compiler.
    const Expr made_first = first();
    return add(made_first, second());
  };
  switch (nodes_[of].kind) {
    case Kind::kAdd: return add(left_rate, right_rate);
    case Kind::kSubtract: return subtract(left_rate, right_rate);
    case Kind::kMultiply:
      return sum_of([&] { return multiply(left_rate, b); }, [&] { return multiply(a, right_rate); });
    case Kind::kFunction: return multiply(slope(of), left_rate);
    case Kind::kMin:
      return sum_of([&] { return if_greater(b, a, left_rate); }, [&] { return if_greater(a, b, right_rate); });
    case Kind::kMax:
      return sum_of([&] { return if_greater(a, b, left_rate); }, [&] { return if_greater(b, a, right_rate); });
    case Kind::kWrap: {
      // It jumps where the cosine of half the angle is zero.
      const Expr cosine = apply(Operator::kCos, multiply(number(Rational(1) / 2), a));
      return add(left_rate, intern(Kind::kImpulse, cosine, cosine));
    }
    case Kind::kStep:
    case Kind::kImpulse: return intern(Kind::kImpulse, a, a);
    case Kind::kNumber:
    case Kind::kVariable: break;
  }
  throw SelfCheckError("an expression without operands was differentiated by the chain rule");
}

std::vector<Expr> Expressions::derivatives(std::span<const Expr> of, std::span<const Expr> rates) {
  const Expr zero = number(0);
  std::vector<Expr> rate_of(size(), zero);
  for (const Expr expression : needed_for(of)) {
    const Node node = nodes_[expression];
    if (node.kind == Kind::kVariable && node.left < rates.size()) rate_of[expression] = rates[node.left];
    if (node.has_operands() && (rate_of[node.left] != zero || rate_of[node.right] != zero))
      rate_of[expression] = derivative(expression, rate_of[node.left], rate_of[node.right]);
  }
  std::vector<Expr> results;
  for (const Expr expression : of) results.push_back(rate_of[expression]);
  return results;
}

}  // namespace lpcheck::reach
