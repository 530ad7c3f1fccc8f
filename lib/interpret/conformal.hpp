#pragma once

#include <span>
#include <vector>

#include "lib/interpret/calibration.hpp"

/// Conformal risk control (Angelopoulos, Bates, Fisch, Lei and Schuster, 2022). Steps of one episode are correlated, so
/// the exchangeable unit is the episode, and its loss is the share of its steps that the rules miss.
namespace lpcheck {

/// In order of first appearance. A trace without episodes is one.
std::vector<std::vector<std::size_t>> rows_by_episode(const Dataset& data);

/// The rows that fit the rules, and those that calibrate them.
struct EpisodeSplit {
  std::vector<std::size_t> fitting_rows;
  std::size_t fitting_episodes = 0;
  /// One episode after another.
  std::vector<std::size_t> calibration_rows;
  std::vector<std::size_t> calibration_lengths;
  /// If blocks stand in for the episodes that calibrate.
  std::optional<std::size_t> block_length;
};

/// Every third episode calibrates, or up to every second if the coverage needs more. Fewer are an InputError, except
/// that a calibration for conflicts then chooses blocks.
EpisodeSplit split_episodes(const Dataset& data, const CalibrationOptions& options);

/// The least q with (the sum of the episodes' shares of scores above q, plus 1) / (episodes + 1) <= 1 - coverage.
/// There is a score for each calibration row.
double conformal_margin(std::span<const double> scores, const EpisodeSplit& split, double coverage);

}  // namespace lpcheck
