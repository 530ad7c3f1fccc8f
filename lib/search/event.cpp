#include "lib/search/event.hpp"

#include "lib/bounds/state_box.hpp"

namespace lpcheck {
namespace {

/// More than the few additions that combine shares can round by.
constexpr double kShareRounding = 4 * kRounding;

Enclosure shares_between(double low, double high) {
  return Enclosure{low - kShareRounding, high + kShareRounding}.within({0, 1});
}

}  // namespace

Assessment Assessment::opposite() const {
  if (truth != Truth::kUndecided) return of(truth == Truth::kNowhere);
  return {truth, shares_between(1 - share.high, 1 - share.low)};
}

Assessment Assessment::along_with(const Assessment& other) const {
  if (truth == Truth::kNowhere || other.truth == Truth::kEverywhere) return *this;
  if (other.truth == Truth::kNowhere || truth == Truth::kEverywhere) return other;
  return {truth, shares_between(share.low + other.share.low - 1, std::min(share.high, other.share.high))};
}

Window::Window(const Interval& interval) : low_(-kInfinity), high_(kInfinity) {
  if (interval.low) {
    const Enclosure end = enclose(interval.low->value);
    low_ = end.width() == 0 && !interval.low->closed ? std::nextafter(end.high, kInfinity) : end.high;
  }
  if (interval.high) {
    const Enclosure end = enclose(interval.high->value);
    high_ = end.width() == 0 && !interval.high->closed ? std::nextafter(end.low, -kInfinity) : end.low;
  }
}

SumBounds::SumBounds(Bounder& bounder, std::span<const Weighted> sum)
    : box_(&bounder.box()),
      upper_bound_(bounder.linear_upper_bound(sum, 1)),
      negated_lower_bound_(bounder.linear_upper_bound(sum, -1)),
      range_(bounder.range(sum)) {
  if (upper_bound_) range_.high = std::min(range_.high, upper_bound_->peak(*box_));
  if (negated_lower_bound_) range_.low = std::max(range_.low, -negated_lower_bound_->peak(*box_));
}

double SumBounds::share_below(double level) const {
  if (range_.high < level) return 1;
  return range_.low < level && upper_bound_ ? upper_bound_->share_below(*box_, level) : 0;
}

double SumBounds::share_above(double level) const {
  if (range_.low > level) return 1;
  return range_.high > level && negated_lower_bound_ ? negated_lower_bound_->share_below(*box_, -level) : 0;
}

Assessment SumBounds::lies_in(const Window& window) const {
  if (window.contains(range_) || window.misses(range_)) return Assessment::of(window.contains(range_));
  const double inside = (range_.high <= window.high_ ? 1 : share_below(window.high_)) +
                        (range_.low >= window.low_ ? 1 : share_above(window.low_)) - 1;
  const double outside =
      share_below(std::nextafter(window.low_, -kInfinity)) + share_above(std::nextafter(window.high_, kInfinity));
  return {Truth::kUndecided, shares_between(inside, 1 - outside)};
}

FormulaEvent::FormulaEvent(const Network& network, const Formula& formula)
    : root_(compile(network, flattened(formula))) {}

FormulaEvent::Node FormulaEvent::compile(const Network& network, const Formula& flat) {
  Node node;
  if (flat.kind != Formula::Kind::kAtom) {
    node.negated = flat.kind == Formula::Kind::kOr || flat.kind == Formula::Kind::kFalse;
    for (const Formula& operand : flat.operands) {
      Node& part = node.operands.emplace_back(compile(network, operand));
      part.negated = part.negated != node.negated;
    }
    return node;
  }
  const Atom atom = flat.atom.normalised();
  for (const Term& term : atom.left.terms) {
    const ValueId value = network.names.at(term.variable);
    node.sum.push_back({value, term.coefficient.to_double()});
    watched_.push_back(value);
  }
  const Rational level = atom.right.constant - atom.left.constant;
  if (node.sum.empty()) return {.negated = !holds(atom.relation, -level.sign())};
  node.negated = atom.relation == Relation::kNotEqual;
  node.window = Window(Interval::where(node.negated ? Relation::kEqual : atom.relation, level));
  return node;
}

Assessment FormulaEvent::assess(const Node& node, Bounder& bounder, std::vector<ValueId>& open) {
  const std::size_t already_open = open.size();
  Assessment result = Assessment::of(true);
  if (!node.sum.empty()) {
    const Enclosure rough = bounder.range(node.sum);
    result = node.window.contains(rough) || node.window.misses(rough)
                 ? Assessment::of(node.window.contains(rough))
                 : SumBounds(bounder, node.sum).lies_in(node.window);
    for (const Weighted& term : node.sum) open.push_back(term.value);
  }
  for (auto part = node.operands.begin(); part != node.operands.end() && result.truth != Truth::kNowhere; ++part)
    result = result.along_with(assess(*part, bounder, open));
  if (result.truth != Truth::kUndecided) open.resize(already_open);
  return node.negated ? result.opposite() : result;
}

}  // namespace lpcheck
