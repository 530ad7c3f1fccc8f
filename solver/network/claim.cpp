#include "solver/network/claim.hpp"

#include <numeric>

#include "lib/search/attack.hpp"
#include "lib/search/choices.hpp"
#include "lib/search/partial/coverage.hpp"
#include "lib/search/partial/local_proof.hpp"
#include "solver/network/conflict_volume.hpp"

namespace lpcheck {
namespace {

/// The step that breaks a claim by most is better evidence than the first that does.
void put_worst_first(const Graph& graph, const Cases& violation, const IntervalBox& box, ClaimTally& evidence) {
  const std::vector<TraceState>& steps = evidence.witnesses.steps;
  if (steps.empty()) return;
  std::vector<Candidate> candidates;
  for (const TraceState& step : steps) candidates.push_back({step.state});
  Attack(graph, violation, box).measure(candidates);
  const auto worst = std::ranges::max_element(candidates, {}, &Candidate::margin) - candidates.begin();
  evidence.first_witnesses.insert(evidence.first_witnesses.begin(), steps[static_cast<std::size_t>(worst)]);
}

std::optional<LocalProof> prove_locally(const Graph& graph, const Cases& violation, const IntervalBox& box,
                                        const ClaimTally& evidence, const Deadline& deadline) {
  std::vector<std::vector<double>> centres;
  for (const TraceState& step : evidence.premised.steps) centres.push_back(step.state);
  if (centres.empty()) return std::nullopt;
  std::vector<double> radii = proved_radii(graph, violation, box, centres, evidence.spreads, deadline);
  if (radii.empty()) return std::nullopt;
  std::ranges::sort(radii);
  return LocalProof{evidence.premised.seen, radii.size(), radii.front(), radii[radii.size() / 2]};
}

/// `box` is the problem's, within the premise's bounds.
std::optional<Enclosure> violated_volume(const NetworkProblem& problem, const StateBox& box, const Question& claim,
                                         bool is_proved, double gap, const Deadline& deadline) {
  const Formula premise = box.simplified(conjunction({problem.assumed, claim.premise}));
  NetworkProblem premised{problem.network, box, premise};
  const Formula sought = is_proved ? constant(false) : box.simplified(conjunction({premise, claim.sought()}));
  const Formula sought_over_scores = over_scores(premised.network, box.enclosure(), sought);
  const FormulaEvent violation(premised.network, sought_over_scores);
  ConflictVolume volume(premised, violation, deadline);
  volume.tighten([&](Enclosure share) { return share.width() <= gap; }, deadline);
  return volume.share();
}

}  // namespace

ClaimAnswer decide_claim(const NetworkProblem& problem, const Question& claim, const ClaimTally* recorded,
                         const ClaimGoal& goal, const Deadline& deadline) {
  constexpr std::size_t kOpenBoxesShown = 4;
  const Graph& graph = problem.network.graph;
  ClaimTally evidence = recorded != nullptr ? *recorded : ClaimTally();
  const std::optional<StateBox> box = problem.box.narrowed_by(claim.premise);
  const std::optional<Cases> violation =
      box && recorded != nullptr ? Cases::of(problem.network, box->enclosure(),
                                             box->simplified(conjunction({problem.assumed, claim.sought()})))
                                 : std::nullopt;
  if (box && violation) put_worst_first(graph, *violation, box->enclosure(), evidence);

  const double share_for_verdict = (goal.gap ? 0.5 : 1) * (evidence.premised.seen > 0 ? 0.7 : 1);
  ClaimAnswer answer{answer_about_network(problem, claim, &evidence, deadline.share(share_for_verdict))};
  if (!box || answer.outcome == QueryOutcome::kVacuous) return answer;
  if (answer.outcome == QueryOutcome::kUnknown && answer.stop != Stop::kRealOnly) {
    answer.partial = {share_outside(*box, answer.undecided), {}};
    answer.partial->open_boxes = covering_boxes(*box, std::exchange(answer.undecided, {}), kOpenBoxesShown);
    if (violation)
      answer.local = prove_locally(graph, *violation, box->enclosure(), evidence, deadline.share(goal.gap ? 0.3 : 1));
  }
  if (goal.gap) {
    answer.violated_volume =
        violated_volume(problem, *box, claim, answer.outcome == QueryOutcome::kProved, *goal.gap, deadline);
  }
  return answer;
}

}  // namespace lpcheck
