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

/// For each output of a formula that is an action, its position among them.
using ActionPositions = std::vector<std::optional<std::size_t>>;

/// Steps along the gradient until the violation is a margin away. False if no action can lessen it.
bool correct_actions(const DifferentiableFormula& depth, double margin, const ActionPositions& positions,
                     const std::vector<double>& state, std::vector<double> outputs, std::vector<double>& actions) {
  constexpr int kMostCorrections = 4;
  constexpr double kNearlyAll = 0.999;
  for (int correction = 0; correction < kMostCorrections; ++correction) {
    for (std::size_t i = 0; i < positions.size(); ++i) {
      if (const std::optional<std::size_t> action = positions[i]) outputs[i] = actions[*action];
    }
    const auto [value, slopes] = depth.at(state, outputs);
    if (!(value > -kNearlyAll * margin)) break;
    double squares = 0;
    for (const auto& [output, slope] : slopes) squares += positions[output] ? slope * slope : 0;
    if (squares == 0) return false;
    for (const auto& [output, slope] : slopes) {
      if (const std::optional<std::size_t> action = positions[output])
        actions[*action] -= (value + margin) * slope / squares;
    }
  }
  return true;
}

}  // namespace

RequirementPenalty::RequirementPenalty(const Network& network, std::size_t first_weight,
                                       const std::vector<Violation>& violations, const Rows& visited)
    : network_(network),
      first_weight_(first_weight),
      training_(network.graph, named_nodes(network), kPenaltyBatch),
      attacking_(network.graph, named_nodes(network), kAttackers) {
  for (const auto& [formula, box] : violations)
    requirements_.push_back({DifferentiableFormula(network, formula, visited), box, kFirstWeight, kFirstMargin});
  visit(visited);
}

void RequirementPenalty::visit(const Rows& states) {
  for (Requirement& requirement : requirements_) {
    requirement.visited.clear();
    std::ranges::copy_if(states, std::back_inserter(requirement.visited),
                         [&](const auto& state) { return is_inside(state, requirement.box); });
  }
}

void RequirementPenalty::add_counterexample(std::size_t requirement, std::vector<double> state) {
  requirements_[requirement].counterexamples.push_back(std::move(state));
}

void RequirementPenalty::tighten(std::size_t requirement) {
  requirements_[requirement].weight *= kWeightGrowth;
  requirements_[requirement].margin *= kMarginGrowth;
}

void RequirementPenalty::correct_targets(const Rows& states, Rows& actions, std::vector<double>& weights) const {
  for (const Requirement& requirement : requirements_) {
    const DifferentiableFormula& depth = requirement.depth;
    const std::vector<std::string>& names = depth.output_names();
    ActionPositions positions(names.size());
    for (std::size_t a = 0; a < actions.front().size(); ++a) {
      const auto named = std::ranges::find(names, 'a' + std::to_string(a));
      if (named != names.end()) positions[static_cast<std::size_t>(named - names.begin())] = a;
    }
    const Rows outputs = evaluate_slots(network_.graph, depth.outputs(), states);
    for (std::size_t row = 0; row < states.size(); ++row) {
      if (!is_inside(states[row], requirement.box)) continue;
      if (!correct_actions(depth, requirement.margin, positions, states[row], outputs[row], actions[row]))
        weights[row] = 0;
    }
  }
}

std::vector<double> RequirementPenalty::differentiate(Tape<float>& tape, const DifferentiableFormula& depth,
                                                      const Rows& states, double least, double weight) {
  for (std::size_t row = 0; row < states.size(); ++row) put(tape.values(Graph::kInputNode), row, states[row]);
  tape.forward();
  tape.clear_gradients();
  const std::vector<Slot>& slots = depth.outputs();
  std::vector<double> outputs(slots.size());
  std::vector<double> depths;
  for (std::size_t row = 0; row < states.size(); ++row) {
    for (std::size_t i = 0; i < slots.size(); ++i)
      outputs[i] = tape.values(slots[i].node)[slots[i].index * tape.batch() + row];
    const auto [value, slopes] = depth.at(states[row], outputs);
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
  Rows& best = requirement.attackers;
  best.resize(kAttackers);
  for (std::vector<double>& state : best) {
    if (!state.empty() && random.uniform() < 0.5) continue;
    const Rows& known = requirement.counterexamples;
    state = !known.empty() && random.uniform() < kShareFromCounterexamples
                ? known[random.below(known.size())]
                : random_state(requirement.box, random, kOvershoot);
  }
  Rows tried = best;
  std::vector<double> deepest(kAttackers, -kInfinity);
  for (const double stride : kAttackStrides) {
    const std::vector<double> depths = differentiate(attacking_, requirement.depth, tried, -kInfinity, 1);
    for (std::size_t row = 0; row < kAttackers; ++row) {
      if (depths[row] > deepest[row]) std::tie(deepest[row], best[row]) = std::tie(depths[row], tried[row]);
      // It has left the premise.
      if (depths[row] == -kInfinity)
        tried[row] = deepest[row] == -kInfinity ? random_state(requirement.box, random, kOvershoot) : best[row];
      for (std::size_t s = 0; s < tried[row].size(); ++s) {
        const float slope = attacking_.gradients(Graph::kInputNode)[s * kAttackers + row];
        tried[row][s] = ascended(tried[row][s], slope, stride, requirement.box[s]);
      }
    }
  }
}

void RequirementPenalty::add_gradient(std::span<const double> weights, std::span<double> gradient, Random& random) {
  std::ranges::copy(weights, training_.weights().subspan(first_weight_).begin());
  const std::size_t count = std::min(requirements_.size(), kRequirementsAtOnce);
  for (std::size_t turn = 0; turn < count; ++turn) {
    Requirement& requirement = requirements_[next_++ % requirements_.size()];
    if (requirement.uses++ % kUsesBetweenAttacks == 0) {
      std::ranges::copy(weights, attacking_.weights().subspan(first_weight_).begin());
      attack(requirement, random);
    }
    Rows states = requirement.attackers;
    for (const Rows* known : {&requirement.visited, &requirement.counterexamples}) {
      for (std::size_t i = 0; i < kKnownStates && !known->empty(); ++i)
        states.push_back(state_near((*known)[random.below(known->size())], requirement.box, random));
    }
    while (states.size() < kPenaltyBatch) states.push_back(random_state(requirement.box, random, kOvershoot));
    differentiate(training_, requirement.depth, states, -requirement.margin, requirement.weight / kPenaltyBatch);
    const std::span<const float> own = training_.weight_gradients().subspan(first_weight_, gradient.size());
    std::ranges::transform(gradient, own, gradient.begin(), std::plus());
  }
}

}  // namespace lpcheck
