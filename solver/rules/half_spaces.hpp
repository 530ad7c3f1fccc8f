#pragma once

#include <span>
#include <vector>

#include "lib/interpret/judge.hpp"
#include "lib/logic/program.hpp"

namespace lpcheck {

/// The points x with outward * (normal · x) <= outward * bound, or with `<`. Each number is the double nearest to an
/// exact one, and verdicts hold for the exact numbers.
struct RoundedHalfSpace {
  std::span<const double> normal;
  int outward = 1;
  double bound = 0;

  /// Whether the point is inside by more than all rounding could amount to.
  [[nodiscard]] bool surely_holds(std::span<const double> point) const;
};

/// Whether it is one inequality, with a variable, whose numbers a RoundedHalfSpace can stand for.
bool is_half_space(const Formula& predicate);

/// Where to search, and in what units. It bears on speed, never on a verdict.
struct SearchFrame {
  std::vector<double> centre;
  std::vector<double> unit;

  /// Over the program's variables, from the statistics that it stores.
  static SearchFrame of(const Program& program);
};

struct Intersection {
  Verdict verdict = Verdict::kUnknown;
  /// If they meet, a point in all of them.
  std::vector<double> point;
  /// If they do not, the positions of some that already do not, none of which can be left out. If that is unknown,
  /// those that seem to exclude each other.
  std::vector<std::size_t> clashing;
};

/// Whether half-spaces share a point. It searches in floating point, and then checks what it found with bounds on every
/// rounding error. Half-spaces that barely meet or barely miss are left unknown.
Intersection intersect(std::span<const RoundedHalfSpace> half_spaces, const SearchFrame& frame);

/// Whether the chosen ones, one more than the variables that they have, are proved to share no point.
bool surely_exclude(std::span<const RoundedHalfSpace> all, const std::vector<std::size_t>& chosen);

}  // namespace lpcheck
