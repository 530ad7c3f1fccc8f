#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/binding/trace_source.hpp"
#include "lib/metrics/fit_sums.hpp"

namespace lpcheck {

/// A trace whose tables are read by other processes. What they tally adds up to exactly what one process would, given
/// the tables as the files of one trace.
class Shards : public RemoteSteps {
 public:
  /// Asks each shard for its name and columns, and notes what its reader assumed.
  explicit Shards(const TraceSource& source);

  /// The shards' names and columns, without rows.
  [[nodiscard]] const std::vector<std::shared_ptr<Table>>& headers() const { return headers_; }

  [[nodiscard]] Score score(const ProgramFile& file, const SolverOptions& solver, bool with_returns) override;

  [[nodiscard]] FitSums sum_fit(const ProgramFile& file, const FitPlan& plan) const override;
  [[nodiscard]] std::vector<std::shared_ptr<Table>> sample(const std::vector<std::string>& columns,
                                                           std::size_t episodes, std::uint64_t seed,
                                                           bool numbered) const override;

 private:
  struct Exchange;

  ShardRunner runner_;
  std::optional<std::string> where_;
  std::optional<double> max_dropped_share_;
  std::vector<std::shared_ptr<Table>> headers_;
  /// For each shard and then the end: the steps, and the episodes, of those before it.
  std::vector<std::uint64_t> first_step_;
  std::vector<std::size_t> first_episode_;
};

/// Does a job on the one table that the source names.
std::string run_shard_job(const TraceSource& shard, const std::string& job);

}  // namespace lpcheck
