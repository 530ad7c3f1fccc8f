#include "lib/trace/predicates.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The outermost double that respects the bound; `outward` is +1 for an upper bound and -1 for a lower one.
/// Rounding keeps order, so only the double nearest to the bound can be on either side of it.
double outermost_double(const std::optional<Bound>& bound, int outward) {
  if (!bound) return outward * kInfinity;
  const double nearest = bound->value.to_double();
  if (std::isinf(nearest)) return nearest;
  const int beyond = (Rational::of_decimal(nearest) - bound->value).sign() * outward;
  return beyond < 0 || (beyond == 0 && bound->closed) ? nearest : std::nextafter(nearest, -outward * kInfinity);
}

}  // namespace

DoubleRange DoubleRange::of(const Interval& interval) {
  return {outermost_double(interval.low, -1), outermost_double(interval.high, 1)};
}

std::size_t Predicates::add(const Formula& formula) {
  if (formula.kind == Formula::Kind::kAtom) return add_atom(formula.atom);
  Node node{.kind = formula.kind};
  for (const Formula& operand : formula.operands) node.operands.push_back(add(operand));
  return push(std::move(node));
}

std::size_t Predicates::add_atom(const Atom& atom) {
  if (atom.relation == Relation::kNotEqual) return add(negation(comparison({atom.left, Relation::kEqual, atom.right})));
  Node node{.kind = Formula::Kind::kAtom, .sum = atom.difference(), .relation = atom.relation};
  if (node.sum.terms.empty()) return add(constant(holds(atom.relation, node.sum.constant.sign())));
  for (const Term& term : node.sum.terms) node.columns.push_back(column_of(term.variable));
  const auto threshold = as_threshold(atom);
  if (!threshold) return push(std::move(node));
  if (const auto known = thresholds_.find(*threshold); known != thresholds_.end()) return known->second;
  node.range = DoubleRange::of(Interval::where(threshold->relation, threshold->value));
  return thresholds_[*threshold] = push(std::move(node));
}

std::size_t Predicates::push(Node node) {
  nodes_.push_back(std::move(node));
  return nodes_.size() - 1;
}

std::size_t Predicates::column_of(const std::string& variable) const {
  const auto found = std::ranges::find(columns_, variable);
  if (found == columns_.end()) throw SelfCheckError("no column was read for " + variable);
  return static_cast<std::size_t>(found - columns_.begin());
}

std::vector<Bits> Predicates::evaluate(const std::vector<std::vector<double>>& columns, std::size_t rows) const {
  std::vector<Bits> bits;
  bits.reserve(nodes_.size());
  for (const Node& node : nodes_) {
    if (node.kind == Formula::Kind::kAtom) {
      bits.push_back(node.columns.size() == 1 ? Bits::within(columns[node.columns[0]], node.range.low, node.range.high)
                                              : evaluate_linear(node, columns, rows));
    } else if (node.kind == Formula::Kind::kNot) {
      bits.push_back(~bits[node.operands.front()]);
    } else {
      const bool all = node.kind == Formula::Kind::kAnd || node.kind == Formula::Kind::kTrue;
      Bits result(rows, all);
      for (const std::size_t operand : node.operands) all ? result &= bits[operand] : result |= bits[operand];
      bits.push_back(std::move(result));
    }
  }
  return bits;
}

Bits Predicates::evaluate_linear(const Node& node, const std::vector<std::vector<double>>& columns, std::size_t rows) {
  // Each coefficient, value, product and addition is off by at most one rounding: relative, or absolute where a
  // number is subnormal. An overflow makes the comparison with the error false, which also ends in exact arithmetic.
  const double relative_error = static_cast<double>(node.columns.size() + 4) * std::numeric_limits<double>::epsilon();
  constexpr double kTiny = std::numeric_limits<double>::min();
  Bits bits(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    double sum = node.sum.constant.to_double();
    double magnitude = std::abs(sum);
    for (std::size_t i = 0; i < node.columns.size(); ++i) {
      const double coefficient = node.sum.terms[i].coefficient.to_double();
      const double value = columns[node.columns[i]][row];
      sum += coefficient * value;
      magnitude += (std::abs(coefficient) + kTiny) * (std::abs(value) + kTiny);
    }
    int sign = sum < 0 ? -1 : 1;
    if (!(std::abs(sum) > magnitude * relative_error + kTiny)) {
      Rational exact = node.sum.constant;
      for (std::size_t i = 0; i < node.columns.size(); ++i) {
        exact = exact + node.sum.terms[i].coefficient * Rational::of_decimal(columns[node.columns[i]][row]);
      }
      sign = exact.sign();
    }
    if (holds(node.relation, sign)) bits.set(row);
  }
  return bits;
}

}  // namespace lpcheck
