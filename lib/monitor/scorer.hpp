#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <vector>

#include "lib/interpret/interpreter.hpp"

namespace lpcheck {

/// How far a step's state lies outside the rules that its responses infer.
struct StepScore {
  /// Above zero is outside them. Minus infinity if the rules say nothing about the state.
  double value = -std::numeric_limits<double>::infinity();
  /// The position in StepScorer::bounds() of the comparison that gives the value, if one does.
  std::optional<std::uint32_t> bound;

  [[nodiscard]] bool is_outside() const { return value > 0; }
};

/// Scores steps against a program, without a solver and without allocating. A comparison scores how far the state is
/// beyond it, in the unit that its rule's `scale0`, `scale1`, ... gives it (by default 1). `and` takes the greatest
/// score and `or` the least, so a score is above zero where the formula is false. That is exact for a bound on one
/// state; a sum of several is rounded as doubles are. Any number of threads may use it at once.
class StepScorer {
 public:
  /// A one-sided comparison of a rule.
  struct RuleBound {
    RuleRef rule;
    Atom atom;
  };

  /// A scale that is not positive is an InputError that names `file`.
  StepScorer(const Program& program, std::string_view file);

  [[nodiscard]] std::size_t neurons() const { return bands_.size(); }
  /// In the order of Program::variables(), which is that of every `state` argument here.
  [[nodiscard]] const std::vector<std::string>& states() const { return states_; }
  [[nodiscard]] const std::vector<RuleBound>& bounds() const { return bounds_; }

  /// kNoRule for an uncovered response.
  [[nodiscard]] RuleNumber infer(std::size_t neuron, double response) const;
  /// A float stands for its shortest decimal, as it does in a trace.
  [[nodiscard]] RuleNumber infer(std::size_t neuron, float response) const;
  [[nodiscard]] StepScore score(std::span<const double> responses, std::span<const double> state) const;
  [[nodiscard]] StepScore score(std::span<const float> responses, std::span<const double> state) const;

  // The compiled program, which the exporter of C writes out as tables.

  /// A neuron's `when` lines in ascending order.
  struct Bands {
    std::vector<double> lows;
    std::vector<double> highs;
    std::vector<RuleNumber> rules;

    [[nodiscard]] std::size_t starting_by(double response) const;
  };
  /// It holds where `sign` times the projection is at most `limit`. The projection is a state, or else the state's dot
  /// product with a direction.
  struct CompiledBound {
    bool is_one_state;
    std::uint32_t index;
    double sign;
    double limit;
    double unit;
  };
  /// Formulas in prefix order, with negations pushed into the comparisons.
  struct Node {
    enum class Kind : std::uint8_t { kBound, kAll, kAny };
    Kind kind;
    std::uint32_t bound;
    /// The position after its last operand.
    std::uint32_t end;
  };
  struct CompiledRule {
    std::uint32_t root = 0;
    std::uint32_t first_bound = 0;
    std::uint32_t end_bound = 0;
    /// Without an `or`, it holds where all its bounds do.
    bool has_choice = false;
  };
  [[nodiscard]] const std::vector<Bands>& bands() const { return bands_; }
  [[nodiscard]] const std::vector<CompiledRule>& rules() const { return rules_; }
  [[nodiscard]] const std::vector<Node>& nodes() const { return nodes_; }
  [[nodiscard]] const std::vector<CompiledBound>& compiled_bounds() const { return compiled_bounds_; }
  [[nodiscard]] const std::vector<double>& directions() const { return directions_; }

 private:
  /// A slab's two sides share one dot product.
  struct LastProjection {
    std::optional<std::uint32_t> direction;
    double value = 0;
  };
  class Compiler;

  template <typename Response>
  [[nodiscard]] StepScore score_responses(std::span<const Response> responses, std::span<const double> state) const;
  [[nodiscard]] std::span<const double> direction(const CompiledBound& side) const {
    return std::span(directions_).subspan(side.index * states_.size(), states_.size());
  }
  /// Raises `score` to the rule's if that is greater. kNoRule leaves it.
  void include(RuleNumber rule, std::span<const double> state, StepScore& score) const;
  [[nodiscard]] double excess(std::uint32_t bound, std::span<const double> state, LastProjection& last) const;
  [[nodiscard]] StepScore evaluate(std::uint32_t position, std::span<const double> state, LastProjection& last) const;

  std::vector<std::string> states_;
  std::vector<Bands> bands_;
  std::vector<CompiledRule> rules_;
  std::vector<Node> nodes_;
  std::vector<RuleBound> bounds_;
  std::vector<CompiledBound> compiled_bounds_;
  /// One after another, each with a weight for every state.
  std::vector<double> directions_;
};

}  // namespace lpcheck
