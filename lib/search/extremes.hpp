#pragma once

#include <optional>

#include "lib/bounds/state_box.hpp"
#include "lib/search/event.hpp"
#include "lib/support/deadline.hpp"

namespace lpcheck {

/// Proves bounds on a graph's values over the states of a box at which an event happens. Each end is tightened, best
/// first, until it is within 0.5% of the value's range of one that is attained, or a fixed amount of work is
/// spent. Its arguments must outlive it.
class ExtremeFinder {
 public:
  /// `values` lists all that will be asked about.
  ExtremeFinder(const Graph& graph, const StateBox& box, const Event& event, std::vector<ValueId> values);

  /// Nothing if the event is proved not to happen. `seen` spans values known to be attained, which only saves time.
  /// The bounds found for a state narrow the box for later questions.
  std::optional<Enclosure> range(ValueId value, std::optional<Enclosure> seen, const Deadline& deadline);

 private:
  struct Candidate {
    double peak;
    std::uint64_t order;
    IntervalBox part;
    std::optional<std::size_t> side;
    bool operator<(const Candidate& other) const { return std::pair(peak, other.order) < std::pair(other.peak, order); }
  };

  std::optional<double> greatest(Weighted goal, double attained, double tolerance, const Deadline& deadline);
  std::optional<Candidate> assess(IntervalBox part, Weighted goal, double& attained);

  const StateBox& box_;
  const Event& event_;
  Bounder bounder_;
  IntervalBox narrowed_;
  std::uint64_t assessed_ = 0;
};

}  // namespace lpcheck
