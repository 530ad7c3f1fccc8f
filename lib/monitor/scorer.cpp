#include "lib/monitor/scorer.hpp"

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "lib/support/error.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// Eight sums side by side keep the processor's adders busy.
inline double dot_product(const double* weights, std::span<const double> state) {
  using Lanes = Eigen::Array<double, 8, 1>;
  constexpr auto kLanes = static_cast<std::size_t>(Lanes::SizeAtCompileTime);
  Lanes sums = Lanes::Zero();
  std::size_t s = 0;
  for (; s + kLanes <= state.size(); s += kLanes) sums += Lanes::Map(weights + s) * Lanes::Map(&state[s]);
  double sum = sums.sum();
  for (; s < state.size(); ++s) sum += weights[s] * state[s];
  return sum;
}

}  // namespace

class StepScorer::Compiler {
 public:
  Compiler(StepScorer& scorer, const Program& program, std::string_view file)
      : scorer_(scorer), program_(program), file_(file) {
    for (const std::string& name : scorer.states_) state_of_.emplace(name, state_of_.size());
  }

  void add_rule(RuleRef rule) {
    rule_ = rule;
    atoms_seen_ = 0;
    CompiledRule compiled{next_position(), static_cast<std::uint32_t>(scorer_.bounds_.size())};
    add_formula(program_.rule(rule).formula, false);
    compiled.end_bound = static_cast<std::uint32_t>(scorer_.bounds_.size());
    compiled.has_choice =
        std::ranges::count(std::span(scorer_.nodes_).subspan(compiled.root), Node::Kind::kAny, &Node::kind) > 0;
    scorer_.rules_.push_back(compiled);
  }

 private:
  [[nodiscard]] std::uint32_t next_position() const { return static_cast<std::uint32_t>(scorer_.nodes_.size()); }

  template <typename AddOperands>
  void add_group(bool needs_all, const AddOperands& add_operands) {
    const std::uint32_t position = next_position();
    scorer_.nodes_.push_back({needs_all ? Node::Kind::kAll : Node::Kind::kAny, 0, 0});
    add_operands();
    scorer_.nodes_[position].end = next_position();
  }

  void add_formula(const Formula& formula, bool negate) {
    using Kind = Formula::Kind;
    if (formula.kind == Kind::kNot) return add_formula(formula.operands.front(), !negate);
    if (formula.kind == Kind::kAtom) {
      const Atom& atom = formula.atom;
      return add_atom({atom.left, negate ? negated(atom.relation) : atom.relation, atom.right}, next_unit());
    }
    // `true` is all of nothing, and `false` is any of nothing.
    add_group((formula.kind == Kind::kAnd || formula.kind == Kind::kTrue) != negate, [&] {
      for (const Formula& operand : formula.operands) add_formula(operand, negate);
    });
  }

  double next_unit() {
    const Rule& rule = program_.rule(rule_);
    const std::string key = fmt::format("scale{}", atoms_seen_++);
    const double unit = meta_number(rule.meta, key).value_or(1).to_double();
    if (!std::isnormal(unit) || unit < 0) refuse("{}:{}: this rule's {} must be above 0", file_, rule.source.line, key);
    return unit;
  }

  void add_atom(const Atom& atom, double unit) {
    const bool is_equal = atom.relation == Relation::kEqual;
    if (is_equal || atom.relation == Relation::kNotEqual) {
      return add_group(is_equal, [&] {
        add_atom({atom.left, is_equal ? Relation::kLessEqual : Relation::kLess, atom.right}, unit);
        add_atom({atom.left, is_equal ? Relation::kGreaterEqual : Relation::kGreater, atom.right}, unit);
      });
    }
    const Linear sum = atom.difference();
    if (sum.terms.empty()) return add_group(holds(atom.relation, sum.constant.sign()), [] {});
    scorer_.nodes_.push_back(
        {Node::Kind::kBound, static_cast<std::uint32_t>(scorer_.bounds_.size()), next_position() + 1});
    scorer_.bounds_.push_back({rule_, atom});
    scorer_.compiled_bounds_.push_back(compiled_bound(sum, atom.relation, unit));
  }

  /// Of `sum relation 0`.
  CompiledBound compiled_bound(const Linear& sum, Relation relation, double unit) {
    const Term& first = sum.terms.front();
    const bool is_one_state = sum.terms.size() == 1;
    // One state is solved for. A direction only has its sign fixed, so that a slab's sides share it.
    const Rational divisor = is_one_state ? first.coefficient : Rational(first.coefficient.sign());
    const Interval allowed =
        Interval::where(divisor.sign() < 0 ? mirrored(relation) : relation, -sum.constant / divisor);
    const DoubleRange range = DoubleRange::of(allowed);
    return {.is_one_state = is_one_state,
            .index = is_one_state ? state_of_.at(first.variable) : direction_of(sum, divisor.sign()),
            .sign = allowed.high ? 1.0 : -1.0,
            .limit = allowed.high ? range.high : -range.low,
            .unit = unit / divisor.abs().to_double()};
  }

  std::uint32_t direction_of(const Linear& sum, int sign) {
    std::vector<double> direction(state_of_.size());
    for (const Term& term : sum.terms) direction[state_of_.at(term.variable)] = sign * term.coefficient.to_double();
    const auto [found, is_new] = direction_numbers_.emplace(direction, direction_numbers_.size());
    if (is_new) std::ranges::copy(direction, std::back_inserter(scorer_.directions_));
    return found->second;
  }

