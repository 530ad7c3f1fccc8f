#pragma once

#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/check/findings.hpp"
#include "frontends/jobs/check/gates.hpp"

namespace lpcheck {

struct CheckRequest {
  TraceSource trace;
  GateLimits gates;
  /// Lists of the kinds of finding to demote to notes.
  std::vector<std::string> allow;
  /// The path of an earlier result.
  std::optional<std::string> baseline;
  std::optional<GateFile> gate_file;
  SolverOptions solver;
  std::size_t commonest = 5;
  std::uint64_t seed = 0;
  /// A directory to hold each obligation as an SMT-LIB script.
  std::optional<std::string> proofs;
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

CheckResult check(const ProgramFile& file, const CheckRequest& request);

/// The parts of check(), for a job that goes on to read the same trace. With `all_measures`, it adds those that
/// the program and the trace allow.
std::optional<FilteredTrace> open_checked_trace(const Program& program, const CheckRequest& request, bool read_again);
CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace, const CheckRequest& request,
                  bool all_measures);

}  // namespace lpcheck
