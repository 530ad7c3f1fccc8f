#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/trace/trace.hpp"

namespace lpcheck {

/// How a trace will be read. It matters only for a pipe.
enum class Passes : std::uint8_t {
  kOne,
  kSeveral,  ///< the pipe is copied to a temporary file
  kLive,     ///< each line is passed on as it comes
};

struct TraceFiles {
  /// Files, globs, or `-` for standard input. Together they are one trace.
  std::vector<std::string> paths;
  bool drop_missing = false;
  std::optional<char> decimal_mark;
  /// Names or globs of columns whose gaps hold the last value.
  std::optional<std::string> hold;
  /// The columns that mark where episodes end or start, or `none`.
  std::optional<std::string> episode_flags;
  /// Of arrays that have an axis of environments too, or that have a column for each step.
  std::optional<std::size_t> time_axis;
  /// The topic of a bag whose messages are the steps. Other topics hold their last value.
  std::optional<std::string> steps_at;
  /// The column that labels the episodes, or `none`.
  std::optional<std::string> episode_column;
  /// For how many steps a value may be held. After that it is missing.
  std::optional<std::uint64_t> max_age;
  std::optional<double> max_dropped_share;
  /// `whole` or `cut`.
  std::optional<std::string> last_episode;
  /// The tables have their episodes and held values already.
  bool is_applied = false;

  [[nodiscard]] bool names_episodes() const { return episode_column || episode_flags; }

  /// For tables that these options have been applied to already.
  [[nodiscard]] TraceFiles applied() const {
    TraceFiles same = *this;
    same.paths.clear();
    same.is_applied = true;
    return same;
  }

  /// The paths with each glob replaced by its files, in order of name. No file may come twice.
  [[nodiscard]] std::vector<std::string> expanded() const;
  /// The format of each file is told by its content.
  [[nodiscard]] Trace open(Passes passes) const;
  /// Of other tables than the files, read with the same options.
  [[nodiscard]] Trace trace_of(std::vector<std::shared_ptr<Table>> tables) const;
};

}  // namespace lpcheck
