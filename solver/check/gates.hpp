#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "lib/metrics/baseline.hpp"
#include "solver/check/measure.hpp"

namespace lpcheck {

/// What a gate is judged on.
struct GateInputs {
  const Program& program;
  const Measurement& measurement;
  const std::optional<Baseline>& baseline;
};

/// A measure as it would be if every open question went against it, and if every one went its way.
struct Gauge {
  Rational worst;
  Rational best;
  std::optional<Range> interval;
  /// For the end of the gate's message.
  std::string remark;
  /// For a change from a baseline, if both rates have intervals.
  std::optional<bool> within_noise;
};

/// A limit that a user may set on a measure. Its flag, Python keyword and configuration key follow from its name.
struct Gate {
  enum class Limit : std::uint8_t { kShare, kCount, kAny };
  /// What would go unnoticed if the program were too weak, and so which findings are looked for.
  enum class Judges : std::uint8_t { kConflicts, kRules, kTraceAlone };
  /// Beyond the responses.
  enum class Needs : std::uint8_t { kNothing, kStates, kFit, kReturns, kBaseline };

  /// It starts with max or min.
  std::string_view name;
  std::string_view measure;
  Limit limit;
  Judges judges;
  Needs needs;
  /// A measure that is undefined is an InputError.
  Gauge (*read)(const GateInputs& inputs);
  /// What to try when it is missed.
  std::string_view advice;

  [[nodiscard]] bool is_maximum() const { return name.starts_with("max"); }
  /// Throws an InputError unless the value can be its limit.
  void require_limit(double value) const;
};

std::span<const Gate> all_gates();

/// The gates that are set, in the order of all_gates().
struct GateLimits : std::map<const Gate*, double> {
  [[nodiscard]] bool need(Gate::Needs needs) const;
  [[nodiscard]] bool judge(Gate::Judges judges) const;
  [[nodiscard]] bool has(std::string_view name) const;
};

/// Where gates were written down.
struct GateFile {
  std::string path;
  std::map<const Gate*, std::size_t> lines;
};

struct GateResult {
  const Gate* gate;
  double limit = 0;
  Estimate measured;
  Status status = Status::kUndecided;
  std::string message;
  std::optional<bool> within_noise;
  /// What to try next, if it failed.
  std::optional<std::string> advice;
};

/// Compares exactly; a value equal to its limit passes. A gate that cannot be evaluated is an InputError.
std::vector<GateResult> evaluate_gates(const GateLimits& limits, const GateInputs& inputs);

}  // namespace lpcheck
