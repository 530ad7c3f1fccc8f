#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "lib/interpret/extraction.hpp"

namespace lpcheck {

/// The file's `meta` key that, with `shape`, marks a program as calibrated.
inline constexpr std::string_view kCoverageKey = "coverage";
/// The same for rules that are calibrated for their conflicts.
inline constexpr std::string_view kConflictRateKey = "conflict_rate";
/// Above this many neurons, the rules of trees conflict at nearly every step, even in a sound policy.
inline constexpr std::size_t kWidestLayerForTrees = 16;

enum class RuleShape : std::uint8_t {
  kBoxes,  ///< a rule bounds a few states
  kSlabs,  ///< a rule bounds one weighted sum of the states
};

struct CalibrationOptions {
  /// The share of steps whose state the joint program is to hold, on average over new episodes.
  double coverage = 0.95;
  RuleShape shape = RuleShape::kBoxes;
  /// Cuts episodes into blocks of this many steps, which then stand in for episodes.
  std::optional<std::size_t> block_length;
  /// Calibrates for this share of conflicting steps, in place of the coverage and the shape.
  std::optional<double> conflict_rate;

  /// The share of steps at which the promise is to be kept.
  [[nodiscard]] double kept_share() const { return conflict_rate ? 1 - *conflict_rate : coverage; }

  /// Throws an InputError for a value out of range.
  void validate() const;
};

/// How a program was calibrated. With blocks, they are what is counted.
struct Calibration {
  CalibrationOptions options;
  std::size_t fitting_episodes = 0;
  std::size_t calibration_episodes = 0;
  /// How far every bound was moved outwards, in its own scale.
  double margin = 0;
};

struct CalibratedExtraction {
  Extraction extraction;
  Calibration calibration;
};

/// Fits a rule to each band of each neuron's response on some episodes, and widens all rules by the margin that the
/// other episodes call for. With `ranges`, each state gets the range that it has in the data.
CalibratedExtraction calibrate_program(const Dataset& data, const CalibrationOptions& options, bool ranges);

/// Whether there are steps and varying neurons enough to calibrate for conflicts.
bool suits_conflict_calibration(const Dataset& data);

/// Nothing unless the program is calibrated for it.
std::optional<double> promised_coverage(const Program& program);
std::optional<double> promised_conflict_rate(const Program& program);
/// The rules of such a program overlap and leave gaps by design.
inline bool is_calibrated(const Program& program) {
  return promised_coverage(program) || promised_conflict_rate(program);
}

}  // namespace lpcheck
