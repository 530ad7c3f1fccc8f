#pragma once

#include <memory>
#include <optional>
#include <string>

#include "lib/metrics/fit_sums.hpp"
#include "lib/metrics/score.hpp"
#include "solver/programs/analysis.hpp"

namespace lpcheck {

/// Tallies a trace whose steps other processes hold.
class RemoteSteps {
 public:
  virtual ~RemoteSteps() = default;
  [[nodiscard]] virtual Score score(const ProgramFile& file, const SolverOptions& solver, bool with_returns) = 0;
  /// After score().
  [[nodiscard]] virtual FitSums sum_fit(const ProgramFile& file, const FitPlan& plan) const = 0;
  /// The columns of a seeded sample of the episodes that have steps, or of all if there are no more. A shard without an
  /// episode column counts as one. If `numbered`, the tables also get an episode column, unless that is one of the
  /// columns.
  [[nodiscard]] virtual std::vector<std::shared_ptr<Table>> sample(const std::vector<std::string>& columns,
                                                                   std::size_t episodes, std::uint64_t seed,
                                                                   bool numbered) const = 0;
};

struct FilteredTrace {
  Trace trace;
  /// The filter in a spelling that does not depend on spaces or synonyms.
  std::optional<std::string> where;
  /// If it is set, the trace has only their headers.
  std::shared_ptr<RemoteSteps> shards;
};

}  // namespace lpcheck
