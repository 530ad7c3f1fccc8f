#include "solver/network/recorded_evidence.hpp"

#include "solver/network/recorded_states.hpp"

namespace lpcheck {
namespace {

TraceState step_at(const Batch& batch, std::size_t row, std::size_t states) {
  TraceState step{{}, batch.where(row)};
  for (std::size_t s = 0; s < states; ++s) step.state.push_back(batch.columns[s][row]);
  return step;
}

/// By Welford's method, which a large mean does not upset.
struct RunningSpread {
  double count = 0;
  double mean = 0;
  double squares = 0;

  void add(double value) {
    const double before = value - mean;
    mean += before / ++count;
    squares += before * (value - mean);
  }
};

}  // namespace

Point TraceState::exact_state(const std::vector<std::string>& names) const {
  Point point;
  for (std::size_t s = 0; s < names.size(); ++s) point[names[s]] = Rational::of_decimal(state[s]);
  return point;
}

void EvenSample::offer(const Batch& batch, std::size_t row, std::size_t states) {
  constexpr std::size_t kMostSteps = 512;
  if (seen++ % stride != 0) return;
  steps.push_back(step_at(batch, row, states));
  if (steps.size() < kMostSteps) return;
  for (std::size_t i = 1; i < kMostSteps / 2; ++i) steps[i] = std::move(steps[2 * i]);
  steps.resize(kMostSteps / 2);
  stride *= 2;
}

RecordedEvidence gather_evidence(const NetworkProblem& problem, const Trace& trace, const Question& question) {
  // A replay fails only on the very edge of a formula, so a long run of failures means that all steps lie there.
  const std::size_t most_first = 256 + 2 * question.witnesses;
  const std::size_t states = problem.box.names().size();
  RecordedEvidence evidence;
  std::vector<RunningSpread> spreads(states);
  const std::array formulas{question.sought(), question.premise};
  visit_recorded_states(problem, trace, formulas, [&](const RecordedStates& steps) {
    const Batch& batch = steps.batch;
    evidence.witnesses_outside += steps.satisfying[0].count_both(~steps.in_domain);
    (steps.satisfying[0] & steps.in_domain).for_each([&](std::size_t row) {
      evidence.witnesses.offer(batch, row, states);
      if (evidence.first_witnesses.size() == most_first) return;
      TraceState step = step_at(batch, row, states);
      if (std::ranges::count(evidence.first_witnesses, step.state, &TraceState::state) == 0)
        evidence.first_witnesses.push_back(std::move(step));
    });
    (steps.satisfying[1] & steps.in_domain).for_each([&](std::size_t row) {
      evidence.premised.offer(batch, row, states);
    });
    for (std::size_t s = 0; s < states; ++s) {
      for (std::size_t row = 0; row < batch.rows; ++row) spreads[s].add(batch.columns[s][row]);
    }
  });
  for (const RunningSpread& spread : spreads)
    evidence.spreads.push_back(spread.count > 0 ? std::sqrt(spread.squares / spread.count) : 0);
  return evidence;
}

}  // namespace lpcheck
