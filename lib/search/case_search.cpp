#include "lib/search/case_search.hpp"

#include "lib/support/parallel.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostOpenBytes = std::size_t{128} << 20U;
constexpr std::size_t kMostStuckBoxes = 1024;
/// With fewer, halving closes in on any claim that has a margin.
constexpr std::ptrdiff_t kFewestSidesForNeurons = 9;
/// An attack climbs one batch from the best states seen, and one from random ones.
constexpr std::size_t kAttackBatches = 2;
constexpr int kAttackSteps = 24;
/// As shares of each side. The best states seen are nearly there already.
constexpr double kFirstStepFromBest = 0.01;
constexpr double kFirstStepFromRandom = 0.05;

void keep_best(std::vector<Candidate>& candidates, std::size_t count) {
  std::ranges::stable_sort(candidates, std::greater(), &Candidate::margin);
  candidates.resize(std::min(candidates.size(), count));
}

}  // namespace

CaseSearch::CaseSearch(const Graph& graph, const Cases& cases, const IntervalBox& box, std::vector<Candidate> starts,
                       const Deadline& deadline)
    : graph_(graph), cases_(cases), box_(box), layers_(std::make_shared<Layers>(graph, cases.watched())) {
  const auto bounder = bounders_.borrow(layers_, cases_, box_);
  // A task takes about a millisecond.
  constexpr double kWorkInATask = 2e8;
  constexpr double kMostHalvingsInATask = 32;
  halvings_in_a_task_ = static_cast<std::size_t>(std::clamp(kWorkInATask / bounder->work(), 1.0, kMostHalvingsInATask));
  boxes_before_attack_ = starts.empty() ? 2 * halvings_in_a_task_ : 0;
  Explored first{.candidates = std::move(starts)};
  for (OpenBox& root : OpenBox::roots(box, cases)) {
    ++first.boxes;
    if (deadline.passed()) {
      stuck_.push_back(std::move(root.sides));
    } else if (bounder->narrow(root)) {
      first.candidates.insert(first.candidates.end(), {{centre_of(root.sides)}, {bounder->likeliest_corner()}});
      first.open.push_back(std::move(root));
    }
  }
  if (first.open.empty()) first.candidates.clear();
  if (!first.candidates.empty()) attacks_.borrow(graph_, cases_, box_)->measure(first.candidates);
  if (stuck_.empty() && !first.open.empty() &&
      std::ssize(box) - std::ranges::count_if(box, is_as_narrow_as_rounding) >= kFewestSidesForNeurons)
    neurons_.emplace(layers_, cases_, first.open);
  absorb(std::move(first));
}

/// Halves a box, and then the most promising of its parts, a few times.
CaseSearch::Explored CaseSearch::explore(OpenBox start, const Deadline& deadline) {
  const auto bounder = bounders_.borrow(layers_, cases_, box_);
  Explored explored;
  std::vector<OpenBox>& open = explored.open;
  open.push_back(std::move(start));
  for (std::size_t halving = 0; halving < halvings_in_a_task_ && !open.empty() && open.front().side; ++halving) {
    if (deadline.passed()) break;
    std::ranges::pop_heap(open, order());
    std::array<OpenBox, 2> halves = open.back().halves();
    open.pop_back();
    for (OpenBox& half : halves) {
      ++explored.boxes;
      if (!bounder->narrow(half)) continue;
      explored.candidates.push_back({bounder->likeliest_corner()});
      if (&half == halves.data()) explored.candidates.push_back({centre_of(half.sides)});
      open.push_back(std::move(half));
      std::ranges::push_heap(open, order());
    }
  }
  if (!explored.candidates.empty()) attacks_.borrow(graph_, cases_, box_)->measure(explored.candidates);
  constexpr std::size_t kCandidatesOfATask = 2;
  keep_best(explored.candidates, kCandidatesOfATask);
  return explored;
}

void CaseSearch::consider(std::vector<Candidate> candidates) {
  constexpr std::size_t kMostSuggestions = 4;
  // On the very edge of a claim only an exact replay can tell, and it is too slow to try every such state.
  constexpr double kNearly = -1e-9;
  keep_best(candidates, candidates.size());
  for (const Candidate& candidate : candidates) {
    const bool may_hold =
        candidate.margin > -kNearly || (candidate.margin > kNearly && candidate.margin > best_margin_);
    best_margin_ = std::max(best_margin_, candidate.margin);
    if (may_hold && states_.size() < kMostSuggestions) states_.push_back(box_at(candidate.state));
  }
}

void CaseSearch::absorb(Explored&& explored) {
  boxes_ += explored.boxes;
  for (OpenBox& box : explored.open) {
    if (box.side) {
      open_.push_back(std::move(box));
      std::ranges::push_heap(open_, order());
    } else if (stuck_.size() < kMostStuckBoxes) {
      stuck_.push_back(std::move(box.sides));
    } else {
      std::ranges::transform(stuck_.back(), box.sides, stuck_.back().begin(), &Enclosure::hull);
    }
  }
  consider(explored.candidates);
  std::ranges::move(explored.candidates, std::back_inserter(starts_));
  keep_best(starts_, Attack::kBatch);
}

void CaseSearch::test_rounding_at(std::span<const double> state) {
  if (is_blocked_ || !layers_->rounds()) return;
  const auto bounder = bounders_.borrow(layers_, cases_, box_);
  for (OpenBox& point : OpenBox::roots(box_at(state), cases_)) {
    point.tries_tighter_bounds = false;
    is_blocked_ = is_blocked_ || bounder->narrow(point);
  }
}

