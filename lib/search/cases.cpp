#include "lib/search/cases.hpp"
#include "lib/search/choices.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostCases = 1024;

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
      // The last use moves it, so that a long conjunction is not copied again and again.
      for (std::size_t i = 1; i < second.size(); ++i)
        std::ranges::copy(second[i - 1], std::back_inserter(all.emplace_back(start)));
      if (!second.empty()) std::ranges::copy(second.back(), std::back_inserter(all.emplace_back(std::move(start))));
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
    if (const auto ways = ways_to_choose(network_, box_, atom)) return expand(*ways);
    const bool strict = !holds(atom.relation, 0);
    if (atom.relation == Relation::kEqual) return {{add(sum, 1, level, false), add(sum, -1, level, false)}};
    Alternatives sides;
    for (const int sign : {1, -1}) {
      if (holds(atom.relation, sign)) sides.push_back({add(sum, sign, level, strict)});
    }
    return sides;
  }

  Alternatives expand(const std::vector<std::vector<Lead>>& ways) {
    Alternatives cases;
    for (const std::vector<Lead>& way : ways) {
      Cases::Case& members = cases.emplace_back();
      for (const auto [winner, loser, is_strict] : way)
        members.push_back(add({{winner, 1}, {loser, -1}}, 1, 0, is_strict));
    }
    return cases;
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
