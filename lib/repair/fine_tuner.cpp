#include "lib/repair/fine_tuner.hpp"

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "lib/support/error.hpp"
#include "lib/support/interrupt.hpp"
#include "lib/support/statistics.hpp"
#include "lib/train/experience.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kImitationBatch = 256;

std::vector<NodeId> tuned_nodes(const Policy& policy) {
  std::vector<NodeId> nodes{policy.action};
  for (const Slot slot : response_slots(policy)) nodes.push_back(slot.node);
  return nodes;
}

/// Half the median lead of the best score. Q-values may differ by thousandths and logits by tens; at this temperature
/// both give a clear choice in most steps and a close one in some.
double temperature_of(const Rows& scores) {
  std::vector<double> leads;
  for (std::vector<double> row : scores) {
    std::ranges::sort(row, std::greater());
    leads.push_back(row.front() - row[std::min<std::size_t>(1, row.size() - 1)]);
  }
  std::ranges::sort(leads);
  const double median = leads[leads.size() / 2];
  return median > 0 && std::isfinite(median) ? median / 2 : 1;
}

void take_softmax(std::vector<double>& scores, double temperature) {
  const double top = std::ranges::max(scores);
  for (double& score : scores) score = std::exp((score - top) / temperature);
  const double total = std::accumulate(scores.begin(), scores.end(), 0.0);
  for (double& score : scores) score /= total;
}

}  // namespace

FineTuner::FineTuner(const Policy& original, ActionSpace actions, const std::vector<bool>& trainable,
                     std::uint64_t seed)
    : original_(original),
      actions_(std::move(actions)),
      responses_(response_slots(original)),
      adam_(state_, "policy", {original.graph.weights().begin(), original.graph.weights().end()}, trainable),
      tape_(original.graph, tuned_nodes(original), kImitationBatch),
      random_(seed, std::uint64_t{1} << 60U) {}

FineTuner::Supervision FineTuner::supervision_for(const Round& round) const {
  const Steps& steps = round.steps;
  Supervision supervision{evaluate_slots(original_.graph, actions_.outputs, steps.observations),
                          std::vector<double>(steps.size(), 1)};
  if (actions_.discrete) supervision.scales = {temperature_of(supervision.targets)};
  for (std::size_t a = 0; a < actions_.limits.size(); ++a) {
    RunningMoments moments;
    for (const std::vector<double>& target : supervision.targets)
      moments.add(std::min(std::max(target[a], actions_.limits[a].low), actions_.limits[a].high));
    supervision.scales.push_back(moments.scale());
  }
  // An action that hardly varies would otherwise outweigh all others.
  const double widest = std::ranges::max(supervision.scales);
  for (double& scale : supervision.scales) scale = std::max(scale, widest / 10);

  if (round.requirements != nullptr)
    round.requirements->correct_targets(*round.requirement_states, supervision.targets, supervision.weights);
  if (actions_.discrete) {
    for (std::vector<double>& scores : supervision.targets) take_softmax(scores, supervision.scales.front());
  }
  if (round.conflict_weight > 0) {
    Graph now = original_.graph;
    std::ranges::copy(weights(), now.weights().begin());
    supervision.rules.emplace(steps.states, evaluate_slots(now, responses_, steps.observations), round.trees);
  }
  return supervision;
}

void FineTuner::add_slope(Slot slot, std::size_t row, double slope) {
  tape_.gradients(slot.node)[slot.index * tape_.batch() + row] += static_cast<float>(slope / kImitationBatch);
}

/// The mean squared error. Past a limit that the target is also at, there is none.
void FineTuner::add_action_slopes(const Supervision& supervision, std::size_t step, std::size_t row) {
  const std::size_t count = actions_.outputs.size();
  for (std::size_t a = 0; a < count; ++a) {
    const Enclosure limits = actions_.limits[a];
    const double target = std::min(std::max(supervision.targets[step][a], limits.low), limits.high);
    const double error = value(actions_.outputs[a], row) - target;
    if ((target == limits.high && error > 0) || (target == limits.low && error < 0)) continue;
    add_slope(actions_.outputs[a], row,
              supervision.weights[step] * 2 * error /
                  (supervision.scales[a] * supervision.scales[a] * static_cast<double>(count)));
  }
}

/// The cross-entropy with the old policy's softmax.
void FineTuner::add_score_slopes(const Supervision& supervision, std::size_t step, std::size_t row) {
  std::vector<double> chances;
  chances.reserve(actions_.outputs.size());
  for (const Slot score : actions_.outputs) chances.push_back(value(score, row));
  take_softmax(chances, supervision.scales.front());
  for (std::size_t i = 0; i < chances.size(); ++i)
    add_slope(actions_.outputs[i], row,
              supervision.weights[step] * (chances[i] - supervision.targets[step][i]) / supervision.scales.front());
}

void FineTuner::differentiate_imitation(const Round& round, const Supervision& supervision) {
  std::array<std::size_t, kImitationBatch> drawn{};
  for (std::size_t row = 0; row < drawn.size(); ++row) {
    drawn[row] = random_.below(round.steps.size());
    put(tape_.values(Graph::kInputNode), row, round.steps.observations[drawn[row]]);
  }
  std::ranges::copy(weights(), tape_.weights().begin());
  tape_.forward();
  tape_.clear_gradients();
  for (std::size_t row = 0; row < drawn.size(); ++row) {
    if (actions_.discrete) {
      add_score_slopes(supervision, drawn[row], row);
    } else {
      add_action_slopes(supervision, drawn[row], row);
    }
    for (std::size_t n = 0; supervision.rules && n < responses_.size(); ++n)
      add_slope(responses_[n], row,
                round.conflict_weight * supervision.rules->slope(drawn[row], n, value(responses_[n], row)));
  }
  tape_.backward();
}

void FineTuner::train(const Round& round) {
  constexpr double kWarmUpUpdates = 20;
  const Supervision supervision = supervision_for(round);
  std::vector<double> gradient(weights().size());
  for (std::size_t update = 0; update < round.updates; ++update) {
    InterruptScope::poll();
    differentiate_imitation(round, supervision);
    std::ranges::copy(tape_.weight_gradients(), gradient.begin());
    if (round.requirements != nullptr) round.requirements->add_gradient(weights(), gradient, random_);
    const auto done = static_cast<double>(update);
    const double decay = (1 + std::cos(std::numbers::pi * done / static_cast<double>(round.updates))) / 2;
    adam_.step(gradient, round.rate * decay * std::min(1.0, (done + 1) / kWarmUpUpdates), 0);
  }
}

}  // namespace lpcheck
