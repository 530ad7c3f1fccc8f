#pragma once

#include <optional>
#include <string>

#include "frontends/binding/trace_source.hpp"
#include "solver/check/check.hpp"

namespace lpcheck {

struct CheckRequest : CheckSettings {
  TraceSource trace;
  /// The path of an earlier result.
  std::optional<std::string> baseline;
  SolverOptions solver;
  /// A directory to hold each obligation as an SMT-LIB script.
  std::optional<std::string> proofs;
};

CheckResult check(const ProgramFile& file, const CheckRequest& request);

/// The parts of check(), for a job that goes on to read the same trace.
std::optional<FilteredTrace> open_checked_trace(const Program& program, const CheckRequest& request, bool read_again);
CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace, const CheckRequest& request,
                  bool all_measures);

}  // namespace lpcheck
