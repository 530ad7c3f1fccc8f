#include "lib/search/cases.hpp"

#include "lib/bounds/bounder.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostCases = 1024;
constexpr std::size_t kMostScores = 32;

class CaseBuilder {
 public:
  using Alternatives = std::vector<Cases::Case>;

  CaseBuilder(const Network& network, const IntervalBox& box, std::vector<Constraint>& constraints)
      : network_(network), box_(box), constraints_(constraints) {}

  std::optional<Alternatives> expand(const Formula& flat) {
    if (flat.kind == Formula::Kind::kAtom) return expand(flat.atom.normalised());
    const bool needs_all = flat.kind == Formula::Kind::kAnd || flat.kind == Formula::Kind::kTrue;
    Alternatives all(needs_all ? 1 : 0);
    for (const Formula& operand : flat.operands) {
      const std::optional<Alternatives> more = expand(operand);
      if (!more || (needs_all ? all.size() * more->size() : all.size() + more->size()) > kMostCases)
        return std::nullopt;
      if (needs_all) {
        all = combinations(std::move(all), *more);
      } else {
        all.insert(all.end(), more->begin(), more->end());
      }
    }
    return all;
  }

 private:
  static Alternatives combinations(Alternatives first, const Alternatives& second) {
    Alternatives all;
    for (Cases::Case& start : first) {
      for (const Cases::Case& rest : second) {
        Cases::Case& both = &rest == &second.back() ? all.emplace_back(std::move(start)) : all.emplace_back(start);
        both.insert(both.end(), rest.begin(), rest.end());
      }
    }
    return all;
  }

  std::uint32_t add(std::vector<Weighted> sum, double sign, const Rational& level, bool strict) {
    for (Weighted& term : sum) term.weight *= sign;
    const Enclosure doubles = enclose(sign > 0 ? level : -level);
    constraints_.push_back({std::move(sum), doubles.low, strict || doubles.low != doubles.high});
    return static_cast<std::uint32_t>(constraints_.size() - 1);
  }

  Alternatives expand(const Atom& atom) {
    const Rational level = atom.right.constant - atom.left.constant;
    std::vector<Weighted> sum;
    for (const Term& term : atom.left.terms)
      sum.push_back({network_.names.at(term.variable), term.coefficient.to_double()});
    if (sum.empty()) return Alternatives(holds(atom.relation, -level.sign()) ? 1 : 0);
    if (const std::span<const ValueId> scores = scores_behind(sum); !scores.empty())
      return expand_choice(scores, atom.relation, level);

    const bool strict = !holds(atom.relation, 0);
    if (atom.relation == Relation::kEqual) return {{add(sum, 1, level, false), add(sum, -1, level, false)}};
    Alternatives sides;
    for (const int sign : {1, -1}) {
      if (holds(atom.relation, sign)) sides.push_back({add(sum, sign, level, strict)});
    }
    return sides;
  }

  /// Empty unless the sum is the position of the greatest of a few scores that are all defined.
  [[nodiscard]] std::span<const ValueId> scores_behind(std::span<const Weighted> sum) const {
    const Graph& graph = network_.graph;
    const GraphNode& node = graph.nodes()[graph.slot_of(sum.front().value).node];
    if (sum.size() > 1 || node.op != Operator::kArgMax || graph.width(node.operands[0]) > kMostScores) return {};
    const std::span<const ValueId> scores = graph.values_of(node.operands[0]);
    Bounder bounder(graph, scores);
    bounder.bound_roughly(box_);
    const bool defined = std::ranges::all_of(scores, [&](ValueId score) { return bounder.range(score).is_bounded(); });
    return defined ? scores : std::span<const ValueId>();
  }

  Alternatives expand_choice(std::span<const ValueId> scores, Relation relation, const Rational& level) {
    // The first among equals wins.
    const auto beats = [&](std::size_t winner, std::size_t loser) {
      return add({{scores[winner], 1}, {scores[loser], -1}}, 1, 0, winner > loser);
    };
    std::vector<std::size_t> allowed;
    std::vector<std::size_t> others;
    for (std::size_t position = 0; position < scores.size(); ++position)
      (holds(relation, (Rational::of_count(position) - level).sign()) ? allowed : others).push_back(position);
    Alternatives ways;
    for (const std::size_t winner : allowed) {
      Cases::Case& way = ways.emplace_back();
      for (const std::size_t loser : others) way.push_back(beats(winner, loser));
    }
    return ways;
  }

  const Network& network_;
  const IntervalBox& box_;
  std::vector<Constraint>& constraints_;
};

}  // namespace

std::optional<Cases> Cases::of(const Network& network, const IntervalBox& box, const Formula& formula) {
  Cases result;
  std::optional<std::vector<Case>> cases = CaseBuilder(network, box, result.constraints).expand(flattened(formula));
  if (!cases) return std::nullopt;
  result.cases = std::move(*cases);
  return result;
}

std::optional<IntervalBox> Cases::box_of(std::size_t number, IntervalBox sides) const {
  for (const std::uint32_t c : cases[number]) {
    const auto& [sum, level, strict] = constraints[c];
    if (sum.size() != 1 || sum.front().value >= sides.size() || std::abs(sum.front().weight) != 1) continue;
    Enclosure& side = sides[sum.front().value];
    side = side.within(sum.front().weight > 0 ? Enclosure{level, kInfinity} : Enclosure{-kInfinity, -level});
    if (!side.is_defined()) return std::nullopt;
  }
  return sides;
}

std::vector<ValueId> Cases::watched() const {
  std::vector<ValueId> values;
  for (const Constraint& constraint : constraints) {
    for (const Weighted& term : constraint.sum) values.push_back(term.value);
  }
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return values;
}

}  // namespace lpcheck
