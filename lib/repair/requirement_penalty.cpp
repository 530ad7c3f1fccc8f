#include "lib/repair/requirement_penalty.hpp"

#include <algorithm>
#include <array>

#include "lib/train/experience.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kPenaltyBatch = 256;
constexpr std::size_t kAttackers = 64;
/// Of visited states, and again of states near counterexamples. The rest of the batch is uniform.
constexpr std::size_t kKnownStates = 32;
constexpr std::size_t kUsesBetweenAttacks = 10;
/// Each attacker then stays near one of thousands of centres, so it takes more of them to try all.
constexpr std::size_t kUsesBetweenAttacksNearCentres = 3;
/// Requirements beyond these take turns, so that a step's cost does not grow with their number.
constexpr std::size_t kRequirementsAtOnce = 4;
constexpr double kOvershoot = 0.1;
constexpr double kFirstMargin = 0.03;
constexpr double kFirstWeight = 1;
constexpr double kMarginGrowth = 1.25;
constexpr double kWeightGrowth = 2;
/// As shares of each side. The last only measures.
constexpr std::array kAttackStrides{0.25, 0.15, 0.1, 0.05, 0.02, 0.01, 0.0};

std::vector<double> state_near(std::vector<double> state, const IntervalBox& box, Random& random) {
  constexpr double kJitter = 0.02;
  const double reach = random.uniform() < 0.5 ? 0 : kJitter;
  for (std::size_t s = 0; s < state.size(); ++s)
    state[s] = std::clamp(state[s] + reach * box[s].width() * random.normal(), box[s].low, box[s].high);
  return state;
}

/// The states, with any further inputs anywhere in their sides of the box.
Rows with_further_inputs(Rows states, const IntervalBox& box) {
  Random random(0);
  for (std::vector<double>& state : states) {
    while (state.size() < box.size()) state.push_back(random.uniform(box[state.size()].low, box[state.size()].high));
  }
  return states;
}

/// What an output of a formula is, if it is an action.
struct ActionPosition {
  std::size_t action = 0;
  /// A twin's action takes its share of a correction, and gets it where that twin's state is imitated.
  bool is_of_twin = false;
};
using ActionPositions = std::vector<std::optional<ActionPosition>>;

ActionPositions positions_of_actions(const std::vector<std::string>& names, std::size_t actions) {
  ActionPositions positions(names.size());
  for (std::size_t a = 0; a < actions; ++a) {
    const std::string action = 'a' + std::to_string(a);
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == action || names[i].ends_with('.' + action)) positions[i] = {a, names[i] != action};
    }
  }
  return positions;
}

/// Steps along the gradient until the violation is a margin away. False if no action can lessen it.
bool correct_actions(const DifferentiableFormula& depth, double margin, const ActionPositions& positions,
                     const std::vector<double>& state, std::vector<double> outputs, std::vector<double>& actions) {
  constexpr int kMostCorrections = 4;
  constexpr double kNearlyAll = 0.999;
  for (int correction = 0; correction < kMostCorrections; ++correction) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (const std::optional<ActionPosition>& at = positions[i]; at && !at->is_of_twin)
        outputs[i] = actions[at->action];
    }
    const auto [value, slopes] = depth.at(state, outputs);
    if (!(value > -kNearlyAll * margin)) break;
    double squares = 0;
    for (const auto& [output, slope] : slopes) squares += positions[output] ? slope * slope : 0;
    if (squares == 0) return false;
    for (const auto& [output, slope] : slopes) {
      if (const std::optional<ActionPosition>& at = positions[output])
        (at->is_of_twin ? outputs[output] : actions[at->action]) -= (value + margin) * slope / squares;
    }
  }
  return true;
}

}  // namespace

RequirementPenalty::Tapes::Tapes(const Network& network)
    : training(network.graph, named_nodes(network), kPenaltyBatch),
      attacking(network.graph, named_nodes(network), kAttackers) {}

