#pragma once

#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "lib/network/tape.hpp"
#include "lib/policy/policy.hpp"

/// What a policy would have done on recorded states, had some of its neurons been silent.
namespace lpcheck {

/// A policy cut in two at its interpreted layer. The front sees neither the neurons nor the memory, so it is the same
/// whichever neurons are silenced. The back takes its values, and for each neuron whether it is held and at what.
class SplitPolicy {
 public:
  /// `observation` is the node of `observer` that feeds the policy. The observer's inputs are the states.
  SplitPolicy(const Policy& policy, const Graph& observer, NodeId observation);

  [[nodiscard]] std::size_t neurons() const { return neurons_; }
  [[nodiscard]] std::size_t outputs() const { return back_.width(action_); }

 private:
  friend class SilencedCopies;

  /// Where one linear map is all that reads the neurons, the front computes it too. Holding a neuron then adds a
  /// multiple of its weights to that, which spares each copy the whole product.
  struct Readout {
    NodeId responses = 0;    ///< of the front
    std::size_t offset = 0;  ///< among what is handed over
    std::size_t width = 0;
    std::vector<double> weights;  ///< by neuron, then output
  };

  void build_back(const Policy& policy, const std::vector<bool>& in_back, const std::vector<NodeId>& handed_over);

  std::size_t neurons_;
  Graph front_;
  NodeId handed_over_ = 0;
  std::optional<Readout> readout_;
  /// Its input is what the front hands over and, without a readout, a flag for each neuron, a value for each, and a
  /// zero.
  Graph back_;
  NodeId action_ = 0;
  std::vector<Slot> responses_;
};

/// Whether the action follows from the interpreted layer's responses alone, whatever the input and the memory.
bool responses_decide_action(const Policy& policy);

/// The intact policy and a copy for each set of silenced neurons, all fed the same states. The copies are one batch, so
/// a step costs one pass through the front and one through the back for each. The split policy must outlive it.
class SilencedCopies {
 public:
  using Columns = std::span<const std::vector<double>>;

  SilencedCopies(const SplitPolicy& policy, const std::vector<std::vector<Silenced>>& sets);

  /// Replaces a neuron's response in the intact policy, and in every copy that does not silence it.
  void impose(std::size_t neuron, double response);
  /// The steps to come, as a column for each state. They must outlive those steps. Where the responses decide the
  /// action and all are imposed, there need be none.
  void load(Columns states, std::size_t rows);
  void step(std::size_t row);

  /// Of the intact policy.
  [[nodiscard]] double response(std::size_t neuron);
  [[nodiscard]] std::vector<double> intact_output() { return output_of_lane(0); }
  [[nodiscard]] std::vector<double> silenced_output(std::size_t set) { return output_of_lane(set + 1); }
  /// For each output, the intact policy's value and then each copy's.
  [[nodiscard]] std::span<const double> outputs() { return back_.values(policy_.action_); }

  /// Of all copies. Zeros start an episode.
  [[nodiscard]] std::span<double> memory() { return back_.values(Graph::kMemoryNode); }
  /// Gives every copy the intact policy's memory, so that the next step shows the effect of that step alone.
  void share_intact_memory();

 private:
  [[nodiscard]] double value(Slot slot, std::size_t lane) {
    return back_.values(slot.node)[slot.index * lanes_ + lane];
  }
  [[nodiscard]] std::vector<double> output_of_lane(std::size_t lane);
  void hold(std::size_t neuron, std::size_t lane, double at);
  void run_front(std::size_t first_row);
  void move_readout();

  const SplitPolicy& policy_;
  std::size_t lanes_;
  AnyTape front_;
  Tape<double> back_;
  /// At this step. With a readout, the responses follow what is handed over.
  std::vector<double> from_front_;
  /// With a readout: each silenced neuron with its lane, and the responses that are imposed.
  std::vector<std::pair<std::size_t, Silenced>> held_;
  std::vector<std::optional<double>> imposed_;
  std::vector<bool> is_silenced_;  ///< by neuron, then lane
  Columns states_;
  std::size_t rows_ = 0;
  /// The first of the rows whose values the front holds.
  std::optional<std::size_t> front_row_;
};

}  // namespace lpcheck
