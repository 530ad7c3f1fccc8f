#include "lib/proof/violation.hpp"

#include "lib/support/error.hpp"

namespace lpcheck::proof {
namespace {

using Alternatives = std::vector<Violation::Case>;

constexpr std::size_t kMostAlternatives = 4096;
constexpr std::size_t kMostScores = 256;

class Expansion {
 public:
  Expansion(const Network& network, Violation& violation) : network_(network), violation_(violation) {}

  /// The formula has no negations.
  Alternatives of(const Formula& flat) {
    if (flat.kind == Formula::Kind::kAtom) return of(flat.atom.normalised());
    const bool needs_all = flat.kind == Formula::Kind::kAnd || flat.kind == Formula::Kind::kTrue;
    Alternatives all(needs_all ? 1 : 0);
    for (const Formula& operand : flat.operands) {
      const Alternatives more = of(operand);
      if ((needs_all ? all.size() * more.size() : all.size() + more.size()) > kMostAlternatives)
        refuse("the proof checker takes at most {} ways of breaking a requirement", kMostAlternatives);
      if (!needs_all) {
        all.insert(all.end(), more.begin(), more.end());
        continue;
      }
      for (const Violation::Case& start : std::exchange(all, {})) {
        for (const Violation::Case& rest : more) std::ranges::copy(rest, std::back_inserter(all.emplace_back(start)));
      }
    }
    return all;
  }

 private:
  std::uint32_t add(Inequality inequality) {
    violation_.inequalities.push_back(std::move(inequality));
    return static_cast<std::uint32_t>(violation_.inequalities.size() - 1);
  }

  /// That `sign` times the atom's left side is at least, or above, `sign` times the level.
  std::uint32_t add(const Atom& atom, int sign, const Rational& level, bool strict) {
    Inequality inequality{.level = Range::around(level * sign).low, .strict = strict};
    for (const auto& [variable, coefficient] : atom.left.terms) {
      const Range weight = Range::around(coefficient);
      inequality.sum.add(network_.names.at(variable), sign * coefficient.to_double());
      inequality.sum.is_rounded = inequality.sum.is_rounded || weight.low != weight.high;
    }
    return add(std::move(inequality));
  }

  /// If there are variables, the first has the coefficient 1.
  Alternatives of(const Atom& atom) {
    const Rational level = atom.right.constant - atom.left.constant;
    if (atom.left.terms.empty()) return Alternatives(holds(atom.relation, -level.sign()) ? 1 : 0);
    const Graph& graph = network_.graph;
    const GraphNode& node = graph.nodes()[graph.slot_of(network_.names.at(atom.left.terms[0].variable)).node];
    if (atom.left.terms.size() == 1 && node.op == Operator::kArgMax && graph.width(node.operands[0]) <= kMostScores)
      return of_choice(graph.values_of(node.operands[0]), atom.relation, level);

    if (atom.relation == Relation::kEqual) return {{add(atom, 1, level, false), add(atom, -1, level, false)}};
    Alternatives sides;
    for (const int sign : {1, -1}) {
      if (holds(atom.relation, sign)) sides.push_back({add(atom, sign, level, !holds(atom.relation, 0))});
    }
    return sides;
  }

  /// Some score whose position meets the comparison must beat all those whose positions do not.
  Alternatives of_choice(std::span<const ValueId> scores, Relation relation, const Rational& level) {
    violation_.scores.insert(violation_.scores.end(), scores.begin(), scores.end());
    std::vector<bool> meets;
    for (std::size_t i = 0; i < scores.size(); ++i)
      meets.push_back(holds(relation, (Rational::of_count(i) - level).sign()));
    Alternatives ways;
    for (std::size_t winner = 0; winner < scores.size(); ++winner) {
      if (!meets[winner]) continue;
      Violation::Case& way = ways.emplace_back();
      for (std::size_t loser = 0; loser < scores.size(); ++loser) {
        if (meets[loser]) continue;
        Inequality lead{.strict = winner > loser};  // the first among equals is chosen
        lead.sum.add(scores[winner], 1);
        lead.sum.add(scores[loser], -1);
        way.push_back(add(std::move(lead)));
      }
    }
    return ways;
  }

  const Network& network_;
  Violation& violation_;
};

}  // namespace

Violation::Violation(const Network& network, const Formula& formula) {
  cases = Expansion(network, *this).of(flattened(formula));
}

std::vector<ValueId> Violation::values() const {
  std::vector<ValueId> all = scores;
  for (const Inequality& inequality : inequalities) {
    for (const Sum::Run& run : inequality.sum.runs) {
      for (ValueId i = 0; i < run.weights.size(); ++i) all.push_back(run.first + i);
    }
  }
  return all;
}

}  // namespace lpcheck::proof
