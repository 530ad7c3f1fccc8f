#include "frontends/workflows/check.hpp"

#include "frontends/binding/baseline.hpp"
#include "frontends/workflows/obligation_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void validate(const CheckRequest& request) {
  if (!request.gates.empty() && !request.trace.given())
    refuse("--{} cannot be evaluated without --trace", request.gates.begin()->first->name);
  if (request.baseline.has_value() != request.gates.need(Gate::Needs::kBaseline))
    refuse("--baseline and --max-increase go together");
  if (request.trace.where && !request.trace.given()) refuse("--where needs --trace");
}

}  // namespace

std::optional<FilteredTrace> open_checked_trace(const Program& program, const CheckRequest& request, bool read_again) {
  validate(request);
  if (!request.trace.given()) return std::nullopt;
  return open_trace(request.trace, program,
                    read_again || request.gates.need(Gate::Needs::kFit) ? Passes::kSeveral : Passes::kOne);
}

CheckResult check(const ProgramFile& file, const CheckRequest& request) {
  if (request.trace.given()) require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> trace = open_checked_trace(file.program, request, false);
  Analysis analysis(file, request.solver);
  return check(analysis, trace, request, false);
}

CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace, const CheckRequest& request,
                  bool all_measures) {
  std::optional<Baseline> baseline;
  if (trace && request.baseline)
    baseline = load_comparable_baseline(*request.baseline, analysis.program(), trace->where);
  CheckResult result = check(analysis, trace, baseline, request, all_measures);
  if (request.proofs) {
    const std::size_t count = write_proofs(analysis.judge(), result.partitions,
                                           result.measurement ? &result.measurement->score : nullptr, *request.proofs);
    result.notes.push_back(
        fmt::format("Wrote {} to {}.", counted(count, "SMT-LIB script"), printable(*request.proofs)));
  }
  return result;
}

}  // namespace lpcheck