  StepScorer& scorer_;
  const Program& program_;
  std::string_view file_;
  std::map<std::string, std::uint32_t> state_of_;
  std::map<std::vector<double>, std::uint32_t> direction_numbers_;
  RuleRef rule_;
  std::size_t atoms_seen_ = 0;
};

StepScorer::StepScorer(const Program& program, std::string_view file) : states_(program.variables()) {
  Compiler compiler(*this, program, file);
  for (const RuleRef rule : program.rule_refs()) compiler.add_rule(rule);

  std::size_t first_rule = 0;
  for (const Neuron& neuron : program.neurons) {
    std::map<DoubleRange, std::size_t> ascending;
    for (const When& when : neuron.whens) ascending.emplace(DoubleRange::of(when.response), first_rule + when.rule);
    Bands& bands = bands_.emplace_back();
    for (const auto& [range, rule] : ascending) {
      if (range.low > range.high) continue;
      bands.lows.push_back(range.low);
      bands.highs.push_back(range.high);
      bands.rules.push_back(static_cast<RuleNumber>(rule));
    }
    first_rule += neuron.rules.size();
  }
}

inline std::size_t StepScorer::Bands::starting_by(double response) const {
  // Counting has no branch to mispredict, which matters more than a search's fewer comparisons.
  std::size_t count = 0;
  for (const double low : lows) count += static_cast<std::size_t>(low <= response);
  return count;
}

RuleNumber StepScorer::infer(std::size_t neuron, double response) const {
  const Bands& bands = bands_[neuron];
  const std::size_t count = bands.starting_by(response);
  return count > 0 && response <= bands.highs[count - 1] ? bands.rules[count - 1] : kNoRule;
}

RuleNumber StepScorer::infer(std::size_t neuron, float response) const {
  // Finding the decimal is slow, and matters only within a rounding of a band's end.
  using Float = std::numeric_limits<float>;
  const double value = response;
  const double rounding = value == 0 ? 0 : std::abs(value) * Float::epsilon() + Float::denorm_min();
  const Bands& bands = bands_[neuron];
  const std::size_t count = bands.starting_by(value - rounding);
  if (count > 0 && value + rounding <= bands.highs[count - 1]) return bands.rules[count - 1];
  return infer(neuron, widen_by_decimal(response));
}

inline double StepScorer::excess(std::uint32_t bound, std::span<const double> state, LastProjection& last) const {
  const CompiledBound& side = compiled_bounds_[bound];
  if (!side.is_one_state && last.direction != side.index)
    last = {side.index, dot_product(direction(side).data(), state)};
  const double beyond = side.sign * (side.is_one_state ? state[side.index] : last.value) - side.limit;
  // Neither an overflow in the sum nor an underflow in the quotient may hide an alarm.
  if (std::isnan(beyond)) return kUnbounded;
  return beyond > 0 ? std::max(beyond / side.unit, std::numeric_limits<double>::min()) : beyond / side.unit;
}

StepScore StepScorer::evaluate(std::uint32_t position, std::span<const double> state, LastProjection& last) const {
  const Node& node = nodes_[position];
  if (node.kind == Node::Kind::kBound) return {excess(node.bound, state, last), node.bound};
  const bool needs_all = node.kind == Node::Kind::kAll;
  StepScore chosen{needs_all ? -kUnbounded : kUnbounded};
  for (std::uint32_t operand = position + 1; operand < node.end; operand = nodes_[operand].end) {
    const StepScore score = evaluate(operand, state, last);
    if (needs_all ? score.value > chosen.value : score.value < chosen.value) chosen = score;
  }
  return chosen;
}

inline void StepScorer::include(RuleNumber rule, std::span<const double> state, StepScore& score) const {
  if (rule == kNoRule) return;
  LastProjection last;
  const CompiledRule& compiled = rules_[rule];
  if (compiled.has_choice) {
    if (const StepScore found = evaluate(compiled.root, state, last); found.value > score.value) score = found;
    return;
  }
  // A conjunction's bounds meet the step's score directly. Few of them raise it, so the branch is predictable.
  for (std::uint32_t bound = compiled.first_bound; bound < compiled.end_bound; ++bound) {
    if (const double value = excess(bound, state, last); value > score.value) score = {value, bound};
  }
}

template <typename Response>
StepScore StepScorer::score_responses(std::span<const Response> responses, std::span<const double> state) const {
  // Inferring many rules before any is scored lets the processor fetch their bounds side by side.
  std::array<RuleNumber, 32> inferred{};
  StepScore score;
  for (std::size_t first = 0; first < bands_.size(); first += inferred.size()) {
    const std::size_t count = std::min(inferred.size(), bands_.size() - first);
    for (std::size_t i = 0; i < count; ++i) inferred[i] = infer(first + i, responses[first + i]);
    for (std::size_t i = 0; i < count; ++i) include(inferred[i], state, score);
  }
  return score;
}

StepScore StepScorer::score(std::span<const double> responses, std::span<const double> state) const {
  return score_responses(responses, state);
}

StepScore StepScorer::score(std::span<const float> responses, std::span<const double> state) const {
  return score_responses(responses, state);
}

}  // namespace lpcheck
