#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "frontends/commands/diff/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/report/trial.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string gap_text(double gap) { return fmt::format("{:.3g}", gap); }

/// To four digits, rounded away from the bracket's inside.
std::string gap_bound_text(double bound, bool upwards) {
  if (!std::isfinite(bound)) return "inf";
  const Rational value = Rational::of_binary(upwards ? -bound : bound);
  const Rational step = Rational::power_of_ten(value.decimal_exponent() - 3);
  return fmt::format("{:.4g}", ((value / step).floor() * step).abs().to_double());
}

std::string bracket_sentence(const PolicyDiff& diff, const GapBracket& bracket) {
  const Enclosure gap = bracket.gap;
  std::string same = "the two compute the same function of the same weights";
  if (bracket.identical && gap.high == 0) return same;
  if (bracket.identical && diff.discrete)
    return fmt::format("{}, and rounding may part their choices in {} of the box", same, bracket_text(gap));
  if (bracket.identical && std::isfinite(gap.high))
    return fmt::format("{}, and rounding parts them by at most {}", same, gap_bound_text(gap.high, true));
  if (gap.high == 0) return "they act alike throughout the box";
  if (diff.discrete) return fmt::format("the choice differs in {} of the box", bracket_text(gap));
  if (!std::isfinite(gap.high))
    return fmt::format("the largest action gap in the box is at least {}, and has no upper bound yet",
                       gap_bound_text(gap.low, false));
  return fmt::format("the largest action gap in the box is {} to {}", gap_bound_text(gap.low, false),
                     gap_bound_text(gap.high, true));
}

std::string recorded_sentence(const PolicyDiff& diff, const RecordedGaps& recorded) {
  const std::string steps = fmt::format("{} of {}", counted(recorded.scan.steps, "step"), recorded.trace);
  if (!diff.discrete)
    return fmt::format("the largest action gap is {} in {}", gap_text(recorded.overall.largest), steps);
  const auto differing =
      static_cast<std::uint64_t>(std::llround(recorded.overall.mean * static_cast<double>(recorded.scan.steps)));
  return fmt::format("the choice differs at {} ({}) of {}", with_commas(differing), percent(recorded.overall.mean),
                     steps);
}

std::string gap_figures(const PolicyDiff& diff) {
  std::string text;
  if (diff.bracket)
    text += (diff.is_withheld ? "If the assumptions are right, " : "Proved: ") + bracket_sentence(diff, *diff.bracket) +
            ".\n";
  if (diff.recorded) text += "Measured: " + recorded_sentence(diff, *diff.recorded) + ".\n";
  return text;
}

/// Many actions would not fit a screen, so those with the largest gaps stand for them.
std::string action_gap_table(const RecordedGaps& recorded) {
  constexpr std::size_t kMostActionsShown = 12;
  std::vector<std::size_t> shown(recorded.actions.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater(), [&](std::size_t a) { return recorded.actions[a].largest; });
  shown.resize(std::min(shown.size(), kMostActionsShown));
  std::ranges::sort(shown);
  TextTable table("lrrrr");
  table.add({"action", "largest", "99%", "median", "mean"});
  for (const std::size_t a : shown) {
    const GapSummary& gaps = recorded.actions[a];
    table.add({fmt::format("a{}", a), gap_text(gaps.largest), gap_text(gaps.percentile_99), gap_text(gaps.median),
               gap_text(gaps.mean)});
  }
  const std::size_t rest = recorded.actions.size() - shown.size();
  return '\n' + table.text() + (rest > 0 ? fmt::format("  and {} with smaller gaps, in the JSON\n", rest) : "");
}

std::string gap_region_table(const PolicyDiff& diff) {
  if (diff.regions.empty()) return "";
  TextTable table("rrl");
  table.add({diff.recorded ? "of steps" : "of box", diff.discrete ? "differing" : "mean gap", ""});
  for (const GapRegion& region : diff.regions)
    table.add({percent(region.share), diff.discrete ? percent(region.mean_gap) : gap_text(region.mean_gap),
               print(region.formula)});
  return fmt::format("\nWhere they differ most{}:\n{}", diff.recorded ? "" : ", by sampling", table.text());
}

