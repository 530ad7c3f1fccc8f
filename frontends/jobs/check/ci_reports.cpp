// A check as JUnit, SARIF and Markdown.

#include <fmt/format.h>

#include <algorithm>

#include "frontends/jobs/check/output.hpp"
#include "frontends/jobs/metrics/output.hpp"
#include "frontends/render/escaping.hpp"
#include "frontends/render/layout.hpp"
#include "frontends/render/phrases.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

class AlertPlaces {
 public:
  explicit AlertPlaces(const CheckResult& result) : program_(result.file.name), gate_file_(result.gate_file) {}

  [[nodiscard]] FileLine in_program(std::size_t line) const {
    return gate_file_ && !has_program_file() ? FileLine{gate_file_->path} : FileLine{program_, line};
  }
  [[nodiscard]] FileLine at_gate(const Gate* gate) const {
    if (!gate_file_ || !gate_file_->lines.contains(gate)) return in_program(0);
    return {gate_file_->path, gate_file_->lines.at(gate)};
  }
  [[nodiscard]] std::vector<FileLine> of_core(const std::optional<Core>& core) const {
    std::vector<FileLine> lines;
    for (const Clause& clause : has_program_file() ? core.value_or(Core()) : Core())
      lines.push_back(in_program(clause.line));
    return lines;
  }

 private:
  [[nodiscard]] bool has_program_file() const { return program_ != "standard input"; }

  std::string program_;
  std::optional<GateFile> gate_file_;
};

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
  add("note", "Something to know about the result", "It does not change the verdict.",
      "The message says what to look at.");
  return kinds;
}

std::string markdown_trace(const Program& program, const Measurement& found) {
  std::string text = "\nTrace " + escape_markdown(trace_heading(found)) + '\n' +
                     markdown_header({"Measure", "Value", "95% interval", "Meaning"});
  for (const MeasureRow& row : measure_rows(found)) {
    if (row.estimate.value)
      text += markdown_row(
          {row.title, decimals(row.estimate.value, row.places), interval_text(row.estimate, row.places), row.meaning});
  }
  if (found.commonest.empty()) return text;
  const ReadableThresholds readable(program);
  text += markdown_header({"Steps", "Commonest conflicts", "Rule that the state breaks"});
  for (const Conflict& conflict : found.commonest) {
    text +=
        markdown_row({with_commas(conflict.tally.steps),
                      conflict.core ? describe(program, *conflict.core, readable) : rule_list(program, conflict.rules),
                      join(culprit_shares(program, conflict), ", ")});
  }
  return text;
}

}  // namespace

std::vector<Outcome> outcomes_of(const CheckResult& result) {
  std::vector<Outcome> outcomes;
  const bool rules_open =
      std::ranges::any_of(result.partitions, [](const Partition& neuron) { return neuron.undecided > 0; });
  GateLimits gates;
  for (const GateResult& gate : result.gates) gates[gate.gate] = gate.limit;
  for (const FindingKind& kind : kFindingKinds) {
    const bool of_trace = kind.name == kUncoveredFinding.name || kind.name == kOutOfDomainFinding.name ||
                          kind.name == kVacuousFinding.name || kind.name == kUnusedResponsesFinding.name;
    if ((of_trace && !result.measurement) || !is_looked_for(kind, result.file.program, gates)) continue;
    Outcome& outcome = outcomes.emplace_back(
        Outcome{std::string(kind.name), rules_open && !of_trace ? Status::kUndecided : Status::kPass});
    for (const Finding& finding : result.findings) {
      if (finding.kind != kind.name) continue;
      outcome.details.push_back(fmt::format("{}: {}{}", place_of(result.file, finding.line), finding.message,
                                            finding.allowed ? " (allowed)" : ""));
      if (!finding.allowed) outcome.status = Status::kFail;
    }
  }
  for (const GateResult& gate : result.gates)
    outcomes.push_back({std::string(gate.gate->name), gate.status, {gate.message}});
  if (result.undecided > 0) {
    outcomes.push_back(
        {"undecided", Status::kUndecided, {counted(result.undecided, "question") + " left open by the solver"}});
  }
  return outcomes;
}

std::string to_junit(const CheckResult& result) {
  return junit_report(result.file.name, outcomes_of(result), to_text(result, false, true));
}

std::string to_sarif(const CheckResult& result) {
  const Program& program = result.file.program;
  const AlertPlaces places(result);
  std::vector<Alert> alerts;
  for (const Finding& finding : result.findings) {
    alerts.push_back({finding.kind, !finding.allowed, finding.message,
                      finding.neuron.value_or("") + ' ' + join(finding.labels, " "), places.in_program(finding.line),
                      places.of_core(finding.core)});
  }
  for (const GateResult& gate : result.gates) {
    if (gate.status != Status::kPass)
      alerts.push_back({gate.gate->name, true, gate.message, "", places.at_gate(gate.gate)});
  }
  if (result.undecided > 0) {
    alerts.push_back({"undecided", true, counted(result.undecided, "question") + " left open by the solver", "",
                      places.in_program(0)});
  }
  const ReadableThresholds readable(program);
  for (const Conflict& conflict : result.measurement ? result.measurement->commonest : std::vector<Conflict>()) {
    const std::string what =
        conflict.core ? describe(program, *conflict.core, readable) : rule_list(program, conflict.rules);
    alerts.push_back({"conflict", false, counted(conflict.tally.steps, "step") + " in conflict: " + what,
                      rule_list(program, conflict.rules),
                      places.in_program(program.rule(conflict.rules.front()).source.line),
                      places.of_core(conflict.core)});
  }
  for (const std::string& note : result.notes) {
    std::string words = note;
    std::erase_if(words, [](char c) { return c >= '0' && c <= '9'; });
    alerts.push_back({"note", false, note, words, places.in_program(0)});
  }
  return sarif_log(alert_kinds(), std::move(alerts));
}

std::string to_markdown(const CheckResult& result) {
  std::string text =
      fmt::format("## lpcheck: {}\n\nVerdict: {}.\n\nProgram {}\n", status_badge(result.status, false),
                  escape_markdown(verdict_sentence(result)), escape_markdown(program_heading(result.file)));
  text += markdown_header({"Check", "Result", "Detail"});
  for (const Outcome& outcome : outcomes_of(result)) {
    for (const std::string& detail :
         outcome.details.empty() ? std::vector<std::string>{"none found"} : outcome.details) {
      text += markdown_row({outcome.name, status_badge(outcome.status, false), detail});
    }
  }
  if (result.measurement) text += markdown_trace(result.file.program, *result.measurement);
  for (const std::string& note : result.notes) text += "\n> Note: " + escape_markdown(note) + '\n';
  return text;
}

}  // namespace lpcheck
