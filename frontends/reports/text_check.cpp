// The text of check and metrics.
#include <fmt/core.h>

#include <algorithm>

#include "frontends/reports/layout.hpp"
#include "frontends/reports/phrases.hpp"
#include "frontends/reports/text.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string partition_text(const Partition& partition) {
  std::vector<std::string> faults;
  if (!partition.unsatisfiable.empty()) faults.push_back(counted(partition.unsatisfiable.size(), "unsatisfiable rule"));
  if (!partition.overlaps.empty()) faults.push_back(counted(partition.overlaps.size(), "overlap"));
  if (partition.gap.verdict == Verdict::kSat) faults.emplace_back("a gap");
  if (partition.undecided > 0) faults.push_back(counted(partition.undecided, "open question"));
  return faults.empty() ? "proved: every state satisfies exactly one, and each has a state" : join(faults, ", ");
}

std::string rules_section(const CheckResult& result, bool list_rules) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program);
  TextTable table("lrl");
  std::size_t number = 0;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    table.add({print_name(neuron.name), counted(neuron.rules.size(), "rule"), partition_text(result.partitions[n])});
    for (const Rule& rule : neuron.rules) {
      const Formula shown = result.reduced[number++].value_or(rule.formula);
      if (list_rules) table.add({"", print_label(rule.label) + ":", print(readable(shown))});
    }
  }
  const PairVerdicts& pairs = result.pairs;
  return fmt::format(
      "{}\n{}  Rules of different neurons exclude each other in {} of {}{}. That is normal: it matters only\n"
      "  when a step infers both.\n",
      program_heading(result.file), table.text(), with_commas(pairs.conflicting.size()), counted(pairs.total, "pair"),
      pairs.unknown.empty() ? "" : fmt::format(" ({} undecided)", with_commas(pairs.unknown.size())));
}

std::string measures_section(const Measurement& found) {
  TextTable table("lrll");
  table.add({"", "value", found.rates.conflict_rate.interval ? "95% interval" : "", ""});
  for (const MeasureRow& row : measure_rows(found)) {
    if (!row.estimate.value && !found.fit) continue;
    table.add(
        {row.title, decimals(row.estimate.value, row.places), interval_text(row.estimate, row.places), row.meaning});
  }
  const StepTally& total = found.score.total;
  return fmt::format(
      "\n{}\n{}  {} in conflict{}. {} of {} infer two or more rules; {} never inferred.\n", trace_heading(found),
      table.text(), counted(total.conflicting, "step"),
      total.unknown > 0 ? fmt::format(", and {} undecided that count as such", with_commas(total.unknown)) : "",
      found.informative_count(), counted(found.informative.size(), "neuron"),
      counted(found.never_inferred_count(), "rule") + (found.never_inferred_count() == 1 ? " is" : " are"));
}

std::string conflicts_section(const Program& program, const Measurement& found) {
  if (found.commonest.empty()) return "";
  const ReadableThresholds readable(program);
  TextTable table("rl");
  for (const Conflict& conflict : found.commonest) {
    table.add({counted(conflict.tally.steps, "step"),
               conflict.core ? describe(program, *conflict.core, readable)
                             : rule_list(program, conflict.rules) + " (not confirmed within the budget)"});
    if (!conflict.tally.broken.empty())
      table.add({"", "the state breaks the rule of " + join(culprit_shares(program, conflict), ", ")});
  }
  return fmt::format("\nCommonest conflicts ({} of {})\n{}", found.commonest.size(),
                     with_commas(found.score.conflicts.size()), table.text());
}

std::string neurons_section(const Program& program, const Measurement& found) {
  const Score& score = found.score;
  const std::vector<Rational> accuracies = path_accuracies(program, score);
  TextTable table("lrrrrrr");
  table.add({"neuron", "in conflict", "path accuracy", "r2", "variance", "MIG", "modularity"});
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const NeuronMeasures own = found.fit ? found.fit->neurons[n] : NeuronMeasures();
    table.add({print_name(program.neurons[n].name),
               decimals(share_of(score.neurons[n].conflicting_steps, score.total.steps)),
               decimals(accuracies[n].to_double()), decimals(own.r2), decimals(own.variance), decimals(own.mig),
               decimals(own.modularity)});
  }
  TextTable rules("lrrr");
  rules.add({"rule", "support", "inferred", "precision"});
  const std::vector<RuleRef> refs = program.rule_refs();
  for (std::size_t r = 0; r < refs.size(); ++r) {
    const RuleTally& tally = score.rules[r];
    rules.add({print(program, refs[r]), percent(share_of(tally.holds, score.total.steps)),
               tally.inferred == 0 ? "never" : percent(share_of(tally.inferred, score.total.steps)),
               percent(share_of(tally.correct, tally.inferred))});
  }
  return "\nBy neuron\n" + table.text() + "\nBy rule (support: it holds; precision: it holds when inferred)\n" +
         rules.text();
}

std::string episodes_section(const Score& score, bool every_episode) {
  constexpr std::size_t kWorstShown = 5;
  std::vector<std::size_t> order;
  for (std::size_t e = 0; e < score.episodes.size(); ++e) {
    if (score.episodes[e].steps > 0) order.push_back(e);
  }
  if (order.empty()) return "";
  const bool abridged = !every_episode && order.size() > 2 * kWorstShown;
  if (abridged) {
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t e) {
      return share_of(score.episodes[e].conflicting, score.episodes[e].steps);
    });
    order.resize(kWorstShown);
  }
  TextTable table("lrrrrr");
  table.add({"episode", "steps", "conflict rate", "path accuracy", "containment", "return"});
  for (const std::size_t e : order) {
    const Rates rates = rates_of(score, score.episodes[e]);
    const Episode& episode = score.scan.episodes[e];
    table.add(
        {printable(episode.label), with_commas(score.episodes[e].steps), decimals(rates.conflict_rate.value),
         decimals(rates.path_accuracy.value), decimals(rates.containment.value),
         score.scan.no_returns.empty() ? decimals(episode.total_reward, return_places(episode.total_reward, 1)) : "-"});
  }
  return (abridged ? "\nEpisodes with the most conflicts (--episodes lists all)\n" : "\nBy episode\n") + table.text();
}

}  // namespace

std::string to_text(const CheckResult& result, bool colour) {
  std::string text = rules_section(result, !result.measurement);
  if (result.measurement)
    text += measures_section(*result.measurement) + conflicts_section(result.file.program, *result.measurement);
  if (!result.findings.empty()) text += "\nFindings\n";
  for (const Finding& finding : result.findings) {
    text += fmt::format("  {}: {}{}: {}\n", place_of(result.file, finding.line), finding.kind,
                        finding.allowed ? " (allowed)" : "", finding.message);
  }
  if (!result.gates.empty()) text += "\nGates\n";
  for (const GateResult& gate : result.gates)
    text += fmt::format("  {}  {}\n", status_badge(gate.status, colour), gate.message);
  return fmt::format("{}{}\n{}: {}\n", text, notes_text(result.notes), status_badge(result.status, colour),
                     verdict_sentence(result));
}

std::string to_text(const MetricsResult& result, bool every_episode) {
  const Measurement& found = result.measurement;
  return fmt::format("{}, {}\n{}{}{}{}", program_heading(result.file), counted(result.file.program.size(), "predicate"),
                     measures_section(found), neurons_section(result.file.program, found),
                     episodes_section(found.score, every_episode), notes_text(found.notes));
}

}  // namespace lpcheck
