#include "frontends/workflows/reachable_conflicts.hpp"

#include <fmt/format.h>

#include "grammar/printer.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

namespace {

bool is_within(const Box& box, const Formula& formula) {
  const std::optional<Box> outer = Box::of(formula);
  return outer && !outer->empty() && std::ranges::all_of(outer->sides(), [&](const auto& side) {
           return side.second.contains(box.side(side.first));
         });
}

}  // namespace

ReachableStates::ReachableStates(const ProgramFile& file, const CertifyRequest& request, const Deadline& deadline)
    : file_(file),
      reachability_(file, request.network, request.plant),
      network_(request.network),
      box_(reachability_.enclosing_box(deadline.share(0.25))) {
  network_.mapping = {.observation = reachability_.scope().inputs};
  if (request.plant.environment) place_in_environment(network_, file.program, *request.plant.environment);
}

ScopedProblem ReachableStates::narrowed(NetworkProblemBuilder&& builder) const {
  ScopedProblem scoped = std::move(builder).over_box(box_.value_or(Box()));
  if (!box_) return scoped;
  for (const std::string& name : scoped.scope.states) scoped.scope.box.intersect(name, box_->side(name));
  if (scoped.scope.box.empty()) refuse("no state of the box of {} can be reached from the start", file_.name);
  scoped.problem.box = StateBox(scoped.scope.states, scoped.scope.box);
  scoped.problem.assumed = scoped.problem.box.simplified(file_.program.domain());
  return scoped;
}

void ReachableStates::add_conflicts(CertifyResult& result, const Deadline& deadline) const {
  ReachableConflicts found{reachability_.scope(), reachability_.horizon(), box_};
  const Program& program = result.file.program;
  const Formula certified = conjunction({program.domain(), result.scope.box.to_formula(result.scope.states)});
  found.is_covered =
      box_ && (is_within(*box_, certified) ||
               reachability_.reaches(negation(certified), deadline.share(0.2)).verdict == Verdict::kUnsat);

  const std::vector<Formula> inferring = inferring_responses(program);
  std::vector<std::pair<std::size_t, Formula>> open;
  for (const RuleInference& clash : result.clashes) {
    found.clashes.push_back({clash.rules});
    if (found.is_covered && clash.verdict == Verdict::kUnsat) {
      found.clashes.back().verdict = Verdict::kUnsat;
      continue;
    }
    std::vector<Formula> responses;
    for (const RuleNumber rule : clash.rules) responses.push_back(inferring[rule]);
    open.emplace_back(found.clashes.size() - 1, conjunction(std::move(responses)));
  }
  // Most are settled at once, so a hard one gets its full share of the time only when all have had a turn.
  for (const double longest : {deadline.seconds_left() / 50, kInfinity}) {
    for (std::size_t done = 0; done < open.size() && !deadline.passed(); ++done) {
      const double fair = deadline.seconds_left() / static_cast<double>(open.size() - done);
      const Deadline own(std::min({std::max(fair, 0.1), longest, deadline.seconds_left()}));
      const Reaching inferred = reachability_.reaches(open[done].second, own);
      ReachableConflicts::Clash& clash = found.clashes[open[done].first];
      clash.verdict = inferred.verdict;
      if (!inferred.trajectory) continue;
      clash.start = inferred.trajectory->start;
      clash.time = inferred.trajectory->trajectory.back().time;
    }
    std::erase_if(open, [&](const auto& entry) { return found.clashes[entry.first].verdict != Verdict::kUnknown; });
  }
  std::ranges::stable_sort(found.clashes, {}, [](const ReachableConflicts::Clash& clash) {
    return std::pair(clash.verdict != Verdict::kSat, clash.verdict != Verdict::kUnknown);
  });
  if (!found.is_covered && result.limit)
    result.open_questions.emplace_back("whether the box holds every state that can be reached");
  result.reachable = std::make_shared<const ReachableConflicts>(std::move(found));
}

}  // namespace lpcheck
