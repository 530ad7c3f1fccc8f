#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/check/output.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "frontends/report/metrics/wide_layer.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string reasons_for_status(const CheckResult& result) {
  std::uint64_t faults = 0;
  std::vector<std::string> kinds;
  for (const Finding& finding : result.findings) {
    if (finding.allowed) continue;
    ++faults;
    if (std::ranges::count(kinds, finding.kind) == 0) kinds.emplace_back(finding.kind);
  }
  std::vector<std::string> reasons;
  if (faults > 0) reasons.push_back(fmt::format("{} found ({})", counted(faults, "fault"), join(kinds, ", ")));
  for (const GateResult& gate : result.gates) {
    if (gate.status != Status::kFail) continue;
    reasons.push_back(fmt::format("the {} is too {} ({} {})", gate.gate->measure,
                                  gate.gate->is_maximum() ? "high" : "low", gate.gate->name, gate.limit));
  }
  if (result.undecided > 0)
    reasons.push_back(counted(result.undecided, "question") + " left open by the solver (raise --timeout)");
  if (!reasons.empty()) return join(reasons, "; ");
  const std::string none = result.findings.empty() ? "no fault found" : "no fault found but those allowed";
  if (!result.gates.empty()) return none + ", and every gate is met";
  return none + (result.measurement ? "; no gate was set, so the rates are not judged" : "");
}

std::string partition_text(const Partition& partition, bool is_calibrated) {
  std::vector<std::string> faults;
  if (!partition.unsatisfiable.empty()) faults.push_back(counted(partition.unsatisfiable.size(), "impossible rule"));
  if (!partition.overlaps.empty()) faults.push_back(counted(partition.overlaps.size(), "overlap"));
  if (partition.gap.verdict == Verdict::kSat) faults.emplace_back("a gap");
  if (partition.undecided > 0) faults.push_back(counted(partition.undecided, "open question"));
  if (!faults.empty()) return join(faults, ", ");
  return is_calibrated ? "proved: no impossible rule" : "proved: no gap, no overlap and no impossible rule";
}

std::string rules_section(const CheckResult& result, bool list_rules) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program);
  TextTable table("lrl");
  std::size_t number = 0;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    table.add({print_name(neuron.name), counted(neuron.rules.size(), "rule"),
               partition_text(result.partitions[n], is_calibrated(program))});
    for (const Rule& rule : neuron.rules) {
      const Formula shown = result.reduced[number++].value_or(rule.formula);
      if (list_rules) table.add({"", print_label(rule.label) + ":", print(readable(shown))});
    }
  }
  const PairVerdicts& pairs = result.pairs;
  return fmt::format(
      "{}\n{}  Rules of different neurons exclude each other in {} of {}{}. That is normal. It is a conflict only\n"
      "  at a step where the neurons' responses point to both.\n",
      program_heading(result.file), table.text(), with_commas(pairs.conflicting.size()), counted(pairs.total, "pair"),
      pairs.unknown.empty() ? "" : fmt::format(" ({} undecided)", with_commas(pairs.unknown.size())));
}

std::string rules_summary(const CheckResult& result) {
  const Program& program = result.file.program;
  const std::optional<double> coverage = promised_coverage(program);
  const std::string proved = partition_text({}, is_calibrated(program));
  const auto sound = static_cast<std::size_t>(std::ranges::count_if(result.partitions, [&](const Partition& partition) {
    return partition_text(partition, is_calibrated(program)) == proved;
  }));
  std::string text = program_heading(result.file) + '\n';
  if (is_calibrated(program)) {
    text += fmt::format("  Calibrated{} so that {}. They overlap and leave gaps by design.\n",
                        meta_number(program.meta, "calibration_blocks") ? ", approximately," : "",
                        coverage ? fmt::format("the true state meets the rules at {:g}% of steps", 100 * *coverage)
                                 : fmt::format("the rules conflict at {:g}% of steps or fewer",
                                               100 * promised_conflict_rate(program).value_or(0)));
  }
  return text + fmt::format("  {} (for {}). --verbose lists the neurons.\n", 'P' + proved.substr(1),
                            sound == result.partitions.size() ? "every neuron" : counted(sound, "neuron"));
}

