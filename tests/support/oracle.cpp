#include "tests/support/oracle.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "grammar/parser.hpp"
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

RandomProgram random_program(Shape shape) {
  RandomProgram made;
  const bool ranged = chance(50);
  made.text = ranged ? "state x in [-2, 2)\nstate y in (-1, 2]\n" : "state x\nstate y\n";
  made.domain = [ranged](double x, double y) { return !ranged || (x >= -8 && x < 8 && y > -4 && y <= 8); };
  if (const Sample assumed = random_formula(shape, 1); chance(25) && satisfiable({made.domain, assumed.truth})) {
    made.text += "assume " + assumed.text + '\n';
    made.domain = [p = made.domain, q = assumed.truth](double x, double y) { return p(x, y) && q(x, y); };
  }
  made.rules.resize(static_cast<std::size_t>(pick(2, 4)));
  for (std::size_t n = 0; n < made.rules.size(); ++n) {
    made.text += fmt::format("neuron z{} {{\n", n);
    for (int r = 0, count = pick(1, 3); r < count; ++r) {
      const Sample rule = random_formula(shape, pick(0, 2));
      made.text +=
          fmt::format("  {0}: {1}\n  when [{0}, {0}] -> {0}\n  meta {0}.precision = 0.{2}\n", r, rule.text, pick(1, 9));
      made.rules[n].push_back(rule.truth);
    }
    made.text += "}\n";
  }
  made.file = program_from(made.text);
  return made;
}

ProgramFile program_from(const std::string& text) { return {"test.lp", parse_program(text, "test.lp")}; }

TraceSource trace_from(std::vector<std::string> columns, std::vector<std::vector<double>> values) {
  return {.tables = {std::make_shared<MemoryTable>("test trace", std::move(columns), std::move(values))}};
}

}  // namespace lpcheck::test
