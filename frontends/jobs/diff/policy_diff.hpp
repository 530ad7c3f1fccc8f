#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/diff/recorded_gaps.hpp"
#include "frontends/render/json.hpp"
#include "lib/difference/gap_bracket.hpp"

namespace lpcheck {

struct PolicyDiffRequest {
  TraceSource trace;
  std::optional<std::string> environment;
  /// For choices, this and the gap are shares of the steps or of the box.
  std::optional<double> max_action_gap;
  /// The widest bracket that will do.
  std::optional<double> gap;
  std::optional<double> timeout;
};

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
  [[nodiscard]] std::vector<std::string> warnings() const;
};

/// The box is that of the requests or, without a trace, the task's.
PolicyDiff diff_policies(std::array<NetworkRequest, 2> policies, const PolicyDiffRequest& request);

/// Empty if there is no limit and nothing is undecided.
std::string verdict_sentence(const PolicyDiff& diff);
std::string to_text(const PolicyDiff& diff);
Json to_json(const PolicyDiff& diff);

}  // namespace lpcheck
