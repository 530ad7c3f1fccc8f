#include "lib/interpret/interpreter.hpp"

#include <algorithm>

#include "lib/support/error.hpp"

namespace lpcheck {

Interpreter::Interpreter(const Program& program) : first_rule_{0} {
  for (const Neuron& neuron : program.neurons) {
    auto& whens = whens_.emplace_back();
    for (const When& when : neuron.whens)
      whens.emplace_back(DoubleRange::of(when.response), first_rule_.back() + when.rule);
    std::erase_if(whens, [](const auto& when) { return when.first.low > when.first.high; });
    std::ranges::sort(whens);
    first_rule_.push_back(first_rule_.back() + static_cast<RuleNumber>(neuron.rules.size()));
  }
}

void Interpreter::joint_program(const std::vector<std::vector<double>>& columns, std::size_t row,
                                std::vector<RuleNumber>& rules) const {
  rules.clear();
  for (std::size_t n = 0; n < neurons(); ++n) {
    if (const RuleNumber rule = infer(n, columns[n][row]); rule != kNoRule) rules.push_back(rule);
  }
}

std::vector<Bits> Interpreter::infer_all(const std::vector<std::vector<double>>& columns, std::size_t rows) const {
  std::vector<Bits> inferred(rules(), Bits(rows));
  for (std::size_t n = 0; n < neurons(); ++n) {
    for (const auto& [range, rule] : whens_[n]) inferred[rule] |= Bits::within(columns[n], range.low, range.high);
  }
  return inferred;
}

void require_interpreter(const Program& program, std::string_view file) {
  if (std::ranges::all_of(program.neurons, [](const Neuron& neuron) { return neuron.whens.empty(); })) {
    refuse(
        "{}: the program has no \"when\" lines, so responses cannot be mapped to rules (lpcheck extract writes them)",
        file);
  }
}

}  // namespace lpcheck
