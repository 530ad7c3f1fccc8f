#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lpcheck/basics.hpp"

namespace lpcheck::api {

struct Column {
  std::string name;
  std::vector<double> values;
  /// The values were float32, so each stands for its own shortest decimal, as it would in a file.
  bool float32 = false;
  /// For a column of text, such as episodes' names: each value is then a position in this list, or NaN if missing.
  std::vector<std::string> labels = {};
};

struct TraceOptions {
  /// Uses only the steps that satisfy this formula.
  std::optional<std::string> where = {};
  /// Leaves out rows with an empty or NaN cell in a used column, which are otherwise an error.
  bool drop_missing = false;
  /// `.` or `,`, for files in which it is ambiguous.
  std::optional<char> decimal_mark = {};
  /// Names or globs, separated by commas, of columns whose gaps hold the last value.
  std::optional<std::string> hold = {};
  /// The columns that mark where episodes end or start, or `none`. By default `done`, `truncated` and the like.
  std::optional<std::string> episode_flags = {};
  /// Which axis of the arrays is time: 0 or 1.
  std::optional<std::size_t> time_axis = {};
  /// The topic of a ROS bag whose messages are the steps. Other topics hold their last value.
  std::optional<std::string> steps_at = {};
  /// The column that labels the episodes, or `none`. By default `episode`, `eps_id` and the like.
  std::optional<std::string> episode_column = {};
  /// For how many steps a value may be held. After that it is missing.
  std::optional<std::size_t> max_age = {};
  /// The share of the rows that may be left out of a pass. By default a tenth.
  std::optional<double> max_dropped_share = {};
  /// `whole` or `cut`: whether the last episode ran to its end, and so has a return.
  std::optional<std::string> last_episode = {};
};

/// Has `shard.run_job(jobs[i])` called for each shard i, anywhere and any number of times, and gives one answer for
/// each to `accept`, in order.
using ShardRunner = std::function<void(const std::vector<std::string>& jobs,
                                       const std::function<void(const std::string& answer)>& accept)>;

/// Steps of a policy. Files are read anew by each job.
class LPCHECK_PUBLIC Trace {
 public:
  /// Files or globs, which together are one trace. Episodes of different files are distinct.
  static Trace from_files(std::vector<std::string> paths, const TraceOptions& options = {});
  static Trace from_columns(std::vector<Column> columns, const std::string& name = "trace",
                            const TraceOptions& options = {});
  /// Tables that other processes read, for extract(), check() and metrics(). The figures are exactly those of the same
  /// tables as the files of one trace. Of the options, the shards' own say how to read them, and these give the filter.
  static Trace from_shards(std::size_t count, ShardRunner runner, const TraceOptions& options = {});

  /// Does one job of from_shards() on this trace, which is one file or table.
  [[nodiscard]] std::string run_job(const std::string& job) const;
  /// With each glob replaced by its files. No file may come twice.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  friend Access;
  struct Data;
  explicit Trace(std::shared_ptr<const Data> data) : data_(std::move(data)) {}
  std::shared_ptr<const Data> data_;
};

}  // namespace lpcheck::api
