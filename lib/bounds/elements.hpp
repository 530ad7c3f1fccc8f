#pragma once

#include <array>
#include <deque>
#include <span>
#include <vector>

#include "lib/network/graph.hpp"

namespace lpcheck {

/// How a graph computes one of its values from earlier ones, as its node's row of the operator table says.
struct Element {
  enum class Kind : std::uint8_t {
    kConstant,
    kAffine,  ///< any linear map, sum or difference, and a product or quotient with a constant
    kActivation,
    kProduct,
    kQuotient,
    kMin,
    kMax,
    kGreater,
    kSelect,
    kArgMax,
  };

  ValueId id = 0;
  Kind kind = Kind::kConstant;
  std::span<const ValueId> operands;
  std::span<const double> weights;  ///< if it is affine, one for each operand
  double constant = 0;
  /// Unless this is 1, the element is its one operand divided by it, and its weight is only the nearest double.
  double divisor = 1;
  const Activation* activation = nullptr;
  /// How far a runtime may be from what the rest describes.
  Rounding rounding;
  bool is_row = false;  ///< of a linear map
};

/// A walk over a graph by single elements, for the passes that ask about a few values rather than whole nodes. Weights
/// stay in the graph, which must outlive it and not change.
class Elements {
 public:
  /// It is an InputError if the wanted values depend on an operator that cannot be bounded.
  Elements(const Graph& graph, std::span<const ValueId> wanted, Arithmetic arithmetic = Arithmetic::kRuntime);
  Elements(const Elements&) = delete;
  Elements& operator=(const Elements&) = delete;

  /// The wanted values and all that they depend on but the inputs, in the order of their numbers.
  [[nodiscard]] std::span<const Element> in_order() const { return elements_; }

 private:
  class NodeReader;
  struct FewOperands {
    std::array<ValueId, 3> operands;
    std::array<double, 2> weights;
  };

  std::vector<Element> elements_;
  // What the elements point to, where the graph has no such list. A deque never moves its items.
  std::deque<FewOperands> few_operands_;
  std::deque<std::vector<ValueId>> scattered_operands_;
  std::deque<std::vector<double>> unit_weights_;
  std::deque<Activation> activations_;
};

/// Throws the InputError now that any bounds on these values would.
inline void require_boundable(const Graph& graph, std::span<const ValueId> values) {
  const Elements walked(graph, values);
}

}  // namespace lpcheck
