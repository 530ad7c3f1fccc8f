#include "solver/rules/comparison.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "lib/interpret/likeness.hpp"
#include "solver/rules/reduction.hpp"
#include "solver/z3/witness.hpp"

namespace lpcheck {
namespace {

using Regions = NeuronMatch::Regions;
/// For each satisfiable old rule, the new rule with the same region.
using RuleMap = std::map<std::size_t, std::size_t>;

std::vector<ThresholdChange> moved_thresholds(const Thresholds& before, const Thresholds& after,
                                              const std::vector<std::string>& variables) {
  std::vector<ThresholdChange> changes;
  for (const std::string& variable : variables) {
    const auto of = [&](const Thresholds& all) {
      return all.contains(variable) ? all.at(variable) : std::set<Rational>();
    };
    std::vector<Rational> gone;
    std::vector<Rational> come;
    std::ranges::set_difference(of(before), of(after), std::back_inserter(gone));
    std::ranges::set_difference(of(after), of(before), std::back_inserter(come));
    while (!gone.empty() && !come.empty()) {
      const auto nearest = [&](const Rational& value) {
        return std::ranges::min(come, {}, [&](const Rational& other) { return (other - value).abs(); });
      };
      const Rational from =
          std::ranges::min(gone, {}, [&](const Rational& value) { return (nearest(value) - value).abs(); });
      const Rational to = nearest(from);
      changes.push_back({variable, from, to});
      std::erase(gone, from);
      std::erase(come, to);
    }
    for (const Rational& value : gone) changes.push_back({variable, value, std::nullopt});
    for (const Rational& value : come) changes.push_back({variable, std::nullopt, value});
  }
  return changes;
}

/// Whether the ends are left out makes no difference here: extraction from negated responses swaps them.
NeuronMatch::Responses compare_responses(const Neuron& before, const Neuron& after, const RuleMap& same_rule) {
  const auto value = [](const std::optional<Bound>& end, int sign) {
    return end ? std::optional(end->value * sign) : std::nullopt;
  };
  for (const int sign : {1, -1}) {
    const auto has_image = [&](const When& old) {
      return std::ranges::any_of(after.whens, [&](const When& when) {
        return same_rule.contains(old.rule) && same_rule.at(old.rule) == when.rule &&
               value(when.response.low, 1) == value(sign > 0 ? old.response.low : old.response.high, sign) &&
               value(when.response.high, 1) == value(sign > 0 ? old.response.high : old.response.low, sign);
      });
    };
    if (before.whens.size() == after.whens.size() && std::ranges::all_of(before.whens, has_image)) {
      return sign > 0 ? NeuronMatch::Responses::kSame : NeuronMatch::Responses::kSignFlipped;
    }
  }
  return NeuronMatch::Responses::kOther;
}

/// The domain without the ranges of other variables than these, which cannot matter to a question about them.
Formula domain_over(const Program& program, const std::vector<std::string>& names) {
  const Box ranges = program.ranges();
  if (!program.assumptions.empty() || ranges.empty()) return program.domain();
  return ranges.to_formula(names);
}

class Comparer {
 public:
  Comparer(Solver& solver, const Program& before, const Program& after)
      : solver_(solver),
        before_(before),
        after_(after),
        domain_(either_domain(before, after)),
        likeness_(before, after, domain_.variables, domain_.formula) {}

  Comparison run() {
    std::vector<std::pair<std::size_t, std::size_t>> candidates;
    std::map<std::pair<std::size_t, std::size_t>, std::pair<double, bool>> rank;
    for (std::size_t o = 0; o < before_.neurons.size(); ++o) {
      for (std::size_t n = 0; n < after_.neurons.size(); ++n) {
        rank[candidates.emplace_back(o, n)] = {solver_.in_budget() ? likeness_.of_neurons(o, n) : 0,
                                               before_.neurons[o].name == after_.neurons[n].name};
      }
    }
    std::ranges::stable_sort(candidates, std::greater(), [&](const auto& pair) { return rank.at(pair); });

    std::vector<NeuronMatch> matches(before_.neurons.size());
    std::vector<bool> taken(after_.neurons.size());
    // Equivalent neurons pair up first, those whose responses also agree before the others.
    enum class Round : std::uint8_t { kIdentical, kEquivalent, kRest };
    for (const Round round : {Round::kIdentical, Round::kEquivalent, Round::kRest}) {
      for (const auto& [o, n] : candidates) {
        if (matches[o].new_neuron || taken[n] || (round != Round::kRest && rank.at({o, n}).first < 1)) continue;
        const NeuronMatch& match = compared(o, n);
        if (round != Round::kRest && match.regions != Regions::kEquivalent) continue;
        if (round == Round::kIdentical && match.responses == NeuronMatch::Responses::kOther) continue;
        matches[o] = match;
        taken[n] = true;
      }
    }
    for (std::size_t o = 0; o < matches.size(); ++o) {
      if (!matches[o].new_neuron) matches[o] = {o, std::nullopt, Regions::kDifferent};
    }
    for (std::size_t n = 0; n < taken.size(); ++n) {
      if (!taken[n]) matches.push_back({std::nullopt, n, Regions::kDifferent});
    }
    return {solve_readably(solver_, differ(before_.domain(), after_.domain()), domain_.variables), std::move(matches)};
  }

