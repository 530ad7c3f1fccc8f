#include "solver/network/claim.hpp"

#include "solver/network/conflict_volume.hpp"

namespace lpcheck {

ClaimAnswer decide_claim(const NetworkProblem& problem, const Question& claim, const Trace* trace,
                         const ClaimGoal& goal, const Deadline& deadline) {
  ClaimAnswer answer{answer_about_network(problem, claim, trace, deadline)};
  const std::optional<StateBox> box = problem.box.narrowed_by(claim.premise);
  if (!box) return answer;
  if (answer.outcome == QueryOutcome::kUnknown) answer.partial = {0, {box->enclosure()}};
  if (goal.gap && answer.outcome != QueryOutcome::kVacuous) {
    const NetworkProblem premised{problem.network, *box,
                                  box->simplified(conjunction({problem.assumed, claim.premise}))};
    const FormulaEvent violation(premised.network, box->simplified(conjunction({problem.assumed, claim.sought()})));
    ConflictVolume volume(premised, violation, deadline);
    volume.tighten([&](Enclosure share) { return share.width() <= *goal.gap; }, deadline);
    answer.violated_volume = volume.share();
  }
  return answer;
}

}  // namespace lpcheck
