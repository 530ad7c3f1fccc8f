#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "lib/bounds/curves.hpp"
#include "lib/policy/tape.hpp"

namespace lpcheck {

using ValueId = std::uint32_t;

/// A feed-forward network as single real numbers, each computed from earlier ones. Weights are never multiplied
/// together, since that would round: in real arithmetic it is exactly the graph that it came from.
class Circuit {
 public:
  struct Value {
    enum class Kind : std::uint8_t {
      kInput,
      kConstant,
      kAffine,
      kCurve,
      kProduct,
      kChoice,  ///< the third operand if the first is positive, or else the second
    };
    Kind kind = Kind::kInput;
    std::vector<ValueId> operands;
    std::vector<double> weights;
    double constant = 0;
    Curve curve;
  };

  /// One call of add_graph().
  struct Application {
    Graph graph;
    std::vector<ValueId> inputs;
    std::vector<Slot> wanted;
    std::vector<ValueId> results;
  };

  /// The inputs are the first values.
  explicit Circuit(std::size_t inputs = 0) : values_(inputs), inputs_(inputs) {}

  [[nodiscard]] std::size_t inputs() const { return inputs_; }
  [[nodiscard]] const std::vector<Value>& values() const { return values_; }
  [[nodiscard]] const Value& operator[](ValueId id) const { return values_[id]; }
  [[nodiscard]] const std::vector<Application>& applications() const { return applications_; }
  /// The values that the wanted ones depend on, themselves included, in order.
  [[nodiscard]] std::vector<ValueId> ancestry(std::span<const ValueId> wanted) const;

  /// Applies a graph without memory to earlier values, and gives the wanted elements of it. An operator that cannot be
  /// bounded is an InputError.
  std::vector<ValueId> add_graph(const Graph& graph, const std::vector<ValueId>& inputs, std::span<const Slot> wanted);
  ValueId constant(double value) { return add({.kind = Value::Kind::kConstant, .constant = value}); }
  ValueId affine(std::vector<ValueId> operands, std::vector<double> weights, double bias);
  ValueId curve(Curve function, ValueId operand);
  /// The position of the greatest, the first among equals.
  ValueId arg_max(std::span<const ValueId> scores);

 private:
  ValueId add(Value value);
  [[nodiscard]] bool is_constant(ValueId id) const { return values_[id].kind == Value::Kind::kConstant; }
  ValueId sum(ValueId a, ValueId b, double sign);
  ValueId product(ValueId a, ValueId b);
  ValueId extreme(Curve::Kind clamp, ValueId a, ValueId b);
  ValueId elementwise(Operator op, ValueId a, ValueId b);
  std::vector<ValueId> lower(const Graph& graph, const GraphNode& node, const std::vector<std::vector<ValueId>>& nodes);

  std::vector<Value> values_;
  std::size_t inputs_;
  std::vector<Application> applications_;
};

/// A circuit over a robot's states, with names for the values that formulas may mention, the states among them.
struct Network {
  Circuit circuit;
  std::map<std::string, ValueId> names;

  [[nodiscard]] bool is_state(const std::string& name) const { return names.at(name) < circuit.inputs(); }
};

/// Every element of a node.
std::vector<Slot> slots_of(const Graph& graph, NodeId node);

}  // namespace lpcheck
