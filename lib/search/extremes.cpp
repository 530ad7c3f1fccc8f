#include "lib/search/extremes.hpp"

#include <queue>

namespace lpcheck {
namespace {

std::vector<ValueId> with_watched(std::vector<ValueId> values, const Event& event) {
  values.insert(values.end(), event.watched().begin(), event.watched().end());
  return values;
}

}  // namespace

ExtremeFinder::ExtremeFinder(const Graph& graph, const StateBox& box, const Event& event, std::vector<ValueId> values)
    : box_(box), event_(event), bounder_(graph, with_watched(std::move(values), event)), narrowed_(box.enclosure()) {
  bounder_.set_whole(narrowed_);
}

std::optional<ExtremeFinder::Candidate> ExtremeFinder::assess(IntervalBox part, Weighted goal, double& attained) {
  bounder_.bound(part);
  std::vector<Objective> open;
  if (event_.assess(bounder_, open).truth == Truth::kNowhere) return std::nullopt;
  // A state is greatest on a face of the part, which is tried below.
  if (goal.value >= part.size()) open.push_back({{&goal, 1}});
  const Enclosure rough = bounder_.range(goal.value);
  Candidate candidate{goal.weight > 0 ? rough.high : -rough.low, ++assessed_, {}, bounder_.side_to_split(open, part)};
  IntervalBox corner = box_.middle_of(part);
  if (const std::optional<Plane> plane = bounder_.linear_upper_bound({&goal, 1}, 1)) {
    candidate.peak = std::min(candidate.peak, plane->peak(part));
    for (std::size_t i = 0; i < part.size(); ++i) {
      if (plane->slopes[i] != 0) corner[i] = Enclosure::at(plane->slopes[i] > 0 ? part[i].high : part[i].low);
    }
  }
  for (const IntervalBox& state : {corner, box_.middle_of(part)}) {
    bounder_.bound_state(state);
    const Enclosure value = bounder_.range(goal.value);
    if (event_.holds_throughout(bounder_)) attained = std::max(attained, goal.weight > 0 ? value.low : -value.high);
  }
  candidate.part = std::move(part);
  return candidate;
}

std::optional<double> ExtremeFinder::greatest(Weighted goal, double attained, double tolerance,
                                              const Deadline& deadline) {
  constexpr double kWorkForAnEnd = 1e7;
  constexpr double kFewestHalvings = 4;
  constexpr double kMostHalvings = 4000;
  auto halvings = static_cast<std::size_t>(std::clamp(kWorkForAnEnd / bounder_.work(), kFewestHalvings, kMostHalvings));
  std::priority_queue<Candidate> queue;
  if (auto whole = assess(narrowed_, goal, attained)) queue.push(std::move(*whole));
  for (; !queue.empty(); --halvings) {
    const Candidate best = queue.top();
    if (!best.side || best.peak <= attained + tolerance || halvings == 0 || deadline.passed()) return best.peak;
    queue.pop();
    auto [lower, upper] = halves_of(best.part, *best.side);
    for (IntervalBox* part : {&upper, &lower}) {
      if (std::optional<Candidate> half = assess(std::move(*part), goal, attained)) {
        half->peak = std::min(half->peak, best.peak);
        queue.push(std::move(*half));
      }
    }
  }
  return std::nullopt;
}

std::optional<Enclosure> ExtremeFinder::range(ValueId value, std::optional<Enclosure> seen, const Deadline& deadline) {
  constexpr double kShareOfRange = 0.005;
  const bool is_state = value < narrowed_.size();
  if (deadline.passed()) return is_state ? narrowed_[value] : Enclosure::whole();
  const Enclosure attained = seen.value_or(Enclosure{Enclosure::whole().high, Enclosure::whole().low});
  const double tolerance = kShareOfRange * (is_state ? box_.enclosure()[value].width() : seen ? seen->width() : 0);
  const std::optional<double> high = greatest({value, 1}, attained.high, tolerance, deadline);
  const std::optional<double> low = high ? greatest({value, -1}, -attained.low, tolerance, deadline) : std::nullopt;
  if (!high || !low || -*low > *high) return std::nullopt;
  if (is_state) narrowed_[value] = {-*low, *high};
  return Enclosure{-*low, *high};
}

}  // namespace lpcheck
