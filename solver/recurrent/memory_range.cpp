#include "solver/recurrent/memory_range.hpp"

#include "solver/recurrent/forgetting.hpp"
#include "solver/recurrent/step_bounds.hpp"

namespace lpcheck::recurrent {
namespace {

/// Past this, a step's rounding is more than anything that it adds.
constexpr double kLargestMemory = 1e12;

bool is_within(const IntervalBox& inner, const IntervalBox& outer) {
  return std::ranges::equal(inner, outer, [](Enclosure a, Enclosure b) { return a.low >= b.low && a.high <= b.high; });
}

IntervalBox hull_of(IntervalBox box, const IntervalBox& other) {
  std::ranges::transform(box, other, box.begin(), &Enclosure::hull);
  return box;
}

bool has_escaped(Enclosure side) { return !(side.magnitude() < kLargestMemory); }

/// Takes a box of memory some steps on, with any states. Forgotten memory is held at zero.
class MemoryMap {
 public:
  MemoryMap(const NetworkProblem& problem, const std::vector<bool>& forgotten, std::size_t steps)
      : states_(problem.box.enclosure()),
        kept_(slots_kept(problem.network.graph, forgotten)),
        bounds_(problem.network.graph, kept_, steps) {}

  IntervalBox operator()(const IntervalBox& memory) {
    const IntervalBox ranges = bounds_.over(states_, memory);
    IntervalBox next(memory.size());
    for (std::size_t i = 0; i < kept_.size(); ++i) next[kept_[i].index] = ranges[i];
    return next;
  }

 private:
  static std::vector<Slot> slots_kept(const Graph& graph, const std::vector<bool>& forgotten) {
    std::vector<Slot> slots;
    for (std::uint32_t m = 0; m < forgotten.size(); ++m) {
      if (!forgotten[m]) slots.push_back({graph.next_memory(), m});
    }
    return slots;
  }

