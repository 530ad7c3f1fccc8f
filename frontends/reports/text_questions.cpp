// The text of query and explain.
#include <fmt/core.h>

#include <algorithm>

#include "frontends/reports/certificate.hpp"
#include "frontends/reports/layout.hpp"
#include "frontends/reports/phrases.hpp"
#include "frontends/reports/text.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using QueryOutcome = QueryResult::Outcome;

std::string contradiction(const QueryResult& result) {
  const std::uint64_t violating = result.matches ? result.matches->violating : 0;
  const bool lies_outside = result.breaking_outside > 0 || (result.matches && result.matches->out_of_domain > 0);
  return fmt::format("contradicted: the claim holds within the {}, but {} the conclusion ({})",
                     result.scope ? "box" : "domain",
                     std::max(violating, result.breaking_outside) == 1
                         ? "1 recorded step breaks"
                         : with_commas(std::max(violating, result.breaking_outside)) + " recorded steps break",
                     lies_outside ? "the trace goes beyond it; widen it, or leave those steps out with --where"
                                  : "their values are rounded or clipped; leave the claim a margin");
}

std::string headline(const QueryResult& result) {
  const std::string caveat = result.scope ? extent_caveat(*result.scope) : "";
  const char* state = result.scope ? "state of the box" : "state";
  switch (result.outcome) {
    case QueryOutcome::kSat: return "sat: some states satisfy this";
    case QueryOutcome::kUnsat: return fmt::format("unsat: no {} satisfies this{}", state, caveat);
    case QueryOutcome::kProved:
      return fmt::format("proved: every {} that satisfies the query satisfies the conclusion{}", state, caveat);
    case QueryOutcome::kRefuted: return "refuted: some states satisfy the query and break the conclusion";
    case QueryOutcome::kVacuous:
      return fmt::format("vacuous: no {} satisfies the query, so it would imply anything{}", state, caveat);
    case QueryOutcome::kContradicted: return contradiction(result);
    case QueryOutcome::kUnknown: break;
  }
  return result.scope ? "unknown: no proof, and no state that a replay confirms (raise --timeout, or narrow --box)"
                      : "unknown: the solver ran out of time (raise --timeout)";
}

std::string core_table(const Program& program, const Core& core, const ReadableThresholds& readable) {
  TextTable table("lll");
  for (const Clause& clause : core) {
    table.add({print(readable(clause.predicate)), origin_of(program, clause),
               clause.line > 0 ? fmt::format("line {}", clause.line) : ""});
  }
  return table.text();
}

std::string region_text(const Program& program, const Region& region, const ReadableThresholds& readable,
                        bool refuted) {
  const std::vector<std::string> variables = program.variables();
  std::string text = refuted ? "\nCounterexamples\n" : "\nRegion\n";
  if (region.boxes) {
    for (const Box& box : *region.boxes) {
      text += fmt::format("  {}{}\n", &box == region.boxes->data() ? "" : "or ",
                          print(readable(box.to_formula(variables, program.ranges()))));
    }
  } else {
    text += "  " + (region.formula ? print(readable(*region.formula)) : "undecided") + '\n';
  }
  if (region.volume_share)
    text += fmt::format("  This is {:.4g}% of the domain's volume.\n", 100 * region.volume_share->to_double());
  TextTable ranges("ll");
  std::vector<std::string> free;
  for (std::size_t v = 0; v < variables.size(); ++v) {
    const std::optional<Interval>& range = region.ranges[v];
    if (range == Interval{} && variables.size() > 4) {
      free.push_back(print_name(variables[v]));
    } else {
      ranges.add({print_name(variables[v]), range ? print(*range) : "undecided"});
    }
  }
  return text + "\nExact ranges\n" + ranges.text() + (free.empty() ? "" : "  unbounded: " + join(free, ", ") + '\n');
}

std::string matches_text(const Matches& matches, bool with_conclusion) {
  std::string text = fmt::format("\n{}: {} of {} match ({})\n", matches.trace_name, with_commas(matches.matching),
                                 counted(matches.steps, "step"), percent(share_of(matches.matching, matches.steps)));
  if (with_conclusion) {
    text += fmt::format("  {} of them break the conclusion{}\n", with_commas(matches.violating),
                        matches.first_violation ? ", first at " + *matches.first_violation : "");
  }
  if (matches.out_of_domain > 0)
    text += fmt::format("  {} of them are outside the domain, of which the verdict says nothing\n",
                        with_commas(matches.out_of_domain));
  if (matches.dropped_rows > 0)
    text += fmt::format("  {} left out for a missing value\n", counted(matches.dropped_rows, "row"));
  const auto add_episodes = [&](const auto& episodes, std::string_view lead) {
    std::vector<std::string> labels;
    labels.reserve(episodes.size());
    for (const auto& [label, steps] : episodes) labels.push_back(label);
    if (labels.empty()) return;
    text += fmt::format("  {}in {} of {}: {}\n", lead, with_commas(labels.size()),
                        counted(matches.all_episodes, "episode"), abridge(labels));
  };
  add_episodes(matches.episodes, with_conclusion ? "steps match " : "");
  add_episodes(matches.violating_episodes, "the conclusion is broken ");
  for (const auto& [neuron, range] : matches.responses) {
    if (range)
      text += fmt::format("  {} responds from {:.6g} to {:.6g}\n", print_name(neuron), range->low, range->high);
  }
  return text;
}

