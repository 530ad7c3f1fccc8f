// Networks that are built rather than trained, as lattice controllers are, write min(p, q) with four ReLUs. Bounds lose
// something at each of the four, and never learn that the result is below both operands. Three identities undo that:
//
//   relu(-u) = relu(u) - u        relu(p - q) = p - min(p, q) = max(p, q) - q
//
// Each value becomes a short sum of *units*, which are the values of the new graph. Sums are merged only where doubles
// do so exactly, and any choice between the identities is right, so the heuristics cannot change the function.
#include "lib/search/lattice.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "lib/bounds/elements.hpp"
#include "lib/network/sparse_map.hpp"

namespace lpcheck {
namespace {

/// Weights by unit.
struct UnitSum {
  static constexpr std::size_t kMostTerms = 16;

  std::map<std::uint32_t, double> terms;
  double constant = 0;

  auto operator<=>(const UnitSum&) const = default;

  [[nodiscard]] double weight_of(std::uint32_t unit) const { return terms.contains(unit) ? terms.at(unit) : 0; }

  /// False, and spoilt, if the result would be rounded or long.
  [[nodiscard]] bool add(double factor, const UnitSum& other) {
    int exponent = 0;
    if (std::abs(std::frexp(factor, &exponent)) != 0.5) return false;
    for (const auto& [unit, weight] : other.terms) {
      if (!add_exactly(terms[unit], factor * weight) || factor * weight / factor != weight) return false;
      if (terms[unit] == 0) terms.erase(unit);
    }
    return add_exactly(constant, factor * other.constant) && factor * other.constant / factor == other.constant &&
           terms.size() <= kMostTerms;
  }

  static bool add_exactly(double& sum, double term) {
    const double before = std::exchange(sum, sum + term);
    return std::isfinite(sum) && sum - before == term && sum - term == before;
  }
};

/// `op` is kInput, kLinear for a sum, kRelu, kMin or kMax.
struct Unit {
  Operator op = Operator::kInput;
  std::vector<std::pair<std::uint32_t, double>> operands;
  double constant = 0;

  auto operator<=>(const Unit&) const = default;
};

bool is_rectifier(const Element& element) {
  if (element.kind != Element::Kind::kActivation) return false;
  const std::span<const LinearPiece> pieces = element.activation->pieces_over(Enclosure::whole());
  const auto is_line = [](const LinearPiece& piece, double slope) {
    return piece.line.slope == slope && piece.line.offset == 0;
  };
  return pieces.size() == 2 && pieces[1].start == 0 && is_line(pieces[0], 0) && is_line(pieces[1], 1);
}

class LatticeReader {
 public:
  explicit LatticeReader(const Graph& graph) : inputs_(graph.inputs()), units_(inputs_), sums_(graph.value_count()) {
    for (std::uint32_t input = 0; input < inputs_; ++input) sums_[input] = {{{input, 1}}};
  }

  /// They are constants, sums and ReLUs.
  void read(std::span<const Element> elements) {
    for (std::size_t done = 0; done < elements.size();) {
      if (elements[done].kind != Element::Kind::kActivation) {
        read_sum(elements[done++]);
        continue;
      }
      const std::size_t first = done;
      std::vector<ValueId> operands;
      for (; done < elements.size() && elements[done].activation == elements[first].activation; ++done)
        operands.push_back(elements[done].operands[0]);
      find_extremes(operands);
      for (const Element& element : elements.subspan(first, done - first))
        sums_[element.id] = rectified(sums_[element.operands[0]]);
    }
  }

  [[nodiscard]] std::vector<std::uint32_t> units_of(std::span<const ValueId> values) {
    find_extremes(values);
    std::vector<std::uint32_t> units;
    for (const ValueId value : values) units.push_back(unit_of(sums_[value]));
    return units;
  }

  [[nodiscard]] std::span<const Unit> units() const { return units_; }

 private:
  std::uint32_t numbered(Unit unit) {
    const auto [place, is_new] = numbers_.emplace(unit, units_.size());
    if (is_new) units_.push_back(std::move(unit));
    return place->second;
  }
  UnitSum alone(Unit unit) { return {{{numbered(std::move(unit)), 1}}}; }

