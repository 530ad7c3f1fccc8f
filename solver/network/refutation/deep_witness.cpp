#include "solver/network/refutation/deep_witness.hpp"

#include <algorithm>
#include <cmath>

#include "solver/network/claim_cases.hpp"
#include "solver/network/refutation/violation_depth.hpp"

namespace lpcheck {
namespace {

/// In standard deviations. Going further would only lead away from where the search found the fault.
constexpr double kDeepEnough = 0.25;
constexpr double kDeepEnoughForRecorded = 0.01;

IntervalBox inset(IntervalBox box, double share) {
  for (Enclosure& side : box) side = {side.low + share * side.width(), side.high - share * side.width()};
  return box;
}

/// Random steps of many sizes at once, which need no gradient and so also cross flat pieces and choices.
SampledState climb(ViolationDepth& depths, const IntervalBox& box, std::vector<double> start) {
  constexpr int kRounds = 8;
  constexpr double kHalvings = 10;
  const auto clamped = [&](std::vector<double> state) {
    for (std::size_t s = 0; s < box.size(); ++s) state[s] = std::max(box[s].low, std::min(state[s], box[s].high));
    return state;
  };
  Random random(0, 1);
  SampledState best{clamped(std::move(start))};
  for (int round = 0; round < kRounds && best.depth < kDeepEnough; ++round) {
    // The first stays where it is, and the steps then grow.
    std::vector<std::vector<double>> states(ViolationDepth::kBatch, best.state);
    for (std::size_t i = 1; i < states.size(); ++i) {
      const double step = std::exp2(kHalvings * (static_cast<double>(i) / ViolationDepth::kBatch - 1) - 1);
      for (std::size_t s = 0; s < box.size(); ++s) states[i][s] += step * box[s].width() * random.normal();
      states[i] = clamped(std::move(states[i]));
    }
    for (SampledState& sample : depths.at(std::move(states))) {
      if (best.depth < kDeepEnough && sample.depth > best.depth) best = std::move(sample);
    }
  }
  return best;
}

/// A choice fails by the same amount everywhere, so there only the distance from the states that pass is depth.
SampledState centred(ViolationDepth& depths, const IntervalBox& box, SampledState best) {
  constexpr std::size_t kSamples = 2 * ViolationDepth::kBatch;
  constexpr std::size_t kLeastAlike = 4;
  constexpr int kMostZooms = 4;
  Random random(0, 2);
  for (int zoom = 0; zoom < kMostZooms; ++zoom) {
    IntervalBox window = box;
    for (std::size_t s = 0; s < box.size(); ++s)
      window[s] = box[s].within(Enclosure::at(best.state[s]).widened(box[s].width() * std::pow(0.2, zoom)));
    std::vector<SampledState> alike = depths.uniform(window, kSamples, random);
    std::erase_if(alike, [&](const SampledState& sample) { return sample.depth < best.depth; });
    if (alike.size() < kLeastAlike) continue;
    std::vector<double> centre(box.size());
    for (const SampledState& sample : alike) {
      for (std::size_t s = 0; s < box.size(); ++s) centre[s] += sample.state[s] / static_cast<double>(alike.size());
    }
    SampledState middle = depths.at({centre}).front();
    if (middle.depth >= best.depth) return middle;
  }
  return best;
}

bool is_flat_at(ViolationDepth& depths, const IntervalBox& box, const SampledState& sample) {
  constexpr double kNudge = 1e-7;
  std::vector<std::vector<double>> nearby(2, sample.state);
  for (std::size_t s = 0; s < box.size(); ++s) {
    nearby[0][s] += kNudge * box[s].width();
    nearby[1][s] -= kNudge * box[s].width();
  }
  return std::ranges::count(depths.at(std::move(nearby)), sample.depth, &SampledState::depth) > 0;
}

/// With the fewest digits that keep most of its depth.
std::optional<Point> shortened(ViolationDepth& depths, const StateBox& box, const SampledState& sample) {
  constexpr double kKeptDepth = 0.9;
  const IntervalBox state = box_at(sample.state);
  for (const int digits : {3, 4, 6, 9}) {
    std::optional<Point> point = box.rounded(state, digits);
    if (point && depths.at({coordinates_of(box, *point)}).front().depth >= kKeptDepth * sample.depth) return point;
  }
  return std::nullopt;
}

/// The claim about that one state is refuted only if the replay confirms it.
std::optional<Counterexample> replayed_at(const NetworkProblem& problem, Question claim, const Point& state) {
  constexpr double kSecondsToReplay = 1;
  std::vector<Formula> premises{claim.premise};
  for (const auto& [name, value] : state) premises.push_back(comparison(name, Relation::kEqual, value));
  claim.premise = conjunction(std::move(premises));
  const ClaimAnswer answer = decide_claim(problem, claim, nullptr, {}, Deadline(kSecondsToReplay));
  if (answer.outcome != QueryOutcome::kRefuted) return std::nullopt;
  return Counterexample{answer.witnesses.front(), answer.outputs.front()};
}

}  // namespace

std::vector<double> coordinates_of(const StateBox& box, const Point& state) {
  std::vector<double> coordinates;
  for (const std::string& name : box.names()) coordinates.push_back(state.at(name).to_double());
  return coordinates;
}

Counterexample deep_witness(const NetworkProblem& problem, const Question& claim, const ClaimAnswer& refuted) {
  Counterexample found{refuted.witnesses.at(0), refuted.outputs.at(0)};
  if (!refuted.recorded_at.empty()) found.recorded_at = refuted.recorded_at.front();
  StateBox box = problem.box.narrowed_by(claim.premise).value();
  for (const Question& part : cases_of(problem, claim)) {
    if (part.premise != claim.premise && holds(part.premise, found.state)) box = box.narrowed_by(part.premise).value();
  }

  ViolationDepth depths(problem.network, box, conjunction({problem.assumed, claim.sought()}));
  const SampledState start = depths.at({coordinates_of(box, found.state)}).front();
  if (found.recorded_at && (start.depth >= kDeepEnoughForRecorded || is_flat_at(depths, box.enclosure(), start)))
    return found;
  // Leaving the edges may cost some depth, but not most of it.
  constexpr double kDepthWorthLeavingEdges = 0.5;
  for (const double margin : {0.02, 0.001, 0.0}) {
    const IntervalBox inner = inset(box.enclosure(), margin);
    SampledState best = climb(depths, inner, start.state);
    if (!best.fails() || best.depth < kDepthWorthLeavingEdges * std::min(start.depth, kDeepEnough)) continue;
    if (is_flat_at(depths, inner, best)) best = centred(depths, inner, std::move(best));
    const std::optional<Point> state = shortened(depths, box, best);
    if (auto confirmed = state ? replayed_at(problem, claim, *state) : std::nullopt) return std::move(*confirmed);
  }
  return found;
}

}  // namespace lpcheck
