#pragma once

#include <memory>
#include <string>
#include <vector>

#include "frontends/binding/logs/log_survey.hpp"

namespace lpcheck {

inline const std::string kHeldOutColumn = "held_out";

/// Which of a log's steps are kept from the fitting, to check its rules on: every fourth episode or, of fewer than
/// four, the last quarter of each.
struct HeldOutSplit {
  explicit HeldOutSplit(const LogSurvey& survey);

  /// The survey's tables, each with a column that is 1 at those steps and 0 at the others.
  [[nodiscard]] std::vector<std::shared_ptr<Table>> marked(const Trace& trace) const;
  /// As `every fourth episode (30 of 120)`.
  [[nodiscard]] std::string description() const;

  std::vector<LogSurvey::Episode> episodes;
  /// For each episode, how many of its rows come before those that are held out.
  std::vector<std::uint64_t> fitted_rows;
  bool is_by_episode;
};

}  // namespace lpcheck