  std::uint32_t unit_of(const UnitSum& sum) {
    if (sum.terms.size() == 1 && sum.constant == 0 && sum.terms.begin()->second == 1) return sum.terms.begin()->first;
    return numbered({Operator::kLinear, {sum.terms.begin(), sum.terms.end()}, sum.constant});
  }

  void read_sum(const Element& element) {
    UnitSum& sum = sums_[element.id] = {.constant = element.constant};
    std::size_t merged = 0;
    while (merged < element.operands.size() &&
           (element.weights[merged] == 0 || sum.add(element.weights[merged], sums_[element.operands[merged]])))
      ++merged;
    if (merged == element.operands.size()) return;
    find_extremes(element.operands);
    Unit whole{Operator::kLinear, {}, element.constant};
    for (std::size_t i = 0; i < element.operands.size(); ++i) {
      if (element.weights[i] != 0) whole.operands.emplace_back(unit_of(sums_[element.operands[i]]), element.weights[i]);
    }
    sum = alone(std::move(whole));
  }

  UnitSum rectified(const UnitSum& sum) {
    if (sum.terms.empty()) return {.constant = std::max(sum.constant, 0.0)};
    if (UnitSum opposite; sum.terms.begin()->second < 0 && opposite.add(-1, sum)) {
      if (UnitSum result = rectified(opposite); result.add(1, sum)) return result;
    }
    return alone({Operator::kRelu, {{unit_of(sum), 1}}});
  }

  /// The p and q of a unit that is relu(p - q).
  [[nodiscard]] std::optional<std::array<std::uint32_t, 2>> compared_by(std::uint32_t unit) const {
    if (units_[unit].op != Operator::kRelu) return std::nullopt;
    const Unit& sum = units_[units_[unit].operands[0].first];
    if (sum.op != Operator::kLinear || sum.constant != 0 || sum.operands.size() != 2 || sum.operands[0].second != 1 ||
        sum.operands[1].second != -1)
      return std::nullopt;
    return std::array{sum.operands[0].first, sum.operands[1].first};
  }

  /// Each relu(p - q) becomes whichever extreme cancels its p or its q in more of these values.
  void find_extremes(std::span<const ValueId> values) {
    std::map<std::uint32_t, int> votes_for_minimum;
    for (const ValueId value : values) {
      const UnitSum& sum = sums_[value];
      for (const auto& [unit, weight] : sum.terms) {
        const auto pair = compared_by(unit);
        if (pair && sum.weight_of((*pair)[0]) * weight < 0) ++votes_for_minimum[unit];
        if (pair && sum.weight_of((*pair)[1]) * weight > 0) --votes_for_minimum[unit];
      }
    }
    for (const ValueId value : values) {
      UnitSum sum = sums_[value];
      bool is_exact = true;
      for (const auto& [unit, weight] : sums_[value].terms) {
        const auto votes = votes_for_minimum.find(unit);
        if (votes == votes_for_minimum.end()) continue;
        const auto [p, q] = compared_by(unit).value();
        const bool is_minimum = votes->second >= 0;
        const std::uint32_t extreme = numbered({is_minimum ? Operator::kMin : Operator::kMax, {{p, 1}, {q, 1}}});
        const UnitSum change{{{unit, -1}, {is_minimum ? p : extreme, 1}, {is_minimum ? extreme : q, -1}}};
        is_exact = is_exact && sum.add(weight, change);
      }
      if (is_exact) sums_[value] = std::move(sum);
    }
  }

