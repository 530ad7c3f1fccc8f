#include "lib/search/branch_and_bound.hpp"

#include <array>

#include "lib/search/clipping.hpp"
#include "lib/search/linear_regions.hpp"
#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

constexpr double kWholeMass = 0x1p61;
constexpr std::size_t kMostStatesKept = 8;
/// Measuring by linear regions costs as much as many boxes, which a rough bracket should not have to pay.
constexpr std::uint64_t kBoxesBeforeRegions = 64;
constexpr double kLeastWidthForRegions = 1e-6;
/// A part in which the event may happen at single states must have its turn too, as if this share of it were open.
constexpr double kLeastOpenShareForStates = 0.05;
constexpr double kMostPartsInATask = 256;
/// A few parts may each be slow, if they are measured by regions, so a round has at least so many tasks if it can.
constexpr std::size_t kFewestTasksInARound = 64;
constexpr double kLargestDepthFirstStep = 64;

}  // namespace

class BranchAndBound::Worker {
 public:
  Worker(BranchAndBound& owner, Findings& findings)
      : owner_(owner), findings_(findings), loan_(owner.bounders_.borrow(owner.layers_)), bounder_(*loan_) {
    bounder_.set_whole(owner.box_.enclosure());
  }

  [[nodiscard]] double work() const { return bounder_.work(); }

  Part assess(IntervalBox sides, const Phases& inherited) {
    ++findings_.boxes;
    bounder_.bound(sides, inherited);
    open_.clear();
    auto [truth, share, settled] = owner_.event_.assess(bounder_, open_);
    Part part{.possible = truth != Truth::kNowhere};
    if (!part.possible) return part;
    if (truth == Truth::kUndecided) {
      part.side = bounder_.side_to_split(open_, sides);
      part.phases = bounder_.phases();
      // What is clipped off or measured by regions is only counted, so no state or box could come of it.
      if (!owner_.options_.find_states && !owner_.options_.keep_boxes) {
        part.settled = std::move(settled);
        if (owner_.settled_.boxes >= kBoxesBeforeRegions && share.width() > kLeastWidthForRegions)
          share = share.within(share_by_linear_regions(bounder_, owner_.event_).value_or(share));
      }
    }
    if (truth == Truth::kEverywhere && owner_.options_.keep_boxes) findings_.proved.push_back(sides);
    if (owner_.options_.find_states && findings_.states.size() < kMostStatesKept) {
      bounder_.bound_state(owner_.box_.middle_of(sides));
      if (owner_.event_.holds_throughout(bounder_)) findings_.states.push_back(bounder_.box());
    }
    const Enclosure volume = volume_of(sides);
    part.mass = mass_of(volume * share);
    const double floor = owner_.options_.find_states ? kLeastOpenShareForStates : 0;
    part.priority = volume.high * (owner_.options_.keep_boxes ? 1 : std::max(share.width(), floor));
    part.sides = std::move(sides);
    return part;
  }

  /// The two halves, each clipped to where the part's planes leave the event undecided, and then all that was clipped
  /// off. A boundary thus runs through a half from corner to corner.
  std::array<Part, 3> halves(const Part& part) {
    std::array<Part, 3> parts{{{.possible = false}, {.possible = false}, {.possible = false}}};
    IntervalBox rest = part.sides;
    if (!clip_settled(part.settled, rest, parts[2])) return parts;
    std::array<IntervalBox, 2> sides = halves_of(std::move(rest), part.side.value_or(0));
    for (std::size_t half = 0; half < 2; ++half) {
      if (clip_settled(part.settled, sides[half], parts[2])) parts[half] = assess(std::move(sides[half]), part.phases);
    }
    return parts;
  }

  void file(Part part, std::vector<Part>& undecided) {
    if (part.side) return undecided.push_back(std::move(part));
    findings_.mass.add(part.mass);
    findings_.possible = findings_.possible || part.possible;
  }

  /// Improves a part's bracket by halving it down to a priority, and keeps none of the halves.
  void deepen(Part& part, double priority, const Deadline& deadline) {
    if (!part.side || part.priority <= priority || deadline.passed()) return;
    Mass mass;
    bool open = false;
    part.possible = false;
    for (Part& half : halves(part)) {
      deepen(half, priority, deadline);
      mass.add(half.mass);
      open = open || half.side;
      part.possible = part.possible || half.possible;
    }
    part.mass = {std::max(part.mass.least, mass.least), std::min(part.mass.most, mass.most)};
    if (!open) part.side.reset();
  }

 private:
  static Mass mass_of(Enclosure share_of_box) {
    const Enclosure mass = kWholeMass * share_of_box;
    return {static_cast<std::uint64_t>(std::max(mass.low, 0.0)),
            static_cast<std::uint64_t>(std::max(mass.high, 0.0)) + 1};
  }

  /// False if nothing is left of the box.
  bool clip_settled(std::span<const SettledPart> settled, IntervalBox& sides, Part& clipped_off) {
    for (const auto& [states, happens] : settled) {
      unclipped_ = sides;
      const bool is_any_left = clip(std::array{PlaneConstraint{states.plane.get(), states.level}}, sides);
      bool has_changed = !is_any_left;
      for (std::size_t i = 0; i < sides.size(); ++i) {
        // A fixed side has no volume by which a part of it could be counted.
        if (owner_.box_.is_fixed(i)) sides[i] = unclipped_[i];
        has_changed = has_changed || sides[i].low != unclipped_[i].low || sides[i].high != unclipped_[i].high;
      }
      if (happens && has_changed) {
        clipped_off.mass.add(mass_of(volume_of(unclipped_) - (is_any_left ? volume_of(sides) : Enclosure())));
        clipped_off.possible = true;
      }
      if (!is_any_left) return false;
    }
    return true;
  }

