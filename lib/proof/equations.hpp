#pragma once

#include <deque>
#include <vector>

#include "lib/network/graph.hpp"
#include "lib/proof/function.hpp"

namespace lpcheck::proof {

/// A weighted sum of a graph's values.
struct Sum {
  /// Weights for consecutive values, so that a row of a matrix is one run.
  struct Run {
    ValueId first = 0;
    std::vector<double> weights;
  };

  std::vector<Run> runs;
  double constant = 0;
  /// Whether the weights are only the doubles nearest to those that are meant.
  bool is_rounded = false;

  void add(ValueId value, double weight);
};

/// One value of a graph: the argument, or a function of it, plus the added value if there is one. A
/// runtime's value may differ from that by its rounding.
struct Equation {
  ValueId value = 0;
  Sum argument;
  const Function* function = nullptr;
  std::optional<ValueId> added;
  Rounding rounding;
};

/// The part of a graph that some values depend on, read straight from its nodes.
class Equations {
 public:
  /// It is an InputError, which names the operator, if the values depend on one that the checker does not know.
  Equations(const Graph& graph, std::span<const ValueId> wanted);
  Equations(const Equations&) = delete;
  Equations& operator=(const Equations&) = delete;

  [[nodiscard]] std::span<const Equation> in_order() const { return equations_; }
  [[nodiscard]] std::size_t value_count() const { return value_count_; }
  /// The values that have a function, in order. A proof's slopes number them so.
  [[nodiscard]] std::span<const ValueId> activations() const { return activations_; }

 private:
  Equation read(const Graph& graph, ValueId value);

  std::size_t value_count_;
  std::vector<Equation> equations_;
  std::vector<ValueId> activations_;
  /// A deque never moves its items.
  std::deque<Function> functions_;
};

}  // namespace lpcheck::proof
