#include "frontends/formats/stored/rule_policy_file.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "grammar/printer.hpp"
#include "grammar/rule_policy/policy_block.hpp"
#include "grammar/statements.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

class RuleCompiler {
 public:
  explicit RuleCompiler(const RulePolicy& rules) : rules_(rules), graph_(rules.states.size()) {}

  Policy compile() && {
    const std::size_t last = rules_.rules.size() - 1;
    Signal outputs = outputs_of(rules_.rules.back());
    Signal position = number(static_cast<double>(last));
    for (std::size_t r = last; r-- > 0;) {
      const Signal acts = indicator(flattened(rules_.rules[r].condition));
      outputs = acts.gather(std::vector<std::uint32_t>(outputs.width())).select(outputs_of(rules_.rules[r]), outputs);
      position = acts.select(number(static_cast<double>(r)), position);
    }
    const NodeId action = rules_.choices > 0 ? outputs(Operator::kArgMax).node : clipped(outputs);
    return {.graph = std::move(graph_),
            .action = action,
            .layers = {{"rule", {{{position.node, 0}}}}},
            .states = rules_.states};
  }

 private:
  Signal number(double value) { return {&graph_, graph_.filled(1, value)}; }

  [[nodiscard]] std::size_t position_of(const std::string& state) const {
    return static_cast<std::size_t>(std::ranges::find(rules_.states, state) - rules_.states.begin());
  }

  Signal sums(const std::vector<Linear>& rows) {
    const std::size_t inputs = graph_.inputs();
    std::vector<double> weights(rows.size() * inputs);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      for (const Term& term : rows[row].terms)
        weights[row * inputs + position_of(term.variable)] = term.coefficient.to_double();
      weights.push_back(rows[row].constant.to_double());
    }
    return {&graph_, graph_.linear(Graph::kInputNode, graph_.add_weights("", weights, false), rows.size())};
  }

  /// A choice is given as scores, as a network's is.
  Signal outputs_of(const RulePolicy::Rule& rule) {
    if (rules_.choices == 0) return sums(rule.actions);
    std::vector<Linear> scores(rules_.choices);
    scores[static_cast<std::size_t>(rule.actions.front().constant.to_double())].constant = 1;
    return sums(scores);
  }

  NodeId clipped(Signal outputs) {
    constexpr double kNoLimit = std::numeric_limits<double>::infinity();
    std::vector<NodeId> actions;
    for (const auto& [low, high] : rules_.limits) {
      const Signal action = outputs.slice(actions.size(), 1);
      const double least = low ? low->value.to_double() : -kNoLimit;
      const double most = high ? high->value.to_double() : kNoLimit;
      actions.push_back(low || high ? action.clamped(least, most).node : action.node);
    }
    return graph_.concat(actions);
  }

  /// 1 where the left side is the greater or, for a sign of -1, the lesser. The rules of a tree share most of these.
  Signal has_sign(const Atom& normalised, int sign) {
    const Relation relation = sign > 0 ? Relation::kGreater : Relation::kLess;
    const auto [entry, is_new] =
        comparisons_.try_emplace(print(comparison({normalised.left, relation, normalised.right})));
    if (is_new) {
      const std::vector<Term>& terms = normalised.left.terms;
      const Signal left = terms.size() == 1
                              ? Signal{&graph_, Graph::kInputNode}.slice(position_of(terms.front().variable), 1)
                              : sums({normalised.left});
      const Signal right = number(normalised.right.constant.to_double());
      entry->second = (sign > 0 ? left.with(Operator::kGreater, right) : right.with(Operator::kGreater, left)).node;
    }
    return {&graph_, entry->second};
  }

  Signal indicator(const Atom& atom) {
    const bool holds_at_equality = holds(atom.relation, 0);
    std::vector<Signal> sides;
    for (const int sign : {1, -1}) {
      if (holds(atom.relation, sign) != holds_at_equality) sides.push_back(has_sign(atom, sign));
    }
    const Signal on_a_side = sides.size() == 1 ? sides.front() : sides.front().with(Operator::kMax, sides.back());
    return holds_at_equality ? number(1) - on_a_side : on_a_side;
  }

  /// 1 where the formula holds, and otherwise 0.
  Signal indicator(const Formula& flat) {
    using enum Formula::Kind;
    if (flat.kind == kAtom) return indicator(flat.atom.normalised());
    if (flat.operands.empty()) return sums({Linear::of(flat.kind == kTrue ? 1 : 0)});
    Signal all = indicator(flat.operands.front());
    for (const Formula& operand : std::span(flat.operands).subspan(1))
      all = all.with(flat.kind == kAnd ? Operator::kMin : Operator::kMax, indicator(operand));
    return all;
  }

  const RulePolicy& rules_;
  Graph graph_;
  std::map<std::string, NodeId> comparisons_;
};

}  // namespace

bool has_policy_block(const Program& program) { return !statements_of(program, "policy").empty(); }

PolicyFile policy_of(const ProgramFile& file) {
  std::optional<RulePolicy> rules = read_policy_block(file.program, file.name);
  if (!rules) refuse("{} has no policy block, so it gives no actions; lpcheck distill writes one", file.name);
  Policy policy = RuleCompiler(*rules).compile();
  for (const Meta& entry : file.program.meta) {
    const auto* text = std::get_if<std::string>(&entry.value);
    if (text != nullptr) (entry.key == "task" ? policy.environment : policy.provenance[entry.key]) = *text;
  }
  PolicyFile loaded = own_policy(file.name, std::move(policy));
  loaded.policy.precision = loaded.binding.precision = Precision::kExact;
  loaded.binding.inputs = {{"state", rules->states.size(), rules->states}};
  loaded.rules = std::make_shared<RulePolicy>(std::move(*rules));
  return loaded;
}

}  // namespace lpcheck