void CaseSearch::attack(const Deadline& deadline) {
  constexpr std::size_t kSamples = 32 * Attack::kBatch;
  std::array<std::vector<Candidate>, kAttackBatches> batches{std::exchange(starts_, {})};
  ++attacks_made_;
  parallel_for(batches.size(), [&](std::size_t b) {
    const auto attack = attacks_.borrow(graph_, cases_, box_);
    std::vector<Candidate>& batch = batches[b];
    if (b > 0) {
      Random random(attacks_made_, b);
      for (std::size_t i = 0; i < kSamples; ++i) batch.push_back(attack->random_start(random, i % 2 == 0));
      attack->measure(batch);
      keep_best(batch, Attack::kBatch);
    }
    attack->climb(batch, kAttackSteps, b == 0 ? kFirstStepFromBest : kFirstStepFromRandom, deadline);
  });
  for (std::vector<Candidate>& batch : batches) {
    if (!batch.empty()) test_rounding_at(std::ranges::max_element(batch, {}, &Candidate::margin)->state);
    consider(std::move(batch));
  }
  // An attack does not see where a value overflows.
  if (!open_.empty()) test_rounding_at(centre_of(open_.front().sides));
  // Work is counted in passes of interval arithmetic. So much of it between attacks leaves them a tenth of the time.
  constexpr double kPassesOfAGradient = 3;
  constexpr double kLeastPassesOfABox = 30;
  constexpr double kBoundingForEachAttackPass = 300;
  constexpr double kPassesBetweenAttacks =
      kBoundingForEachAttackPass * kPassesOfAGradient * kAttackBatches * Attack::kBatch * kAttackSteps;
  const double pass = layers_->rough_work();
  const double box = std::max(layers_->linear_work(), kLeastPassesOfABox * pass);
  boxes_before_attack_ = boxes_ + static_cast<std::uint64_t>(kPassesBetweenAttacks * pass / box);
}

/// How much work the search on neurons may have done by the end of this round.
double CaseSearch::work_for_neurons() const {
  // Half of all boxes are open for as long as halving closes none. Once it does, it is likely to finish first.
  constexpr double kOpenShareWithoutProgress = 0.45;
  constexpr double kWorkWithoutProgress = 100;
  const auto boxes = static_cast<double>(boxes_);
  const bool halving_progresses = static_cast<double>(open_.size()) < kOpenShareWithoutProgress * boxes;
  return (halving_progresses ? 1 : kWorkWithoutProgress) * boxes * layers_->linear_work();
}

void CaseSearch::absorb_neurons() {
  std::vector<Candidate> candidates = neurons_->take_candidates();
  if (!candidates.empty()) attacks_.borrow(graph_, cases_, box_)->measure(candidates);
  keep_best(candidates, 2);
  absorb({.candidates = std::move(candidates)});
  for (const Candidate& solution : neurons_->take_solutions()) {
    states_.push_back(box_at(solution.state));
    test_rounding_at(solution.state);
  }
  if (neurons_->nowhere()) {
    open_.clear();
    stuck_.clear();
  }
  if (neurons_->is_over()) neurons_.reset();
}

void CaseSearch::choose_order() {
  const OpenBox& typical = open_.front();
  const std::size_t bytes = open_.size() * (2 * sizeof(OpenBox) + typical.sides.size() * sizeof(Enclosure) +
                                            typical.phases.bytes() + cases_.cases.size() * sizeof(std::uint32_t));
  if (easiest_first_ ? bytes > kMostOpenBytes / 2 : bytes < kMostOpenBytes) return;
  easiest_first_ = !easiest_first_;
  std::ranges::make_heap(open_, order());
}

void CaseSearch::refine(const Deadline& deadline) {
  if (exhausted()) return;
  if (open_.empty() || boxes_ >= boxes_before_attack_) return attack(deadline);
  choose_order();
  // Rounds grow with the search, so that a short one stays best first and a long one keeps many cores busy.
  constexpr std::size_t kBoxesForEachTask = 32;
  constexpr std::size_t kFewestTasks = 8;
  constexpr std::size_t kMostTasks = 256;
  const std::size_t tasks =
      std::min(open_.size(), std::clamp<std::size_t>(boxes_ / kBoxesForEachTask, kFewestTasks, kMostTasks));
  std::vector<OpenBox> taken;
  for (std::size_t task = 0; task < tasks; ++task) {
    std::ranges::pop_heap(open_, order());
    taken.push_back(std::move(open_.back()));
    open_.pop_back();
  }
  std::vector<Explored> explored_by_task(tasks);
  parallel_for(tasks + 1, [&](std::size_t task) {
    if (task > 0) {
      explored_by_task[task - 1] = explore(std::move(taken[task - 1]), deadline);
    } else if (neurons_) {
      neurons_->advance(work_for_neurons(), deadline);
    }
  });
  for (Explored& explored : explored_by_task) absorb(std::move(explored));
  if (neurons_) absorb_neurons();
}

std::vector<IntervalBox> CaseSearch::undecided() && {
  std::vector<IntervalBox> boxes = std::move(stuck_);
  for (OpenBox& box : open_) boxes.push_back(std::move(box.sides));
  return boxes;
}

}  // namespace lpcheck
