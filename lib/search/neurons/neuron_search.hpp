#pragma once

#include <optional>
#include <utility>
#include <vector>

#include "lib/search/attack.hpp"
#include "lib/search/case_bounder.hpp"
#include "lib/search/neurons/relaxed_network.hpp"
#include "lib/support/deadline.hpp"

namespace lpcheck {

/// Branch and bound on neurons, for boxes with too many sides to halve. It takes one case at a time, and goes depth
/// first: a linear program finds the point that best meets the case, and the neuron that is furthest from its function
/// there is held to one side of its kink and then to the other. The cases must outlive it.
class NeuronSearch {
 public:
  /// The boxes hold every state at which their cases may hold. The layers are those of the cases' values.
  NeuronSearch(std::shared_ptr<const Layers> layers, const Cases& cases, std::vector<OpenBox> boxes);

  /// Goes on until it has taken about so many multiplications in all.
  void advance(double work, const Deadline& deadline);

  /// Whether it has a proof, or has given up.
  [[nodiscard]] bool is_over() const { return boxes_.empty() || open_leaves_ >= kMostOpenLeaves; }
  [[nodiscard]] bool nowhere() const { return boxes_.empty() && open_leaves_ == 0; }
  /// Some of the points since the last call.
  [[nodiscard]] std::vector<Candidate> take_candidates() { return std::exchange(candidates_, {}); }
  /// Those at which every neuron is on its function, so that the case holds but for rounding.
  [[nodiscard]] std::vector<Candidate> take_solutions() { return std::exchange(solutions_, {}); }

 private:
  static constexpr std::size_t kMostOpenLeaves = 8;
  static constexpr std::size_t kConflictsOfFirstRun = 16;
  /// Neurons by number, in ascending order.
  using Culprits = std::vector<std::size_t>;
  /// Neurons in ascending order, each with a part of its range. The case cannot hold with all of them in their parts.
  using Nogood = std::vector<std::pair<std::size_t, Enclosure>>;
  struct Split {
    std::size_t neuron = 0;
    Enclosure whole;
    Enclosure second_half;
    /// Set once the first half is closed.
    std::optional<Culprits> of_first_half;
  };

  void start_case();
  void visit();
  [[nodiscard]] Candidate state() const;
  [[nodiscard]] double input_of(const RelaxedNetwork::Neuron& neuron) const;
  [[nodiscard]] std::optional<std::size_t> neuron_to_split() const;
  void split(std::size_t neuron, double input);
  void learn(const Culprits& culprits);
  bool follow_nogoods();
  void blame(const Culprits& culprits);
  void hold(std::size_t neuron, Enclosure part);
  [[nodiscard]] Culprits culprits_of_conflict() const;
  void backtrack(Culprits culprits);
  void restart();

  const Cases& cases_;
  Bounder bounder_;
  /// The last case of the last box is in hand.
  std::vector<OpenBox> boxes_;
  std::optional<RelaxedNetwork> network_;
  std::optional<Simplex> simplex_;
  std::vector<Split> splits_;
  std::vector<Nogood> nogoods_;
  /// By constraint.
  std::vector<std::optional<std::size_t>> owners_;
  // By neuron: the part of its range that it is held to, and how often it has been a culprit of late.
  std::vector<Enclosure> parts_;
  std::vector<double> activities_;
  std::size_t conflicts_ = 0;
  std::size_t conflicts_before_restart_ = 0;

  std::vector<Candidate> candidates_;
  std::vector<Candidate> solutions_;
  std::size_t open_leaves_ = 0;
  double work_ = 0;
};

}  // namespace lpcheck