  [[nodiscard]] Enclosure volume_of(const IntervalBox& sides) const {
    const double volume = owner_.box_.share_in(sides);
    return Enclosure::at(volume).widened(volume * 2 * kRounding * static_cast<double>(sides.size() + 1));
  }

  const BranchAndBound& owner_;
  Findings& findings_;
  Pool<Bounder>::Loan loan_;
  Bounder& bounder_;
  std::vector<Objective> open_;
  IntervalBox unclipped_;
};

BranchAndBound::BranchAndBound(const Graph& graph, const StateBox& box, const Event& event, BranchingOptions options)
    : layers_(std::make_shared<Layers>(graph, event.watched())), box_(box), event_(event), options_(options) {
  constexpr double kWorkInATask = 2e7;
  Worker worker(*this, settled_);
  parts_in_a_task_ = static_cast<std::size_t>(std::clamp(kWorkInATask / worker.work(), 1.0, kMostPartsInATask));
  worker.file(worker.assess(box.enclosure(), Phases()), undecided_);
}

void BranchAndBound::absorb(Findings&& findings) {
  settled_.mass.add(findings.mass);
  settled_.possible = settled_.possible || findings.possible;
  settled_.boxes += findings.boxes;
  std::ranges::move(findings.proved, std::back_inserter(settled_.proved));
  for (IntervalBox& state : findings.states) {
    if (settled_.states.size() < kMostStatesKept) settled_.states.push_back(std::move(state));
  }
}

bool BranchAndBound::is_memory_full() const {
  constexpr std::size_t kBytesAroundAPlane = 96;
  const std::size_t sides = box_.enclosure().size();
  const std::size_t planes = 3 * (sizeof(SettledPart) + kBytesAroundAPlane + sides * sizeof(double));
  // A round holds the old parts and up to twice as many new ones.
  const std::size_t part =
      3 * sizeof(Part) + 2 * (sides * sizeof(Enclosure) + undecided_.front().phases.bytes() + planes);
  return undecided_.size() * part > options_.memory_bytes;
}

void BranchAndBound::refine(const Deadline& deadline) {
  if (exhausted()) return;
  double total = 0;
  double greatest = 0;
  for (const Part& part : undecided_) {
    total += part.priority;
    greatest = std::max(greatest, part.priority);
  }
  const double mean = std::min(total / static_cast<double>(undecided_.size()), greatest);
  if (depth_first_priority_ || is_memory_full())
    depth_first_priority_ = depth_first_priority_.value_or(mean) / depth_first_step_;
  const std::uint64_t boxes_before = settled_.boxes;

  const std::size_t in_a_task = std::clamp<std::size_t>(undecided_.size() / kFewestTasksInARound, 1, parts_in_a_task_);
  const std::size_t tasks = (undecided_.size() + in_a_task - 1) / in_a_task;
  std::vector<Findings> findings(tasks);
  std::vector<std::vector<Part>> remaining(tasks);
  parallel_for(tasks, [&](std::size_t task) {
    std::optional<Worker> made;
    const auto worker = [&]() -> Worker& { return made ? *made : made.emplace(*this, findings[task]); };
    for (std::size_t i = task * in_a_task; i < std::min((task + 1) * in_a_task, undecided_.size()); ++i) {
      Part& part = undecided_[i];
      if (part.priority < depth_first_priority_.value_or(mean) || deadline.passed()) {
        remaining[task].push_back(std::move(part));
      } else if (depth_first_priority_) {
        worker().deepen(part, *depth_first_priority_, deadline);
        worker().file(std::move(part), remaining[task]);
      } else {
        for (Part& half : worker().halves(std::exchange(part, {}))) worker().file(std::move(half), remaining[task]);
      }
    }
  });
  undecided_.clear();
  for (std::size_t task = 0; task < tasks; ++task) {
    absorb(std::move(findings[task]));
    std::ranges::move(remaining[task], std::back_inserter(undecided_));
  }
  // Each round that goes depth first starts afresh, so it should be a few times the size of the last.
  const std::uint64_t boxes = settled_.boxes - boxes_before;
  if (depth_first_priority_ && boxes < 2 * boxes_in_last_round_)
    depth_first_step_ = std::min(2 * depth_first_step_, kLargestDepthFirstStep);
  boxes_in_last_round_ = boxes;
}

Enclosure BranchAndBound::share() const {
  if (nowhere()) return {};
  Mass mass = settled_.mass;
  for (const Part& part : undecided_) mass.add(part.mass);
  const Enclosure of_enclosure{round_down(static_cast<double>(mass.least) / kWholeMass),
                               round_up(static_cast<double>(mass.most) / kWholeMass)};
  // The parts fill the box with its ends rounded outwards, which is a little larger than the exact box. The volume that
  // was counted may all lie in that margin, or none of it may, so the margin widens the bracket on both sides.
  const double inflation = box_.inflation();
  if (inflation > 2) return {0, 1};
  return Enclosure{(of_enclosure - (inflation - Enclosure::at(1))).low, round_up(of_enclosure.high * inflation)}.within(
      {0, 1});
}

}  // namespace lpcheck
