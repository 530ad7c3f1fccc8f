#include "frontends/reports/phrases.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "frontends/reports/layout.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

std::string program_heading(const ProgramFile& file) {
  const std::vector<std::string> variables = file.program.variables();
  return fmt::format("{}: {}, {}{}", file.name, counted(file.program.neurons.size(), "neuron"),
                     counted(file.program.rule_refs().size(), "rule"),
                     variables.empty() ? "" : " over " + abridge(variables, 6));
}

std::string trace_heading(const Measurement& measurement) {
  const Score& score = measurement.score;
  const auto episodes =
      std::ranges::count_if(score.episodes, [](const StepTally& episode) { return episode.steps > 0; });
  return fmt::format("{}: {}{}{}", measurement.trace_name, counted(score.total.steps, "step"),
                     episodes > 0 ? " in " + counted(static_cast<std::uint64_t>(episodes), "episode") : "",
                     measurement.where ? " where " + *measurement.where : "");
}

namespace {

std::string reasons_for_status(const CheckResult& result) {
  const auto findings = static_cast<std::uint64_t>(std::ranges::count(result.findings, false, &Finding::allowed));
  std::vector<std::string> reasons;
  if (findings > 0) reasons.push_back(counted(findings, "finding"));
  for (const GateResult& gate : result.gates) {
    if (gate.status == Status::kFail) reasons.push_back(fmt::format("{} is missed", info(gate.gate).name));
  }
  if (result.undecided > 0)
    reasons.push_back(counted(result.undecided, "question") + " left open by the solver (raise --timeout)");
  if (!reasons.empty()) return join(reasons, "; ");
  const std::string none = result.findings.empty() ? "no findings" : "no findings but those allowed";
  if (!result.gates.empty()) return none + ", and every gate is met";
  return none + (result.measurement ? "; no gate was set, so the rates are not judged" : "");
}

}  // namespace

std::string verdict_sentence(const CheckResult& result) {
  std::string sentence = reasons_for_status(result);
  if (!result.measurement) return sentence;
  if (const ScanSummary& scan = result.measurement->score.scan; scan.dropped_steps > 0) {
    sentence += fmt::format("; {} of the rows ({}) left out for a missing value", percent(scan.dropped_share()),
                            with_commas(scan.dropped_steps));
  }
  if (result.measurement->unused.any()) sentence += "; " + result.measurement->unused.text();
  return sentence;
}

std::string rule_list(const Program& program, const std::vector<RuleRef>& rules) {
  std::vector<std::string> names;
  names.reserve(rules.size());
  for (const RuleRef rule : rules) names.push_back(print(program, rule));
  return join(names, ", ");
}

std::vector<std::string> culprit_shares(const Program& program, const Conflict& conflict) {
  std::vector<std::string> shares;
  shares.reserve(conflict.tally.broken.size());
  for (std::size_t i = 0; i < conflict.tally.broken.size(); ++i) {
    shares.push_back(print_name(program.neurons[conflict.rules[i].neuron].name) + " " +
                     percent(share_of(conflict.tally.broken[i], conflict.tally.steps)));
  }
  return shares;
}

std::string place_of(const ProgramFile& file, std::size_t line) {
  return line > 0 ? fmt::format("{}:{}", file.name, line) : file.name;
}

std::vector<MeasureRow> measure_rows(const Measurement& measurement) {
  const Rates& rates = measurement.rates;
  const Fit fit = measurement.fit.value_or(Fit());
  return {
      {"conflict_rate", "conflict rate", rates.conflict_rate, 4, "steps whose inferred rules cannot all hold"},
      {"pair_conflict_rate", "pair conflict rate", rates.pair_conflict_rate, 4,
       "pairs of neurons that contradict each other"},
      {"path_accuracy", "path accuracy", rates.path_accuracy, 4, "inferred predicates that the state satisfies"},
      {"containment", "containment", rates.containment, 4, "steps whose state satisfies every inferred rule"},
      {"r2", "r2", fit.r2, 4, "variance of the responses that the rules explain"},
      {"variance", "variance", fit.variance, 4, "spread of a response within one rule; lower is better"},
      {"mig", "MIG", fit.mig, 4, "how far one neuron alone captures each rule"},
      {"modularity", "modularity", fit.modularity, 4, "how far each neuron captures one rule alone"},
      {"return", "return", rates.mean_return, return_places(rates.mean_return.value, 1),
       "mean summed reward of an episode"},
  };
}

std::vector<Outcome> outcomes_of(const CheckResult& result) {
  std::vector<Outcome> outcomes;
  const bool rules_open =
      std::ranges::any_of(result.partitions, [](const Partition& neuron) { return neuron.undecided > 0; });
  std::vector<Gate> gates;
  std::ranges::transform(result.gates, std::back_inserter(gates), &GateResult::gate);
  for (const FindingKind& kind : kFindingKinds) {
    const bool of_trace = kind.name == kUncoveredFinding.name || kind.name == kOutOfDomainFinding.name ||
                          kind.name == kVacuousFinding.name || kind.name == kUnusedResponsesFinding.name;
    if ((of_trace && !result.measurement) || !is_looked_for(kind, gates)) continue;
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
    outcomes.push_back({std::string(info(gate.gate).name), gate.status, {gate.message}});
  if (result.undecided > 0) {
    outcomes.push_back(
        {"undecided", Status::kUndecided, {counted(result.undecided, "question") + " left open by the solver"}});
  }
  return outcomes;
}

}  // namespace lpcheck
