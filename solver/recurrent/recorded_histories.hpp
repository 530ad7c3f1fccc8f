#pragma once

#include "lib/trace/trace.hpp"
#include "solver/recurrent/history_search.hpp"

namespace lpcheck::recurrent {

/// How the network fares along a trace's episodes, each from a reset.
struct RecordedHistories {
  /// The steps that meet the premise, those of them that are sought, and those of them that come in or after a state
  /// outside the domain.
  std::uint64_t meeting = 0;
  std::uint64_t sought = 0;
  std::uint64_t sought_outside = 0;
  /// The first that is sought: its place, and the states and the outputs that are named there.
  std::string first_place;
  std::map<std::string, double> first_values;
  /// The start of an episode within the domain that a replay confirms, if there is one, and the place of its last step.
  History witness;
  std::string witness_place;
};

/// Steps past the search's `most_steps` are left out.
RecordedHistories follow_episodes(const HistorySearch& search, const Question& question, const Trace& trace);

}  // namespace lpcheck::recurrent
