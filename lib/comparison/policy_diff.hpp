#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "lib/comparison/recorded_gaps.hpp"
#include "lib/difference/gap_bracket.hpp"
#include "lib/support/status.hpp"

namespace lpcheck {

struct PolicyDiff {
  Status status = Status::kUndecided;
  std::optional<double> limit;
  bool discrete = false;
  std::vector<std::string> states;
  std::array<Binding, 2> bindings;

  /// On a trace.
  std::optional<RecordedGaps> recorded;
  /// On a box.
  std::optional<Box> box;
  std::optional<GapBracket> bracket;
  /// Among the trace's steps or, without one, among uniform states of the box.
  std::vector<GapRegion> regions;

  /// It would have passed, but for an open assumption.
  bool is_withheld = false;

  /// The largest on the trace; for choices, the share of its steps at which they differ.
  [[nodiscard]] std::optional<double> recorded_gap() const;
  /// Whether the status rests on the box's bracket, and not just on recorded steps.
  [[nodiscard]] bool rests_on_proof() const;
  /// With neither a limit nor a proof, it only describes.
  [[nodiscard]] bool judges() const { return limit || box; }
  [[nodiscard]] std::vector<std::string> warnings() const;
};

struct GapLimits {
  /// For choices, both are shares of the steps or of the box.
  std::optional<double> max_action_gap;
  /// The widest bracket that will do.
  std::optional<double> gap;
};

/// Measures the gap on the trace, which may be null, and brackets it over any box. One of the two is needed.
PolicyDiff compare_policies(const PolicyPair& pair, const Trace* trace, const std::optional<Box>& box,
                            const GapLimits& request, const Deadline& deadline);

}  // namespace lpcheck
