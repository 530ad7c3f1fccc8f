#include "frontends/jobs/diff/diff.hpp"

namespace lpcheck {

DiffResult diff(const ProgramFile& before, const ProgramFile& after, std::optional<double> timeout) {
  using Regions = NeuronMatch::Regions;
  Solver solver(timeout);
  require_states(solver, before);
  require_states(solver, after);
  DiffResult result{before, after, compare_programs(solver, before.program, after.program)};
  const Verdict domains = result.comparison.domains_differ.verdict;
  result.status = domains == Verdict::kUnsat ? Status::kPass
                  : domains == Verdict::kSat ? Status::kFail
                                             : Status::kUndecided;
  for (const NeuronMatch& match : result.comparison.matches) {
    if (match.regions == Regions::kEquivalent) continue;
    result.status = worse(result.status, match.regions == Regions::kDifferent ? Status::kFail : Status::kUndecided);
  }
  return result;
}

}  // namespace lpcheck
