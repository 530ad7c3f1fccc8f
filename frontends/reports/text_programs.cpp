// The text of the commands that make, rewrite or compare programs.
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

std::string fit_heading(const Neuron& neuron, const NeuronFit& fit) {
  const std::string name = print_name(neuron.name);
  if (fit.kind == NeuronFit::Kind::kDead)
    return fmt::format("{}: dead; its response is always {:.6g}\n", name, fit.rules.front().mean_response);
  if (fit.kind == NeuronFit::Kind::kUnexplained) {
    return fmt::format(
        "{}: not explained by the state; its response varies (variance {:.3g}), but no split survives pruning\n", name,
        fit.variance);
  }
  return fmt::format("{}: {}, r2 {}\n", name, counted(neuron.rules.size(), "rule"), decimals(fit.r2, 2));
}

/// Enough digits to tell the two apart.
std::string change_text(const ThresholdChange& change) {
  const auto shown = [](const Rational& value, int digits) {
    return value.rounded(std::max(0, digits - 1 - value.decimal_exponent())).to_string();
  };
  const std::string variable = print_name(change.variable);
  int digits = 4;
  if (change.before && change.after) {
    while (shown(*change.before, digits) == shown(*change.after, digits)) ++digits;
    return fmt::format("{}: threshold moved from {} to {}", variable, shown(*change.before, digits),
                       shown(*change.after, digits));
  }
  return fmt::format("{}: threshold {} is {}", variable,
                     shown(change.before.value_or(change.after.value_or(0)), digits), change.before ? "gone" : "new");
}

std::string difference_text(const DiffResult& result, std::size_t old_neuron, std::size_t new_neuron,
                            const NeuronMatch::Difference& difference) {
  std::vector<std::string> parts;
  const auto add = [&](std::string_view age, const Program& program, RuleRef rule) {
    parts.push_back(fmt::format("{} {} {}", age, print(program, rule),
                                holds(program.rule(rule).formula, difference.state) ? "holds" : "does not hold"));
  };
  if (difference.old_rule) add("old", result.before.program, {old_neuron, *difference.old_rule});
  if (difference.new_rule) add("new", result.after.program, {new_neuron, *difference.new_rule});
  return fmt::format("at {}, {}{}", print(difference.state), join(parts, " and "),
                     parts.size() == 1 ? " and has no counterpart" : "");
}

void add_match(const DiffResult& result, const NeuronMatch& match, TextTable& table) {
  using Responses = NeuronMatch::Responses;
  const std::string before = match.old_neuron ? print_name(result.before.program.neurons[*match.old_neuron].name) : "-";
  const std::string after = match.new_neuron ? print_name(result.after.program.neurons[*match.new_neuron].name) : "-";
  if (!match.old_neuron || !match.new_neuron) return table.add({before, after, match.old_neuron ? "removed" : "added"});
  if (match.regions == NeuronMatch::Regions::kEquivalent) {
    const char* responses = match.responses == Responses::kSame          ? ""
                            : match.responses == Responses::kSignFlipped ? ", sign flipped"
                                                                         : " in its regions; the \"when\" lines differ";
    return table.add({before, after, std::string("proved equivalent") + responses});
  }
  table.add({before, after, match.difference ? "different" : "undecided within the budget"});
  for (const ThresholdChange& change : match.thresholds) table.add({"", "", "  " + change_text(change)});
  if (match.difference)
    table.add({"", "", "  " + difference_text(result, *match.old_neuron, *match.new_neuron, *match.difference)});
}

std::string ranking_text(const SweepResult& result, const SweepResult::Ranking& ranking) {
  if (!ranking.holds) return "undefined";
  if (!*ranking.holds) return "changes with the settings";
  std::vector<std::string> names;
  for (const std::size_t group : std::ranges::max(ranking.orders, {}, &std::vector<std::size_t>::size))
    names.push_back(result.groups[group].name);
  return fmt::format("holds{}: {}", ranking.beyond_spread ? "" : ", but within the spread", join(names, " > "));
}

}  // namespace

std::string to_text(const ExtractResult& result) {
  const Program& program = result.extraction.program;
  const ReadableThresholds readable(program);
  const std::vector<std::string> variables = program.variables();
  std::string text = fmt::format(
      "{}: {}, {} over {}{}\n", result.trace_name, counted(result.extraction.steps, "step"),
      counted(program.neurons.size(), "neuron"), abridge(variables, 6),
      result.dropped_rows > 0 ? fmt::format("; {} left out for a missing value", counted(result.dropped_rows, "row"))
                              : "");
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    const NeuronFit& fit = result.extraction.neurons[n];
    text += '\n' + fit_heading(neuron, fit);
    if (fit.kind != NeuronFit::Kind::kExplained) continue;
    TextTable table("rrrrl");
    table.add({"rule", "steps", "mean response", "precision", "state"});
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      const RuleFit& rule = fit.rules[r];
      table.add({print_label(neuron.rules[r].label), percent(share_of(rule.steps, result.extraction.steps)),
                 fmt::format("{:.3g}", rule.mean_response),
                 rule.inferred == 0 ? "not inferred" : percent(share_of(rule.correct, rule.inferred)),
                 print(readable(result.reduced[n][r]))});
    }
    text += table.text();
  }
  return text +
         "\nr2 is the share of a neuron's variance that its rules explain. Precision is how often a rule holds\nwhen "
         "the response alone points to it.\n";
}

