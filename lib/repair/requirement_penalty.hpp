#pragma once

#include <map>
#include <span>
#include <vector>

#include "lib/bounds/interval_box.hpp"
#include "lib/network/tape.hpp"
#include "lib/repair/differentiable_formula.hpp"
#include "lib/support/random.hpp"

namespace lpcheck {

/// The states at which a requirement fails are those of the box that satisfy the formula.
struct Violation {
  Formula formula;
  IntervalBox box;
  /// If there are any, only the states within `reaches` of one of these count.
  Rows centres;
  std::vector<double> reaches;
  /// If the formula is over another network than the penalty's: one with the same weights in the same places, and with
  /// any further inputs after the states. It must outlive the penalty.
  const Network* twins = nullptr;
};

/// A hinge on the depth by which a network breaks requirements, or keeps them by less than a margin. It is taken at
/// uniform states, visited ones, counterexamples, and states that an attack has moved to where they do most harm.
class RequirementPenalty {
 public:
  /// The network holds the old policy, whose weights start at `first_weight`. It must outlive the penalty.
  RequirementPenalty(const Network& network, std::size_t first_weight, const std::vector<Violation>& violations,
                     const Rows& visited);

  /// Takes these as the states that the policy visits.
  void visit(const Rows& states);
  void add_counterexample(std::size_t requirement, std::vector<double> state);
  /// Makes a requirement weigh more, and widens its margin.
  void tighten(std::size_t requirement);

  /// Moves the old policy's actions at these states just far enough to meet the requirements, so that imitating them
  /// does not pull against the hinge. Choices and responses cannot be moved, so such a step's weight becomes zero.
  void correct_targets(const Rows& states, Rows& actions, std::vector<double>& weights) const;

  /// For the policy's weights.
  void add_gradient(std::span<const double> weights, std::span<double> gradient, Random& random);

 private:
  /// Some inputs, and the box that they may move in.
  struct Probe {
    std::vector<double> state;
    IntervalBox box;
  };
  struct Tapes {
    explicit Tapes(const Network& network);
    Tape<float> training;
    Tape<float> attacking;
  };
  struct Requirement : Violation {
    const Network* network;
    DifferentiableFormula depth;
    double weight;
    double margin;
    Rows visited;
    std::vector<Probe> counterexamples;
    std::vector<Probe> attackers;
    std::size_t uses = 0;

    [[nodiscard]] IntervalBox around(const std::vector<double>& centre) const;
    [[nodiscard]] Probe random_probe(Random& random) const;
    void remember(Probe violating, Random& random);
  };

  void attack(Requirement& requirement, Random& random);
  /// Runs the tape on the states, and leaves in it the gradients of `weight` times each depth above `least`.
  static std::vector<double> differentiate(Tape<float>& tape, const DifferentiableFormula& depth,
                                           std::span<const Probe> probes, double least, double weight);

  std::size_t first_weight_;
  std::vector<Requirement> requirements_;
  std::map<const Network*, Tapes> tapes_;
  std::size_t next_ = 0;
};

}  // namespace lpcheck
