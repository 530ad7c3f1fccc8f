#pragma once

#include <utility>
#include <vector>

#include "lib/search/attack.hpp"
#include "lib/search/case_bounder.hpp"
#include "lib/search/neurons/neuron_search.hpp"
#include "lib/support/pool.hpp"

namespace lpcheck {

/// Branch and bound for one question: whether some state of a box satisfies some case. It halves the most promising
/// boxes first, and attacks from the best states that it has seen. Where a box has many sides, it also branches on
/// neurons. It goes in rounds, on all cores; unless a deadline cuts one short, they do not depend on the number of
/// threads. The graph and the cases must outlive it.
class CaseSearch {
 public:
  /// The first attack sets out from `starts`, such as recorded states, which lie in the box.
  CaseSearch(const Graph& graph, const Cases& cases, const IntervalBox& box, std::vector<Candidate> starts,
             const Deadline& deadline);

  void refine(const Deadline& deadline);

  /// Whether there is nothing left to halve, and whatever is undecided has been attacked.
  [[nodiscard]] bool exhausted() const { return open_.empty() && (!is_stuck() || attacks_made_ > 0); }
  /// Whether some box is undecided and too narrow to halve, so that halving alone will give no proof.
  [[nodiscard]] bool is_stuck() const { return !stuck_.empty(); }
  /// Whether a runtime's rounding leaves a case open at a single state, so that no halving will give a proof.
  [[nodiscard]] bool is_blocked() const { return is_blocked_; }
  /// Whether it is proved that no case holds at any state.
  [[nodiscard]] bool nowhere() const { return exhausted() && !is_stuck(); }
  [[nodiscard]] std::uint64_t boxes() const { return boxes_; }
  /// A few states found since the last call, at which a case seems to hold.
  [[nodiscard]] std::vector<IntervalBox> take_states() { return std::exchange(states_, {}); }
  /// Together they hold every state at which a case may hold.
  [[nodiscard]] std::vector<IntervalBox> undecided() &&;

 private:
  struct Explored {
    std::vector<OpenBox> open;
    std::vector<Candidate> candidates;
    std::uint64_t boxes = 0;
  };

  [[nodiscard]] Explored explore(OpenBox start, const Deadline& deadline);
  void absorb(Explored&& explored);
  void consider(std::vector<Candidate> candidates);
  void attack(const Deadline& deadline);
  void test_rounding_at(std::span<const double> state);
  [[nodiscard]] double work_for_neurons() const;
  void absorb_neurons();
  void choose_order();
  [[nodiscard]] auto order() const {
    return [easiest_first = easiest_first_](const OpenBox& a, const OpenBox& b) {
      return easiest_first ? a.promise > b.promise : a.promise < b.promise;
    };
  }

  const Graph& graph_;
  const Cases& cases_;
  IntervalBox box_;
  std::shared_ptr<const Layers> layers_;
  Pool<CaseBounder> bounders_;
  Pool<Attack> attacks_;
  std::size_t halvings_in_a_task_ = 1;

  /// A heap.
  std::vector<OpenBox> open_;
  /// While memory is full, the boxes that are nearest to being closed go first.
  bool easiest_first_ = false;
  std::vector<IntervalBox> stuck_;
  bool is_blocked_ = false;
  std::uint64_t boxes_ = 0;

  /// Over the whole box, for as long as it may still succeed.
  std::optional<NeuronSearch> neurons_;

  /// The best states that no attack has set out from yet.
  std::vector<Candidate> starts_;
  std::uint64_t attacks_made_ = 0;
  std::uint64_t boxes_before_attack_ = 0;
  double best_margin_ = -kInfinity;
  std::vector<IntervalBox> states_;
};

}  // namespace lpcheck