/// A summary only names the rules of a conflict whose predicates would run over several lines.
std::string conflict_text(const Program& program, const Conflict& conflict, const ReadableThresholds& readable,
                          bool summarised) {
  constexpr std::size_t kLongestLine = 160;
  constexpr std::size_t kMostRulesNamed = 6;
  if (!conflict.core) return rule_list(program, conflict.rules) + " (not confirmed within the budget)";
  std::string text = describe(program, *conflict.core, readable);
  if (summarised && text.size() > kLongestLine) {
    std::vector<std::string> names;
    names.reserve(conflict.rules.size());
    for (const RuleRef rule : conflict.rules) names.push_back(print(program, rule));
    text = abridge(names, kMostRulesNamed) + " cannot all hold";
  }
  return conflict.depth ? fmt::format("{}, depth {:.2g}", text, *conflict.depth) : text;
}

std::string conflicts_section(const Program& program, const Measurement& found, bool summarised) {
  if (found.commonest.empty()) return "";
  const ReadableThresholds readable(program);
  TextTable table("rl");
  for (const Conflict& conflict : found.commonest) {
    table.add({counted(conflict.tally.steps, "step"), conflict_text(program, conflict, readable, summarised)});
    if (!conflict.tally.broken.empty() && !summarised)
      table.add({"", "whose rule the true state breaks: " + join(culprit_shares(program, conflict), ", ")});
  }
  const bool has_depths =
      std::ranges::any_of(found.commonest, [](const Conflict& conflict) { return conflict.depth.has_value(); });
  return fmt::format(
      "\nCommonest conflicts ({} of {}){}\n{}", found.commonest.size(), with_commas(found.score.conflicts.size()),
      has_depths ? "; depth is how far apart the two bounds are, in standard deviations" : "", table.text());
}

/// A summary shows the first few, with those that fail the check before those that are allowed.
std::string findings_section(const CheckResult& result, bool summarised) {
  if (result.findings.empty()) return "";
  std::vector<double> weights;
  weights.reserve(result.findings.size());
  for (const Finding& finding : result.findings) weights.push_back(summarised && finding.allowed ? 0 : 1);
  const std::vector<std::size_t> shown = greatest(weights, summarised ? kMostRowsShown : weights.size());
  std::string text = "\nFaults found\n";
  for (const std::size_t f : shown) {
    const Finding& finding = result.findings[f];
    text += fmt::format("  {}: {}{}: {}\n", place_of(result.file, finding.line), finding.kind,
                        finding.allowed ? " (allowed)" : "", finding.message);
  }
  if (shown.size() == weights.size()) return text;
  return text + fmt::format("  and {} more, which --verbose lists\n", with_commas(weights.size() - shown.size()));
}

std::string advice_section(const std::vector<GateResult>& gates) {
  std::string text;
  for (const GateResult& gate : gates) {
    if (gate.advice && text.find(*gate.advice) == std::string::npos) text += fmt::format("  {}\n", *gate.advice);
  }
  return text.empty() ? "" : "\nWhat to try next\n" + text;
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

std::vector<std::string> culprit_shares(const Program& program, const Conflict& conflict) {
  std::vector<std::string> shares;
  shares.reserve(conflict.tally.broken.size());
  for (std::size_t i = 0; i < conflict.tally.broken.size(); ++i) {
    shares.push_back(print_name(program.neurons[conflict.rules[i].neuron].name) + " " +
                     percent(share_of(conflict.tally.broken[i], conflict.tally.steps)));
  }
  return shares;
}

std::string to_text(const CheckResult& result, TextStyle style) {
  const Program& program = result.file.program;
  const bool summarised = is_summarised(program, style.verbose);
  std::string text = summarised ? rules_summary(result) : rules_section(result, !result.measurement);
  if (result.measurement)
    text += measures_section(*result.measurement) + conflicts_section(program, *result.measurement, summarised);
  text += findings_section(result, summarised);
  if (!result.gates.empty()) text += "\nGates\n";
  for (const GateResult& gate : result.gates)
    text += fmt::format("  {}  {}\n", status_badge(gate.status, style.colour), gate.message);
  return text + advice_section(result.gates);
}

}  // namespace lpcheck
