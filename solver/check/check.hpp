#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "solver/check/findings.hpp"
#include "solver/check/gates.hpp"

namespace lpcheck {

struct CheckSettings {
  GateLimits gates;
  /// Lists of the kinds of finding to demote to notes.
  std::vector<std::string> allow;
  std::optional<GateFile> gate_file;
  std::size_t commonest = 5;
  std::uint64_t seed = 0;
  /// What the caller has found already.
  std::vector<Finding> findings;
};

struct CheckResult {
  ProgramFile file;
  std::vector<Partition> partitions;
  /// By rule number, each proved equivalent to its rule.
  std::vector<std::optional<Formula>> reduced;
  PairVerdicts pairs;
  std::optional<Measurement> measurement;
  std::vector<Finding> findings;
  std::vector<GateResult> gates;
  std::vector<std::string> notes;
  /// The number of questions that the solver left open.
  std::uint64_t undecided = 0;
  Status status = Status::kUndecided;
  /// Where the gates were written down, if in a file.
  std::optional<GateFile> gate_file;
};

/// With `all_measures`, it adds those that the program and the trace allow, and may read the trace twice.
CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace,
                  const std::optional<Baseline>& baseline, const CheckSettings& request, bool all_measures);

/// The rates that were measured, by their keys in a result.
std::map<std::string, double> headline_measures(const CheckResult& result);

}  // namespace lpcheck
