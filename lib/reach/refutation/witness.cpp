#include "lib/reach/refutation/witness.hpp"

#include "lib/reach/refutation/precise_run.hpp"
#include "lib/support/error.hpp"

namespace lpcheck::reach {

Rational number_at_share(const Interval& range, double share, int digits) {
  const Rational width = *range.length();
  if (width == 0) return range.low->value;
  const int places = digits - width.decimal_exponent();
  const Rational exact = range.low->value + width * Rational::of_binary(share);
  Rational value = share == 0 || share == 1 ? exact : exact.rounded(places);
  if (value <= range.low->value) value = range.low->value + (range.low->closed ? 0 : Rational::power_of_ten(-places));
  if (value >= range.high->value)
    value = range.high->value - (range.high->closed ? 0 : Rational::power_of_ten(-places));
  return value;
}

Confirmer::Confirmer(const ClosedLoop& loop, const Property& property, const StopTest& must_stop)
    : loop_(loop), opposite_(property.opposite()), must_stop_(must_stop) {}

Counterexample Confirmer::rounded(const Scenario& scenario, int digits) const {
  Counterexample candidate;
  for (std::size_t i = 0; i < scenario.start.size(); ++i) {
    const std::string& name = loop_.start.names()[i];
    candidate.start[name] = number_at_share(loop_.start.exact().side(name), scenario.start[i], digits);
  }
  const std::vector<Interval>& noises = loop_.plant.noises;
  for (std::size_t at = 0; at < scenario.noise.size(); ++at) {
    if (at % noises.size() == 0) candidate.noise.emplace_back();
    candidate.noise.back().push_back(number_at_share(noises[at % noises.size()], scenario.noise[at], digits));
  }
  return candidate;
}

std::optional<Trajectory> Confirmer::follow(const Counterexample& candidate, std::size_t periods, int effort) {
  FlowRequest request{.box = loop_.start.enclosure_of(candidate.start),
                      .effort = effort,
                      .most_periods = periods,
                      .wants_trajectory = true};
  request.box.resize(request.box.size() + loop_.controller.memory());
  for (const std::vector<Rational>& values : candidate.noise)
    std::ranges::transform(values, std::back_inserter(request.noise.emplace_back()), enclose);
  if (!flowpipe_) flowpipe_.emplace(loop_, opposite_, must_stop_, Arithmetic::kReal);

  // A violation at a control instant is preferred, since a trace can show it.
  request.only_control_instants = loop_.plant.period && opposite_.kind == Property::Kind::kEventually;
  FlowResult result = flowpipe_->follow(request);
  work_ += result.work;
  if (result.ending != Ending::kHolds && std::exchange(request.only_control_instants, false)) {
    result = flowpipe_->follow(request);
    work_ += result.work;
  }
  if (result.ending == Ending::kHolds) return std::move(result.trajectory);
  if (loop_.plant.period) return std::nullopt;
  // A drift that is chaotic in detail may come somewhat later than it did in the simulation.
  return run_precisely(loop_, opposite_, candidate, 2 * periods, must_stop_, work_);
}

/// The tape shares no arithmetic with the affine forms.
void Confirmer::replay_controller(Trajectory& trajectory) const {
  const Controller& controller = loop_.controller;
  std::vector<NodeId> wanted{Graph::kInputNode};
  for (const Slot slot : controller.outputs) wanted.push_back(slot.node);
  for (const Slot slot : controller.recorded) wanted.push_back(slot.node);
  Tape<double> tape(controller.graph, wanted, 1);
  for (Moment& moment : trajectory) {
    std::ranges::copy(moment.inputs, tape.values(Graph::kInputNode).begin());
    tape.forward();
    for (const Slot slot : controller.recorded) moment.recorded.push_back(tape.values(slot.node)[slot.index]);
  }
}

std::optional<Counterexample> Confirmer::confirm(const Scenario& scenario, std::size_t periods) {
  struct Attempt {
    int digits;
    int effort;
  };
  for (const Attempt attempt : {Attempt{3, 0}, Attempt{7, 0}, Attempt{14, loop_.plant.period ? 2 : 0}}) {
    Counterexample candidate = rounded(scenario, attempt.digits);
    if (!holds(loop_.start_condition, candidate.start)) continue;
    std::optional<Trajectory> trajectory = follow(candidate, periods, attempt.effort);
    if (!trajectory) continue;
    replay_controller(candidate.trajectory = std::move(*trajectory));
    const auto instants = std::ranges::count_if(candidate.trajectory, &Moment::is_control_instant);
    candidate.noise.resize(std::min(candidate.noise.size(), static_cast<std::size_t>(instants)));
    return candidate;
  }
  return std::nullopt;
}

}  // namespace lpcheck::reach
