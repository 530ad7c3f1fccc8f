// From one control instant to the next. flowpipe_steps.cpp has what happens between them.
#include "lib/reach/flowpipe.hpp"

#include <numeric>

namespace lpcheck::reach {
namespace {

/// Each discrete choice that a set straddles parts it. Past this, it is better to halve the start.
constexpr std::size_t kMostBranches = 8192;
/// How many symbols a set keeps at the least effort. Each level doubles that, up to the most.
constexpr std::size_t kSymbolsForEachSide = 20;
constexpr std::size_t kFewestKeptSymbols = 64;
constexpr std::size_t kMostKeptSymbols = 1024;
/// A set has blown up once it is this many times as wide as its values are large.
constexpr double kBlownUpWidth = 1e6;

std::vector<double> middles_of(std::span<const Form> forms) {
  std::vector<double> middles;
  for (const Form& form : forms) middles.push_back(form.range.middle());
  return middles;
}

}  // namespace

Flowpipe::Flowpipe(const ClosedLoop& loop, const Property& property, const StopTest& must_stop, Arithmetic arithmetic)
    : loop_(loop),
      must_stop_(must_stop),
      is_always_(property.kind == Property::Kind::kAlways),
      timetable_(loop.plant, property),
      expressions_(loop.plant.expressions),
      condition_(property.formula, loop, expressions_),
      quantities_(condition_.quantities()),
      partial_functions_(loop.plant.expressions.partial_functions()),
      sensors_(expressions_, loop.controller.sensed),
      controller_(loop.controller, arithmetic) {
  for (const std::string& name : property.shown) quantities_.push_back(loop.plant.names.at(name));
  std::vector<Expr> wanted = quantities_;
  wanted.insert(wanted.end(), partial_functions_.begin(), partial_functions_.end());
  if (loop.plant.period) {
    taylor_.emplace(loop, expressions_, quantities_);
  } else {
    wanted.insert(wanted.end(), loop.plant.dynamics.begin(), loop.plant.dynamics.end());
  }
  readings_ = Evaluator(expressions_, wanted);
  for (Reading* reading : {&now_, &then_, &between_})
    *reading = {std::vector<Enclosure>(quantities_.size()), std::vector<Truth>(condition_.comparisons().size())};
}

FlowResult Flowpipe::follow(const FlowRequest& request) {
  request_ = &request;
  result_ = {.blame = std::vector<double>(request.box.size()), .tube = {request.slice.value_or(1)}};
  depth_ = request.effort;
  symbol_limit_ = std::min(std::max(kSymbolsForEachSide * request.box.size(), kFewestKeptSymbols) << request.effort,
                           kMostKeptSymbols);
  result_.ending = follow_branches();
  result_.work = arithmetic_.take_work() + controller_.arithmetic().take_work() + (taylor_ ? taylor_->take_work() : 0);
  return std::move(result_);
}

/// All branches go forward together, so a failure is met at the earliest time.
Ending Flowpipe::follow_branches() {
  arithmetic_.clear();
  arithmetic_.blame().assign(request_->box.size(), 0);
  live_.clear();
  for (const Enclosure side : request_->box) live_.push_back(arithmetic_.variable(side));
  std::vector<Zonotope> sets(1);
  std::vector<Zonotope> next_sets;
  arithmetic_.save(live_, sets[0]);
  for (period_ = 0; !sets.empty(); ++period_) {
    result_.reached = timetable_.time(period_);
    std::size_t going_on = 0;
    for (const Zonotope& set : sets) {
      if (is_in_invariant(set)) {
        result_.first_done = std::min(result_.first_done, result_.reached);
        continue;
      }
      if (period_ > request_->most_periods) return Ending::kOutOfPeriods;
      if (must_stop_()) return Ending::kStopped;
      if (const MaybeEnding failure = follow_period(set, next_sets, going_on)) return *failure;
    }
    next_sets.resize(going_on);
    std::swap(sets, next_sets);
  }
  return Ending::kHolds;
}

Flowpipe::MaybeEnding Flowpipe::follow_period(const Zonotope& set, std::vector<Zonotope>& next_sets,
                                              std::size_t& going_on) {
  controller_.first_branch();
  do {
    arithmetic_.load(set);
    live_ = set.forms;
    MaybeEnding ending = act();
    if (!ending) ending = taylor_ ? flow() : take_step();
    add_blame();
    next_sets.resize(std::max(next_sets.size(), going_on + 1));
    if (!ending) ending = leave(next_sets[going_on++]);
    if (ending == Ending::kHolds) result_.first_done = std::min(result_.first_done, result_.reached);
    if (ending && ending != Ending::kHolds) return ending;
    if (going_on > kMostBranches) return Ending::kTooManyBranches;
    if (request_->wants_trajectory && controller_.next_branch()) return Ending::kTooManyBranches;
  } while (controller_.next_branch());
  return std::nullopt;
}

bool Flowpipe::is_in_invariant(const Zonotope& set) const {
  if (!request_->invariant || period_ < std::max<std::size_t>(1, timetable_.first_inside())) return false;
  for (std::size_t i = 0; i < set.forms.size(); ++i) {
    const Enclosure side = (*request_->invariant)[i];
    const auto fits = [&](Enclosure range) { return side.low <= range.low && range.high <= side.high; };
    const Enclosure range = set.forms[i].range;
    if (!fits(range) && !(i < loop_.plant.states() && loop_.is_angle(i) && fits(range_of_wrapped(range)))) return false;
  }
  return true;
}

/// Takes `live_` from the states and the memory to all variables and the next memory.
Flowpipe::MaybeEnding Flowpipe::act() {
  const Plant& plant = loop_.plant;
  inputs_.resize(loop_.controller.sensed.size());
  inputs_.insert(inputs_.end(), live_.begin() + static_cast<std::ptrdiff_t>(plant.states()), live_.end());
  live_.resize(plant.states());
  for (std::size_t i = 0; i < plant.noises.size(); ++i) {
    const Enclosure range = request_->noise.empty()
                                ? enclose(plant.noises[i].low->value).hull(enclose(plant.noises[i].high->value))
                                : request_->noise[period_ % request_->noise.size()][i];
    live_.push_back(taylor_ ? AffineArithmetic::constant(range) : arithmetic_.variable(range));
  }
  sensors_.evaluate(arithmetic_, live_, true);
  for (std::size_t i = 0; i < loop_.controller.sensed.size(); ++i)
    inputs_[i] = sensors_.form(loop_.controller.sensed[i]);
  controller_.run(arithmetic_, inputs_);
  live_.insert(live_.end(), controller_.outputs().begin(), controller_.outputs().end());
  live_.insert(live_.end(), controller_.next_memory().begin(), controller_.next_memory().end());
  if (!std::ranges::all_of(live_, &Form::is_defined)) return Ending::kUndefined;
  for (const Form& margin : controller_.margins()) {
    // No trajectory takes this branch.
    if (!arithmetic_.assume_nonnegative(margin, live_)) return Ending::kHolds;
  }

  if (const MaybeEnding failure = read(variables(), now_)) return failure;
  for (std::size_t i = 0; period_ == 0 && request_->is_part_of_start && i < now_.truths.size(); ++i) {
    if (now_.truths[i] == Truth::kUnknown) now_.truths[i] = condition_.comparisons()[i].at_start;
  }
  return std::nullopt;
}

Flowpipe::MaybeEnding Flowpipe::read(std::span<const Form> variables, Reading& reading) {
  readings_.evaluate(arithmetic_, variables, !taylor_);
  for (const Expr function : partial_functions_) {
    if (!readings_.form(function).is_defined())
      return readings_.form(expressions_[function].left).is_defined() ? Ending::kUndefined : Ending::kBlownUp;
  }
  for (std::size_t i = 0; i < quantities_.size(); ++i) reading.ranges[i] = readings_.form(quantities_[i]).range;
  for (std::size_t i = 0; i < reading.truths.size(); ++i) {
    const Condition::Comparison& comparison = condition_.comparisons()[i];
    reading.truths[i] = comparison.over(reading.ranges[comparison.quantity]);
  }
  return std::nullopt;
}

/// Judges the instant of `now_`.
Flowpipe::MaybeEnding Flowpipe::arrive(double offset, bool in_window, bool counts) {
  const bool holds = condition_.truth(now_.truths) == Truth::kEverywhere;
  const bool ends = in_window && (is_always_ ? !holds : holds && counts);
  const double time = timetable_.time(period_, offset);
  if (request_->slice) result_.tube.include(time, time, std::span(now_.ranges).subspan(condition_.quantities().size()));
  if (request_->wants_trajectory) {
    // A few points in each period are enough to draw it.
    constexpr double kSpacing = 0.12;
    Trajectory& moments = result_.trajectory;
    if (offset == 0 || ends || time - moments.back().time > kSpacing * timetable_.period()) record(offset);
  }
  if (!ends) return std::nullopt;
  return is_always_ ? Ending::kUndecided : Ending::kHolds;
}

void Flowpipe::record(double offset) {
  Moment moment{timetable_.time(period_, offset), offset == 0};
  for (const Enclosure range : std::span(now_.ranges).subspan(condition_.quantities().size()))
    moment.shown.push_back(range.middle());
  moment.inputs = middles_of(inputs_);
  moment.outputs = middles_of(variables().subspan(loop_.plant.first_output()));
  result_.trajectory.push_back(std::move(moment));
}

Flowpipe::MaybeEnding Flowpipe::take_step() {
  if (const MaybeEnding ending = arrive(0, period_ >= timetable_.first_inside())) return ending;
  if (period_ == timetable_.last()) return is_always_ ? Ending::kHolds : Ending::kUndecided;
  for (std::size_t i = 0; i < loop_.plant.states(); ++i) live_[i] = readings_.form(loop_.plant.dynamics[i]);
  return std::nullopt;
}

Flowpipe::MaybeEnding Flowpipe::leave(Zonotope& next) {
  live_.erase(live_.begin() + static_cast<std::ptrdiff_t>(loop_.plant.states()),
              live_.begin() + static_cast<std::ptrdiff_t>(loop_.variables()));
  arithmetic_.reduce(live_, request_->box.size(), symbol_limit_);
  for (std::size_t i = 0; i < live_.size(); ++i) {
    const double usual = 1 + std::abs(live_[i].centre) + request_->box[i].magnitude();
    if (!(live_[i].range.width() < kBlownUpWidth * usual)) return Ending::kBlownUp;
  }
  arithmetic_.save(live_, next);
  return std::nullopt;
}

/// A side is blamed for the errors of the controller, less for those of the plant, and a little for the set's width.
void Flowpipe::add_blame() {
  constexpr double kForPlant = 0.5;
  constexpr double kForWidth = 0.05;
  const double for_each_state = kForWidth / static_cast<double>(loop_.plant.states());
  std::vector<double>& blame = result_.blame;
  controller_.arithmetic().pass_blame(blame);
  std::vector<double>& of_plant = arithmetic_.blame();
  const double total = std::accumulate(of_plant.begin(), of_plant.end(), 1e-100);
  for (std::size_t side = 0; side < blame.size(); ++side) {
    blame[side] += kForPlant * std::exchange(of_plant[side], 0) / total;
    for (const Form& state : std::span(live_).first(loop_.plant.states())) {
      if (state.spread > 1e-100)
        blame[side] += for_each_state * std::abs(arithmetic_.coefficient(state, side)) / state.radius();
    }
  }
}

}  // namespace lpcheck::reach
