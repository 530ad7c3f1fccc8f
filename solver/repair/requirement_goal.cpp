#include "solver/repair/requirement_goal.hpp"

#include <algorithm>

#include "grammar/names.hpp"
#include "grammar/observation.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::size_t first_trainable_weight(const Graph& graph) {
  return std::ranges::find_if(graph.parameters(), &Parameter::trainable)->offset;
}

/// What a value can be, whatever the weights: one of the choices, or within its clip or its tanh.
Formula reach_of_output(const Graph& graph, const std::string& name, ValueId value) {
  std::vector<Formula> parts;
  const std::size_t choices = score_slots(graph, value).size();
  for (std::size_t choice = 0; choice < choices; ++choice)
    parts.push_back(comparison(name, Relation::kEqual, Rational::of_count(choice)));
  if (choices > 0) return disjunction(std::move(parts));
  const Enclosure reach = reach_of(graph, value);
  if (std::isfinite(reach.low))
    parts.push_back(comparison(name, Relation::kGreaterEqual, Rational::of_binary(reach.low)));
  if (std::isfinite(reach.high))
    parts.push_back(comparison(name, Relation::kLessEqual, Rational::of_binary(reach.high)));
  return conjunction(std::move(parts));
}

}  // namespace

const Network& RequirementGoal::network() const {
  if (!bound_.network) throw SelfCheckError("requirements to repair were bound to no network");
  return *bound_.network;
}

std::optional<Contradiction> contradiction_among(const BoundRequirements& bound, const Rows& recorded) {
  constexpr double kSeconds = 10;
  std::vector<Formula> demands;
  std::vector<Formula> boxes;
  for (const BoundRequirement& requirement : bound.requirements) {
    // The box of `near` holds states that it says nothing of, so one recorded state stands for it.
    Box box = requirement.box;
    for (std::size_t s = 0; requirement.near && s < bound.states.size(); ++s) {
      const Bound value{Rational::of_decimal(recorded.at(0)[s])};
      box.intersect(bound.states[s], {value, value});
    }
    boxes.push_back(box.to_formula(bound.states));
    demands.push_back(requirement.twins ? constant(true)
                                        : negation(conjunction({boxes.back(), requirement.claim.sought()})));
  }
  const Network& network = bound.network.value();
  std::vector<Formula> reach;
  for (const std::string& name : variables(conjunction(demands))) {
    if (!network.is_state(name)) reach.push_back(reach_of_output(network.graph, name, network.names.at(name)));
  }
  Solver solver(kSeconds);
  return find_contradiction(solver, bound.states, conjunction({bound.domain, disjunction(boxes)}), demands,
                            conjunction(reach));
}

void RequirementGoal::require_same_inputs(const Steps& visited) const {
  constexpr std::size_t kStepsCompared = 200;
  constexpr double kTolerance = 0.01;
  const Policy& policy = original_;
  const std::vector<Slot> responses = response_slots(policy);
  std::vector<Slot> own;
  std::vector<Slot> bound;
  const std::vector<std::string> neurons = specification_.program.neuron_names();
  for (std::size_t n = 0; n < responses.size(); ++n) {
    const std::string numbered = 'z' + std::to_string(n);
    const std::string& name = network().names.contains(numbered) || n >= neurons.size() ? numbered : neurons[n];
    if (!network().names.contains(name) || network().is_state(name)) continue;
    own.push_back(responses[n]);
    bound.push_back(network().graph.slot_of(network().names.at(name)));
  }
  const Steps steps = visited.thinned_to(kStepsCompared);
  const auto is_near = [](double a, double b) { return std::abs(a - b) <= kTolerance * (1 + std::abs(a)); };
  const auto rows_agree = [&](const auto& a, const auto& b) { return std::ranges::equal(a, b, is_near); };
  if (std::ranges::equal(evaluate_slots(policy.graph, own, steps.observations),
                         evaluate_slots(network().graph, bound, states_of(steps)), rows_agree))
    return;
  refuse(
      "{} feeds the network {}, but {} observes something else; say how the inputs follow from the states with an "
      "observe line",
      specification_.name, abridge(parse_observation(bound_.scope.value().inputs, {}).expressions), source_.name());
}

RequirementPenalty RequirementGoal::penalty(const Steps& visited) const {
  std::vector<Violation> violations;
  for (const BoundRequirement& requirement : bound_.requirements) {
    const StateBox whole = bound_.box_of(requirement);
    Violation& violation =
        violations.emplace_back(Violation{conjunction({bound_.domain_of(requirement), requirement.claim.sought()}),
                                          whole.narrowed_by(requirement.claim.sought()).value_or(whole).enclosure()});
    if (requirement.twins) violation.twins = &requirement.twins->network;
    if (!requirement.near) continue;
    violation.centres = recorded_;
    violation.reaches = requirement.near->reaches;
  }
  const std::size_t first_weight = first_trainable_weight(network().graph) - first_trainable_weight(original_.graph);
  return {network(), first_weight, violations, states_of(visited)};
}

void RequirementGoal::learn_from(const VerifyResult& result, RequirementPenalty& penalty) const {
  for (std::size_t r = 0; r < result.requirements.size(); ++r) {
    const RequirementResult& found = result.requirements[r];
    if (found.verdict != RequirementVerdict::kProved) penalty.tighten(r);
    if (!found.witness) continue;
    const Point inputs =
        found.twins ? found.twins->inputs_at(found.witness->state, found.twin_states) : found.witness->state;
    penalty.add_counterexample(r, coordinates_of(bound_.box_of(found), inputs));
  }
}

Rows RequirementGoal::states_of(const Steps& steps) const {
  const std::vector<std::string>& known = source_.state_names();
  std::vector<std::size_t> positions;
  for (const std::string& name : bound_.states) {
    positions.push_back(static_cast<std::size_t>(std::ranges::find(known, name) - known.begin()));
    if (positions.back() < known.size()) continue;
    // States that feed the network just as they are need no names.
    if (bound_.scope && bound_.scope->inputs == join(bound_.states, ",")) return steps.observations;
    refuse("{} has no state {}; its states are {}. Name them with --state", source_.name(), print_name(name),
           abridge(known));
  }
  Rows states(steps.size());
  for (std::size_t row = 0; row < states.size(); ++row) {
    for (const std::size_t position : positions) states[row].push_back(steps.states[row][position]);
  }
  return states;
}

}  // namespace lpcheck