 private:
  static Domain either_domain(const Program& before, const Program& after) {
    Domain domain(before);
    std::ranges::copy_if(after.variables(), std::back_inserter(domain.variables),
                         [&](const std::string& name) { return std::ranges::count(domain.variables, name) == 0; });
    domain.formula = disjunction({before.domain(), after.domain()});
    domain.ranges = {};
    domain.is_box = false;
    return domain;
  }

  const NeuronMatch& compared(std::size_t o, std::size_t n) {
    const auto [entry, is_new] = compared_.try_emplace({o, n}, NeuronMatch{o, n});
    if (is_new) compare(o, n, entry->second);
    return entry->second;
  }

  /// Pairs the rules whose regions Z3 proves equal, and lists the satisfiable ones that are left over.
  void compare(std::size_t o, std::size_t n, NeuronMatch& match) {
    const Neuron& old = before_.neurons[o];
    const Neuron& now = after_.neurons[n];
    if (!solver_.in_budget()) return;
    std::vector<std::string> names;
    for (const Neuron* neuron : {&old, &now}) {
      for (const Rule& rule : neuron->rules) add_variables(rule.formula, names);
    }
    const Formula domain = disjunction({domain_over(before_, names), domain_over(after_, names)});
    const auto within_domain = [&](const Formula& region) { return conjunction({domain, region}); };
    RuleMap same_rule;
    std::vector<std::size_t> old_left;
    std::vector<std::size_t> new_left;
    for (std::size_t r = 0; r < now.rules.size(); ++r) {
      if (solver_.check(within_domain(now.rules[r].formula)) != Verdict::kUnsat) new_left.push_back(r);
    }
    for (std::size_t r = 0; r < old.rules.size(); ++r) {
      Answer inside = solver_.solve(within_domain(old.rules[r].formula));
      if (inside.verdict == Verdict::kUnsat) continue;
      for (const std::string& variable : names) inside.witness.try_emplace(variable);
      const auto twin = std::ranges::find_if(new_left, [&](std::size_t other) {
        return solver_.in_budget() && holds(now.rules[other].formula, inside.witness) &&
               solver_.check(within_domain(differ(old.rules[r].formula, now.rules[other].formula))) == Verdict::kUnsat;
      });
      if (twin == new_left.end()) {
        old_left.push_back(r);
      } else {
        same_rule[r] = *twin;
        new_left.erase(twin);
      }
    }
    if (old_left.empty() && new_left.empty()) {
      match.regions = Regions::kEquivalent;
      match.responses = compare_responses(old, now, same_rule);
      return;
    }
    match.difference = find_difference(o, n, old_left, new_left);
    match.regions = match.difference ? Regions::kDifferent : Regions::kUnknown;
    if (match.difference)
      match.thresholds = moved_thresholds(thresholds_of(old), thresholds_of(now), domain_.variables);
  }

  std::optional<NeuronMatch::Difference> find_difference(std::size_t o, std::size_t n,
                                                         const std::vector<std::size_t>& old_left,
                                                         const std::vector<std::size_t>& new_left) {
    NeuronMatch::Difference difference;
    if (!old_left.empty()) difference.old_rule = old_left.front();
    if (!new_left.empty()) difference.new_rule = new_left.front();
    double best = 0;
    for (const std::size_t a : old_left) {
      for (const std::size_t b : new_left) {
        const double likeness = likeness_.of_rules({o, a}, {n, b});
        if (likeness > best) std::tie(best, difference.old_rule, difference.new_rule) = std::tuple(likeness, a, b);
      }
    }
    const Formula old_region = difference.old_rule ? before_.rule({o, *difference.old_rule}).formula : constant(false);
    const Formula new_region = difference.new_rule ? after_.rule({n, *difference.new_rule}).formula : constant(false);
    const Answer answer = state_within_domain(differ(old_region, new_region));
    difference.state = answer.witness;
    return answer.verdict == Verdict::kSat ? std::optional(difference) : std::nullopt;
  }

  /// Where the domains are boxes, Z3 is asked about the region's variables alone, and the others take any value.
  Answer state_within_domain(const Formula& region) {
    if (!before_.assumptions.empty() || !after_.assumptions.empty())
      return solve_readably(solver_, domain_.with(region), domain_.variables);
    const std::vector<std::string> names = variables(region);
    const Formula old_domain = domain_over(before_, names);
    Answer answer =
        solve_readably(solver_, conjunction({disjunction({old_domain, domain_over(after_, names)}), region}), names);
    if (answer.verdict != Verdict::kSat) return answer;
    const Box ranges = (holds(old_domain, answer.witness) ? before_ : after_).ranges();
    for (const std::string& variable : domain_.variables)
      answer.witness.try_emplace(variable, ranges.side(variable).simple_point());
    return answer;
  }

  Solver& solver_;
  const Program& before_;
  const Program& after_;
  Domain domain_;
  Likeness likeness_;
  std::map<std::pair<std::size_t, std::size_t>, NeuronMatch> compared_;
};

}  // namespace

Comparison compare_programs(Solver& solver, const Program& before, const Program& after) {
  const Solver::Timer timer(solver);
  return Comparer(solver, before, after).run();
}

}  // namespace lpcheck
