#pragma once

#include "lib/reach/flowpipe.hpp"
#include "lib/reach/refutation/witness.hpp"

namespace lpcheck::reach {

/// How far a search has come.
struct Progress {
  /// Of the box of starts, by volume.
  double proved_share = 0;
  /// Until when every trajectory was followed, and none broke an `always`.
  double reached = 0;
  std::size_t pieces = 0;
  std::size_t simulations = 0;
};

struct Settings {
  /// When it says so, the search gives what is known.
  StopTest must_stop = [] { return false; };
  /// Called often, on the caller's thread.
  std::function<void(const Progress&)> on_progress = [](const Progress&) {};
  bool wants_picture = false;
};

/// What happens to the property's shown names.
struct Picture {
  /// Together they hold every trajectory from a proved start, up to where an `eventually` is met. If no start is
  /// proved, one holds all trajectories for as long as it goes.
  std::vector<Tube> tubes;
  /// With an invariant: what holds them from the tubes' end on.
  IntervalBox ever_after;
  std::vector<Trajectory> samples;
};

/// With neither a proof nor a counterexample, the answer is unknown.
struct Decision {
  bool is_proved = false;
  std::optional<Counterexample> counterexample;
  Progress progress;
  /// If it is unknown: what the last set met, and whether it was stopped or saw no way forward.
  Ending obstacle = Ending::kStopped;
  bool was_stopped = false;
  /// For a window without end: the box of states that every trajectory comes back to.
  std::optional<IntervalBox> invariant;
  Picture picture;
};

/// Takes turns between looking for a counterexample and for a proof, with twice the work each round. It is an
/// InputError if the controller cannot be bounded.
Decision decide(const ClosedLoop& loop, const Property& property, const Settings& settings = {});

/// What a few simulations reach of each shown value, up to the window's end. It proves nothing.
IntervalBox simulated_ranges(const ClosedLoop& loop, const Property& property);

}  // namespace lpcheck::reach