std::string named_rules(const Program& program, const RuleSet& rules) {
  const std::vector<RuleRef> refs = program.rule_refs();
  std::vector<RuleRef> chosen;
  for (const RuleNumber rule : rules) chosen.push_back(refs[rule]);
  return rule_list(program, chosen);
}

std::string neurons_text(const ExplainResult& result, const ReadableThresholds& readable) {
  const Program& program = result.file.program;
  const Interpreter numbering(program);
  TextTable inferred("llll");
  TextTable holding("ll");
  for (const ExplainResult::NeuronView& view : result.neurons) {
    const auto formula = [&](std::size_t rule) {
      return print(readable(result.reduced[numbering.first_rule(view.neuron) + rule].value_or(
          program.rule({view.neuron, rule}).formula)));
    };
    const std::string name = print_name(program.neurons[view.neuron].name);
    if (view.response) {
      inferred.add({name + " = " + view.response->to_string(),
                    view.inferred ? print(program, {view.neuron, *view.inferred}) : "-",
                    view.inferred ? formula(*view.inferred) : "uncovered: no \"when\" line has this response"});
    }
    for (const std::size_t rule : view.holding) holding.add({print(program, {view.neuron, rule}), formula(rule)});
    if (view.holding.empty()) holding.add({name, "no rule holds"});
  }
  const std::string first = inferred.text().empty() ? "" : "Inferred rules\n" + inferred.text() + '\n';
  return first + (result.state ? "Rules that hold at " + print(*result.state) + '\n' + holding.text() + '\n' : "");
}

}  // namespace

std::string to_text(const QueryResult& result) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program, result.formulas);
  std::string text = headline(result) + '\n';
  if (result.scope) text += scope_text(*result.scope);
  if (result.region) text += region_text(program, *result.region, readable, result.outcome == QueryOutcome::kRefuted);
  if (!result.witnesses.empty()) text += "\nFor example\n";
  for (std::size_t w = 0; w < result.witnesses.size(); ++w) {
    std::vector<std::string> outputs;
    for (std::size_t i = 0; w < result.outputs.size() && i < result.outputs[w].size(); ++i)
      outputs.push_back(fmt::format("{}={:.6g}", print_name(result.outputs[w][i].first), result.outputs[w][i].second));
    text += "  " + print(result.witnesses[w]) + (outputs.empty() ? "" : " gives " + join(outputs, ", "));
    text += w < result.recorded_at.size() ? " (" + result.recorded_at[w] + ")\n" : "\n";
  }
  if (result.core) text += "\nThese cannot all hold\n" + core_table(program, *result.core, readable);
  if (result.matches) text += matches_text(*result.matches, result.formulas.size() > 1);
  return result.scope ? text + scope_notes(*result.scope) : text;
}

std::string to_text(const ExplainResult& result) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program);
  const Explanation& found = result.explanation;
  std::string text = neurons_text(result, readable);
  if (found.verdict == Verdict::kUnsat) text += "Conflict: these cannot all hold\n";
  if (found.clash) text += core_table(program, found.clash->core, readable);
  if (!result.culprits.empty()) text += "  The state breaks " + named_rules(program, result.culprits) + ".\n";
  if (!result.in_domain) text += "The state is outside the domain.\n";
  if (found.joint && !found.joint->dropped.empty()) {
    text += fmt::format("\nResolved by dropping {} ({})\n", named_rules(program, found.joint->dropped),
                        result.weighted_by_precision ? "the least stored precision"
                                                     : "the fewest rules; the program stores no precision");
  } else if (found.joint) {
    text += "Joint program\n";
  }
  if (found.joint) text += "  " + print(readable(found.joint->formula)) + '\n';
  if (found.status == Status::kFail) text += "\n--resolve drops the least trustworthy rules.\n";
  if (found.status == Status::kUndecided) text += "UNDECIDED: the solver ran out of time (raise --timeout)\n";
  return text;
}

std::string to_text(const ExplainSummary& summary, bool resolved) {
  std::string text = fmt::format("{}, {} in conflict", counted(summary.steps, "step"), with_commas(summary.conflicts));
  if (summary.undecided > 0) text += fmt::format(", {} undecided", with_commas(summary.undecided));
  if (summary.dropped_rows > 0)
    text += fmt::format(", {} left out for a missing value", counted(summary.dropped_rows, "row"));
  if (summary.has_states) {
    text += "; the joint program contains the state at " + percent(share_of(summary.containing_before, summary.steps));
    if (resolved)
      text += " before resolving and " + percent(share_of(summary.containing_after, summary.steps)) + " after";
  }
  return text + '\n';
}

}  // namespace lpcheck
