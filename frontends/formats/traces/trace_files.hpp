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
  /// Of NumPy arrays that have an axis of environments too.
  std::optional<std::size_t> time_axis;
  /// The topic of a bag whose messages are the steps. Other topics hold their last value.
  std::optional<std::string> steps_at;

  /// For tables that these options have been applied to already.
  [[nodiscard]] TraceFiles applied() const { return {.drop_missing = drop_missing, .episode_flags = "none"}; }

  /// The paths with each glob replaced by its files, in order of name. No file may come twice.
  [[nodiscard]] std::vector<std::string> expanded() const;
  /// The format of each file is told by its content.
  [[nodiscard]] Trace open(Passes passes) const;
  /// Of other tables than the files, read with the same options.
  [[nodiscard]] Trace trace_of(std::vector<std::shared_ptr<Table>> tables) const;
};

}  // namespace lpcheck
