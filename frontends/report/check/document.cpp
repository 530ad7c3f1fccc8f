// A check as a document.

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/check/output.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "frontends/report/phrases.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

FileLine place_of_gate(const CheckResult& result, const Gate* gate) {
  const std::optional<GateFile>& file = result.gate_file;
  return file && file->lines.contains(gate) ? FileLine{file->path, file->lines.at(gate)} : FileLine{result.file.name};
}

std::vector<FileLine> places_of(const CheckResult& result, const std::optional<Core>& core) {
  std::vector<FileLine> lines;
  for (const Clause& clause : core.value_or(Core())) lines.push_back({result.file.name, clause.line});
  return lines;
}

std::vector<AlertKind> alert_kinds() {
  std::vector<AlertKind> kinds;
  const auto add = [&](std::string_view id, std::string_view title, std::string_view effect, std::string_view help) {
    kinds.push_back({std::string(id), std::string(title), std::string(effect), std::string(help)});
  };
  for (const FindingKind& kind : kFindingKinds)
    add(kind.name, kind.meaning, fmt::format("This fails the check, unless --allow {} is given.", kind.name),
        kind.remedy);
  for (const Gate& gate : all_gates()) {
    add(gate.name, fmt::format("The {} is beyond its limit", gate.measure),
        fmt::format("On the trace, it is {} the limit that {} sets.", gate.is_maximum() ? "above" : "below", gate.name),
        "Run lpcheck report with the same arguments to see the measures behind it. Then mend the policy or the trace, "
        "or change the limit.");
  }
  add("conflict", "Rules that cannot all hold were inferred together",
      "That fails a check only through a gate on a conflict rate.",
      "lpcheck explain --trace lists the steps, and the neurons whose rules the state breaks.");
  add("undecided", "The solver left a question open", "An open question never counts as a pass.", "Raise --timeout.");
  add(kMismatchFinding.name, kMismatchFinding.meaning, "This fails the run.", kMismatchFinding.remedy);
  return kinds;
}

void add_trace_figures(const CheckResult& result, const Measurement& found, Document& document) {
  const Program& program = result.file.program;
  FigureTable measures{"Trace " + trace_heading(found), {"Measure", "Value", "95% interval", "Meaning"}};
  for (const MeasureRow& row : measure_rows(found)) {
    if (!row.estimate.value) continue;
    measures.rows.push_back(
        {row.title, decimals(row.estimate.value, row.places), interval_text(row.estimate, row.places), row.meaning});
  }
  FigureTable conflicts{"", {"Steps", "Commonest conflicts", "Rule that the state breaks"}};
  const ReadableThresholds readable(program);
  for (const Conflict& conflict : found.commonest) {
    const std::string rules = rule_list(program, conflict.rules);
    const std::string what = conflict.core ? describe(program, *conflict.core, readable) : rules;
    conflicts.rows.push_back({with_commas(conflict.tally.steps), what, join(culprit_shares(program, conflict), ", ")});
    document.remarks.push_back({"conflict",
                                false,
                                counted(conflict.tally.steps, "step") + " in conflict: " + what,
                                rules,
                                {result.file.name, program.rule(conflict.rules.front()).source.line},
                                places_of(result, conflict.core)});
  }
  document.tables.insert(document.tables.end(), {measures, conflicts});
}

Check check_of(const CheckResult& result, const FindingKind& kind, Status without_findings) {
  Check check{std::string(kind.name), without_findings};
  for (const Finding& finding : result.findings) {
    if (finding.kind != kind.name) continue;
    check.findings.push_back({check.name,
                              !finding.allowed,
                              finding.message,
                              finding.neuron.value_or("") + ' ' + join(finding.labels, " "),
                              {result.file.name, finding.line},
                              places_of(result, finding.core)});
    if (!finding.allowed) check.status = Status::kFail;
  }
  return check;
}

}  // namespace

std::vector<Check> checks_of(const CheckResult& result) {
  std::vector<Check> checks;
  const bool rules_open =
      std::ranges::any_of(result.partitions, [](const Partition& neuron) { return neuron.undecided > 0; });
  GateLimits gates;
  for (const GateResult& gate : result.gates) gates[gate.gate] = gate.limit;
  for (const FindingKind& kind : kFindingKinds) {
    const bool of_trace = kind.name == kUncoveredFinding.name || kind.name == kOutOfDomainFinding.name ||
                          kind.name == kVacuousFinding.name || kind.name == kUnusedResponsesFinding.name;
    const Check check = check_of(result, kind, rules_open && !of_trace ? Status::kUndecided : Status::kPass);
    const bool was_looked_for = (!of_trace || result.measurement) && is_looked_for(kind, result.file.program, gates);
    if (was_looked_for || !check.findings.empty()) checks.push_back(check);
  }
  if (const Check check = check_of(result, kMismatchFinding, Status::kPass); !check.findings.empty())
    checks.push_back(check);
  for (const GateResult& gate : result.gates)
    checks.push_back({std::string(gate.gate->name), gate.status, gate.message, place_of_gate(result, gate.gate)});
  if (result.undecided > 0) {
    checks.push_back({"undecided",
                      Status::kUndecided,
                      counted(result.undecided, "question") + " left open by the solver",
                      {result.file.name}});
  }
  return checks;
}

Document document_of(const std::shared_ptr<const CheckResult>& found, bool verbose) {
  Document document{.status = found->status,
                    .subject = found->file.name,
                    .verdict = verdict_sentence(*found),
                    .checks = checks_of(*found),
                    .alert_kinds = alert_kinds(),
                    .tables = {{"Program " + program_heading(found->file)}},
                    .notes = found->notes,
                    .text =
                        [found, verbose](TextStyle style) {
                          return '\n' + to_text(*found, {style.colour, style.verbose || verbose});
                        },
                    .json = [found] { return to_json(*found); }};
  if (found->gate_file) document.fallback_file = found->gate_file->path;
  if (found->measurement) add_trace_figures(*found, *found->measurement, document);
  return document;
}

}  // namespace lpcheck
