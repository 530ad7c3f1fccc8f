// Between two control instants of a differential equation. A step is halved until it is accurate for the size of the
// set and settles the formula, and doubled again when it can be.
#include "lib/reach/flowpipe.hpp"

namespace lpcheck::reach {
namespace {

/// A stretch has 2^kFinestDepth places at which a step can end.
constexpr int kFinestDepth = 24;

// How often a step may be halved for each reason, at the least effort. Each level of effort allows two more.
constexpr int kDepthForAccuracy = 5;
constexpr int kDepthForFormula = 7;
constexpr int kDepthForBox = 9;

/// The share of its radius that truncation may add to a state in one period.
double tolerance_at(int effort) {
  constexpr double kAtLeastEffort = 0.004;
  return std::ldexp(kAtLeastEffort, -3 * effort);
}

}  // namespace

Flowpipe::MaybeEnding Flowpipe::flow() {
  double end = 0;
  for (const Timetable::Stretch& stretch : timetable_.stretches(period_)) {
    if (const MaybeEnding ending = flow_through(stretch)) return ending;
    end = stretch.offset + stretch.length.middle();
  }
  if (period_ != timetable_.last()) return std::nullopt;
  const MaybeEnding ending = arrive(end, true);
  return ending.value_or(is_always_ ? Ending::kHolds : Ending::kUndecided);
}

Truth Flowpipe::truth_between() {
  for (std::size_t i = 0; i < quantities_.size(); ++i)
    between_.ranges[i] = taylor_->range_between(i, now_.ranges[i], then_.ranges[i]);
  for (std::size_t i = 0; i < between_.truths.size(); ++i) {
    const Condition::Comparison& comparison = condition_.comparisons()[i];
    const bool stays_true = now_.truths[i] == Truth::kEverywhere && then_.truths[i] == Truth::kEverywhere &&
                            comparison.relation != Relation::kNotEqual && taylor_->is_monotonic(comparison.quantity);
    between_.truths[i] = stays_true ? Truth::kEverywhere : comparison.over(between_.ranges[comparison.quantity]);
  }
  return condition_.truth(between_.truths);
}

Flowpipe::Attempt Flowpipe::attempt_step(const Timetable::Stretch& stretch) {
  const auto may_halve = [&](int depth) { return depth_ < depth + 2 * request_->effort; };
  const Enclosure length{std::ldexp(stretch.length.low, -depth_), std::ldexp(stretch.length.high, -depth_)};
  if (!taylor_->prepare(variables(), length))
    return {may_halve(kDepthForBox), taylor_->met_undefined() ? Ending::kUndefined : Ending::kBlownUp};
  step_error_ = std::ldexp(taylor_->relative_error(variables()), depth_) / tolerance_at(request_->effort);
  if (step_error_ > 1 && may_halve(kDepthForAccuracy)) return {true};

  trial_ = live_;
  const std::span<Form> moved = std::span(trial_).first(loop_.variables());
  taylor_->advance(arithmetic_, moved);
  if (!std::ranges::all_of(moved, &Form::is_defined)) return {false, Ending::kBlownUp};
  if (const MaybeEnding failure = read(moved, then_)) return {false, failure};
  const Truth between = truth_between();
  if (!stretch.in_window) return {};
  const bool holds_at_end = condition_.truth(then_.truths) == Truth::kEverywhere;
  if (!is_always_) {
    const bool may_miss_goal = between != Truth::kNowhere && !holds_at_end && !request_->only_control_instants;
    return {may_miss_goal && may_halve(kDepthForAccuracy - 1)};
  }
  if (!holds_at_end) return {false, Ending::kUndecided};
  return between == Truth::kEverywhere ? Attempt{} : Attempt{may_halve(kDepthForFormula), Ending::kUndecided};
}

Flowpipe::MaybeEnding Flowpipe::flow_through(const Timetable::Stretch& stretch) {
  const auto offset_at = [&](int place) {
    return stretch.offset + std::ldexp(place * stretch.length.middle(), -kFinestDepth);
  };
  for (int place = 0; place < 1 << kFinestDepth;) {
    const double offset = offset_at(place);
    if (const MaybeEnding ending = arrive(offset, stretch.in_window, offset == 0 || !request_->only_control_instants))
      return ending;
    Attempt attempt = attempt_step(stretch);
    for (; attempt.is_too_long; attempt = attempt_step(stretch)) ++depth_;
    if (attempt.failure) return attempt.failure;
    const int length = 1 << (kFinestDepth - depth_);
    place += length;
    if (request_->slice) {
      result_.tube.include(timetable_.time(period_, offset), timetable_.time(period_, offset_at(place)),
                           std::span(between_.ranges).subspan(condition_.quantities().size()));
    }
    std::swap(live_, trial_);
    std::swap(now_, then_);
    tidy_up();
    // The error of a period grows with the square of the step.
    if (depth_ > request_->effort && 5 * step_error_ < 1 && place % (2 * length) == 0) --depth_;
    if (depth_ > kDepthForFormula && must_stop_()) return Ending::kStopped;
  }
  return std::nullopt;
}

/// An error that stayed one would grow by the sizes of the plant's slopes, whatever their signs.
void Flowpipe::tidy_up() {
  constexpr double kErrorWorthASymbol = 0.003;
  for (Form& state : variables().first(loop_.plant.states()))
    state = arithmetic_.with_symbol_above(kErrorWorthASymbol, state);
  if (arithmetic_.symbols() > request_->box.size() + 2 * symbol_limit_) {
    // Noise must not keep a symbol, as it may change at any time.
    const std::span<Form> noises = variables().subspan(loop_.plant.states(), loop_.plant.noises.size());
    const std::vector<Form> unchanged(noises.begin(), noises.end());
    arithmetic_.reduce(live_, request_->box.size(), symbol_limit_);
    std::ranges::copy(unchanged, noises.begin());
  }
  arithmetic_.save(live_, compacted_);
  arithmetic_.load(compacted_);
  live_ = compacted_.forms;
}

}  // namespace lpcheck::reach
