#pragma once

#include <optional>
#include <string>

#include "lib/logic/formula.hpp"

namespace lpcheck {

struct Bound {
  Rational value;
  bool closed = true;
  bool operator==(const Bound&) const = default;
};

/// An interval of the reals. A missing bound is infinite.
struct Interval {
  std::optional<Bound> low;
  std::optional<Bound> high;

  /// The solutions of `x relation value`; the relation must not be `!=`.
  static Interval where(Relation relation, const Rational& value);

  [[nodiscard]] bool empty() const;
  [[nodiscard]] bool is_point() const { return low && high && low->closed && low == high; }
  [[nodiscard]] bool contains(const Rational& value) const;
  [[nodiscard]] bool contains(const Interval& other) const;
  /// Whether two non-empty intervals share a point.
  [[nodiscard]] bool meets(const Interval& other) const;
  void intersect(const Interval& other);
  /// Grows to the least interval that holds both.
  void include(const Interval& other);
  /// high - low, if both are finite.
  [[nodiscard]] std::optional<Rational> length() const;

  /// A number with few digits well inside a non-empty interval, near the share `position` of the way across.
  [[nodiscard]] Rational simple_point(double position = 0.5) const;
  /// The bounds on `variable`, as a comparison, a chain or `true`.
  [[nodiscard]] Formula to_formula(const std::string& variable) const;

  bool operator==(const Interval&) const = default;
};

/// Orders intervals by their lower ends.
bool starts_before(const Interval& a, const Interval& b);

}  // namespace lpcheck
