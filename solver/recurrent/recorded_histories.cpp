#include "solver/recurrent/recorded_histories.hpp"

#include "solver/network/network_question.hpp"
#include "solver/recurrent/replay.hpp"

namespace lpcheck::recurrent {

RecordedHistories confirmed_history(const NetworkProblem& problem, const Formula& sought, const ClaimTally& tally) {
  const std::vector<std::string>& states = problem.box.names();
  for (const TraceState& steps : tally.first_witnesses) {
    History history(steps.state.size() / states.size());
    for (std::size_t at = 0; at < steps.state.size(); ++at)
      history[at / states.size()][states[at % states.size()]] = Rational::of_decimal(steps.state[at]);
    if (replays(problem, history, sought)) return {std::move(history), steps.place};
  }
  return {};
}

RecordedHistories follow_episodes(const HistorySearch& search, const Question& question, const Trace& trace) {
  const NetworkProblem& problem = search.problem();
  const Tallies tallies = tally_claims(
      trace, {problem.box.names(), {computed_claim(problem, question)}, &problem.network, search.most_steps()});
  return confirmed_history(problem, question.sought(), tallies.claims.front());
}

}  // namespace lpcheck::recurrent
