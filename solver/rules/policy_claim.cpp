// Within one rule each action is linear between its limits, so a claim is a small question of linear arithmetic over
// the states alone. The rules are asked in turn.
#include "solver/rules/policy_claim.hpp"

#include <algorithm>

#include "lib/support/error.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

const std::string kRulePosition = "z0";

std::string name_of_action(std::size_t position) { return 'a' + std::to_string(position); }

/// The atom with `value`, clipped to `limits`, in place of the variable.
Formula with_clipped(const Atom& atom, const std::string& variable, const Linear& value, const Interval& limits) {
  if (std::ranges::count(atom.difference().terms, variable, &Term::variable) == 0)
    return comparison({atom.difference(), atom.relation, {}});
  const auto with = [&](const Linear& given) {
    return comparison({atom.difference().given(variable, given), atom.relation, {}});
  };
  Formula whole = with(value);
  for (const auto& [end, beyond] :
       {std::pair(limits.low, Relation::kLess), std::pair(limits.high, Relation::kGreater)}) {
    if (!end) continue;
    const Formula is_clipped = comparison({value, beyond, Linear::of(end->value)});
    whole = disjunction(
        {conjunction({is_clipped, with(Linear::of(end->value))}), conjunction({negation(is_clipped), whole})});
  }
  return whole;
}

class RuleSearch {
 public:
  RuleSearch(Solver& solver, const RulePolicy& policy, std::span<const std::string> states, const Formula& domain)
      : solver_(solver), policy_(policy), states_(states), domain_(domain) {}

  /// A state at which the formula holds of the policy's outputs.
  Answer find(const Formula& formula) {
    Answer found{Verdict::kUnsat};
    std::vector<Formula> not_earlier{domain_};
    for (std::size_t r = 0; r < policy_.rules.size(); ++r) {
      const Formula condition = r + 1 < policy_.rules.size() ? policy_.rules[r].condition : constant(true);
      const Formula sought = flattened(conjunction({condition, in_rule(r, formula)}));
      // The rules of a tree do not overlap, so most are ruled out without a word about the earlier ones.
      if (solver_.check(conjunction({domain_, sought})) != Verdict::kUnsat) {
        Answer answer = solve_readably(solver_, conjunction({conjunction(not_earlier), sought}), states_);
        if (answer.verdict == Verdict::kSat) return answer;
        if (answer.verdict == Verdict::kUnknown) found = answer;
      }
      not_earlier.push_back(negation(condition));
    }
    return found;
  }

  [[nodiscard]] Point outputs_at(const Point& state) const {
    Point outputs{{kRulePosition, Rational::of_count(policy_.rule_at(state))}};
    const std::vector<Rational> actions = policy_.actions_at(state);
    for (std::size_t a = 0; a < actions.size(); ++a) outputs[name_of_action(a)] = actions[a];
    std::erase_if(outputs, [&](const auto& output) { return is_state(output.first); });
    return outputs;
  }

 private:
  [[nodiscard]] bool is_state(const std::string& name) const { return std::ranges::count(states_, name) > 0; }

  [[nodiscard]] Formula in_rule(std::size_t r, Formula formula) const {
    const auto put = [&](const std::string& name, const Linear& value, const Interval& limits) {
      if (!is_state(name))
        formula = map_atoms(formula, [&](const Atom& atom) { return with_clipped(atom, name, value, limits); });
    };
    put(kRulePosition, Linear::of(Rational::of_count(r)), {});
    for (std::size_t a = 0; a < policy_.action_count(); ++a)
      put(name_of_action(a), policy_.rules[r].actions[a], policy_.choices > 0 ? Interval() : policy_.limits[a]);
    return formula;
  }

  Solver& solver_;
  const RulePolicy& policy_;
  std::span<const std::string> states_;
  const Formula& domain_;
};

}  // namespace

PolicyClaimAnswer decide_on_rules(Solver& solver, const RulePolicy& policy, std::span<const std::string> states,
                                  const Formula& domain, const Question& claim) {
  const Solver::Timer timer(solver);
  RuleSearch search(solver, policy, states, domain);
  Point witness;
  const Decided decided = decide(claim, [&](const Formula& formula, Seeking seeking) -> Searched {
    const Answer found = search.find(formula);
    if (seeking == Seeking::kWitness) witness = found.witness;
    return {found.verdict};
  });
  if (decided.outcome != QueryOutcome::kRefuted && decided.outcome != QueryOutcome::kSat) return {decided};
  const Point outputs = search.outputs_at(witness);
  Point all = witness;
  all.insert(outputs.begin(), outputs.end());
  if (!holds(conjunction({domain, claim.sought()}), all))
    throw SelfCheckError("the rules do not break a claim at its witness");
  return {decided, witness, outputs};
}

}  // namespace lpcheck
