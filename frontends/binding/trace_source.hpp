#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "frontends/formats/traces/trace_files.hpp"
#include "lib/logic/program.hpp"
#include "solver/check/filtered_trace.hpp"

namespace lpcheck {

/// Has each shard's job done by run_shard_job(), wherever the shard is, and passes the answers on in the shards' order.
/// Jobs change nothing, so one that is lost may be run again.
using ShardRunner = std::function<void(const std::vector<std::string>& jobs,
                                       const std::function<void(const std::string& answer)>& accept)>;

/// The rows at which a column has a value.
struct TracePart {
  std::string column;
  double value = 0;
};

/// Which steps to read.
struct TraceSource {
  TraceFiles files;
  /// A formula over the trace's columns, in which `z0[1]` stands for a rule of the program.
  std::optional<std::string> where;
  /// Read instead of the files, if there are any.
  std::vector<std::shared_ptr<Table>> tables;
  /// If other processes read the steps: how many shards they hold, and how to reach them.
  std::size_t shard_count = 0;
  ShardRunner shard_runner;
  /// A further choice of steps, which lpcheck made itself and which results do not show as a filter.
  std::optional<TracePart> part;

  [[nodiscard]] bool given() const { return !files.paths.empty() || !tables.empty() || shard_count > 0; }
};

FilteredTrace open_trace(const TraceSource& source, const Program& program, Passes passes);

}  // namespace lpcheck