std::string gap_witness_text(const PolicyDiff& diff) {
  constexpr std::size_t kMostStatesShown = 8;
  if (diff.bracket && diff.bracket->witness) {
    const GapWitness& witness = *diff.bracket->witness;
    std::vector<std::string> values;
    for (const std::string& name : diff.states)
      values.push_back(print_name(name) + '=' + witness.state.at(name).to_string());
    return fmt::format("\nAt {}, a{} goes from {:.7g} to {:.7g}.\n", abridge(values, kMostStatesShown), witness.action,
                       witness.old_value, witness.new_value);
  }
  if (!diff.recorded || diff.recorded->state.empty()) return "";
  if (diff.discrete) return fmt::format("\nThe first step at which they differ is {}.\n", diff.recorded->place);
  return fmt::format("\nThe largest gap is in a{}, at {}.\n", diff.recorded->action, diff.recorded->place);
}

std::string pair_scope_text(const PolicyDiff& diff) {
  constexpr std::size_t kMostSidesShown = 6;
  TextTable table("ll");
  Binding both = diff.bindings[1];
  both.policy = diff.bindings[0].policy;
  if (binding_text(both) == binding_text(diff.bindings[0])) {
    both.policy += " and " + diff.bindings[1].policy;
    add_binding_rows(table, both);
  } else {
    for (const Binding& binding : diff.bindings) add_binding_rows(table, binding);
  }
  if (diff.box) {
    std::vector<std::string> sides;
    for (const std::string& name : diff.states)
      sides.push_back(print_name(name) + " in " + print(diff.box->side(name)));
    table.add({"box", abridge(sides, kMostSidesShown)});
  }
  return '\n' + table.text();
}

const Binding& coarser_binding(const PolicyDiff& diff) {
  return *std::ranges::max_element(diff.bindings, {}, &Binding::precision);
}

std::vector<std::string> policy_diff_notes(const PolicyDiff& diff) {
  std::vector<std::string> notes = diff.recorded ? diff.recorded->scan.notes : std::vector<std::string>();
  if (diff.recorded && diff.recorded->scan.dropped_steps > 0)
    notes.push_back(counted(diff.recorded->scan.dropped_steps, "step") + " with a missing value went uncompared.");
  if (diff.bracket) notes.push_back(arithmetic_note(coarser_binding(diff)));
  return notes;
}

void add_gap_witness(const PolicyDiff& diff, Json& body) {
  std::optional<Point> state;
  Json outputs;
  if (diff.bracket && diff.bracket->witness) {
    const GapWitness& witness = *diff.bracket->witness;
    state = witness.state;
    outputs = {{"action", fmt::format("a{}", witness.action)}, {"old", witness.old_value}, {"new", witness.new_value}};
  } else if (!diff.bracket && diff.recorded && !diff.recorded->state.empty()) {
    state.emplace();
    for (std::size_t s = 0; s < diff.states.size(); ++s)
      (*state)[diff.states[s]] = Rational::of_decimal(diff.recorded->state[s]);
    outputs = {{"action", fmt::format("a{}", diff.recorded->action)}};
  }
  json::add_point(body, "witness", state);
  body["witness_action"] = outputs;
}

Json recorded_gaps_json(const RecordedGaps& recorded) {
  const auto summary = [](const GapSummary& gaps) {
    return Json{
        {"largest", gaps.largest}, {"percentile_99", gaps.percentile_99}, {"median", gaps.median}, {"mean", gaps.mean}};
  };
  Json actions = json::each(recorded.actions, summary);
  for (std::size_t a = 0; a < actions.size(); ++a) actions[a]["name"] = fmt::format("a{}", a);
  return {{"name", recorded.trace},
          {"steps", recorded.scan.steps},
          {"dropped_rows", recorded.scan.dropped_rows},
          {"largest_at", recorded.state.empty() ? Json() : Json(recorded.place)},
          {"gap", summary(recorded.overall)},
          {"actions", actions}};
}

}  // namespace

