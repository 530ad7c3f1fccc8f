#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "frontends/report/metrics/wide_layer.hpp"
#include "frontends/report/phrases.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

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

std::string weakest_neurons_section(const Program& program, const Measurement& found) {
  const Score& score = found.score;
  std::vector<double> misses;
  for (const Rational& accuracy : path_accuracies(program, score)) misses.push_back(1 - accuracy.to_double());
  TextTable table("lrr");
  table.add({"neuron", "path accuracy", "in conflict"});
  for (const std::size_t n : greatest(misses, kMostRowsShown)) {
    table.add({print_name(program.neurons[n].name), decimals(1 - misses[n]),
               decimals(share_of(score.neurons[n].conflicting_steps, score.total.steps))});
  }
  return "\nNeurons whose rules the state breaks most (--verbose lists all)\n" + table.text();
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
    table.add({printable(episode.label), with_commas(score.episodes[e].steps), decimals(rates.conflict_rate.value),
               decimals(rates.path_accuracy.value), decimals(rates.containment.value),
               !std::isnan(episode.total_reward)
                   ? decimals(episode.total_reward, return_places(episode.total_reward, 1))
                   : "-"});
  }
  return (abridged ? "\nEpisodes with the most conflicts (--episodes lists all)\n" : "\nBy episode\n") + table.text();
}

}  // namespace

std::vector<MeasureRow> measure_rows(const Measurement& measurement) {
  const Rates& rates = measurement.rates;
  const Fit fit = measurement.fit.value_or(Fit());
  return {
      {"conflict_rate", "conflict rate", rates.conflict_rate, 4,
       "steps at which no state could meet the rules of all neurons"},
      {"pair_conflict_rate", "pair conflict rate", rates.pair_conflict_rate, 4,
       "pairs of neurons that contradict each other"},
      {"path_accuracy", "path accuracy", rates.path_accuracy, 4,
       "single conditions of those rules that the true state meets"},
      {"containment", "containment", rates.containment, 4, "steps at which the true state meets all of those rules"},
      {"joint_share", "joint share", rates.joint_share, 4,
       "other steps' states that meet them too; lower is more precise"},
      {"r2", "r2", fit.r2, 4, "variance of the responses that the rules explain"},
      {"variance", "variance", fit.variance, 4, "spread of a response within one rule; lower is better"},
      {"mig", "MIG", fit.mig, 4, "mutual information gap: how far one neuron alone captures each rule"},
      {"modularity", "modularity", fit.modularity, 4, "how far each neuron captures one rule alone"},
      {"return", "return", rates.mean_return, return_places(rates.mean_return.value, 1),
       "mean summed reward of an episode"},
  };
}

std::string trace_heading(const Measurement& measurement) {
  const Score& score = measurement.score;
  const auto episodes =
      std::ranges::count_if(score.episodes, [](const StepTally& episode) { return episode.steps > 0; });
  return fmt::format("{}: {}{}{}", measurement.trace_name, counted(score.total.steps, "step"),
                     episodes > 0 ? " in " + counted(static_cast<std::uint64_t>(episodes), "episode") : "",
                     measurement.where ? " where " + *measurement.where : "");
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
      "\n{}\n{}  {} in conflict{}. {} of {} switch between rules; {} never used.\n", trace_heading(found), table.text(),
      counted(total.conflicting, "step"),
      total.unknown > 0 ? fmt::format(", and {} undecided that count as such", with_commas(total.unknown)) : "",
      found.informative_count(), counted(found.informative.size(), "neuron"),
      counted(found.never_inferred_count(), "rule") + (found.never_inferred_count() == 1 ? " is" : " are"));
}

std::string to_text(const MetricsResult& result, bool every_episode, bool verbose) {
  const Measurement& found = result.measurement;
  const bool summarised = is_summarised(result.file.program, verbose);
  return fmt::format(
      "{}, {}\n{}{}{}{}", program_heading(result.file), counted(result.file.program.size(), "condition"),
      measures_section(found), (summarised ? weakest_neurons_section : neurons_section)(result.file.program, found),
      summarised && !every_episode ? "" : episodes_section(found.score, every_episode), notes_text(found.notes));
}

}  // namespace lpcheck
