#include "lib/search/attack.hpp"

namespace lpcheck {
namespace {

std::vector<NodeId> nodes_for_cases(const Graph& graph, const Cases& cases) {
  std::vector<NodeId> nodes{Graph::kInputNode};
  for (const ValueId value : cases.watched()) nodes.push_back(graph.slot_of(value).node);
  return nodes;
}

}  // namespace

Attack::Attack(const Graph& graph, const Cases& cases, IntervalBox box)
    : graph_(graph),
      cases_(cases),
      box_(std::move(box)),
      tape_(graph, nodes_for_cases(graph, cases), kBatch),
      spreads_(cases.constraints.size(), 1),
      excesses_(spreads_.size() * kBatch) {
  Random random(0);
  std::vector<Candidate> samples;
  for (std::size_t lane = 0; lane < kBatch; ++lane) samples.push_back(random_start(random, lane % 2 == 0));
  evaluate(samples);
  for (std::size_t c = 0; c < spreads_.size(); ++c) {
    const auto [least, most] = std::ranges::minmax(std::span(excesses_).subspan(c * kBatch, kBatch));
    if (most - least > 1e-12 * std::abs(most) && most - least < kInfinity) spreads_[c] = most - least;
  }
}

Candidate Attack::random_start(Random& random, bool on_faces) const {
  return {random_state(box_, random, on_faces ? 0.5 : 0)};
}

void Attack::evaluate(std::span<const Candidate> batch) {
  const std::span<double> inputs = tape_.values(Graph::kInputNode);
  for (std::size_t lane = 0; lane < kBatch; ++lane) {
    const std::vector<double>& state = batch[std::min(lane, batch.size() - 1)].state;
    for (std::size_t i = 0; i < state.size(); ++i) inputs[i * kBatch + lane] = state[i];
  }
  tape_.forward();
  for (std::size_t c = 0; c < spreads_.size(); ++c) {
    const std::span<double> lanes = std::span(excesses_).subspan(c * kBatch, kBatch);
    std::ranges::fill(lanes, -cases_.constraints[c].level);
    for (const auto [value, weight] : cases_.constraints[c].sum) {
      const Slot slot = graph_.slot_of(value);
      const std::span<const double> values = tape_.values(slot.node).subspan(slot.index * kBatch);
      for (std::size_t lane = 0; lane < kBatch; ++lane) lanes[lane] += weight * values[lane];
    }
    for (double& lane : lanes) lane = std::isnan(lane) ? -kInfinity : lane / spreads_[c];
  }
}

std::pair<double, const Cases::Case*> Attack::best_case(std::size_t lane) const {
  std::pair<double, const Cases::Case*> best{-kInfinity, nullptr};
  for (const Cases::Case& members : cases_.cases) {
    double least = kInfinity;
    for (const std::uint32_t c : members) least = std::min(least, excess(c, lane));
    if (least > best.first) best = {least, &members};
  }
  return best;
}

void Attack::measure(std::span<Candidate> candidates) {
  for (std::size_t first = 0; first < candidates.size(); first += kBatch) {
    const std::span<Candidate> batch = candidates.subspan(first, std::min(kBatch, candidates.size() - first));
    evaluate(batch);
    for (std::size_t lane = 0; lane < batch.size(); ++lane) batch[lane].margin = best_case(lane).first;
  }
}

/// The gradient is that of a soft minimum, so that a step does not mend one constraint by breaking the next.
void Attack::seed_gradient(const Cases::Case& members, double margin, std::size_t lane) {
  constexpr double kSoftness = 0.25;
  constexpr double kLeastSoftness = 1e-9;
  const double softness = kSoftness * std::abs(margin) + kLeastSoftness;
  for (const std::uint32_t c : members) {
    const double share = std::exp((margin - excess(c, lane)) / softness) / spreads_[c];
    for (const auto [value, weight] : cases_.constraints[c].sum) {
      const Slot slot = graph_.slot_of(value);
      tape_.gradients(slot.node)[slot.index * kBatch + lane] += share * weight;
    }
  }
}

/// Each number moves by a step of its own, which grows while its gradient keeps its sign and shrinks when that flips,
/// as in Rprop (Riedmiller and Braun, 1993). That follows the narrow ridges of a piecewise linear function.
void Attack::climb_together(std::span<Candidate> batch, int steps, double first_step, const Deadline& deadline) {
  constexpr double kGrowth = 1.2;
  constexpr double kShrinkage = 0.5;
  constexpr double kLongestStep = 0.25;
  std::vector<Candidate> current(batch.begin(), batch.end());
  std::vector<double> moves(box_.size() * kBatch);
  for (Candidate& best : batch) best.margin = -kInfinity;
  for (int step = 0;; ++step) {
    evaluate(current);
    tape_.clear_gradients();
    for (std::size_t lane = 0; lane < batch.size(); ++lane) {
      const auto [margin, members] = best_case(lane);
      if (margin > batch[lane].margin) batch[lane] = {current[lane].state, margin};
      if (std::isfinite(margin)) seed_gradient(*members, margin, lane);
    }
    if (step == steps || deadline.passed()) return;
    tape_.backward();
    const std::span<const double> gradients = tape_.gradients(Graph::kInputNode);
    for (std::size_t i = 0; i < box_.size(); ++i) {
      for (std::size_t lane = 0; lane < batch.size(); ++lane) {
        const double gradient = gradients[i * kBatch + lane];
        if (!(std::abs(gradient) > 0)) continue;
        double& move = moves[i * kBatch + lane];
        const double growth = (move > 0) == (gradient > 0) ? kGrowth : kShrinkage;
        move = std::copysign(move == 0 ? first_step : std::min(std::abs(move) * growth, kLongestStep), gradient);
        double& number = current[lane].state[i];
        number = ascended(number, gradient, std::abs(move), box_[i]);
      }
    }
  }
}

void Attack::climb(std::span<Candidate> candidates, int steps, double first_step, const Deadline& deadline) {
  for (std::size_t first = 0; first < candidates.size(); first += kBatch)
    climb_together(candidates.subspan(first, std::min(kBatch, candidates.size() - first)), steps, first_step, deadline);
}

Candidate Attack::deepened(Candidate start, const Deadline& deadline) {
  constexpr int kSteps = 12;
  constexpr double kFirstStep = 0.02;
  climb({&start, 1}, kSteps, kFirstStep, deadline);
  std::vector<Candidate> inward(kBatch, start);
  double share = 0.5;
  for (Candidate& candidate : inward) {
    for (std::size_t i = 0; i < box_.size(); ++i) candidate.state[i] += share * (box_[i].middle() - start.state[i]);
    share /= 2;
  }
  measure(inward);
  const auto kept = std::ranges::find_if(inward, [&](const Candidate& one) { return one.margin >= start.margin / 2; });
  return kept == inward.end() ? start : *kept;
}

}  // namespace lpcheck
