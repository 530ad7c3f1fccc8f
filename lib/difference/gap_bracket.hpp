#pragma once

#include <functional>
#include <optional>

#include "lib/difference/witness_search.hpp"

/// How far apart two feed-forward policies can act over a box of states.
namespace lpcheck {

struct GapBracket {
  /// Holds the largest gap of any action or, for choices, the share of the box in which they differ. Its upper end is
  /// infinite if an action may be undefined.
  Enclosure gap;
  std::optional<GapWitness> witness;
  /// Both compute the same sums and functions of the same weights. The gap is then 0 if they also sum in the same
  /// order, since one runtime gives one model one result.
  bool identical = false;
  /// It stopped because rounding keeps it from being narrower.
  bool is_limited_by_rounding = false;
  std::uint64_t branches = 0;
};

struct GapGoal {
  /// Whether a bracket is narrow enough.
  std::function<bool(Enclosure gap)> is_met;
  /// States that may have a large gap, such as recorded ones.
  StateRows hints;
  /// Otherwise the bracket only describes the pair.
  bool has_limit = false;
};

/// Narrows the bracket until the goal is met or the deadline passes. It is an InputError if an action cannot be
/// bounded.
GapBracket bracket_gap(const NetworkPair& pair, const StateBox& box, const GapGoal& goal, const Deadline& deadline);

}  // namespace lpcheck
