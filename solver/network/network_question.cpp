#include "solver/network/network_question.hpp"

#include <algorithm>

#include "solver/network/network_search.hpp"
#include "solver/network/recorded_states.hpp"

namespace lpcheck {
namespace {

/// Takes the witnesses that a trace holds, and counts the steps outside the domain that would be ones.
void find_recorded_witnesses(const NetworkProblem& problem, const Trace& trace, const NetworkSearch& search,
                             const Formula& asked, std::size_t wanted, NetworkAnswer& result) {
  // A replay fails only on the very edge of a formula, so a run of failures means that all steps lie there.
  constexpr std::size_t kMostFailures = 256;
  std::size_t failures = 0;
  visit_recorded_states(problem, trace, {&asked, 1}, [&](const RecordedStates& steps) {
    result.recorded_outside += steps.satisfying.front().count_both(~steps.in_domain);
    (steps.satisfying.front() & steps.in_domain).for_each([&](std::size_t row) {
      if (result.witnesses.size() == wanted || failures == kMostFailures) return;
      Point state = steps.state(row);
      if (std::ranges::count(result.witnesses, state) > 0) return;
      if (!search.replays(conjunction({problem.assumed, asked}), state)) {
        ++failures;
        return;
      }
      result.witnesses.push_back(std::move(state));
      result.recorded_at.push_back(steps.batch.where(row));
    });
  });
}

QueryOutcome search_for_witnesses(const NetworkProblem& problem, const NetworkSearch& search, const Formula& asked,
                                  const Question& question, const Deadline& deadline, NetworkAnswer& result) {
  const auto find = [&](const Formula& formula) {
    return search.find(conjunction({problem.assumed, formula}), NetworkSearch::Effort::kUnlimited, deadline);
  };
  const Answer found = result.witnesses.empty() ? find(asked) : Answer{Verdict::kSat};
  if (found.verdict == Verdict::kUnknown) return QueryOutcome::kUnknown;
  if (found.verdict == Verdict::kUnsat) {
    if (!question.conclusion) return QueryOutcome::kUnsat;
    // No counterexample is a proof only if some state satisfies the premise.
    const Verdict possible = find(question.premise).verdict;
    if (possible == Verdict::kUnknown) return QueryOutcome::kUnknown;
    return possible == Verdict::kSat ? QueryOutcome::kProved : QueryOutcome::kVacuous;
  }

  for (Point& state : search.sampled_witnesses(conjunction({problem.assumed, asked}), question.witnesses, deadline)) {
    if (std::ranges::count(result.witnesses, state) == 0) result.witnesses.push_back(std::move(state));
  }
  if (result.witnesses.empty()) result.witnesses = {found.witness};
  result.witnesses.resize(std::min(result.witnesses.size(), question.witnesses));
  return question.conclusion ? QueryOutcome::kRefuted : QueryOutcome::kSat;
}

}  // namespace

NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question, const Trace* trace,
                                   const Deadline& deadline) {
  const Samples samples(problem.network, problem.box, FormulaEvent(problem.network, constant(false)),
                        deadline.share(0.25));
  const NetworkSearch search(problem.network, problem.box, samples);
  const Formula asked = question.sought();
  NetworkAnswer result;
  if (trace != nullptr)
    find_recorded_witnesses(problem, *trace, search, asked, std::max<std::size_t>(question.witnesses, 1), result);
  result.outcome = search_for_witnesses(problem, search, asked, question, deadline, result);

  for (const Point& witness : result.witnesses) {
    auto& outputs = result.outputs.emplace_back();
    for (const std::string& name : variables(asked)) {
      if (!problem.network.is_state(name)) outputs.emplace_back(name, search.value_at(name, witness));
    }
  }
  return result;
}

}  // namespace lpcheck
