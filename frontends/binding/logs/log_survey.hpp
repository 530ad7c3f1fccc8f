#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "lib/trace/trace.hpp"

namespace lpcheck {

/// What a log holds, found without knowing what it is for. A missing or damaged value is counted, and is no error.
struct LogSurvey {
  struct Column {
    std::string name;
    bool is_text = false;
    std::uint64_t missing = 0;
    /// Empty, with `low` above `high`, if it has no value.
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    /// Whether every value is 0 or 1.
    bool is_flag = true;
  };
  struct Episode {
    std::size_t table = 0;
    /// Empty for a table without an episode column, which is one episode.
    std::string name;
    std::uint64_t rows = 0;
  };
  /// The strides of a column of times, within episodes.
  struct Clock {
    std::string column;
    double mean_stride = 0;
    double longest_stride = 0;
    std::string longest_at;
  };

  std::string name;
  /// Those of the first table.
  std::vector<Column> columns;
  std::uint64_t rows = 0;
  /// In order of their first rows.
  std::vector<Episode> episodes;
  bool has_episodes = false;
  bool has_damage = false;
  std::optional<Clock> clock;
  /// Signs that steps are lost, each with its place.
  std::vector<std::string> gaps;
  std::vector<std::string> notes;
  /// The parts of the files that give no column, each with the reason.
  std::vector<std::string> left_out;
  std::vector<Assumption> assumptions;

  static LogSurvey of(const Trace& trace);
  /// With the episodes and rows alone, which is quicker.
  static LogSurvey of_episodes(const Trace& trace);
};

/// Whether the column has a usual name for the time of a row.
bool is_time_column(const std::string& name);

}  // namespace lpcheck
