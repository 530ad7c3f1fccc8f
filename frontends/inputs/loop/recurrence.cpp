#include "frontends/inputs/loop/recurrence.hpp"

#include "lib/support/error.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck {

std::vector<std::pair<std::string, double>> HistoryEvidence::outputs_in(const Formula& formula) const {
  std::vector<std::pair<std::string, double>> outputs;
  for (const std::string& name : variables(formula)) {
    if (!states.back().contains(name)) outputs.emplace_back(name, values.back().at(name));
  }
  return outputs;
}

recurrent::HistorySearch search_histories(NetworkProblem problem, const NetworkRequest& request, Scope& scope,
                                          const Deadline& deadline) {
  recurrent::HistorySearch search(std::move(problem), request.history, deadline);
  scope.memory = {request.history, search.memory().sides};
  return search;
}

RecurrentAnswer answer_after_any_history(const recurrent::HistorySearch& search, const Question& question,
                                         const Trace* trace, const Deadline& deadline) {
  RecurrentAnswer answer;
  recurrent::History known;
  if (trace != nullptr) {
    answer.recorded = recurrent::follow_episodes(search, question, *trace);
    known = answer.recorded->witness;
    if (!known.empty()) answer.evidence.recorded_at = answer.recorded->witness_place;
  }
  recurrent::HistoryAnswer found = search.answer(question, known, deadline);
  const NetworkProblem& problem = search.problem();
  answer.outcome = found.outcome;
  answer.evidence.steps_cleared = found.sought.steps_cleared;
  answer.evidence.values = recurrent::values_along(problem.network, problem.box.names(), found.sought.history);
  answer.evidence.states = std::move(found.sought.history);
  return answer;
}

void require_every_step(const PolicyFile& policy, const TraceSource& trace) {
  if (policy.policy.graph.is_recurrent() && (trace.where || trace.files.drop_missing))
    refuse("{} is recurrent, so it must see every step: leave out --where and --drop-missing", policy.name);
}

}  // namespace lpcheck
