#include "solver/network/network_encoding.hpp"

#include <fmt/core.h>

#include <ranges>

#include "lib/bounds/bounder.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostEncodedWeights = 2000;
constexpr std::size_t kMostEncodedKinks = 48;

class NetworkEncoder {
 public:
  NetworkEncoder(const Graph& graph, const StateBox& box, const std::vector<ValueId>& wanted)
      : box_(box), wanted_(wanted), bounder_(graph, wanted), needed_(graph.value_count()) {
    bounder_.bound(box.enclosure());
    for (const ValueId id : wanted) needed_[id] = true;
  }

  [[nodiscard]] Linear variable(ValueId id) const {
    return Linear::of(id < box_.names().size() ? box_.names()[id] : fmt::format("{}{}", prefix_, id));
  }

  std::optional<std::vector<Formula>> constraints() {
    if (!std::ranges::all_of(wanted_, [&](ValueId id) { return bounder_.range(id).is_bounded(); })) return std::nullopt;
    std::vector<Formula> all{box_.exact().to_formula(box_.names())};
    for (const Element& element : std::views::reverse(bounder_.elements())) {
      if (!needed_[element.id]) continue;
      all.push_back(definition(element));
      if (is_too_large()) return std::nullopt;
    }
    return all;
  }

 private:
  /// An infinite constant stands as a number beyond every finite value. That is right for choices and comparisons,
  /// which are all that is encoded exactly of a value that may be infinite.
  static Linear number(double value) {
    return Linear::of(Rational::of_binary(std::isinf(value) ? std::copysign(2 * kLargestValue, value) : value));
  }

  [[nodiscard]] bool is_too_large() const { return weights_ > kMostEncodedWeights || kinks_ > kMostEncodedKinks; }

  /// Longer than any state's name, so that no value is mistaken for a state.
  [[nodiscard]] std::string unused_prefix() const {
    std::size_t longest = 0;
    for (const std::string& name : box_.names()) longest = std::max(longest, name.size());
    return std::string(longest + 1, 'v');
  }

  Linear used(ValueId id) {
    needed_[id] = true;
    return variable(id);
  }

  [[nodiscard]] Formula equals(const Element& element, const Linear& value) const {
    return comparison({variable(element.id), Relation::kEqual, value});
  }

  [[nodiscard]] Formula anywhere_in_range(const Element& element) const {
    const Enclosure range = bounder_.extended_range(element.id);
    return conjunction({comparison({variable(element.id), Relation::kGreaterEqual, number(range.low)}),
                        comparison({variable(element.id), Relation::kLessEqual, number(range.high)})});
  }

  [[nodiscard]] Formula rounded(const Element& element, Linear sum) const {
    const double error = bounder_.rounding_error(element.id);
    if (error == 0) return equals(element, sum);
    sum.add(variable(element.id), -1);
    return conjunction({comparison({sum, Relation::kLessEqual, number(error)}),
                        comparison({sum, Relation::kGreaterEqual, number(-error)}), anywhere_in_range(element)});
  }

  Formula either(const Element& element, const Atom& test, const Linear& then, const Linear& otherwise) {
    ++kinks_;
    return disjunction({conjunction({comparison(test), equals(element, then)}),
                        conjunction({negation(comparison(test)), equals(element, otherwise)})});
  }

  Formula affine(const Element& element) {
    if (!bounder_.range(element.id).is_bounded()) return anywhere_in_range(element);
    if (element.divisor != 1)
      return rounded(element, used(element.operands[0]).times(1 / Rational::of_binary(element.divisor)));
    // A bias or a scale that has a node of its own is not what makes Z3 slow.
    weights_ += element.operands.size() > 1 ? element.operands.size() : 0;
    if (is_too_large()) return constant(true);
    Linear sum = number(element.constant);
    for (std::size_t i = 0; i < element.operands.size(); ++i)
      sum.add(used(element.operands[i]), Rational::of_binary(element.weights[i]));
    return rounded(element, sum);
  }

