#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/logic/interval.hpp"
#include "lib/support/deadline.hpp"

namespace lpcheck {

/// A conjunction of bounds on single variables. Variables that it does not name are free.
class Box {
 public:
  /// The formula as a box, if it is a conjunction of single-variable bounds (no `!=`) once negations are pushed in.
  static std::optional<Box> of(const Formula& formula);
  /// The bounds among the formula's conjuncts. It holds every state that satisfies the formula.
  static Box implied_by(const Formula& formula);

  [[nodiscard]] bool empty() const { return empty_; }
  [[nodiscard]] const std::map<std::string, Interval>& sides() const { return sides_; }
  [[nodiscard]] Interval side(const std::string& variable) const;

  void intersect(const std::string& variable, const Interval& interval);
  void intersect(const Box& other);
  [[nodiscard]] bool meets(const Box& other) const;

  /// The canonical formula: variables in the given order, without the bounds that `domain` implies already.
  [[nodiscard]] Formula to_formula(std::span<const std::string> order, const Box& domain) const;
  [[nodiscard]] Formula to_formula(std::span<const std::string> order) const { return to_formula(order, Box()); }

  bool operator==(const Box&) const = default;

 private:
  std::map<std::string, Interval> sides_;
  bool empty_ = false;
};

/// The part of `domain` that satisfies the formula, as few disjoint boxes. Nothing if an atom relates several
/// variables, or if the work would exceed a fixed limit or the deadline.
std::optional<std::vector<Box>> disjoint_boxes(const Formula& formula, const Box& domain,
                                               const Deadline& deadline = Deadline::never());

}  // namespace lpcheck
