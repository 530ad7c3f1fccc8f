#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lib/logic/formula.hpp"

/// Random formulas over x and y with a brute-force meaning that shares no code with lpcheck.
///
/// Every boundary is x = k, y = k or x ± y = k for a whole k from -2 to 2. Such lines cut the plane into points,
/// segments and cells, and each of those holds a point of the grid of quarters within ±6. So a formula is satisfiable
/// exactly when a grid point satisfies it.
namespace lpcheck::test {

/// Takes x and y in quarters.
using Truth = std::function<bool(double x, double y)>;
inline constexpr int kGridReach = 24;

struct Sample {
  std::string text;
  Truth truth;
};

enum class Shape : std::uint8_t { kBox, kAxisParallel, kLinear };
Shape any_shape();
Sample random_formula(Shape shape, int depth = 2);

bool satisfiable(const std::vector<Truth>& parts);
/// The truth at a witness, which may lie between grid points.
bool holds_at(const Truth& truth, const Point& point);

}  // namespace lpcheck::test
