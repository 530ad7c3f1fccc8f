#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/model/claim_tally.hpp"
#include "lib/support/deadline.hpp"
#include "solver/network/problem.hpp"

#include "solver/decide/decide.hpp"

namespace lpcheck {

struct NetworkAnswer : Decided {
  std::vector<Point> witnesses;
  /// The first witnesses may be recorded states. These are their places in the trace.
  std::vector<std::string> recorded_at;
  /// At each witness, the responses and actions that the question names.
  std::vector<std::vector<std::pair<std::string, double>>> outputs;
  /// If the outcome is unknown, boxes that together hold every witness.
  std::vector<IntervalBox> undecided;
};

/// The question, for a tally of the network's values at recorded states.
TalliedClaim computed_claim(const NetworkProblem& problem, const Question& question);

/// The question is over the problem's names. The recorded states are tried first; their tally may be null.
NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question, const ClaimTally* recorded,
                                   const Deadline& deadline);

}  // namespace lpcheck
