#include "frontends/binding/loop/reachability.hpp"

#include "frontends/binding/bound_requirements.hpp"
#include "lib/support/error.hpp"

namespace lpcheck {
namespace {

ProgramFile with_plant(const ProgramFile& rules, const std::optional<ProgramFile>& plant) {
  if (!plant) return rules;
  ProgramFile bare = *plant;
  bare.program.neurons.clear();
  return with_rules(std::move(bare), rules);
}

}  // namespace

bool PlantRequest::applies_to(const Program& program) const {
  const bool applies = environment || file || !statements_of(program, "plant").empty();
  if (horizon && !applies) refuse("--horizon needs a plant, from --env or --plant");
  return applies;
}

Reachability::Reachability(const ProgramFile& rules, const std::optional<NetworkRequest>& network,
                           const PlantRequest& plant)
    : file_(with_plant(rules, plant.file)), binder_(file_, network, plant.environment) {
  if (network && network->history) refuse("with a plant, --horizon limits the steps; leave out --history");
  if (!binder_.has_start()) refuse("{}: no state satisfies the start", file_.name);
  if (plant.horizon && !(*plant.horizon >= 0 && *plant.horizon <= kLargestValue))
    refuse("--horizon is a time from 0 up; found {}", *plant.horizon);
  if (plant.horizon) timing_.to = Rational::of_decimal(*plant.horizon);
}

Reaching Reachability::reaches(const Formula& formula, const Deadline& deadline) const {
  const LoopClaim never = binder_.claim(timing_, negation(formula));
  reach::Decision decision = reach::decide(never.loop, never.property, {[&] { return deadline.passed(); }});
  const Verdict verdict = decision.counterexample ? Verdict::kSat
                          : decision.is_proved    ? Verdict::kUnsat
                                                  : Verdict::kUnknown;
  return {verdict, never.property, std::move(decision.counterexample), decision.progress};
}

std::optional<Box> Reachability::enclosing_box(const Deadline& deadline) const {
  const std::vector<std::string>& states = scope().states;
  const LoopClaim anything = binder_.claim(timing_, constant(true));
  IntervalBox seen = reach::simulated_ranges(anything.loop, anything.property);
  for (const double margin : {0.02, 0.1, 0.5, 2.0}) {
    Box box;
    for (std::size_t i = 0; i < states.size(); ++i) {
      if (!seen[i].is_bounded()) return std::nullopt;
      box.intersect(states[i],
                    decimals_around(seen[i].widened(margin * seen[i].width() + 1e-9 * (1 + seen[i].magnitude()))));
    }
    const Reaching outside = reaches(negation(box.to_formula(states)), deadline.share(0.5));
    if (outside.verdict == Verdict::kUnsat) return box;
    for (std::size_t i = 0; outside.trajectory && i < states.size(); ++i)
      seen[i] = seen[i].hull(Enclosure::at(outside.trajectory->trajectory.back().shown[i]));
  }
  return std::nullopt;
}

}  // namespace lpcheck
