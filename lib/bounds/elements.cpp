#include "lib/bounds/elements.hpp"

#include "lib/support/error.hpp"

namespace lpcheck {

/// Describes the elements of one node.
class Elements::NodeReader {
 public:
  NodeReader(Elements& owner, const Graph& graph, const GraphNode& node)
      : owner_(owner), graph_(graph), node_(node), row_(operator_info(node.op)) {}

  Element read(std::uint32_t i) {
    using Kind = Element::Kind;
    switch (row_.semantics) {
      case Semantics::kConstant: return {.constant = graph_.weights()[node_.weights + i]};
      case Semantics::kLinear: return linear(i);
      case Semantics::kScatter: return scattered(i);
      case Semantics::kSum: return sum(operand(0, i), operand(1, i), 1);
      case Semantics::kDifference: return sum(operand(0, i), operand(1, i), -1);
      case Semantics::kActivation: return activated(row_, operand(0, i));
      case Semantics::kProduct: return product(operand(0, i), operand(1, i));
      case Semantics::kQuotient: return quotient(operand(0, i), operand(1, i));
      case Semantics::kMin: return of(Kind::kMin, {operand(0, i), operand(1, i)});
      case Semantics::kMax: return of(Kind::kMax, {operand(0, i), operand(1, i)});
      case Semantics::kGreater: return of(Kind::kGreater, {operand(0, i), operand(1, i)});
      case Semantics::kSelect: return of(Kind::kSelect, {operand(0, i), operand(1, i), operand(2, i)});
      case Semantics::kArgMax: return {.kind = Kind::kArgMax, .operands = graph_.values_of(node_.operands[0])};
      case Semantics::kInput:  // these two compute no value of their own
      case Semantics::kCopy:
      case Semantics::kOpaque: break;
    }
    refuse("it has an operator ({}) that cannot be bounded over a box of states", row_.name);
  }

 private:
  [[nodiscard]] ValueId operand(std::size_t which, std::uint32_t i) const {
    return graph_.value_of({node_.operands[which], i});
  }

  /// An infinite constant stays an operand, since the bounds treat those apart.
  [[nodiscard]] std::optional<double> finite_constant(ValueId value) const {
    const Slot slot = graph_.slot_of(value);
    const GraphNode& source = graph_.nodes()[slot.node];
    if (source.op != Operator::kParameter) return std::nullopt;
    const double constant = graph_.weights()[source.weights + slot.index];
    return Enclosure::at(constant).is_bounded() ? std::optional(constant) : std::nullopt;
  }

  Element of(Element::Kind kind, std::initializer_list<ValueId> operands, std::initializer_list<double> weights = {},
             double constant = 0) {
    FewOperands& stored = owner_.few_operands_.emplace_back();
    std::ranges::copy(operands, stored.operands.begin());
    std::ranges::copy(weights, stored.weights.begin());
    return {0, kind, std::span(stored.operands).first(operands.size()), std::span(stored.weights).first(weights.size()),
            constant};
  }

  [[nodiscard]] Element linear(std::uint32_t i) const {
    const std::span<const ValueId> inputs = graph_.values_of(node_.operands[0]);
    const std::span<const double> weights = graph_.weights().subspan(node_.weights);
    return {0, Element::Kind::kAffine, inputs, weights.subspan(i * inputs.size(), inputs.size()),
            weights[inputs.size() * node_.width + i]};
  }

  Element scattered(std::uint32_t i) {
    if (!first_scattered_) {
      first_scattered_ = owner_.scattered_operands_.size();
      owner_.scattered_operands_.resize(*first_scattered_ + node_.width);
      for (std::uint32_t from = 0; from < node_.indices.size(); ++from)
        owner_.scattered_operands_[*first_scattered_ + node_.indices[from]].push_back(operand(0, from));
      owner_.unit_weights_.emplace_back(node_.indices.size(), 1.0);
    }
    const std::vector<ValueId>& terms = owner_.scattered_operands_[*first_scattered_ + i];
    return {0, Element::Kind::kAffine, terms, std::span(owner_.unit_weights_.back()).first(terms.size())};
  }

  Element sum(ValueId a, ValueId b, double sign) {
    if (const auto constant = finite_constant(b)) return of(Element::Kind::kAffine, {a}, {1}, sign * *constant);
    if (const auto constant = finite_constant(a)) return of(Element::Kind::kAffine, {b}, {sign}, *constant);
    return of(Element::Kind::kAffine, {a, b}, {1, sign});
  }

  Element activated(const OperatorInfo& row, ValueId x) {
    if (activation_ == nullptr) {
      const std::span<const double> weights = graph_.weights();
      activation_ =
          &owner_.activations_.emplace_back(row.activation(weights.subspan(std::min(node_.weights, weights.size()))));
    }
    Element element = of(Element::Kind::kActivation, {x});
    element.activation = activation_;
    return element;
  }

  Element product(ValueId a, ValueId b) {
    if (const auto constant = finite_constant(b)) return of(Element::Kind::kAffine, {a}, {*constant});
    if (const auto constant = finite_constant(a)) return of(Element::Kind::kAffine, {b}, {*constant});
    return a == b ? activated(operator_info(Operator::kSquare), a) : of(Element::Kind::kProduct, {a, b});
  }

  Element quotient(ValueId a, ValueId b) {
    const std::optional<double> divisor = finite_constant(b);
    if (!divisor || !Enclosure::at(1 / *divisor).is_bounded()) return of(Element::Kind::kQuotient, {a, b});
    Element element = of(Element::Kind::kAffine, {a}, {1 / *divisor});
    element.divisor = *divisor;
    return element;
  }

  Elements& owner_;
  const Graph& graph_;
  const GraphNode& node_;
  const OperatorInfo& row_;
  // Made once for all elements of the node.
  const Activation* activation_ = nullptr;
  std::optional<std::size_t> first_scattered_;
};

Elements::Elements(const Graph& graph, std::span<const ValueId> wanted, Arithmetic arithmetic) {
  std::vector<bool> needed(graph.value_count());
  for (const ValueId value : wanted) needed.at(value) = true;
  for (auto id = static_cast<NodeId>(graph.nodes().size() - 1); id != Graph::kInputNode; --id) {
    const GraphNode& node = graph.nodes()[id];
    if (operator_info(node.op).semantics == Semantics::kCopy) continue;
    NodeReader reader(*this, graph, node);
    const std::span<const ValueId> values = graph.values_of(id);
    std::span<const ValueId> marked;
    for (auto i = static_cast<std::uint32_t>(values.size()); i-- > 0;) {
      if (!needed[values[i]]) continue;
      Element& element = elements_.emplace_back(reader.read(i));
      element.id = values[i];
      element.is_row = node.op == Operator::kLinear;
      if (arithmetic == Arithmetic::kRuntime) element.rounding = rounding_of(graph, {id, i});
      // The rows of a linear map all have the same operands.
      if (element.operands.data() == marked.data()) continue;
      marked = element.operands;
      for (const ValueId operand : marked) needed[operand] = true;
    }
  }
  std::ranges::reverse(elements_);
}

}  // namespace lpcheck
