#include "solver/verify/recurrence.hpp"

#include <fmt/format.h>
#include "lib/support/text.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck {

std::vector<std::pair<std::string, double>> HistoryEvidence::outputs_in(const Formula& formula) const {
  std::vector<std::pair<std::string, double>> outputs;
  for (const std::string& name : variables(formula)) {
    if (!states.back().contains(name)) outputs.emplace_back(name, values.back().at(name));
  }
  return outputs;
}

recurrent::HistorySearch search_histories(NetworkProblem problem, std::optional<std::size_t> history, Scope& scope,
                                          const Deadline& deadline) {
  recurrent::HistorySearch search(std::move(problem), history, deadline);
  scope.memory = {history, search.memory().sides};
  return search;
}

RecurrentAnswer answer_after_any_history(const recurrent::HistorySearch& search, const Question& question,
                                         const ClaimTally* recorded, const Deadline& deadline) {
  RecurrentAnswer answer;
  recurrent::History known;
  if (recorded != nullptr) {
    auto [history, place] = recurrent::confirmed_history(search.problem(), question.sought(), *recorded);
    known = std::move(history);
    if (!known.empty()) answer.evidence.recorded_at = place;
  }
  recurrent::HistoryAnswer found = search.answer(question, known, deadline);
  const NetworkProblem& problem = search.problem();
  static_cast<Decided&>(answer) = found;
  answer.evidence.steps_cleared = found.sought.steps_cleared;
  answer.evidence.values = recurrent::values_along(problem.network, problem.box.names(), found.sought.history);
  answer.evidence.states = std::move(found.sought.history);
  return answer;
}

std::string last_step_text(const recurrent::History& history) {
  return fmt::format("at step {} after a reset", with_commas(history.size() - 1));
}

}  // namespace lpcheck