std::string to_text(const ConvertResult& result) {
  const std::string what = result.obligations > 0 ? counted(result.obligations, "SMT-LIB script") : "it";
  return fmt::format(
      "{}\nWrote {} to {}{}\n", program_heading(result.file), what, result.output,
      result.status == Status::kPass ? "" : "; the solver ran out of time, so some state their status as unknown");
}

std::string to_text(const ReduceResult& result) {
  constexpr std::size_t kLossesShown = 10;
  if (result.status == Status::kUndecided)
    return "UNDECIDED: the solver ran out of its budget (give or raise --timeout); nothing was written\n";
  const int digits = result.digits.value_or(0);
  if (result.status == Status::kPass) {
    return fmt::format(
        "{}: {} reduced to {}; Z3 proved each rule equivalent within the domain\n{}", result.original.name,
        counted(result.original.program.size(), "predicate"), with_commas(result.program.size()),
        result.digits ? fmt::format("Rounded to {}, which changes no verdict on a rule or a joint program\n",
                                    counted(static_cast<std::uint64_t>(digits), "decimal place"))
                      : "");
  }
  std::string text = fmt::format("Refused: with --digits {},\n", digits);
  for (std::size_t i = 0; i < std::min(kLossesShown, result.losses.size()); ++i) {
    const ReduceResult::Loss& loss = result.losses[i];
    const std::size_t line = loss.rules.empty() ? 0 : result.original.program.rule(loss.rules.front()).source.line;
    text += fmt::format("  {}: {}\n", place_of(result.original, line), loss.effect);
  }
  if (result.losses.size() > kLossesShown)
    text += fmt::format("  and {} more\n", with_commas(result.losses.size() - kLossesShown));
  return text +
         (result.digits_needed ? fmt::format("It needs --digits {}.", *result.digits_needed)
                               : "No nearby number of digits would do.") +
         " Nothing was written.\n";
}

std::string to_text(const DiffResult& result) {
  TextTable table("lll");
  table.add({"old", "new", ""});
  for (const NeuronMatch& match : result.comparison.matches) add_match(result, match, table);
  std::string text = fmt::format("old {}\nnew {}\n\n{}\n", program_heading(result.before),
                                 program_heading(result.after), table.text());
  if (const Answer& domains = result.comparison.domains_differ; domains.verdict == Verdict::kSat) {
    text += fmt::format("The domains differ: {} is only in the {} one.\n", print(domains.witness),
                        holds(result.before.program.domain(), domains.witness) ? "old" : "new");
  }
  if (result.status == Status::kPass) return text + "No change: the two programs cut the same regions.\n";
  return text + (result.status == Status::kFail ? "The programs differ.\n"
                                                : "UNDECIDED: the solver ran out of time (raise --timeout).\n");
}

std::string to_text(const SweepResult& result) {
  std::string text = result.refits == 0
                         ? "One fit on each trace.\n"
                         : fmt::format("Mean ± standard deviation over {} of each trace on resampled episodes.\n",
                                       counted(result.refits, "refit"));
  for (const SweepResult::Group& group : result.groups) {
    TextTable table(std::string(2 + kSummaryMeasures.size(), 'r'));
    std::vector<std::string> header{"alpha", "leaf"};
    for (const SummaryMeasure& measure : kSummaryMeasures) header.emplace_back(measure.title);
    table.add(header);
    for (std::size_t s = 0; s < result.settings.size(); ++s) {
      std::vector<std::string> row{fmt::format("{}", result.settings[s].alpha),
                                   fmt::format("{:g}%", 100 * result.settings[s].min_leaf)};
      for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
        row.push_back(spread_text(group.by_setting[s].measures.at(m), kSummaryMeasures.at(m).key == "size" ? 0 : 3));
      }
      table.add(row);
    }
    text +=
        fmt::format("\n{}{}\n{}", group.name,
                    group.traces.size() > 1 ? " (" + counted(group.traces.size(), "trace") + ")" : "", table.text());
  }
  if (result.groups.size() < 2) return text;
  TextTable rankings("ll");
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    rankings.add({std::string(kSummaryMeasures.at(m).title), ranking_text(result, result.rankings.at(m))});
  }
  return text + "\nRanking, best first\n" + rankings.text();
}

}  // namespace lpcheck