IntervalBox RequirementPenalty::Requirement::around(const std::vector<double>& centre) const {
  IntervalBox sides = box;
  for (std::size_t s = 0; s < reaches.size(); ++s) {
    sides[s] = {std::clamp(centre[s] - reaches[s], box[s].low, box[s].high),
                std::clamp(centre[s] + reaches[s], box[s].low, box[s].high)};
  }
  return sides;
}

RequirementPenalty::Probe RequirementPenalty::Requirement::random_probe(Random& random) const {
  IntervalBox sides = centres.empty() ? box : around(centres[random.below(centres.size())]);
  return {random_state(sides, random, kOvershoot), std::move(sides)};
}

/// Few of the centres have a violation near them, so those that do are worth coming back to.
void RequirementPenalty::Requirement::remember(Probe violating, Random& random) {
  constexpr std::size_t kMostRemembered = 256;
  if (centres.empty()) return;
  if (counterexamples.size() < kMostRemembered) return counterexamples.push_back(std::move(violating));
  counterexamples[random.below(counterexamples.size())] = std::move(violating);
}

RequirementPenalty::RequirementPenalty(const Network& network, std::size_t first_weight,
                                       const std::vector<Violation>& violations, const Rows& visited)
    : first_weight_(first_weight) {
  for (const Violation& violation : violations) {
    const Network* own = violation.twins != nullptr ? violation.twins : &network;
    tapes_.try_emplace(own, *own);
    requirements_.push_back(
        {violation, own, DifferentiableFormula(*own, violation.formula, with_further_inputs(visited, violation.box)),
         kFirstWeight, kFirstMargin});
  }
  visit(visited);
}

void RequirementPenalty::visit(const Rows& states) {
  for (Requirement& requirement : requirements_) {
    if (!requirement.centres.empty()) continue;
    requirement.visited = with_further_inputs(states, requirement.box);
    std::erase_if(requirement.visited, [&](const auto& state) { return !is_inside(state, requirement.box); });
  }
}

void RequirementPenalty::add_counterexample(std::size_t requirement, std::vector<double> state) {
  Requirement& own = requirements_[requirement];
  IntervalBox box = own.box;
  // Its own centre is not known, so only the further inputs may move.
  for (std::size_t s = 0; s < own.reaches.size(); ++s) box[s] = Enclosure::at(state[s]);
  own.counterexamples.push_back({std::move(state), std::move(box)});
}

void RequirementPenalty::tighten(std::size_t requirement) {
  requirements_[requirement].weight *= kWeightGrowth;
  requirements_[requirement].margin *= kMarginGrowth;
}

void RequirementPenalty::correct_targets(const Rows& states, Rows& actions, std::vector<double>& weights) const {
  for (const Requirement& requirement : requirements_) {
    const DifferentiableFormula& depth = requirement.depth;
    const ActionPositions positions = positions_of_actions(depth.output_names(), actions.front().size());
    const Rows inputs = with_further_inputs(states, requirement.box);
    const Rows outputs = evaluate_slots(requirement.network->graph, depth.outputs(), inputs);
    for (std::size_t row = 0; row < inputs.size(); ++row) {
      if (!is_inside(inputs[row], requirement.box)) continue;
      if (!correct_actions(depth, requirement.margin, positions, inputs[row], outputs[row], actions[row]))
        weights[row] = 0;
    }
  }
}

std::vector<double> RequirementPenalty::differentiate(Tape<float>& tape, const DifferentiableFormula& depth,
                                                      std::span<const Probe> probes, double least, double weight) {
  for (std::size_t row = 0; row < probes.size(); ++row) put(tape.values(Graph::kInputNode), row, probes[row].state);
  tape.forward();
  tape.clear_gradients();
  const std::vector<Slot>& slots = depth.outputs();
  std::vector<double> outputs(slots.size());
  std::vector<double> depths;
  for (std::size_t row = 0; row < probes.size(); ++row) {
    for (std::size_t i = 0; i < slots.size(); ++i)
      outputs[i] = tape.values(slots[i].node)[slots[i].index * tape.batch() + row];
    const auto [value, slopes] = depth.at(probes[row].state, outputs);
    depths.push_back(value);
    if (!(value > least)) continue;
    for (const auto& [output, slope] : slopes)
      tape.gradients(slots[output].node)[slots[output].index * tape.batch() + row] +=
          static_cast<float>(weight * slope);
  }
  tape.backward();
  return depths;
}

