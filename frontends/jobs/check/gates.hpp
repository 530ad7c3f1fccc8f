#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/metrics/measure.hpp"
#include "lib/metrics/gates.hpp"

namespace lpcheck {

struct GateResult {
  Gate gate;
  double limit = 0;
  Estimate measured;
  Status status = Status::kUndecided;
  std::string message;
  /// For the gate on a baseline: whether the change is within the noise of the two rates, if both have intervals.
  std::optional<bool> within_noise;
};

/// Compares exactly; a value equal to its limit passes. A gate that cannot be evaluated is an InputError.
std::vector<GateResult> evaluate_gates(const Program& program, const Measurement& measurement,
                                       const std::map<Gate, double>& limits, const std::optional<Baseline>& baseline);

}  // namespace lpcheck
