#include "lib/search/event.hpp"

#include <utility>

#include "lib/bounds/state_box.hpp"

namespace lpcheck {
namespace {

/// More than the few additions that combine shares can round by.
constexpr double kShareRounding = 4 * kRounding;

Enclosure shares_between(double low, double high) {
  return Enclosure{low - kShareRounding, high + kShareRounding}.within({0, 1});
}

std::shared_ptr<const Plane> shared(std::optional<Plane> plane) {
  return plane ? std::make_shared<const Plane>(std::move(*plane)) : nullptr;
}

}  // namespace

Assessment Assessment::opposite() const {
  if (truth != Truth::kUndecided) return of(truth == Truth::kNowhere);
  Assessment result{truth, shares_between(1 - share.high, 1 - share.low), settled};
  for (SettledPart& part : result.settled) part.happens = !part.happens;
  return result;
}

Assessment Assessment::along_with(const Assessment& other) const {
  if (truth == Truth::kNowhere || other.truth == Truth::kEverywhere) return *this;
  if (other.truth == Truth::kNowhere || truth == Truth::kEverywhere) return other;
  constexpr std::size_t kMostSettledParts = 6;
  Assessment both{truth, shares_between(share.low + other.share.low - 1, std::min(share.high, other.share.high))};
  for (const Assessment* one : {this, &other}) {
    for (const SettledPart& part : one->settled) {
      if (!part.happens && both.settled.size() < kMostSettledParts) both.settled.push_back(part);
    }
  }
  return both;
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

std::vector<SumBounds> SumBounds::of(Bounder& bounder, std::span<const std::span<const Weighted>> sums) {
  std::vector<Objective> objectives;
  objectives.reserve(2 * sums.size());
  for (const std::span<const Weighted> sum : sums) objectives.insert(objectives.end(), {{sum, 1}, {sum, -1}});
  std::vector<std::optional<Plane>> planes = bounder.linear_upper_bounds(objectives);
  std::vector<SumBounds> bounds;
  bounds.reserve(sums.size());
  for (std::size_t i = 0; i < sums.size(); ++i)
    bounds.push_back({bounder.box(), bounder.range(sums[i]), std::move(planes[2 * i]), std::move(planes[2 * i + 1])});
  return bounds;
}

SumBounds::SumBounds(const IntervalBox& box, Enclosure rough, std::optional<Plane> upper_bound,
                     std::optional<Plane> negated_lower_bound)
    : box_(&box),
      upper_bound_(shared(std::move(upper_bound))),
      negated_lower_bound_(shared(std::move(negated_lower_bound))),
      range_(rough) {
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

double SumBounds::share_in(const Window& window) const {
  const double share = (range_.high <= window.high_ ? 1 : share_below(window.high_)) +
                       (range_.low >= window.low_ ? 1 : share_above(window.low_)) - 1;
  return shares_between(share, 1).low;
}

std::optional<HalfSpace> SumBounds::half_space_in(const Window& window) const {
  if (window.misses(range_) || window.contains(range_)) return std::nullopt;
  if (upper_bound_ && range_.low >= window.low_) return HalfSpace{upper_bound_, window.high_};
  if (negated_lower_bound_ && range_.high <= window.high_) return HalfSpace{negated_lower_bound_, -window.low_};
  return std::nullopt;
}

Polytope SumBounds::part_in(const Window& window, Polytope whole) const {
  if (window.contains(range_)) return whole;
  if (window.misses(range_) || !upper_bound_ || !negated_lower_bound_) whole.clear();
  if (range_.high > window.high_) whole.cut({upper_bound_, window.high_});
  if (range_.low < window.low_) whole.cut({negated_lower_bound_, -window.low_});
  return whole;
}

Assessment SumBounds::lies_in(const Window& window) const {
  if (window.contains(range_) || window.misses(range_)) return Assessment::of(window.contains(range_));
  const auto [below, above] = window.outside();
  const double outside = share_below(below.high_) + share_above(above.low_);
  Assessment result{Truth::kUndecided, {share_in(window), shares_between(0, 1 - outside).high}};
  for (const Window* part : {&window, &below, &above}) {
    if (std::optional<HalfSpace> states = half_space_in(*part))
      result.settled.push_back({std::move(*states), part == &window});
  }
  return result;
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

/// Adds the sums that need planes: those that their ranges do not settle, unless the rest of the formula does.
Truth FormulaEvent::judge_by_ranges(const Node& node, const Bounder& bounder,
                                    std::vector<std::span<const Weighted>>& unsettled) {
  const std::size_t already_unsettled = unsettled.size();
  Truth truth = Truth::kEverywhere;
  if (!node.sum.empty()) {
    const Enclosure rough = bounder.range(node.sum);
    if (!node.window.contains(rough)) truth = node.window.misses(rough) ? Truth::kNowhere : Truth::kUndecided;
    unsettled.emplace_back(node.sum);
  }
  for (auto part = node.operands.begin(); part != node.operands.end() && truth != Truth::kNowhere; ++part) {
    if (const Truth of_part = judge_by_ranges(*part, bounder, unsettled); of_part != Truth::kEverywhere)
      truth = of_part;
  }
  if (truth == Truth::kUndecided) return truth;
  unsettled.resize(already_unsettled);
  return (truth == Truth::kEverywhere) != node.negated ? Truth::kEverywhere : Truth::kNowhere;
}

struct FormulaEvent::Evidence {
  const Bounder& bounder;
  /// The sums with planes that are still to come, in the order of the formula.
  std::span<const std::span<const Weighted>> sums;
  std::span<const SumBounds> bounds;

  [[nodiscard]] Assessment of(const Node& atom) {
    if (!sums.empty() && sums.front().data() == atom.sum.data()) {
      sums = sums.subspan(1);
      return std::exchange(bounds, bounds.subspan(1)).front().lies_in(atom.window);
    }
    const Enclosure rough = bounder.range(atom.sum);
    return atom.window.contains(rough) || atom.window.misses(rough) ? Assessment::of(atom.window.contains(rough))
                                                                    : Assessment();
  }
};

Assessment FormulaEvent::assess(const Node& node, Evidence& evidence, std::vector<Objective>& open) {
  const std::size_t already_open = open.size();
  Assessment result = Assessment::of(true);
  if (!node.sum.empty()) {
    result = evidence.of(node);
    open.push_back({node.sum});
  }
  for (const Node& part : node.operands) result = result.along_with(assess(part, evidence, open));
  if (result.truth != Truth::kUndecided) open.resize(already_open);
  return node.negated ? result.opposite() : result;
}

void FormulaEvent::partition_by_all(std::span<const Node> nodes, Bounder& bounder, const Polytope& part,
                                    const CellVisitor& visit) {
  if (nodes.empty()) return visit(part, true);
  partition(nodes.front(), bounder, part, [&](const Polytope& cell, bool happens) {
    if (!happens) return visit(cell, false);
    partition_by_all(nodes.subspan(1), bounder, cell, visit);
  });
}

void FormulaEvent::partition(const Node& node, Bounder& bounder, const Polytope& part, const CellVisitor& visit) {
  const CellVisitor pass_on = [&](const Polytope& cell, bool happens) {
    if (!cell.empty()) visit(cell, happens != node.negated);
  };
  if (node.sum.empty()) return partition_by_all(node.operands, bounder, part, pass_on);
  const SumBounds sum = SumBounds::of(bounder, std::array{std::span<const Weighted>(node.sum)}).front();
  if (!sum.range().is_bounded()) return;
  pass_on(sum.part_in(node.window, part), true);
  for (const Window& outside : node.window.outside()) pass_on(sum.part_in(outside, part), false);
}

void FormulaEvent::partition(Bounder& bounder, const Polytope& part, const CellVisitor& visit) const {
  // Each comparison nests a few calls.
  constexpr std::size_t kMostTerms = 256;
  if (watched_.size() <= kMostTerms) partition(root_, bounder, part, visit);
}

Assessment FormulaEvent::assess(Bounder& bounder, std::vector<Objective>& open) const {
  std::vector<std::span<const Weighted>> unsettled;
  const Truth truth = judge_by_ranges(root_, bounder, unsettled);
  if (truth != Truth::kUndecided) return Assessment::of(truth == Truth::kEverywhere);
  const std::vector<SumBounds> bounds = SumBounds::of(bounder, unsettled);
  Evidence evidence{bounder, unsettled, bounds};
  return assess(root_, evidence, open);
}

}  // namespace lpcheck
