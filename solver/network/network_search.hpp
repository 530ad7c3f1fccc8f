#pragma once

#include <functional>
#include <optional>
#include <span>

#include "lib/search/attack.hpp"
#include "lib/search/samples.hpp"
#include "solver/z3/question.hpp"
#include "solver/z3/solver.hpp"

namespace lpcheck {

struct SearchResult : Answer {
  /// If the verdict is unknown, boxes that together hold every state that is sought.
  std::vector<IntervalBox> undecided;
  /// And why.
  Stop stop = Stop::kTimeout;
};

/// Whether a flat formula has many alternatives, which all bound some state. A search takes those one at a time.
bool has_many_boxes(const Formula& flat, const Network& network);

/// Looks for states of a box at which a network does something, or proves that there are none. A witness has been
/// replayed through the network with outward-rounded intervals, and by the plain evaluator; a state that this cannot
/// confirm gives unknown. So a witness holds of the exact values, and a proof of every rounding that the graph allows.
/// Its arguments must outlive it.
class NetworkSearch {
 public:
  /// How long a search may go on.
  enum class Effort : std::uint8_t {
    kBrief,     ///< a few thousand boxes, and no Z3
    kThorough,  ///< a million boxes, and Z3
    kUnlimited,
  };

  /// Each search first tries `starts`, such as recorded states, exactly as they are and even if its deadline has
  /// passed. They give a value to every state; those outside the box are passed over.
  NetworkSearch(const Network& network, const StateBox& box, const Samples& samples, std::span<const Point> starts = {})
      : network_(network), box_(box), samples_(&samples), starts_(starts) {}
  /// Without samples, which take longer to draw than most claims do to decide. Attacks set out from these states.
  NetworkSearch(const Network& network, const StateBox& box, std::vector<Candidate> attack_starts)
      : network_(network), box_(box), attack_starts_(std::move(attack_starts)) {}

  [[nodiscard]] SearchResult find(const Formula& formula, Effort effort, const Deadline& deadline) const;
  /// For the event that the samples were drawn with.
  [[nodiscard]] Answer find(const Event& event, Effort effort, const Deadline& deadline) const;
  /// Up to `count` different witnesses from among the samples.
  [[nodiscard]] std::vector<Point> sampled_witnesses(const Formula& formula, std::size_t count,
                                                     const Deadline& deadline = Deadline::never()) const;
  /// Given one witness, another that is clear of the formula's edges and of the box's, if there is room for one.
  [[nodiscard]] Point well_inside(const Formula& formula, const Point& witness, const Deadline& deadline) const;
  [[nodiscard]] std::optional<Point> witness_near(const Formula& formula, std::size_t sample) const;

  /// Whether the state is in the box, and the formula or event is proved to hold at it.
  [[nodiscard]] bool replays(const Formula& formula, const Point& state) const;
  [[nodiscard]] bool replays(const Event& event, const Point& state) const;
  /// The named value at a state, to within rounding.
  [[nodiscard]] double value_at(const std::string& name, const Point& state) const;

 private:
  using Replay = std::function<bool(const Point& state)>;

  [[nodiscard]] bool replays(const Event& event, const Point& state, Bounder& bounder) const;
  [[nodiscard]] std::optional<Point> confirmed_start(const Event& event, const Replay& replay) const;
  [[nodiscard]] std::vector<Point> confirmed(const Bits& suggested, const Replay& replay, std::size_t count,
                                             const Deadline& deadline) const;
  template <typename Search>
  [[nodiscard]] Answer take_turns(Search& search, const StateBox& box, const Formula& rest, const Replay& replay,
                                  Effort effort, const Deadline& deadline) const;
  template <typename Search>
  [[nodiscard]] SearchResult conclude(Search& search, const StateBox& box, const Formula& formula, Effort effort,
                                      const Deadline& deadline) const;
  [[nodiscard]] std::optional<SearchResult> find_in_each_box(const Formula& formula, Effort effort,
                                                             const Deadline& deadline) const;
  [[nodiscard]] SearchResult find_in_real_arithmetic(const Formula& formula, Effort effort,
                                                     const Deadline& deadline) const;
  [[nodiscard]] Answer ask_z3(const StateBox& box, const Formula& formula, double seconds) const;

  const Network& network_;
  const StateBox& box_;
  const Samples* samples_ = nullptr;
  std::vector<Candidate> attack_starts_;
  std::span<const Point> starts_;
};

}  // namespace lpcheck