  IntervalBox states_;
  std::vector<Slot> kept_;
  StepBounds bounds_;
};

/// Moves an upper end past where a step takes it, further each time. It pauses at 1, where gates and tanh stop.
void widen(double& end, double reached, double& boost) {
  if (reached <= end) return;
  const double beyond = reached + (boost - 1) * (reached - end) + 1e-9 * std::abs(reached);
  end = reached <= 1 ? std::min(beyond, 1.0) : beyond;
  boost *= boost < 2 ? 1.1 : 2;
}

/// The first box that maps into itself, or else one with a side that has escaped. Nothing if time runs out.
std::optional<IntervalBox> widened_until_closed(MemoryMap& next, std::size_t size, const Deadline& deadline) {
  IntervalBox box(size);
  std::vector<double> boosts(2 * size, 1);
  while (!deadline.passed()) {
    const IntervalBox image = next(box);
    if (is_within(image, box)) return box;
    for (std::size_t m = 0; m < size; ++m) {
      double depth = -box[m].low;
      widen(depth, -image[m].low, boosts[2 * m]);
      widen(box[m].high, image[m].high, boosts[2 * m + 1]);
      box[m].low = -depth;
    }
    if (std::ranges::any_of(box, has_escaped)) return box;
  }
  return std::nullopt;
}

/// Any memory but the first comes from one in the box. Where that contracts slowly, a longer jump is tried, which must
/// map into itself again.
IntervalBox narrowed(MemoryMap& next, IntervalBox box, const Deadline& deadline) {
  constexpr int kMostRounds = 60;
  const IntervalBox reset(box.size());
  double boost = 2;
  for (int round = 0; round < kMostRounds && !deadline.passed(); ++round) {
    const IntervalBox image = hull_of(next(box), reset);
    IntervalBox jumped = box;
    double progress = 0;
    for (std::size_t m = 0; m < box.size(); ++m) {
      const Enclosure side = box[m].within(image[m]);
      progress = std::max(progress, (box[m].width() - side.width()) / (box[m].width() + kUnderflow));
      jumped[m] = {std::min(0.0, std::lerp(box[m].low, side.low, boost)),
                   std::max(0.0, std::lerp(box[m].high, side.high, boost))};
      box[m] = side;
    }
    if (progress * boost < 1e-6) break;
    const bool is_closed = is_within(next(jumped), jumped);
    if (is_closed) box = jumped;
    boost = std::max(2.0, is_closed ? 3 * boost : boost / 2);
  }
  return box;
}

/// What holds the memory at each of so many steps, from any of the first box. Nothing if it escapes.
std::optional<IntervalBox> swept(MemoryMap& next, IntervalBox box, std::size_t steps, const Deadline& deadline) {
  IntervalBox all = box;
  for (std::size_t step = 1; step < steps; ++step) {
    IntervalBox image = next(box);
    if (deadline.passed() || std::ranges::any_of(image, has_escaped)) return std::nullopt;
    if (is_within(image, box)) break;
    all = hull_of(all, box = std::move(image));
  }
  return all;
}

/// Memory that turns as it fades may leave every box after one step, and still come back after several.
std::optional<IntervalBox> closed_over_several_steps(const NetworkProblem& problem, MemoryMap& next,
                                                     const Deadline& deadline) {
  constexpr std::size_t kMostValues = 2000;
  const Graph& graph = problem.network.graph;
  for (const std::size_t steps : {4, 16, 64}) {
    if (steps * graph.value_count() > kMostValues) break;
    MemoryMap stride(problem, std::vector<bool>(graph.memory()), steps);
    const std::optional<IntervalBox> box = widened_until_closed(stride, graph.memory(), deadline);
    if (box && std::ranges::none_of(*box, has_escaped))
      return swept(next, narrowed(stride, *box, deadline), steps, deadline);
  }
  return std::nullopt;
}

/// Whether a runtime's memory may reach infinity in earnest. An LSTM's cell or an integrator has no bound, but once it
/// is large it grows by rounding alone, and would take millions of steps to overflow.
bool may_overflow(const NetworkProblem& problem, IntervalBox memory) {
  constexpr double kLarge = 1e15;
  constexpr double kMostGrowth = 1 + 1e-5;
  std::ranges::replace_if(memory, std::not_fn(&Enclosure::is_bounded), Enclosure{-kLarge, kLarge});
  const IntervalBox next = MemoryMap(problem, std::vector<bool>(memory.size()), 1)(memory);
  return !std::ranges::all_of(next, [](Enclosure side) { return side.magnitude() <= kLarge * kMostGrowth; });
}

MemoryRange range_for_ever(const NetworkProblem& problem, const Deadline& deadline) {
  std::vector<bool> forgotten(problem.network.graph.memory());
  for (MemoryRange range{IntervalBox(forgotten.size()), problem};; range.problem = forgetting(problem, forgotten)) {
    if (std::ranges::count(forgotten, false) > 0) {
      MemoryMap next(range.problem, forgotten, 1);
      const std::optional<IntervalBox> box = widened_until_closed(next, forgotten.size(), deadline);
      if (!box || std::ranges::any_of(*box, has_escaped)) {
        const bool is_first = std::ranges::count(forgotten, true) == 0;
        if (auto found = is_first ? closed_over_several_steps(problem, next, deadline.share(0.5)) : std::nullopt)
          return {*found, problem};
        // What has come half the way would escape soon after, and each new start costs as much as the first.
        for (std::size_t m = 0; m < forgotten.size(); ++m)
          forgotten[m] = forgotten[m] || !box || !((*box)[m].magnitude() < std::sqrt(kLargestMemory));
        continue;
      }
      range.sides = narrowed(next, *box, deadline);
    }
    for (std::size_t m = 0; m < forgotten.size(); ++m) {
      if (forgotten[m]) range.sides[m] = Enclosure::whole();
    }
    const Graph& graph = problem.network.graph;
    if (std::ranges::count(forgotten, true) == 0 || !graph.rounds() || !may_overflow(problem, range.sides))
      return range;
    forgotten.assign(forgotten.size(), true);
    return {IntervalBox(forgotten.size(), Enclosure::whole()), forgetting(problem, forgotten, true)};
  }
}

}  // namespace

IntervalBox MemoryRange::bounded_sides() const {
  IntervalBox bounded = sides;
  std::ranges::replace_if(bounded, std::not_fn(&Enclosure::is_bounded), Enclosure());
  return bounded;
}

MemoryRange prove_memory_range(const NetworkProblem& problem, std::optional<std::size_t> most_steps,
                               const Deadline& deadline) {
  const std::size_t size = problem.network.graph.memory();
  std::optional<IntervalBox> so_far;
  if (most_steps) {
    MemoryMap next(problem, std::vector<bool>(size), 1);
    so_far = swept(next, IntervalBox(size), *most_steps, deadline.share(0.5));
  }
  // A box that is swept for long can outgrow one that holds for ever.
  constexpr std::size_t kShortHistory = 8;
  if (so_far && *most_steps <= kShortHistory) return {*so_far, problem};
  MemoryRange range = range_for_ever(problem, deadline);
  if (!so_far) return range;
  std::ranges::transform(*so_far, range.sides, so_far->begin(), &Enclosure::within);
  return {*so_far, problem};
}

}  // namespace lpcheck::recurrent
