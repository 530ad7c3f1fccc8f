#pragma once

#include "solver/recurrent/recorded_histories.hpp"
#include "solver/verify/scope.hpp"

/// Questions about one step of a recurrent policy, after any history.
namespace lpcheck {

/// A history that leads to a witness, or how far the search for one came.
struct HistoryEvidence {
  /// Empty without a witness.
  recurrent::History states;
  /// At each of its steps: the states, the responses and the actions.
  std::vector<std::map<std::string, double>> values;
  std::optional<std::string> recorded_at;
  /// If the outcome is unknown: no history of up to so many steps ends in a witness.
  std::size_t steps_cleared = 0;

  /// The responses and actions that the formula names, at the last step.
  [[nodiscard]] std::vector<std::pair<std::string, double>> outputs_in(const Formula& formula) const;
};

struct RecurrentAnswer : Decided {
  HistoryEvidence evidence;
};

/// Proves the range of the memory, and notes it in the scope.
recurrent::HistorySearch search_histories(NetworkProblem problem, std::optional<std::size_t> history, Scope& scope,
                                          const Deadline& deadline);

/// The recorded episodes are tried first; their tally may be null.
RecurrentAnswer answer_after_any_history(const recurrent::HistorySearch& search, const Question& question,
                                         const ClaimTally* recorded, const Deadline& deadline);

/// As `at step 3 after a reset`.
std::string last_step_text(const recurrent::History& history);

}  // namespace lpcheck
