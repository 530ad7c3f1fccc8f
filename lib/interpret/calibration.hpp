#pragma once

#include <algorithm>
#include <optional>
#include <string_view>

#include "lib/interpret/extraction.hpp"

namespace lpcheck {

/// The file's `meta` key that, with `shape`, marks a program as calibrated.
inline constexpr std::string_view kCoverageKey = "coverage";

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

/// The coverage that a calibrated program promises; nothing for any other program.
inline std::optional<double> promised_coverage(const Program& program) {
  const std::optional<Rational> coverage = meta_number(program.meta, kCoverageKey);
  const bool has_shape = std::ranges::count(program.meta, "shape", &Meta::key) > 0;
  return coverage && has_shape ? std::optional(coverage->to_double()) : std::nullopt;
}

}  // namespace lpcheck
