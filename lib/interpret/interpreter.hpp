#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "lib/logic/program.hpp"
#include "lib/trace/predicates.hpp"

namespace lpcheck {

/// A rule's position in Program::rule_refs().
using RuleNumber = std::uint32_t;
inline constexpr RuleNumber kNoRule = ~RuleNumber{0};

/// Maps responses to inferred rules, exactly, with comparisons of doubles.
class Interpreter {
 public:
  explicit Interpreter(const Program& program);

  [[nodiscard]] std::size_t neurons() const { return whens_.size(); }
  [[nodiscard]] std::size_t rules() const { return first_rule_.back(); }
  /// A neuron's rules are numbered from here up to the next neuron's first.
  [[nodiscard]] RuleNumber first_rule(std::size_t neuron) const { return first_rule_[neuron]; }

  /// kNoRule for an uncovered response. It does not allocate.
  [[nodiscard]] RuleNumber infer(std::size_t neuron, double response) const {
    // The ranges are in order, and which one it is cannot be predicted, so it is counted without a branch.
    const std::span<const std::pair<DoubleRange, RuleNumber>> whens = whens_[neuron];
    std::size_t below = 0;
    for (const auto& when : whens) below += when.first.high < response ? 1 : 0;
    return below < whens.size() && whens[below].first.contains(response) ? whens[below].second : kNoRule;
  }
  /// The rules inferred at one step, leaving out uncovered responses. The first columns are the neurons'.
  void joint_program(const std::vector<std::vector<double>>& columns, std::size_t row,
                     std::vector<RuleNumber>& rules) const;
  /// For each rule, the steps that infer it.
  [[nodiscard]] std::vector<Bits> infer_all(const std::vector<std::vector<double>>& columns, std::size_t rows) const;

 private:
  std::vector<std::vector<std::pair<DoubleRange, RuleNumber>>> whens_;
  std::vector<RuleNumber> first_rule_;
};

/// Throws an InputError naming `file` unless some neuron has `when` lines.
void require_interpreter(const Program& program, std::string_view file);

}  // namespace lpcheck
