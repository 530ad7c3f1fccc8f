#include "lib/logic/box.hpp"

#include <algorithm>
#include <array>

namespace lpcheck {
namespace {

using Kind = Formula::Kind;

/// The intervals below, at and above a threshold, joined where the comparison does not tell them apart.
std::vector<Interval> pieces(const Threshold& threshold) {
  const auto piece = [&](Relation relation) { return Interval::where(relation, threshold.value); };
  if (holds(threshold.relation, -1) == holds(threshold.relation, 1)) {
    return {piece(Relation::kLess), piece(Relation::kEqual), piece(Relation::kGreater)};
  }
  if (holds(threshold.relation, -1)) return {piece(threshold.relation), piece(negated(threshold.relation))};
  return {piece(negated(threshold.relation)), piece(threshold.relation)};
}

/// Folds away the atoms that have one truth value throughout the box.
Formula restricted(const Formula& formula, const Box& box) {
  return flattened(map_atoms(formula, [&](const Atom& atom) {
    const auto threshold = as_threshold(atom);
    if (!threshold) return comparison(atom);
    const Interval side = box.side(threshold->variable);
    for (const Interval& piece : pieces(*threshold)) {
      if (!piece.contains(side)) continue;
      const int sign = piece.is_point() ? 0 : piece.low ? 1 : -1;
      return constant(holds(threshold->relation, sign));
    }
    return comparison(atom);
  }));
}

bool cover(const Formula& formula, const Box& box, const Deadline& deadline, std::size_t& parts_left,
           std::vector<Box>& boxes) {
  if (parts_left == 0 || deadline.passed()) return false;
  --parts_left;
  const Formula rest = restricted(formula, box);
  if (auto direct = Box::of(rest)) {
    direct->intersect(box);
    if (!direct->empty()) boxes.push_back(*direct);
    return true;
  }
  std::optional<Threshold> cut;
  for_each_atom(rest, [&](const Atom& atom) {
    if (!cut) cut = as_threshold(atom);
  });
  if (!cut) return false;
  for (const Interval& piece : pieces(*cut)) {
    Box part = box;
    part.intersect(cut->variable, piece);
    if (!part.empty() && !cover(rest, part, deadline, parts_left, boxes)) return false;
  }
  return true;
}

bool adjoins(const Interval& a, const Interval& b) {
  return a.high && b.low && a.high->value == b.low->value && a.high->closed != b.low->closed;
}

/// The union of two disjoint boxes, if that is a box.
std::optional<Box> united(const Box& a, const Box& b) {
  if (a.sides().size() != b.sides().size()) return std::nullopt;
  const auto differs = [&](const auto& side) { return b.side(side.first) != side.second; };
  if (std::ranges::count_if(a.sides(), differs) != 1) return std::nullopt;
  Box result;
  for (auto [variable, side] : a.sides()) {
    const Interval other = b.side(variable);
    if (side != other && !adjoins(side, other) && !adjoins(other, side)) return std::nullopt;
    side.include(other);
    result.intersect(variable, side);
  }
  return result;
}

void unite_neighbours(std::vector<Box>& boxes, const Deadline& deadline) {
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t i = 0; i < boxes.size() && !deadline.passed(); ++i) {
      for (std::size_t j = boxes.size(); j-- > i + 1;) {
        if (auto both = united(boxes[i], boxes[j])) {
          boxes[i] = std::move(*both);
          boxes.erase(boxes.begin() + static_cast<std::ptrdiff_t>(j));
          changed = true;
        }
      }
    }
  }
}

}  // namespace

std::optional<Box> Box::of(const Formula& formula) {
  const Formula flat = flattened(formula);
  Box box;
  box.empty_ = flat.kind == Kind::kFalse;
  if (flat.kind == Kind::kTrue || flat.kind == Kind::kFalse) return box;
  for (const Formula& part : conjuncts(flat)) {
    const auto threshold = part.kind == Kind::kAtom ? as_threshold(part.atom) : std::nullopt;
    if (!threshold || threshold->relation == Relation::kNotEqual) return std::nullopt;
    box.intersect(threshold->variable, Interval::where(threshold->relation, threshold->value));
  }
  return box;
}

Box Box::implied_by(const Formula& formula) {
  Box box;
  for (const Formula& part : conjuncts(flattened(formula))) box.intersect(of(part).value_or(Box()));
  return box;
}

Interval Box::side(const std::string& variable) const {
  const auto found = sides_.find(variable);
  return found == sides_.end() ? Interval{} : found->second;
}

void Box::intersect(const std::string& variable, const Interval& interval) {
  if (!interval.low && !interval.high) return;
  Interval& current = sides_[variable];
  current.intersect(interval);
  empty_ = empty_ || current.empty();
}

void Box::intersect(const Box& other) {
  empty_ = empty_ || other.empty_;
  for (const auto& [variable, interval] : other.sides_) intersect(variable, interval);
}

bool Box::meets(const Box& other) const {
  if (empty_ || other.empty_) return false;
  // Every pair of rules comes here, so the two are walked together, in the order of their names, without a search.
  auto own = sides_.begin();
  auto theirs = other.sides_.begin();
  while (own != sides_.end() && theirs != other.sides_.end()) {
    const int order = own->first.compare(theirs->first);
    if (order == 0 && !own->second.meets(theirs->second)) return false;
    if (order <= 0) ++own;
    if (order >= 0) ++theirs;
  }
  return true;
}

Formula Box::to_formula(std::span<const std::string> order, const Box& domain) const {
  if (!meets(domain)) return constant(false);
  std::vector<Formula> bounds;
  for (const std::string& variable : order) {
    if (!sides_.contains(variable)) continue;
    const Interval range = domain.side(variable);
    Interval shown = side(variable);
    shown.intersect(range);
    if (shown == range) continue;
    if (!shown.is_point()) {
      if (shown.low == range.low) shown.low.reset();
      if (shown.high == range.high) shown.high.reset();
    }
    bounds.push_back(shown.to_formula(variable));
  }
  return conjunction(std::move(bounds));
}

std::optional<std::vector<Box>> disjoint_boxes(const Formula& formula, const Box& domain, const Deadline& deadline) {
  constexpr std::size_t kMostParts = 20000;
  std::size_t parts_left = kMostParts;
  std::vector<Box> boxes;
  if (!cover(formula, domain, deadline, parts_left, boxes)) return std::nullopt;
  unite_neighbours(boxes, deadline);
  return boxes;
}

}  // namespace lpcheck
