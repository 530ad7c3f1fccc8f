#pragma once

#include <span>
#include <vector>

#include "lib/interpret/calibration.hpp"

/// Conformal risk control (Angelopoulos, Bates, Fisch, Lei and Schuster, 2022). Steps of one episode are correlated, so
/// the exchangeable unit is the episode, and its loss is the share of its steps that the rules miss.
namespace lpcheck {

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

/// A step strays if its state is outside the rules as they were fitted, before the margin widened them. Shares are
/// rounded up to four places, so that those of a program's text and those of a run can tie.
double stray_share(std::uint64_t strays, std::uint64_t steps);

/// What `monitor` needs to compare new episodes with those that calibrated, as a program's meta.
std::vector<Meta> stray_meta(std::span<const double> scores, const EpisodeSplit& split, double margin);

}  // namespace lpcheck
