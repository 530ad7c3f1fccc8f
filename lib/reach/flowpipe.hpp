#pragma once

#include <functional>
#include <optional>

#include "lib/reach/condition.hpp"
#include "lib/reach/controller_pass.hpp"
#include "lib/reach/taylor_step.hpp"
#include "lib/reach/timetable.hpp"
#include "lib/reach/tube.hpp"

namespace lpcheck::reach {

/// Any thread may call it. Once it is true, it stays so.
using StopTest = std::function<bool()>;

/// Why a set was followed no further.
enum class Ending : std::uint8_t {
  kHolds,
  kUndecided,  ///< the set did not settle the formula
  kBlownUp,
  kUndefined,  ///< it may divide by zero, or take the root or logarithm of what has none
  kTooManyBranches,
  kOutOfPeriods,
  kStopped,
};

/// A set to follow, and how.
struct FlowRequest {
  /// The states, then the memory.
  IntervalBox box;
  /// Whether only the loop's own starts in that box matter.
  bool is_part_of_start = true;
  /// Each level makes the steps shorter, and lets a set keep more symbols.
  int effort = 0;
  std::size_t most_periods = Timetable::kNever;
  /// For a window without end: a box like the first, from which all is known to be well, or is being proved so.
  std::optional<IntervalBox> invariant;
  /// The noises' values in each period, repeated as often as needed. If there are none, they may be anything.
  std::vector<IntervalBox> noise;
  /// Lets `eventually` count only when the controller acts, and at the window's end.
  bool only_control_instants = false;
  /// The width of a tube's slices, if one is wanted.
  std::optional<double> slice;
  bool wants_trajectory = false;
};

/// How far a set was followed, and what was seen on the way.
struct FlowResult {
  Ending ending = Ending::kHolds;
  /// Until when all was well.
  double reached = 0;
  /// When the first of the set's branches was done with.
  double first_done = kInfinity;
  /// For each side of the box, how much halving it promises.
  std::vector<double> blame;
  double work = 0;
  Tube tube;
  /// The set's middle.
  Trajectory trajectory;
};

/// Follows sets of states through time, as affine forms of their start, and checks a property on them. One thread at a
/// time may use it. Its arguments must outlive it.
class Flowpipe {
 public:
  Flowpipe(const ClosedLoop& loop, const Property& property, const StopTest& must_stop,
           Arithmetic arithmetic = Arithmetic::kRuntime);

  FlowResult follow(const FlowRequest& request);

 private:
  /// What is known at one instant.
  struct Reading {
    std::vector<Enclosure> ranges;  ///< by quantity
    std::vector<Truth> truths;      ///< by comparison
  };
  /// Nothing means that the set goes on.
  using MaybeEnding = std::optional<Ending>;
  struct Attempt {
    bool is_too_long = false;
    MaybeEnding failure;
  };

  Ending follow_branches();
  /// Each branch that goes on takes the next place in `next_sets`. It gives only a failure.
  MaybeEnding follow_period(const Zonotope& set, std::vector<Zonotope>& next_sets, std::size_t& going_on);
  [[nodiscard]] bool is_in_invariant(const Zonotope& set) const;
  MaybeEnding act();
  MaybeEnding take_step();
  MaybeEnding flow();
  MaybeEnding flow_through(const Timetable::Stretch& stretch);
  /// A step of the length that `depth_` says. It leaves the step's end in `trial_` and `then_`.
  Attempt attempt_step(const Timetable::Stretch& stretch);
  void tidy_up();
  [[nodiscard]] Truth truth_between();
  MaybeEnding read(std::span<const Form> variables, Reading& reading);
  MaybeEnding arrive(double offset, bool in_window, bool counts = true);
  MaybeEnding leave(Zonotope& next);
  void add_blame();
  void record(double offset);
  [[nodiscard]] std::span<Form> variables() { return std::span(live_).first(loop_.variables()); }

  const ClosedLoop& loop_;
  const StopTest& must_stop_;
  bool is_always_;
  Timetable timetable_;
  Expressions expressions_;
  Condition condition_;
  /// Those of the condition, then the shown ones.
  std::vector<Expr> quantities_;
  std::vector<Expr> partial_functions_;
  Evaluator sensors_;
  Evaluator readings_;
  ControllerPass controller_;
  std::optional<TaylorStep> taylor_;
  AffineArithmetic arithmetic_;
  /// How many symbols a set keeps besides those of its start.
  std::size_t symbol_limit_ = 0;

  const FlowRequest* request_ = nullptr;
  FlowResult result_;
  std::size_t period_ = 0;
  /// A step is a stretch halved so many times.
  int depth_ = 0;
  double step_error_ = 0;
  /// The plant's variables, then the memory.
  std::vector<Form> live_;
  std::vector<Form> inputs_;
  std::vector<Form> trial_;
  Zonotope compacted_;
  Reading now_;
  Reading then_;
  Reading between_;
};

}  // namespace lpcheck::reach
