#pragma once

#include "lib/model/claim_tally.hpp"
#include "solver/recurrent/history_search.hpp"

namespace lpcheck::recurrent {

/// The start of a recorded episode that ends in a witness, and the place of its last step.
struct RecordedHistories {
  History witness;
  std::string witness_place;
};

/// The first of a tally's histories that a replay confirms. It is empty if there is none.
RecordedHistories confirmed_history(const NetworkProblem& problem, const Formula& sought, const ClaimTally& tally);
/// The same from a pass of its own. Steps past the search's `most_steps` are left out.
RecordedHistories follow_episodes(const HistorySearch& search, const Question& question, const Trace& trace);

}  // namespace lpcheck::recurrent
