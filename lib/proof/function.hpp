#pragma once

#include <optional>
#include <span>
#include <vector>

#include "lib/network/operators.hpp"
#include "lib/proof/outward.hpp"

namespace lpcheck::proof {

/// Over some range, a function's graph lies in the convex hull of a few of these upright segments. So a line that
/// clears them all is a bound on it.
struct Knot {
  double x = 0;
  Range y;
};

/// An activation, as the checker knows it.
class Function {
 public:
  explicit Function(LinearPieces pieces) : pieces_(std::move(pieces)) {}
  /// Nothing if the checker does not know the operator. `weights` starts at the node's own.
  static std::optional<Function> of(Operator op, std::span<const double> weights);

  /// In ascending order of x. There are two if it is linear over the range.
  void knots_over(Range x, std::vector<Knot>& knots) const;
  /// Its values over the range that the knots are for.
  [[nodiscard]] Range values_at(std::span<const Knot> knots) const;

 private:
  struct Smooth {
    double (*value)(double x);
    /// At least the size of its second derivative, at this distance from zero and beyond.
    double (*curvature)(double distance);
    Range limits{-kUnbounded, kUnbounded};
  };

  explicit Function(Smooth smooth) : smooth_(smooth) {}

  LinearPieces pieces_;
  std::optional<Smooth> smooth_;
};

/// The least offset for which a line of this slope is sure to be above `sign` times the function.
double offset_above(std::span<const Knot> knots, double sign, double slope);

/// The slope of the chord, or of a stretch between two knots, whose line above `sign` times the function is the lowest
/// in the middle of the range.
double closest_slope(std::span<const Knot> knots, double sign);

}  // namespace lpcheck::proof
