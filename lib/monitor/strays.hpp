#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "lib/logic/program.hpp"

/// A step strays if its state is outside the rules as they were fitted, before the margin widened them. The episodes
/// that calibrated had no part in the fit, so an unchanged robot's episodes are exchangeable with them, and a rank test
/// of their shares of strays is exact. That sees a small change in every episode, which the alarm limit cannot: it must
/// allow for a few episodes that alarm throughout.
namespace lpcheck {

/// How often an unchanged robot may fail the rank test.
inline constexpr double kStrayFalseFailureChance = 0.01;

struct StrayComparison {
  std::size_t episodes = 0;
  /// Medians over episodes.
  double share = 0;
  double calibration_share = 0;
  /// The chance that an unchanged robot's episodes rank as high.
  double chance = 1;

  [[nodiscard]] bool is_beyond_chance() const { return chance <= kStrayFalseFailureChance; }
};

/// The calibration episodes' strays, as a program stores them.
struct StrayReference {
  double margin = 0;
  /// Only episodes of like length can be compared: a shorter one takes no part, and a longer one is cut.
  std::uint64_t shortest_episode = 0;
  std::uint64_t longest_episode = 0;
  std::vector<double> shares;

  /// Nothing if the program stores none. Meta out of range is an InputError that names `file`.
  static std::optional<StrayReference> of(const Program& program, std::string_view file);

  [[nodiscard]] bool is_stray(double score) const { return score > -margin; }
  /// A one-sided Mann-Whitney test, by seeded permutations since most shares may tie at zero. `run` is not empty.
  [[nodiscard]] StrayComparison compare(std::span<const double> run) const;
};

}  // namespace lpcheck