/// Steps along the sign of the gradient. Half of the attackers start afresh, and each keeps the deepest place it has
/// seen.
void RequirementPenalty::attack(Requirement& requirement, Random& random) {
  constexpr double kShareFromCounterexamples = 0.2;
  Tape<float>& tape = tapes_.at(requirement.network).attacking;
  const std::vector<Probe>& known = requirement.counterexamples;
  std::vector<Probe>& best = requirement.attackers;
  best.resize(kAttackers);
  for (Probe& probe : best) {
    if (!probe.state.empty() && requirement.centres.empty() && random.uniform() < 0.5) continue;
    probe = !known.empty() && random.uniform() < kShareFromCounterexamples ? known[random.below(known.size())]
                                                                           : requirement.random_probe(random);
  }
  std::vector<Probe> tried = best;
  std::vector<double> deepest(kAttackers, -kInfinity);
  for (const double stride : kAttackStrides) {
    const std::vector<double> depths = differentiate(tape, requirement.depth, tried, -kInfinity, 1);
    for (std::size_t row = 0; row < kAttackers; ++row) {
      if (depths[row] > deepest[row]) std::tie(deepest[row], best[row]) = std::tie(depths[row], tried[row]);
      // It has left the premise.
      if (depths[row] == -kInfinity)
        tried[row] = deepest[row] == -kInfinity ? requirement.random_probe(random) : best[row];
      auto& [state, box] = tried[row];
      for (std::size_t s = 0; s < state.size(); ++s)
        state[s] = ascended(state[s], tape.gradients(Graph::kInputNode)[s * kAttackers + row], stride, box[s]);
    }
  }
  for (std::size_t row = 0; row < kAttackers; ++row) {
    if (deepest[row] > 0) requirement.remember(best[row], random);
  }
}

void RequirementPenalty::add_gradient(std::span<const double> weights, std::span<double> gradient, Random& random) {
  for (auto& [network, tapes] : tapes_)
    std::ranges::copy(weights, tapes.training.weights().subspan(first_weight_).begin());
  const std::size_t count = std::min(requirements_.size(), kRequirementsAtOnce);
  for (std::size_t turn = 0; turn < count; ++turn) {
    Requirement& requirement = requirements_[next_++ % requirements_.size()];
    Tapes& tapes = tapes_.at(requirement.network);
    if (requirement.uses++ % (requirement.centres.empty() ? kUsesBetweenAttacks : kUsesBetweenAttacksNearCentres) ==
        0) {
      std::ranges::copy(weights, tapes.attacking.weights().subspan(first_weight_).begin());
      attack(requirement, random);
    }
    std::vector<Probe> probes = requirement.attackers;
    const Rows& visited = requirement.visited;
    for (std::size_t i = 0; i < kKnownStates && !visited.empty(); ++i)
      probes.push_back({state_near(visited[random.below(visited.size())], requirement.box, random)});
    for (std::size_t i = 0; i < kKnownStates && !requirement.counterexamples.empty(); ++i) {
      const Probe& known = requirement.counterexamples[random.below(requirement.counterexamples.size())];
      probes.push_back({state_near(known.state, known.box, random)});
    }
    while (probes.size() < kPenaltyBatch) probes.push_back(requirement.random_probe(random));
    differentiate(tapes.training, requirement.depth, probes, -requirement.margin, requirement.weight / kPenaltyBatch);
    const std::span<const float> own = tapes.training.weight_gradients().subspan(first_weight_, gradient.size());
    std::ranges::transform(gradient, own, gradient.begin(), std::plus());
  }
}

}  // namespace lpcheck
