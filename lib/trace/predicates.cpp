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
  // Both ends of `low <= sum <= high` then share the sum as it is written, and no coefficient is negated.
  if (atom.left.terms.empty() && atom.right.terms.size() > 1)
    return add_atom({atom.right, mirrored(atom.relation), atom.left});
  const Linear difference = atom.difference();
  if (difference.terms.empty()) return add(constant(holds(atom.relation, difference.constant.sign())));
  if (const auto threshold = difference.terms.size() == 1 ? as_threshold(atom) : std::nullopt) {
    if (const auto known = thresholds_.find(*threshold); known != thresholds_.end()) return known->second;
    return thresholds_[*threshold] =
               push({.kind = Formula::Kind::kAtom,
                     .column = column_of(threshold->variable),
                     .range = DoubleRange::of(Interval::where(threshold->relation, threshold->value))});
  }
  Sum sum;
  for (const Term& term : difference.terms) sum.emplace_back(column_of(term.variable), term.coefficient);
  const auto [entry, is_new] = sums_[sum].try_emplace({atom.relation, -difference.constant}, nodes_.size());
  if (is_new) push({.kind = Formula::Kind::kAtom});
  return entry->second;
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
  std::vector<Bits> bits(nodes_.size());
  for (const auto& [sum, comparisons] : sums_) evaluate_sum(sum, comparisons, columns, rows, bits);
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    const Node& node = nodes_[n];
    if (node.kind == Formula::Kind::kAtom) {
      if (node.column) bits[n] = Bits::within(columns[*node.column], node.range.low, node.range.high);
    } else if (node.kind == Formula::Kind::kNot) {
      bits[n] = ~bits[node.operands.front()];
    } else {
      const bool all = node.kind == Formula::Kind::kAnd || node.kind == Formula::Kind::kTrue;
      bits[n] = Bits(rows, all);
      for (const std::size_t operand : node.operands) all ? bits[n] &= bits[operand] : bits[n] |= bits[operand];
    }
  }
  return bits;
}

void Predicates::evaluate_sum(const Sum& sum, const Comparisons& comparisons,
                              const std::vector<std::vector<double>>& columns, std::size_t rows,
                              std::vector<Bits>& bits) {
  // Each coefficient, value, product and addition is off by at most one rounding: relative, or absolute where a
  // number is subnormal. Steps that this leaves in doubt, or that overflow, are decided in exact arithmetic.
  const double relative_error = static_cast<double>(sum.size() + 4) * std::numeric_limits<double>::epsilon();
  constexpr double kTiny = std::numeric_limits<double>::min();
  std::vector<double> values(rows);
  std::vector<double> magnitudes(rows);
  for (const auto& [column, exact] : sum) {
    const double coefficient = exact.to_double();
    const double size = std::abs(coefficient) + kTiny;
    const double* entries = columns[column].data();
    for (std::size_t row = 0; row < rows; ++row) {
      values[row] += coefficient * entries[row];
      // A floor far above kTiny keeps these products from being subnormal, and so slow, where a value is zero.
      magnitudes[row] += size * (std::abs(entries[row]) + 0x1p-500);
    }
  }
  std::vector<double> lows(rows);
  std::vector<double> highs(rows);
  for (std::size_t row = 0; row < rows; ++row) {
    const double error = magnitudes[row] * relative_error + kTiny;
    lows[row] = values[row] - error;
    highs[row] = values[row] + error;
  }
  constexpr double kLargest = std::numeric_limits<double>::max();
  for (const auto& [compared, node] : comparisons) {
    const Relation relation = compared.first;
    const Rational& bound = compared.second;
    const Bits below = Bits::within(highs, -kLargest, std::nextafter(bound.to_double(), -kInfinity));
    const Bits above = Bits::within(lows, std::nextafter(bound.to_double(), kInfinity), kLargest);
    Bits& holding = bits[node] = Bits(rows);
    if (holds(relation, -1)) holding |= below;
    if (holds(relation, 1)) holding |= above;
    (~below & ~above).for_each([&](std::size_t row) {
      Rational exact = -bound;
      for (const auto& term : sum) exact = exact + term.second * Rational::of_decimal(columns[term.first][row]);
      if (holds(relation, exact.sign())) holding.set(row);
    });
  }
}

}  // namespace lpcheck
