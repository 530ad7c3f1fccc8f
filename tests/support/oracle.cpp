#include "tests/support/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tests/support/property.hpp"

namespace lpcheck::test {
namespace {

Sample random_atom(Shape shape) {
  const int direction = pick(0, shape == Shape::kLinear ? 3 : 1);
  const int a = direction == 1 ? 0 : 1;
  const int b = direction == 0 ? 0 : direction == 3 ? -1 : 1;
  const int k = pick(-2, 2);
  const std::string relation = shape == Shape::kBox ? one_of({"<=", ">", "<", ">=", "<=", ">", "=="})
                                                    : one_of({"<=", ">", "<", ">=", "<=", ">", "==", "!="});
  const std::string sum = a == 0 ? "y" : b == 0 ? "x" : b > 0 ? "x + y" : "x - y";
  const std::string text =
      chance(20) ? fmt::format("0.3*({}) {} {}e-1", sum, relation, 3 * k) : fmt::format("{} {} {}", sum, relation, k);
  const bool when_less = relation[0] == '<' || relation == "!=";
  const bool when_greater = relation[0] == '>' || relation == "!=";
  const bool when_equal = relation.size() == 2 && relation != "!=";
  return {text, [=](double x, double y) {
            const double excess = a * x + b * y - 4 * k;
            return excess < 0 ? when_less : excess > 0 ? when_greater : when_equal;
          }};
}

}  // namespace

Shape any_shape() { return one_of({Shape::kBox, Shape::kAxisParallel, Shape::kLinear}); }

Sample random_formula(Shape shape, int depth) {
  const int kind = depth == 0 ? 0 : pick(0, shape == Shape::kBox ? 2 : 5);
  if (kind == 0) return random_atom(shape);
  const Sample first = random_formula(shape, depth - 1);
  if (kind == 5) return {"not (" + first.text + ")", [p = first.truth](double x, double y) { return !p(x, y); }};
  const Sample second = random_formula(shape, depth - 1);
  const bool both = kind <= 2;
  return {fmt::format("({}) {} ({})", first.text, both ? one_of({"and", "^", "&&"}) : one_of({"or", "∨"}), second.text),
          [both, p = first.truth, q = second.truth](double x, double y) {
            return both ? p(x, y) && q(x, y) : p(x, y) || q(x, y);
          }};
}

bool satisfiable(const std::vector<Truth>& parts) {
  for (int x = -kGridReach; x <= kGridReach; ++x) {
    for (int y = -kGridReach; y <= kGridReach; ++y) {
      if (std::ranges::all_of(parts, [&](const Truth& part) { return part(x, y); })) return true;
    }
  }
  return false;
}

bool holds_at(const Truth& truth, const Point& point) {
  // Rounding to a multiple of 2^-20 keeps sums exact, so a witness on a diagonal stays on it.
  const auto quarters = [&](const char* name) {
    return (point.at(name) * (4 << 20)).rounded(0).to_double() / (1 << 20);
  };
  return truth(quarters("x"), quarters("y"));
}

}  // namespace lpcheck::test
