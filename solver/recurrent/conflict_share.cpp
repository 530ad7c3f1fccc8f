#include "solver/recurrent/conflict_share.hpp"

#include <deque>

#include "lib/search/conflict_event.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck::recurrent {
namespace {

/// Tells where one step conflicts, from any memory of a box.
class StepConflicts {
 public:
  StepConflicts(const NetworkProblem& problem, const IntervalBox& memory, const Program& program, ConflictJudge& judge)
      : window_(problem, 1, memory),
        event_(window_.problem().network, program, problem.assumed, judge),
        domain_(window_.problem().network, problem.assumed),
        bounder_(window_.problem().network.graph, event_.watched()) {}

  /// Further inputs, and without a `memory` that too, take their whole range.
  Truth over(const IntervalBox& states, const IntervalBox& memory = {}, bool roughly = false) {
    IntervalBox inputs = window_.problem().box.enclosure();
    std::ranges::copy(states, inputs.begin());
    std::ranges::copy_backward(memory, inputs.end());
    if (roughly) {
      bounder_.bound_roughly(inputs);
    } else {
      bounder_.bound(inputs);
    }
    return truth_of(event_);
  }
  /// For the last states.
  Truth in_domain() { return truth_of(domain_); }

 private:
  Truth truth_of(const Event& event) {
    std::vector<Objective> open;
    return event.assess(bounder_, open).truth;
  }

  Window window_;
  ConflictEvent event_;
  FormulaEvent domain_;
  Bounder bounder_;
};

class Bracket {
 public:
  Bracket(const HistorySearch& search, const Program& program, ConflictJudge& judge, const std::vector<History>& pasts)
      : box_(search.problem().box), real_(search.problem(), IntervalBox(search.memory().sides.size()), program, judge) {
    const NetworkProblem& wider = search.memory().problem;
    const auto is_known = [&](const Neuron& neuron) { return wider.network.names.contains(neuron.name); };
    if (std::ranges::all_of(program.neurons, is_known))
      any_.emplace(wider, search.memory().bounded_sides(), program, judge);
    for (const History& past : pasts) {
      IntervalBox memory = memory_after(search.problem(), past);
      if (std::ranges::all_of(memory, &Enclosure::is_bounded)) pasts_.emplace_back(&past, std::move(memory));
    }
    for (std::size_t side = 0; side < box_.names().size(); ++side) {
      if (!box_.is_fixed(side)) sides_.push_back(side);
    }
    open_.push_back({box_.enclosure()});
  }

  ConflictShare run(const std::function<bool(Enclosure)>& good_enough, const Deadline& deadline) && {
    constexpr std::uint64_t kMostBoxes = 1U << 15U;
    std::uint64_t next_look = 1;
    while (!open_.empty() && result_.boxes < kMostBoxes && !deadline.passed()) {
      settle(std::move(open_.front()));
      open_.pop_front();
      // Adding up takes as long as there are parts.
      if (++result_.boxes < next_look) continue;
      next_look = result_.boxes + result_.boxes / 8 + 1;
      if (const std::optional<Enclosure> now = share(); now && good_enough(*now)) break;
    }
    result_.is_nowhere = !may_conflict_ && std::ranges::all_of(open_, &Part::is_safe);
    result_.share = share();
    return std::move(result_);
  }

 private:
  struct Part {
    IntervalBox box;
    std::size_t halvings = 0;
    /// The past that is tried first.
    std::size_t past = 0;
    bool is_safe = false;
    bool is_in_domain = false;
  };

  /// Looks for a past after which the middle conflicts, and tells whether all of the part then does.
  bool conflicts_throughout(Part& part) {
    const IntervalBox middle = box_.middle_of(part.box);
    for (std::size_t tried = 0; tried < pasts_.size(); ++tried, part.past = (part.past + 1) % pasts_.size()) {
      const auto& [history, memory] = pasts_[part.past];
      if (real_.over(middle, memory, true) != Truth::kEverywhere) continue;
      if (const std::optional<Point> state = result_.witness.empty() ? box_.rounded(middle, 4) : std::nullopt;
          state && real_.over(box_.enclosure_of(*state), memory, true) == Truth::kEverywhere) {
        result_.witness = *history;
        result_.witness.push_back(*state);
      }
      return real_.over(part.box, memory) == Truth::kEverywhere;
    }
    return false;
  }

  void settle(Part part) {
    const double volume = box_.share_in(part.box);
    if (!part.is_in_domain) {
      real_.over(part.box);
      const Truth in_domain = real_.in_domain();
      if (in_domain == Truth::kNowhere) return;
      part.is_in_domain = in_domain == Truth::kEverywhere;
    }
    part.is_safe = part.is_safe || (any_ && any_->over(part.box) == Truth::kNowhere);
    const bool conflicts = !part.is_safe && conflicts_throughout(part);
    if (conflicts || (part.is_safe && part.is_in_domain)) {
      settled_ += volume;
      conflicting_ += conflicts ? volume : 0;
      may_conflict_ = may_conflict_ || conflicts;
      return;
    }
    // Without a side to halve, it stays open until the boxes are used up.
    if (!sides_.empty()) {
      const std::size_t side = sides_[part.halvings++ % sides_.size()];
      auto [lower, upper] = halves_of(std::move(part.box), side);
      part.box = std::move(lower);
      open_.emplace_back(part).box = std::move(upper);
    }
    open_.push_back(std::move(part));
  }

  [[nodiscard]] std::optional<Enclosure> share() const {
    Enclosure domain = Enclosure::at(settled_);
    Enclosure conflicts = Enclosure::at(conflicting_);
    for (const Part& part : open_) {
      const double volume = box_.share_in(part.box);
      domain = {domain.low + (part.is_in_domain ? volume : 0), domain.high + volume};
      conflicts.high += part.is_safe ? 0 : volume;
    }
    if (domain.high == 0) return std::nullopt;
    // For the rounding of the sums, and for the sliver by which the doubles' box exceeds the exact one.
    const double slack = 1e-9 + (box_.inflation() - 1);
    const double most = domain.low > slack ? (conflicts.high + slack) / (domain.low - slack) : 1;
    return Enclosure{std::max(0.0, conflicts.low - slack) / (domain.high + slack),
                     conflicts.high == 0 ? 0 : std::min(most, 1.0)};
  }

  const StateBox& box_;
  StepConflicts real_;
  /// Nothing if a response depends on memory that has no range.
  std::optional<StepConflicts> any_;
  /// Each with the memory that it leaves.
  std::vector<std::pair<const History*, IntervalBox>> pasts_;
  std::vector<std::size_t> sides_;
  std::deque<Part> open_;
  // Shares of the box, all within the domain.
  double settled_ = 0;
  double conflicting_ = 0;
  bool may_conflict_ = false;
  ConflictShare result_;
};

}  // namespace

ConflictShare bracket_conflicts(const HistorySearch& search, const Program& program, ConflictJudge& judge,
                                const std::vector<History>& pasts, const std::function<bool(Enclosure)>& good_enough,
                                const Deadline& deadline) {
  return Bracket(search, program, judge, pasts).run(good_enough, deadline);
}

}  // namespace lpcheck::recurrent
