#include "solver/check/check.hpp"

#include <algorithm>

#include "lib/support/assumption.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// A few empty rows are a spreadsheet's spacing. Many are lost steps, which a gate may overlook only on request.
void require_few_empty_rows(const ScanSummary& scan) {
  constexpr double kMostEmptyShare = 0.1;
  const auto empty = static_cast<double>(scan.empty_rows);
  if (empty <= kMostEmptyShare * static_cast<double>(scan.steps + scan.dropped_steps)) return;
  refuse(
      "{}: this is the first of {}, beside {}, so the gates cannot be evaluated (--drop-missing leaves such rows "
      "out, and --max-dropped-share limits them)",
      scan.first_empty_row, counted(scan.empty_rows, "empty row"), counted(scan.steps, "step"));
}

void check_trace(Analysis& analysis, const FilteredTrace& opened, const std::optional<Baseline>& baseline,
                 const CheckSettings& request, bool all_measures, bool can_conflict, CheckResult& result) {
  const Program& program = analysis.program();
  const GateLimits& limits = request.gates;
  if (limits.need(Gate::Needs::kStates)) opened.trace.require(program.used_variables());

  MeasureOptions options{.returns = all_measures || limits.need(Gate::Needs::kReturns),
                         .commonest = request.commonest,
                         .seed = request.seed};
  if (limits.need(Gate::Needs::kFit)) options.depth = MeasureOptions::Depth::kFit;
  const auto is_partition = [](const Partition& neuron) {
    return neuron.overlaps.empty() && neuron.gap.verdict == Verdict::kUnsat;
  };
  if (all_measures && opened.trace.has_all(program.used_variables()) &&
      std::ranges::all_of(result.partitions, is_partition)) {
    options.depth = MeasureOptions::Depth::kAll;
  }
  const Measurement& found = result.measurement.emplace(measure(analysis, opened, options));
  if (!limits.empty() && !limits.has("max-dropped-share") && !opened.trace.drops_missing())
    require_few_empty_rows(found.score.scan);
  std::ranges::move(findings_of(program, found, limits, can_conflict), std::back_inserter(result.findings));
  result.gates = evaluate_gates(limits, {program, found, baseline});
  result.notes.insert(result.notes.end(), found.notes.begin(), found.notes.end());
  result.undecided += found.score.total.unknown;
}

}  // namespace

CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace,
                  const std::optional<Baseline>& baseline, const CheckSettings& request, bool all_measures) {
  const std::vector<std::string> allowed = parse_finding_kinds(request.allow);
  RuleJudge& judge = analysis.judge();
  CheckResult result{.file = analysis.file(),
                     .partitions = check_partitions(judge),
                     .pairs = judge.pairs(),
                     .gate_file = request.gate_file};
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) result.reduced.push_back(judge.reduced(r));
  result.findings = findings_of(analysis.program(), result.partitions);
  result.undecided = result.pairs.unknown.size();
  for (const Partition& partition : result.partitions) result.undecided += partition.undecided;
  result.findings.insert(result.findings.end(), request.findings.begin(), request.findings.end());
  const bool can_conflict = !can_never_conflict(judge);
  if (!can_conflict)
    result.notes.emplace_back(
        "No rules of different neurons could ever conflict, so the conflict rate is 0 on any trace.");
  if (trace) check_trace(analysis, *trace, baseline, request, all_measures, can_conflict, result);

  result.status = result.undecided > 0 ? Status::kUndecided : Status::kPass;
  for (Finding& finding : result.findings) {
    finding.allowed = std::ranges::count(allowed, finding.kind) > 0;
    if (!finding.allowed) result.status = Status::kFail;
  }
  for (GateResult& gate : result.gates) {
    if (AssumptionLog::any_open()) gate.status = worse(gate.status, Status::kUndecided);
    result.status = worse(result.status, gate.status);
  }
  return result;
}

std::map<std::string, double> headline_measures(const CheckResult& result) {
  std::map<std::string, double> measures;
  if (!result.measurement) return measures;
  const Rates& rates = result.measurement->rates;
  for (const auto& [key, estimate] : {std::pair("conflict_rate", &rates.conflict_rate),
                                      {"containment", &rates.containment},
                                      {"joint_share", &rates.joint_share}}) {
    if (estimate->value) measures[key] = *estimate->value;
  }
  return measures;
}

}  // namespace lpcheck
