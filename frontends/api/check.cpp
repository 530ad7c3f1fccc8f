#include "frontends/api/check.hpp"

#include <algorithm>

#include "frontends/api/proofs.hpp"
#include "frontends/readers/gate_files.hpp"
#include "lib/support/error.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

void validate(const CheckRequest& request) {
  const GateSettings& gates = request.gates;
  for (const auto& [gate, limit] : gates.limits) {
    if (const std::string objection = info(gate).objection_to(limit); !objection.empty()) refuse("--{}", objection);
    if (!request.trace.given()) refuse("{} cannot be evaluated without --trace", info(gate).name);
  }
  if (gates.baseline.has_value() != gates.limits.contains(Gate::kMaxIncrease))
    refuse("--baseline and --max-increase go together");
  if ((request.trace.where || gates.where) && !request.trace.given()) refuse("--where needs --trace");
}

std::optional<Baseline> comparable_baseline(const GateSettings& gates, const FilteredTrace& trace) {
  if (!gates.baseline) return std::nullopt;
  Baseline baseline = load_baseline(*gates.baseline);
  if (baseline.where != trace.where) {
    const auto shown = [](const std::optional<std::string>& where) {
      return where ? "--where " + quote(*where) : "no --where";
    };
    refuse("{}: the baseline was measured with {} and this run with {}, so their rates cannot be compared",
           baseline.name, shown(baseline.where), shown(trace.where));
  }
  return baseline;
}

void check_trace(Analysis& analysis, const FilteredTrace& opened, const CheckRequest& request, bool all_measures,
                 CheckResult& result) {
  const Program& program = analysis.program();
  const std::map<Gate, double>& limits = request.gates.limits;
  const std::optional<Baseline> baseline = comparable_baseline(request.gates, opened);
  if (limits.contains(Gate::kMinPathAccuracy)) opened.trace.require(program.used_variables());

  MeasureOptions options{.returns = all_measures || limits.contains(Gate::kMinReturn),
                         .commonest = request.commonest,
                         .seed = request.seed};
  if (limits.contains(Gate::kMinR2)) options.depth = MeasureOptions::Depth::kFit;
  const auto is_partition = [](const Partition& neuron) {
    return neuron.overlaps.empty() && neuron.gap.verdict == Verdict::kUnsat;
  };
  if (all_measures && opened.trace.has_all(program.used_variables()) &&
      std::ranges::all_of(result.partitions, is_partition)) {
    options.depth = MeasureOptions::Depth::kAll;
  }
  const Measurement& found = result.measurement.emplace(measure(analysis, opened, options));
  const bool gated = limits.contains(Gate::kMaxConflictRate) || limits.contains(Gate::kMaxPairConflictRate) ||
                     limits.contains(Gate::kMaxIncrease);
  std::ranges::move(findings_of(program, found, gated), std::back_inserter(result.findings));
  result.gates = evaluate_gates(program, found, limits, baseline);
  result.notes.insert(result.notes.end(), found.notes.begin(), found.notes.end());
  result.undecided += found.score.total.unknown;
}

/// Among the rules that can be inferred, or among all where there are no `when` lines.
bool can_never_conflict(RuleJudge& judge) {
  const Program& program = judge.program();
  const auto matters = [&](RuleNumber rule) {
    const std::vector<When>& whens = program.neurons[judge.refs()[rule].neuron].whens;
    return whens.empty() || std::ranges::count(whens, judge.refs()[rule].rule, &When::rule) > 0;
  };
  bool all_boxes = judge.domain().is_box;
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) {
    if (!matters(r)) continue;
    const std::optional<Formula>& reduced = judge.reduced(r);
    if (judge.alone(r) != Verdict::kSat || !reduced) return false;
    all_boxes = all_boxes && Box::of(*reduced);
  }
  const auto both_matter = [&](const auto& pair) { return matters(pair.first) && matters(pair.second); };
  return (all_boxes || program.neurons.size() <= 2) && judge.pairs().unknown.empty() &&
         std::ranges::none_of(judge.pairs().conflicting, both_matter);
}

}  // namespace

std::optional<FilteredTrace> open_checked_trace(const Program& program, const CheckRequest& request, bool read_again) {
  validate(request);
  if (!request.trace.given()) return std::nullopt;
  TraceSource source = request.trace;
  if (!source.where) source.where = request.gates.where;
  return open_trace(source, program,
                    read_again || request.gates.limits.contains(Gate::kMinR2) ? Passes::kSeveral : Passes::kOne);
}

CheckResult check(Analysis& analysis, const std::optional<FilteredTrace>& trace, const CheckRequest& request,
                  bool all_measures) {
  const std::vector<std::string> allowed = parse_finding_kinds(request.gates.allow);
  RuleJudge& judge = analysis.judge();
  CheckResult result{.file = analysis.file(), .partitions = check_partitions(judge), .pairs = judge.pairs()};
  for (RuleNumber r = 0; r < judge.refs().size(); ++r) result.reduced.push_back(judge.reduced(r));
  result.findings = findings_of(analysis.program(), result.partitions);
  result.undecided = result.pairs.unknown.size();
  for (const Partition& partition : result.partitions) result.undecided += partition.undecided;
  if (can_never_conflict(judge))
    result.notes.emplace_back(
        "No rules of different neurons could ever conflict, so the conflict rate is 0 on any trace.");
  if (trace) check_trace(analysis, *trace, request, all_measures, result);

  result.status = result.undecided > 0 ? Status::kUndecided : Status::kPass;
  for (Finding& finding : result.findings) {
    finding.allowed = std::ranges::count(allowed, finding.kind) > 0;
    if (!finding.allowed) result.status = Status::kFail;
  }
  for (const GateResult& gate : result.gates) result.status = worse(result.status, gate.status);
  if (request.proofs) {
    const std::size_t count = write_proofs(judge, result.partitions,
                                           result.measurement ? &result.measurement->score : nullptr, *request.proofs);
    result.notes.push_back(
        fmt::format("Wrote {} to {}.", counted(count, "SMT-LIB script"), printable(*request.proofs)));
  }
  return result;
}

CheckResult check(const ProgramFile& file, const CheckRequest& request) {
  if (request.trace.given()) require_interpreter(file.program, file.name);
  const std::optional<FilteredTrace> trace = open_checked_trace(file.program, request, false);
  Analysis analysis(file, request.solver);
  return check(analysis, trace, request, false);
}

}  // namespace lpcheck