std::string verdict_sentence(const PolicyDiff& diff) {
  const bool is_open = diff.status == Status::kUndecided && !diff.is_withheld;
  if (!diff.limit)
    return is_open ? "the bounds on the gap are still far apart (raise --timeout, or shrink the box)" : "";
  const std::string limit = fmt::format("--max-action-gap {}", *diff.limit);
  if (diff.is_withheld) return limit + " is met only if the open assumptions are right";
  if (is_open && diff.bracket && diff.bracket->is_limited_by_rounding)
    return limit + " is within what a runtime may round (raise it to the proved gap, or give --arithmetic real)";
  if (is_open) return limit + " is neither proved nor refuted (raise --timeout, or shrink the box)";
  const bool is_met = diff.status == Status::kPass;
  const char* measured = is_met ? ", as measured on the trace; nothing is proved" : ", as measured on the trace";
  return limit + (is_met ? " is met" : " is exceeded") + (diff.rests_on_proof() ? ", proved on the box" : measured);
}

std::string to_text(const PolicyDiff& diff) {
  return gap_figures(diff) + (diff.recorded && !diff.discrete ? action_gap_table(*diff.recorded) : "") +
         gap_region_table(diff) + gap_witness_text(diff) + pair_scope_text(diff) + notes_text(policy_diff_notes(diff));
}

Json to_json(const PolicyDiff& diff) {
  const char* verdict = diff.status == Status::kUndecided ? "unknown"
                        : diff.status == Status::kFail    ? "refuted"
                        : diff.rests_on_proof()           ? "proved"
                                                          : "observed";
  const auto region = [](const GapRegion& each) {
    return Json{{"formula", print(each.formula)},
                {"share", each.share},
                {"mean_gap", each.mean_gap},
                {"largest_gap", each.largest_gap}};
  };
  Json body{
      {"old", diff.bindings[0].policy},
      {"new", diff.bindings[1].policy},
      {"discrete", diff.discrete},
      {"max_action_gap", json::or_null(diff.limit)},
      {"verdict", diff.limit ? Json(verdict) : Json()},
      {"evidence", diff.rests_on_proof() ? "proved" : "measured"},
      {"arithmetic", arithmetic_name(coarser_binding(diff))},
      {"recorded_gap", json::or_null(diff.recorded_gap())},
      {"action_gap", diff.bracket ? Json{{"lower", diff.bracket->gap.low}, {"upper", diff.bracket->gap.high}} : Json()},
      {"identical", diff.bracket ? Json(diff.bracket->identical) : Json()},
      {"branches", diff.bracket ? Json(diff.bracket->branches) : Json()}};
  add_gap_witness(diff, body);
  body["regions"] = json::each(diff.regions, region);
  body["trace"] = diff.recorded ? recorded_gaps_json(*diff.recorded) : Json();
  body["box"] = diff.box ? json::box_sides(diff.states, *diff.box) : Json();
  body["bindings"] = {{"old", binding_json(diff.bindings[0])}, {"new", binding_json(diff.bindings[1])}};
  body["notes"] = policy_diff_notes(diff);
  return body;
}

void add_trial(const TrialResult& trial, Document& document) {
  const std::string phrase = "in the simulator " + trial_phrase(trial, "the old policy");
  if (!document.verdict.empty())
    document.checks.push_back({"action-gap", document.status, document.verdict, {document.subject}});
  document.checks.push_back({"simulation", trial.status, phrase, {document.subject}});
  document.status = document.judges ? worse(document.status, trial.status) : trial.status;
  document.judges = true;
  document.verdict = document.verdict.empty() ? phrase : phrase + "; " + document.verdict;
  if (trial.status == Status::kUndecided) document.notes.push_back(trial_advice(trial));
  document.json = [trial, of_actions = document.json] {
    Json body = of_actions();
    body["simulation"] = {
        {"status", status_name(trial.status)}, {"episodes", trial.episodes}, {"tolerance", trial.tolerance}};
    add_trial_keys(body["simulation"], trial);
    return body;
  };
}

}  // namespace lpcheck
