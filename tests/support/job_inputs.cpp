#include "tests/support/job_inputs.hpp"

#include <fmt/core.h>

#include "grammar/parser.hpp"
#include "tests/support/property.hpp"

namespace lpcheck::test {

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
