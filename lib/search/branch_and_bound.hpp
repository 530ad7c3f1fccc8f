#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "lib/bounds/state_box.hpp"
#include "lib/search/event.hpp"
#include "lib/support/deadline.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {

struct BranchingOptions {
  /// Tries the middle of each part as a state at which the event happens.
  bool find_states = false;
  /// Keeps the parts in which it happens throughout, and aims at more of those rather than at the best bracket.
  bool keep_boxes = false;
  /// Once the undecided parts fill this, each is refined depth first, and only its bracket is kept.
  std::size_t memory_bytes = std::size_t{192} << 20U;
};

/// Branch and bound: halves the parts of a box in which an event is undecided, those with most undecided volume first.
/// It goes in rounds, on all cores. Unless a deadline cuts one short, they do not depend on the number of threads.
/// Its arguments must outlive it.
class BranchAndBound {
 public:
  BranchAndBound(const Graph& graph, const StateBox& box, const Event& event, BranchingOptions options = {});

  /// Whether there is nothing left to halve.
  [[nodiscard]] bool exhausted() const { return undecided_.empty(); }
  void refine(const Deadline& deadline);

  /// Proved bounds on the share of the box in which the event happens.
  [[nodiscard]] Enclosure share() const;
  /// Whether some part that it no longer halves may hold the event, so that it will never prove that none does.
  [[nodiscard]] bool is_stuck() const { return settled_.possible; }
  /// It does not tell rounding from the other reasons to be stuck.
  [[nodiscard]] static bool is_blocked() { return false; }
  /// Whether it is proved to happen at no state at all, which is more than a share of zero.
  [[nodiscard]] bool nowhere() const { return exhausted() && !settled_.possible; }
  [[nodiscard]] std::uint64_t boxes() const { return settled_.boxes; }
  /// A few states found since the last call.
  [[nodiscard]] std::vector<IntervalBox> take_states() { return std::exchange(settled_.states, {}); }
  [[nodiscard]] const std::vector<IntervalBox>& proved_boxes() const { return settled_.proved; }

 private:
  /// Shares of the box in units of 2^-61, so that their sums are exact in any order.
  struct Mass {
    std::uint64_t least = 0;
    std::uint64_t most = 0;
    void add(const Mass& other) {
      least += other.least;
      most += other.most;
    }
  };
  struct Part {
    IntervalBox sides;
    Phases phases;
    std::vector<SettledPart> settled;
    Mass mass;
    /// About the share of the whole box that is undecided within it.
    double priority = 0;
    /// Nothing if it needs no halving, or can take none.
    std::optional<std::size_t> side;
    bool possible = true;
  };
  struct Findings {
    Mass mass;
    bool possible = false;
    std::uint64_t boxes = 0;
    std::vector<IntervalBox> states;
    std::vector<IntervalBox> proved;
  };
  class Worker;

  void absorb(Findings&& findings);
  [[nodiscard]] bool is_memory_full() const;

  std::shared_ptr<const Layers> layers_;
  Pool<Bounder> bounders_;
  const StateBox& box_;
  const Event& event_;
  BranchingOptions options_;
  std::size_t parts_in_a_task_ = 1;
  std::vector<Part> undecided_;
  Findings settled_;
  /// Set once memory is full: the priority down to which each part has been refined.
  std::optional<double> depth_first_priority_;
  /// By how much each round lowers that, and how many boxes the last one bounded.
  double depth_first_step_ = 4;
  std::uint64_t boxes_in_last_round_ = 0;
};

}  // namespace lpcheck
