#pragma once

#include <span>
#include <vector>

#include "lib/logic/and_or_tree.hpp"
#include "lib/network/outputs.hpp"

namespace lpcheck {

/// How deeply a network's outputs at a state satisfy a formula, such as the negation of a requirement. It is positive
/// where the formula holds, and has a gradient to follow: `and` takes the least depth of its parts, and `or` the
/// greatest. A comparison of states alone, which no training can change, is infinitely true or false.
///
/// Depths are in units of how much the compared value varies, so one margin suits actions of any size.
class DifferentiableFormula {
 public:
  /// The outputs' variation is taken at `typical_states`.
  DifferentiableFormula(const Network& network, const Formula& formula, const Rows& typical_states);

  /// An output's position in outputs(), and the derivative of the depth by it.
  using Slope = std::pair<std::size_t, double>;
  struct Depth {
    double value = 0;
    std::span<const Slope> slopes;
  };

  /// The elements that it reads. For a clipped action that is its value before clipping, and for a choice the scores.
  [[nodiscard]] const std::vector<Slot>& outputs() const { return outputs_; }
  /// The name of the action or response behind each. It is empty for a score.
  [[nodiscard]] const std::vector<std::string>& output_names() const { return names_; }
  [[nodiscard]] Depth at(std::span<const double> state, std::span<const double> outputs) const;

 private:
  /// It holds where this sum is above zero.
  struct Comparison {
    double constant = 0;
    std::vector<Slope> state_terms;
    std::vector<Slope> output_terms;
    /// For each output term, what its value is clipped to.
    std::vector<Enclosure> limits;

    void normalise(const Rows& typical_outputs);
    [[nodiscard]] double at(std::span<const double> state, std::span<const double> outputs) const;
  };
  using Tree = AndOrTree<Comparison>;

  Tree compile(const Network& network, const Atom& atom);
  Tree compile_sum(const Network& network, const Linear& positive, bool is_strict);
  Tree compile_choice(const Graph& graph, const std::vector<Slot>& slots, const Atom& atom, const std::string& name);
  std::size_t output_at(Slot slot, const std::string& name);

  std::vector<Slot> outputs_;
  std::vector<std::string> names_;
  Tree root_;
};

}  // namespace lpcheck