  Formula activation(const Element& element) {
    const Enclosure reach = bounder_.range(element.operands[0]);
    if (element.activation->smooth() != nullptr || !reach.is_bounded()) return anywhere_in_range(element);
    const std::span<const LinearPiece> pieces = element.activation->pieces_over(reach);
    kinks_ += pieces.size() - 1;
    std::vector<Formula> cases;
    for (std::size_t i = 0; i < pieces.size(); ++i) {
      const Line line = pieces[i].line;
      Linear value = number(line.offset);
      if (line.slope != 0) value.add(used(element.operands[0]), Rational::of_binary(line.slope));
      std::vector<Formula> parts{equals(element, value)};
      if (i > 0) parts.push_back(comparison({used(element.operands[0]), Relation::kGreater, number(pieces[i].start)}));
      if (i + 1 < pieces.size())
        parts.push_back(comparison({used(element.operands[0]), Relation::kLessEqual, number(pieces[i + 1].start)}));
      cases.push_back(conjunction(std::move(parts)));
    }
    return disjunction(std::move(cases));
  }

  Formula arg_max(const Element& element) {
    const std::span<const ValueId> scores = element.operands;
    kinks_ += scores.size() - 1;
    std::vector<Formula> cases;
    for (std::size_t i = 0; i < scores.size() && !is_too_large(); ++i) {
      std::vector<Formula> parts{equals(element, number(static_cast<double>(i)))};
      for (std::size_t j = 0; j < scores.size(); ++j) {
        if (j != i)
          parts.push_back(
              comparison({used(scores[i]), j < i ? Relation::kGreater : Relation::kGreaterEqual, used(scores[j])}));
      }
      cases.push_back(conjunction(std::move(parts)));
    }
    return disjunction(std::move(cases));
  }

  /// Only values that are defined throughout the box are reached: any other would have left a wanted one unbounded.
  Formula definition(const Element& element) {
    const Enclosure range = bounder_.extended_range(element.id);
    if (range.low == range.high) return equals(element, number(range.low));
    if (const std::optional<ValueId> taken = bounder_.taken_operand(element.id)) return equals(element, used(*taken));
    const auto operand = [&](std::size_t i) { return used(element.operands[i]); };
    switch (element.kind) {
      case Element::Kind::kAffine: return affine(element);
      case Element::Kind::kActivation: return activation(element);
      case Element::Kind::kMin:
        return either(element, {operand(0), Relation::kLess, operand(1)}, operand(0), operand(1));
      case Element::Kind::kMax:
        return either(element, {operand(0), Relation::kGreater, operand(1)}, operand(0), operand(1));
      case Element::Kind::kGreater:
        return either(element, {operand(0), Relation::kGreater, operand(1)}, number(1), number(0));
      case Element::Kind::kSelect: return either(element, {operand(0), Relation::kGreater, {}}, operand(1), operand(2));
      case Element::Kind::kArgMax: return arg_max(element);
      case Element::Kind::kConstant:
      case Element::Kind::kProduct:
      case Element::Kind::kQuotient: break;
    }
    return anywhere_in_range(element);
  }

  const StateBox& box_;
  const std::vector<ValueId>& wanted_;
  std::string prefix_ = unused_prefix();
  Bounder bounder_;
  std::vector<bool> needed_;
  std::size_t weights_ = 0;
  std::size_t kinks_ = 0;
};

}  // namespace

std::optional<Formula> encode_network(const Network& network, const StateBox& box, const Formula& formula) {
  std::vector<ValueId> wanted;
  for (const std::string& name : variables(formula)) wanted.push_back(network.names.at(name));
  NetworkEncoder encoder(network.graph, box, wanted);
  std::optional<std::vector<Formula>> parts = encoder.constraints();
  if (!parts) return std::nullopt;
  parts->push_back(map_atoms(formula, [&](const Atom& atom) {
    const Linear difference = atom.difference();
    Linear sum = Linear::of(difference.constant);
    for (const Term& term : difference.terms)
      sum.add(encoder.variable(network.names.at(term.variable)), term.coefficient);
    return comparison({sum, atom.relation, {}});
  }));
  return conjunction(std::move(*parts));
}

}  // namespace lpcheck
