#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/support/deadline.hpp"
#include "lib/trace/trace.hpp"
#include "solver/network/problem.hpp"
#include "solver/network/recorded_evidence.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

struct NetworkAnswer {
  QueryOutcome outcome = QueryOutcome::kUnknown;
  std::vector<Point> witnesses;
  /// The first witnesses may be recorded states. These are their places in the trace.
  std::vector<std::string> recorded_at;
  /// At each witness, the responses and actions that the question names.
  std::vector<std::vector<std::pair<std::string, double>>> outputs;
  /// The recorded states that would be witnesses, but lie outside the box or the assumptions.
  std::uint64_t recorded_outside = 0;
  /// If the outcome is unknown, boxes that together hold every witness.
  std::vector<IntervalBox> undecided;
};

/// The question is over the problem's names. The trace's states are tried first; it may be null.
NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question, const Trace* trace,
                                   const Deadline& deadline);
NetworkAnswer answer_about_network(const NetworkProblem& problem, const Question& question,
                                   const RecordedEvidence& evidence, const Deadline& deadline);

}  // namespace lpcheck
