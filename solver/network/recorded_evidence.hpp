#pragma once

#include <string>
#include <vector>

#include "lib/trace/trace.hpp"
#include "solver/network/problem.hpp"
#include "solver/z3/question.hpp"

namespace lpcheck {

struct TraceState {
  /// In the order of the problem's states.
  std::vector<double> state;
  std::string place;

  [[nodiscard]] Point exact_state(const std::vector<std::string>& names) const;
};

/// Evenly spaced steps from a stream of any length: all of a short one, and otherwise some hundreds.
struct EvenSample {
  std::vector<TraceState> steps;
  std::uint64_t seen = 0;
  std::uint64_t stride = 1;

  void offer(const Batch& batch, std::size_t row, std::size_t states);
};

/// What a trace's states show about a question, by the plain evaluator. A replay must confirm any witness.
struct RecordedEvidence {
  /// Of the steps within the domain: the first few hundred that seem to be witnesses, a sample of all those, and a
  /// sample of those that meet the premise.
  std::vector<TraceState> first_witnesses;
  EvenSample witnesses;
  EvenSample premised;
  /// The steps that would be witnesses, but lie outside the box or the assumptions.
  std::uint64_t witnesses_outside = 0;
  /// Each state's standard deviation over all steps.
  std::vector<double> spreads;
};

RecordedEvidence gather_evidence(const NetworkProblem& problem, const Trace& trace, const Question& question);

}  // namespace lpcheck
