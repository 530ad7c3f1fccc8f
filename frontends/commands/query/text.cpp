#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "frontends/commands/query/output.hpp"
#include "frontends/commands/query/reachable.hpp"
#include "frontends/report/brief.hpp"
#include "frontends/report/history.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/phrases.hpp"
#include "frontends/report/scope.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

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
  const std::string caveat = result.scope ? history_caveat(*result.scope) + extent_caveat(*result.scope) : "";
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
  if (result.is_stopped_by_rounding && result.formulas.size() == 1)
    return "unknown: no state satisfies this in real arithmetic, but a runtime's rounding may let one";
  if (result.is_stopped_by_rounding)
    return "unknown: " + rounding_reason(result.scope.value().binding, result.provable);
  return result.scope ? "unknown: no proof, and no state that a replay confirms (raise --timeout, or narrow --box)"
                      : "unknown: the solver ran out of time (raise --timeout)";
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
  } else if (region.formula && is_calibrated(program)) {
    text += "  " + BriefFormulas(program)(*region.formula, SIZE_MAX) + '\n';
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

/// The narrowest ranges say most, but narrow has no common unit, so the box's own states come first.
std::string summary_text(const StepSummary& summary) {
  constexpr std::size_t kMostRanges = 6;
  const std::vector<std::string> bounded = variables(summary.box);
  std::vector<std::size_t> order(summary.states.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_partition(order,
                                [&](std::size_t s) { return std::ranges::count(bounded, summary.states[s]) > 0; });
  TextTable table("lrrr");
  table.add({"state", "least", "greatest", "at " + summary.example_place});
  for (const std::size_t s : std::span(order).first(std::min(order.size(), kMostRanges))) {
    table.add({print_name(summary.states[s]), fmt::format("{:.4g}", summary.ranges[s].low),
               fmt::format("{:.4g}", summary.ranges[s].high), fmt::format("{:.4g}", summary.example[s])});
  }
  return fmt::format(
      "  roughly {}\n  {} of the steps in that box match (precision), and it holds {} of those that do "
      "(recall)\n\n{}{}",
      print(summary.box), percent(summary.precision), percent(summary.recall), table.text(),
      order.size() > kMostRanges ? fmt::format("  and {} more, which --format json lists\n", order.size() - kMostRanges)
                                 : "");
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
  return matches.summary && !with_conclusion ? text + summary_text(*matches.summary) : text;
}

/// A conflict of slabs has about as many long sums as there are states.
std::string query_core_text(const Program& program, const Core& core, const ReadableThresholds& readable) {
  constexpr std::size_t kMostShown = 12;
  if (!is_calibrated(program)) return core_table(program, core, readable);
  const std::size_t shown = std::min(core.size(), kMostShown);
  return core_table(program, std::span(core).first(shown), BriefFormulas(program)) +
         (shown < core.size() ? fmt::format("  ... and {} more (--format json lists all)\n", core.size() - shown) : "");
}

std::string query_history_text(const QueryResult& result) {
  const Scope& scope = result.scope.value();
  if (result.outcome == QueryOutcome::kUnknown)
    return fmt::format("\nSo far: {}.\n", steps_cleared_text(scope.memory.value(), result.history->steps_cleared));
  if (result.witnesses.empty()) return "";
  return fmt::format("  {}, with these states:\n    {}\n", last_step_text(result.history->states),
                     join(history_lines(scope.states, result.history->states, false), "\n    "));
}

}  // namespace

std::string to_text(const QueryResult& result) {
  if (result.is_withheld)
    return "unknown: it holds only if the open assumptions are right\n" +
           (result.scope ? scope_text(*result.scope) : "");
  if (result.reachable) return reachable_query_text(result);
  const Program& program = result.file.program;
  const ReadableThresholds readable(program, result.formulas);
  std::string text = headline(result) + '\n';
  if (result.matches) text += matches_text(*result.matches, result.formulas.size() > 1) + (result.scope ? "\n" : "");
  if (result.scope) text += scope_text(*result.scope);
  if (result.region) text += region_text(program, *result.region, readable, result.outcome == QueryOutcome::kRefuted);
  if (!result.region && !result.scope && !result.witnesses.empty())
    text += "The region has too many weighted sums to describe. Ask for a state's bound with --implies.\n";
  if (!result.witnesses.empty()) text += "\nFor example\n";
  for (std::size_t w = 0; w < result.witnesses.size(); ++w) {
    std::vector<std::string> outputs;
    for (std::size_t i = 0; w < result.outputs.size() && i < result.outputs[w].size(); ++i)
      outputs.push_back(fmt::format("{}={:.6g}", print_name(result.outputs[w][i].first), result.outputs[w][i].second));
    text += "  " + print(result.witnesses[w]) + (outputs.empty() ? "" : " gives " + join(outputs, ", "));
    text += w < result.recorded_at.size() ? " (" + result.recorded_at[w] + ")\n" : "\n";
  }
  if (result.history) text += query_history_text(result);
  if (result.core) text += "\nThese cannot all hold\n" + query_core_text(program, *result.core, readable);

  return result.scope ? text + scope_notes(*result.scope) : text;
}

}  // namespace lpcheck
