#include "solver/programs/explainer.hpp"

#include <algorithm>

#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/support/cache.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// An explanation's size grows with the layer's width.
std::size_t explanations_to_keep(const Program& program) {
  return std::max<std::size_t>(262144 / std::max<std::size_t>(program.neurons.size(), 16), 1);
}

/// Their joint program has hundreds of sums over every state: written out, a step would take many kilobytes.
bool has_calibrated_sums(const Program& program) {
  return is_calibrated(program) &&
         std::ranges::any_of(program.rule_refs(), [&](RuleRef ref) { return !Box::of(program.rule(ref).formula); });
}

}  // namespace

Explainer::Explainer(Analysis& analysis, std::optional<ResolveEffort> resolve)
    : analysis_(analysis),
      names_rules_(has_calibrated_sums(analysis.program())),
      cache_capacity_(explanations_to_keep(analysis.program())) {
  if (resolve) resolver_.emplace(analysis.judge(), *resolve);
}

std::uint64_t Explainer::conflicting_pairs(const RuleSet& rules) {
  RuleJudge& judge = analysis_.judge();
  std::uint64_t pairs = judge.clashes_among(rules);
  std::size_t others = analysis_.program().neurons.size();
  for (const RuleNumber rule : rules) pairs += judge.alone(rule) == Verdict::kUnsat ? --others : 0;
  return pairs;
}

Explanation Explainer::explain(const RuleSet& rules, bool is_witnessed) {
  const bool is_settled = is_witnessed && analysis_.options().engine == Engine::kAuto;
  Explanation found{is_settled ? Verdict::kSat : analysis_.judge().decide(rules)};
  const bool conflicting = found.verdict == Verdict::kUnsat;
  if (conflicting) found.clash = clash_of(analysis_.judge().core(rules));
  if (found.verdict == Verdict::kSat || (conflicting && resolver_)) {
    found.joint = cached(joints_, rules, cache_capacity_, [&] { return joint_of(rules, conflicting); });
  }
  found.status = found.joint ? Status::kPass : conflicting && !resolver_ ? Status::kFail : Status::kUndecided;
  return found;
}

std::string Explainer::as_query(const RuleSet& rules) const {
  std::vector<std::string> names;
  for (const RuleNumber rule : rules) names.push_back(print(analysis_.program(), analysis_.judge().refs()[rule]));
  return names.empty() ? "true" : join(names, " and ");
}

std::shared_ptr<const Explanation::Joint> Explainer::joint_of(const RuleSet& rules, bool conflicting) {
  const std::optional<Resolution> found = conflicting && resolver_ ? resolver_->resolve(rules) : Resolution();
  if (!found) return nullptr;
  const RuleSet kept = rules_without(rules, found->dropped);
  const std::optional<Formula> formula = names_rules_ ? std::nullopt : analysis_.judge().reduced_joint(kept);
  if (!formula && !names_rules_) return nullptr;
  return std::make_shared<const Explanation::Joint>(
      Explanation::Joint{formula, formula ? print(*formula) : as_query(kept), found->dropped, found->is_proved_best});
}

std::shared_ptr<const Explanation::Clash> Explainer::clash_of(const RuleSet& core) {
  // A conflict of sums has about as many of them as there are states, and seldom comes again.
  const std::size_t capacity = names_rules_ ? 64 : 16384;
  return cached(clashes_, core, capacity, [&]() -> std::shared_ptr<const Explanation::Clash> {
    const std::optional<Core> clauses = analysis_.judge().clashing_predicates(core);
    if (!clauses) return nullptr;
    std::vector<Formula> predicates;
    for (const Clause& clause : *clauses) predicates.push_back(clause.predicate);
    return std::make_shared<const Explanation::Clash>(
        Explanation::Clash{core, *clauses, names_rules_ ? as_query(core) : print(conjunction(predicates))});
  });
}

}  // namespace lpcheck