  std::size_t inputs_;
  std::vector<Unit> units_;
  std::map<Unit, std::uint32_t> numbers_;
  /// By value.
  std::vector<UnitSum> sums_;
};

/// The units that the wanted ones need, by their depth and operator, so that each group can be one node.
using UnitGroups = std::map<std::pair<std::size_t, Operator>, std::vector<std::uint32_t>>;

UnitGroups grouped(std::span<const Unit> units, std::span<const std::uint32_t> wanted) {
  std::vector<bool> needed(units.size());
  for (const std::uint32_t unit : wanted) needed[unit] = true;
  for (std::size_t unit = units.size(); unit-- > 0;) {
    for (const auto& operand : units[unit].operands) needed[operand.first] = needed[operand.first] || needed[unit];
  }
  UnitGroups groups;
  std::vector<std::size_t> depths(units.size());
  for (std::uint32_t unit = 0; unit < units.size(); ++unit) {
    for (const auto& operand : units[unit].operands) depths[unit] = std::max(depths[unit], depths[operand.first] + 1);
    if (needed[unit] && units[unit].op != Operator::kInput) groups[{depths[unit], units[unit].op}].push_back(unit);
  }
  return groups;
}

/// Gives each unit's value in the graph.
std::vector<ValueId> add_units(std::span<const Unit> units, const UnitGroups& groups, Graph& graph) {
  Signal all{&graph, Graph::kInputNode};
  std::vector<std::uint32_t> places(units.size());
  std::iota(places.begin(), places.begin() + std::ssize(graph.values_of(all.node)), 0);
  for (const auto& [key, members] : groups) {
    std::vector<MatrixEntry> entries;
    std::vector<double> biases;
    std::array<std::vector<std::uint32_t>, 2> operands;
    for (std::uint32_t row = 0; row < members.size(); ++row) {
      const Unit& unit = units[members[row]];
      for (std::size_t i = 0; i < unit.operands.size(); ++i) {
        entries.push_back({row, places[unit.operands[i].first], unit.operands[i].second});
        if (i < operands.size()) operands[i].push_back(entries.back().column);
      }
      biases.push_back(unit.constant);
      places[members[row]] = static_cast<std::uint32_t>(all.width()) + row;
    }
    const Operator op = key.second;
    if (op == Operator::kLinear) {
      all = all.then(sparse_map(all, entries, biases));
    } else {
      const Signal first = all.gather(operands[0]);
      all = all.then(op == Operator::kRelu ? first(op) : first.with(op, all.gather(operands[1])));
    }
  }
  for (std::uint32_t& place : places) place = graph.value_of({all.node, place});
  return places;
}

/// Every spelling leaves most weights at 0, which training does not.
bool may_spell_extremes(std::span<const Element> elements) {
  constexpr std::size_t kMostLongSumsForEachNeuron = 2;
  std::size_t neurons = 0;
  std::size_t terms = 0;
  for (const Element& element : elements) {
    const bool is_sum = element.kind == Element::Kind::kAffine && element.divisor == 1;
    const bool is_constant = element.kind == Element::Kind::kConstant && Enclosure::at(element.constant).is_bounded();
    if (!is_sum && !is_constant && !is_rectifier(element)) return false;
    neurons += element.kind == Element::Kind::kActivation ? 1 : 0;
    terms += element.weights.size() - static_cast<std::size_t>(std::ranges::count(element.weights, 0.0));
  }
  return terms <= kMostLongSumsForEachNeuron * UnitSum::kMostTerms * neurons;
}

}  // namespace

std::optional<RewrittenCases> as_lattice(const Graph& graph, const Cases& cases) {
  if (graph.rounds() || graph.is_recurrent()) return std::nullopt;
  const std::vector<ValueId> watched = cases.watched();
  const Elements elements(graph, watched, Arithmetic::kReal);
  if (!may_spell_extremes(elements.in_order())) return std::nullopt;
  LatticeReader reader(graph);
  reader.read(elements.in_order());
  const std::vector<std::uint32_t> wanted = reader.units_of(watched);
  const UnitGroups groups = grouped(reader.units(), wanted);
  std::size_t bends = 0;
  for (const auto& [key, members] : groups) bends += key.second == Operator::kLinear ? 0 : members.size();
  const auto neurons = std::ranges::count(elements.in_order(), Element::Kind::kActivation, &Element::kind);
  constexpr std::size_t kMostGroups = 128;
  if (neurons == 0 || std::cmp_greater(2 * bends, neurons) || groups.size() > kMostGroups) return std::nullopt;

  RewrittenCases rewritten{Graph(graph.inputs()), cases};
  const std::vector<ValueId> values = add_units(reader.units(), groups, rewritten.graph);
  for (Constraint& constraint : rewritten.cases.constraints) {
    for (Weighted& term : constraint.sum)
      term.value =
          values[wanted[static_cast<std::size_t>(std::ranges::lower_bound(watched, term.value) - watched.begin())]];
  }
  return rewritten;
}

}  // namespace lpcheck
