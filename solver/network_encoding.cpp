#include "solver/network_encoding.hpp"

#include <fmt/core.h>

#include "lib/bounds/bounder.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostEncodedWeights = 2000;
constexpr std::size_t kMostEncodedKinks = 48;

class NetworkEncoder {
 public:
  NetworkEncoder(const Circuit& circuit, const StateBox& box, const std::vector<ValueId>& wanted)
      : circuit_(circuit), box_(box), bounder_(circuit, wanted), needed_(circuit.values().size()) {
    bounder_.bound(box.cell());
    for (const ValueId id : wanted) needed_[id] = true;
  }

  [[nodiscard]] Linear variable(ValueId id) const {
    return Linear::of(id < circuit_.inputs() ? box_.names()[id] : fmt::format("{}{}", prefix_, id));
  }

  std::optional<std::vector<Formula>> constraints() {
    std::vector<Formula> all{box_.exact().to_formula(box_.names())};
    for (auto id = static_cast<ValueId>(needed_.size()); id-- > circuit_.inputs();) {
      if (!needed_[id]) continue;
      if (!bounder_.range(id).is_bounded()) return std::nullopt;
      all.push_back(definition(id));
      if (weights_ > kMostEncodedWeights || kinks_ > kMostEncodedKinks) return std::nullopt;
    }
    return all;
  }

 private:
  static Linear number(double value) { return Linear::of(Rational::of_binary(value)); }

  /// Longer than any state's name, so that no value is mistaken for a state.
  [[nodiscard]] std::string unused_prefix() const {
    std::size_t longest = 0;
    for (const std::string& name : box_.names()) longest = std::max(longest, name.size());
    return std::string(longest + 1, 'v');
  }

  Linear operand(ValueId id, std::size_t i) {
    needed_[circuit_[id].operands[i]] = true;
    return variable(circuit_[id].operands[i]);
  }

  Formula definition(ValueId id) {
    using Kind = Circuit::Value::Kind;
    const Circuit::Value& value = circuit_[id];
    const auto equals = [&](const Linear& other) { return comparison({variable(id), Relation::kEqual, other}); };
    const auto either = [&](const Atom& test, const Linear& then, const Linear& otherwise) {
      const Enclosure tested = bounder_.range(value.operands[0]);
      const double level = test.right.constant.to_double();
      kinks_ += tested.low < level && level < tested.high ? 1 : 0;
      return disjunction({conjunction({comparison(test), equals(then)}),
                          conjunction({negation(comparison(test)), equals(otherwise)})});
    };
    if (value.kind == Kind::kConstant || value.kind == Kind::kAffine) {
      Linear sum = number(value.constant);
      for (std::size_t i = 0; i < value.operands.size(); ++i)
        sum.add(operand(id, i), Rational::of_binary(value.weights[i]));
      weights_ += value.operands.size();
      return equals(sum);
    }
    if (value.kind == Kind::kChoice)
      return either({operand(id, 0), Relation::kGreater, {}}, operand(id, 2), operand(id, 1));
    if (value.kind == Kind::kCurve && value.curve.is_clamp()) {
      const Relation passes = value.curve.kind == Curve::Kind::kAtLeast ? Relation::kGreater : Relation::kLess;
      return either({operand(id, 0), passes, number(value.curve.limit)}, operand(id, 0), number(value.curve.limit));
    }
    return conjunction({comparison({variable(id), Relation::kGreaterEqual, number(bounder_.range(id).low)}),
                        comparison({variable(id), Relation::kLessEqual, number(bounder_.range(id).high)})});
  }

  const Circuit& circuit_;
  const StateBox& box_;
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
  NetworkEncoder encoder(network.circuit, box, wanted);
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
