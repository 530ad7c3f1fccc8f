#include "lib/reach/invariant.hpp"

namespace lpcheck::reach {

namespace {

/// Where one step takes any state at all, if every state is clipped, an angle or a bounded output.
std::optional<IntervalBox> limits_of_plant(const ClosedLoop& loop) {
  constexpr double kHuge = 1e9;
  if (loop.plant.period || loop.controller.memory() > 0) return std::nullopt;
  Evaluator next(loop.plant.expressions, loop.plant.dynamics);
  AffineArithmetic arithmetic;
  ControllerPass controller(loop.controller);
  controller.run(arithmetic, std::vector(loop.controller.sensed.size(), AffineArithmetic::constant({-kHuge, kHuge})));
  IntervalBox variables(loop.plant.first_output(), {-kHuge, kHuge});
  for (const Form& output : controller.outputs()) variables.push_back(output.range);
  // One way of a discrete choice says nothing of the others.
  if (controller.next_branch()) variables.assign(loop.variables(), {-kHuge, kHuge});
  next.evaluate(variables);
  IntervalBox limits;
  for (std::size_t i = 0; i < loop.plant.states(); ++i) {
    limits.push_back(loop.is_angle(i) ? kWrappedAngles : next.range(loop.plant.dynamics[i]));
    if (!(limits.back().magnitude() < kHuge / 1000)) return std::nullopt;
  }
  return limits;
}

}  // namespace

std::optional<IntervalBox> start_as_invariant(const ClosedLoop& loop) {
  if (loop.controller.memory() > 0 || loop.start_condition.kind != Formula::Kind::kTrue) return std::nullopt;
  IntervalBox inner;
  for (const std::string& name : loop.start.names()) {
    const Interval side = loop.start.exact().side(name);
    inner.push_back({enclose(side.low->value).high, enclose(side.high->value).low});
    if (!inner.back().is_defined()) return std::nullopt;
  }
  return inner;
}

std::vector<IntervalBox> candidate_invariants(const ClosedLoop& loop, Falsifier& falsifier) {
  const std::size_t states = loop.plant.states();
  const std::vector<Scenario> scenarios = falsifier.samples();
  if (scenarios.empty()) return {};
  IntervalBox ever(states + loop.controller.memory(), {kInfinity, -kInfinity});
  IntervalBox late = ever;
  const auto simulator = falsifier.simulator();
  std::size_t period = 0;
  simulator->run(scenarios, falsifier.periods(), [&](double /*time*/, bool is_control_instant) {
    if (!is_control_instant) return;
    const bool is_late = 4 * ++period > 3 * falsifier.periods();
    for (std::size_t i = 0; i < ever.size(); ++i) {
      const bool is_angle = i < states && loop.is_angle(i);
      for (std::size_t lane = 0; lane < scenarios.size(); ++lane) {
        const double value = i < states ? simulator->state(i, lane) : simulator->memory(i - states, lane);
        const Enclosure point = Enclosure::at(is_angle ? std::remainder(value, kTurn.low) : value);
        ever[i] = ever[i].hull(point);
        if (is_late) late[i] = late[i].hull(point);
      }
    }
  });
  if (!std::ranges::all_of(late, &Enclosure::is_bounded)) return {};

  // The margin is so many times the late width, and a share of the width over all time.
  constexpr std::array<std::pair<double, double>, 4> kMargins{{{0.05, 1e-4}, {0.25, 2e-3}, {0.75, 2e-2}, {2, 0.15}}};
  std::vector<IntervalBox> candidates;
  for (const auto& [of_late, of_ever] : kMargins) {
    IntervalBox& invariant = candidates.emplace_back();
    for (std::size_t i = 0; i < late.size(); ++i) {
      const double margin = of_late * late[i].width() + of_ever * (ever[i].width() + 0.01 * ever[i].magnitude() + 1e-4);
      invariant.push_back(i < states && loop.plant.is_constant(i) ? loop.start.enclosure()[i]
                                                                  : late[i].widened(margin));
    }
  }
  if (const std::optional<IntervalBox> limits = limits_of_plant(loop)) candidates.push_back(*limits);
  return candidates;
}

}  // namespace lpcheck::reach
