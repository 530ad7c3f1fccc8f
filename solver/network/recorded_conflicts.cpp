#include "solver/network/recorded_conflicts.hpp"

#include <algorithm>

#include "lib/search/conflict_event.hpp"
#include "solver/network/recorded_states.hpp"

namespace lpcheck {
namespace {

class RecordedConflicts {
 public:
  RecordedConflicts(RuleJudge& judge, const NetworkProblem& problem, const NetworkSearch& search,
                    const Deadline& deadline, std::vector<RuleInference>& clashes)
      : judge_(judge),
        problem_(problem),
        search_(search),
        deadline_(deadline),
        clashes_(clashes),
        formulas_(inferring_responses(judge.program())),
        rules_(formulas_.size()) {
    for (const Neuron& neuron : judge.program().neurons) formulas_.push_back(is_uncovered(neuron));
  }

  RecordedFindings run(const Trace& trace) && {
    visit_recorded_states(problem_, trace, formulas_, [&](const RecordedStates& steps) {
      replayed_.clear();
      find_clashes(steps);
      if (!found_.conflict && judge_.joint_checks() != ConflictJudge::JointChecks::kNone) find_larger_conflict(steps);
      find_single_formulas(steps);
    });
    return std::move(found_);
  }

 private:
  /// The step's state, if a replay confirms every formula that it seems to satisfy. One replay then serves them all.
  std::shared_ptr<const Point> confirmed(const RecordedStates& steps, std::size_t row) {
    if (row == steps.batch.rows) return nullptr;
    if (replayed_.contains(row)) return replayed_[row];
    // Even with no time left, one recorded conflict is worth its replay.
    if (deadline_.passed() && (found_.conflict || !replayed_.empty())) return nullptr;
    std::vector<Formula> all{problem_.assumed};
    for (std::size_t f = 0; f < formulas_.size(); ++f) {
      if (steps.satisfying[f].test(row)) all.push_back(formulas_[f]);
    }
    Point state = steps.state(row);
    const bool holds_there = search_.replays(conjunction(std::move(all)), state);
    return replayed_[row] = holds_there ? std::make_shared<const Point>(std::move(state)) : nullptr;
  }

  /// The first of a few of these steps that is confirmed, or the size of the batch.
  std::size_t first_confirmed(const RecordedStates& steps, const Bits& among) {
    constexpr int kMostTries = 4;
    std::size_t found = steps.batch.rows;
    int tries = 0;
    (among & steps.in_domain).for_each([&](std::size_t row) {
      if (found == steps.batch.rows && tries++ < kMostTries && confirmed(steps, row)) found = row;
    });
    return found;
  }

  void note_conflict(const RecordedStates& steps, std::size_t row) {
    if (found_.conflict) return;
    found_.conflict = steps.state(row);
    found_.conflict_place = steps.batch.where(row);
  }

  void find_clashes(const RecordedStates& steps) {
    for (RuleInference& clash : clashes_) {
      if (clash.verdict != Verdict::kUnknown) continue;
      const std::size_t row =
          first_confirmed(steps, steps.satisfying[clash.rules.front()] & steps.satisfying[clash.rules.back()]);
      if (row == steps.batch.rows) continue;
      clash = {clash.rules, Verdict::kSat, confirmed(steps, row)};
      note_conflict(steps, row);
    }
  }

  /// Rules that are not boxes can conflict three at a time where no two do.
  void find_larger_conflict(const RecordedStates& steps) {
    steps.in_domain.for_each([&](std::size_t row) {
      if (found_.conflict || deadline_.passed()) return;
      RuleSet rules;
      for (RuleNumber rule = 0; rule < rules_; ++rule) {
        if (steps.satisfying[rule].test(row)) rules.push_back(rule);
      }
      if (judge_.decide(rules) == Verdict::kUnsat && confirmed(steps, row)) note_conflict(steps, row);
    });
  }

  void find_single_formulas(const RecordedStates& steps) {
    for (RuleNumber rule = 0; rule < rules_; ++rule) {
      if (!found_.inferred.contains(rule) && first_confirmed(steps, steps.satisfying[rule]) < steps.batch.rows)
        found_.inferred.insert(rule);
    }
    const std::vector<Neuron>& neurons = judge_.program().neurons;
    for (std::size_t n = 0; n < neurons.size(); ++n) {
      if (found_.uncovered.contains(neurons[n].name)) continue;
      if (const auto state = confirmed(steps, first_confirmed(steps, steps.satisfying[rules_ + n])))
        found_.uncovered[neurons[n].name] = *state;
    }
  }

  RuleJudge& judge_;
  const NetworkProblem& problem_;
  const NetworkSearch& search_;
  const Deadline& deadline_;
  std::vector<RuleInference>& clashes_;
  /// That each rule is inferred, and then that each neuron is uncovered.
  std::vector<Formula> formulas_;
  std::size_t rules_;
  /// By row of the current batch; null where the replay failed.
  std::map<std::size_t, std::shared_ptr<const Point>> replayed_;
  RecordedFindings found_;
};

}  // namespace

Formula is_uncovered(const Neuron& neuron) {
  std::vector<Formula> gaps;
  for (const Interval& gap : uncovered_responses(neuron)) gaps.push_back(gap.to_formula(neuron.name));
  return disjunction(gaps);
}

RecordedFindings try_recorded_states(RuleJudge& judge, const NetworkProblem& problem, const NetworkSearch& search,
                                     const Trace& trace, const Deadline& deadline,
                                     std::vector<RuleInference>& clashes) {
  return RecordedConflicts(judge, problem, search, deadline, clashes).run(trace);
}

}  // namespace lpcheck
