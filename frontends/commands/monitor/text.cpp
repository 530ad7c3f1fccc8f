#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "frontends/commands/monitor/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/layout.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string duration_text(const MonitorResult& result) {
  constexpr double kMinute = 60;
  const double seconds = static_cast<double>(result.scan.steps) * result.detector.rate().period;
  if (seconds < 2 * kMinute) return fmt::format("{:.3g} s", seconds);
  if (seconds < 2 * kMinute * kMinute) return fmt::format("{:.3g} minutes", seconds / kMinute);
  return fmt::format("{:.1f} hours", seconds / kMinute / kMinute);
}

std::string change_row(const MonitorResult& result) {
  const std::string alarms = fmt::format("{}, lasting {} of the steps", counted(result.change_count, "alarm"),
                                         percent(share_of(result.alarms, result.scan.steps)));
  if (result.change_count > 0) return "yes: " + alarms;
  if (result.has_fault_in_replay) return "yes: there is no alarm, but replay finds a fault";
  return fmt::format("no alarm; the evidence reached {:.0f}% of the limit", std::floor(100 * result.peak_evidence));
}

std::string run_figures(const MonitorResult& result) {
  TextTable table("ll");
  const auto seen = std::ranges::count_if(result.episodes, [](const auto& episode) { return episode.steps > 0; });
  const AlarmRate& rate = result.detector.rate();
  table.add({"log", fmt::format("{} in {}{}", counted(result.scan.steps, "step"),
                                counted(static_cast<std::uint64_t>(seen), "episode"),
                                result.has_states ? "" : ", with responses alone")});
  if (result.is_calibrated()) {
    table.add({"test", fmt::format("{:g} false alarm{} an hour at {:g} s a step, at which the log lasts {}",
                                   rate.false_alarms_per_hour, rate.false_alarms_per_hour == 1 ? "" : "s", rate.period,
                                   duration_text(result))});
    table.add({"changed", change_row(result)});
  }
  if (result.harm) table.add({"harmed", harm_sentence(*result.harm)});
  if (result.outside_steps) {
    table.add({"rules", fmt::format("{} of the steps are outside them",
                                    percent(share_of(*result.outside_steps, result.scan.steps)))});
  }
  if (result.mean_conflicting_pairs)
    table.add({"pairs", fmt::format("{:.4g} in conflict at a step, on average", *result.mean_conflicting_pairs)});
  if (result.forecast) table.add({"event", forecast_sentence(result)});
  if (result.binding) add_binding_rows(table, *result.binding);
  return table.text();
}

/// A table of the first items under a title, which says how many more there are.
template <typename Item, typename Row>
std::string listing(std::string_view title, TextTable table, const std::vector<Item>& items, std::size_t most,
                    const Row& row) {
  if (items.empty()) return "";
  for (const Item& item : std::span(items).first(std::min(most, items.size()))) table.add(row(item));
  const std::string part =
      items.size() > most ? fmt::format(" ({} of {}; --verbose lists all)", most, items.size()) : "";
  return fmt::format("\n{}{}\n{}", title, part, table.text());
}

std::string loss_text(const Harm& harm) {
  const std::string_view of = harm.measure == Harm::Measure::kChangedSteps ? " during the changes" : "";
  return fmt::format("{} {} the calibration's{}", percent(std::abs(harm.loss)), harm.loss > 0 ? "below" : "above", of);
}

std::string change_sentence(const MonitorResult& result) {
  if (result.change_count == 0)
    return "the robot has changed: replay finds a fault in " + print_name(result.suspects.front().name);
  const Change& first = result.changes.front();
  return fmt::format("the robot has changed since {}; the alarm came at {}", place_text(result, first.since),
                     place_text(result, first.alarm));
}

std::string harm_verdict(const MonitorResult& result, const Harm& harm) {
  const std::string loss = fmt::format("the {} return is {}, and --max-return-loss allows {}",
                                       harm.measure == Harm::Measure::kRecorded ? "recorded" : "estimated",
                                       loss_text(harm), percent(harm.limit));
  switch (harm.verdict) {
    case Harm::Verdict::kHarmed: return "the robot is harmed: " + loss;
    case Harm::Verdict::kWithinChance: return loss + ", but that could be chance; record more";
    case Harm::Verdict::kPoorEstimate:
      return fmt::format("the estimate explains only {} of the calibration's reward, too little to rule out harm",
                         percent(std::max(harm.r2, 0.0)));
    case Harm::Verdict::kOutOfRange:
      return "the robot may be harmed, since it does worse than at any step of the calibration; a reward column in the "
             "log would decide it";
    case Harm::Verdict::kUnharmed: break;
  }
  return fmt::format("{}: {}", result.has_changed() ? "changed, but not harmed" : "neither changed nor harmed", loss);
}

}  // namespace

std::string verdict_sentence(const MonitorResult& result) {
  switch (result.reason) {
    case MonitorReason::kProgramCutShort:
      return fmt::format(
          "unused-responses: {}; is its file cut short? If that is meant, add the line meta neurons = {}",
          result.unused_responses.value_or(""), result.file.program.neurons.size());
    case MonitorReason::kFrozen:
      return fmt::format("the log is frozen: from {} on, each step repeats the one before; has the logger hung?",
                         place_text(result, result.first_frozen.value_or(StepPlace())));
    case MonitorReason::kChanged: return change_sentence(result);
    case MonitorReason::kNotCalibrated:
      return fmt::format(
          "{} of the steps {}, but the program is not calibrated; make one that is with extract --coverage",
          percent(share_of(result.alarms, result.scan.steps)),
          result.has_states ? "are outside the rules" : "conflict");
    case MonitorReason::kNoStates:
      return "this program cannot judge responses alone; add the states' columns, or extract it again";
    case MonitorReason::kRulesSayNothing:
      return "at most steps the rules say nothing about the state, so they could not have alarmed";
    case MonitorReason::kTooFewSteps:
      return fmt::format("the log has {}{}, and it takes {} to show a lasting change; record more",
                         counted(result.fresh_steps, "step"),
                         result.fresh_steps < result.scan.steps ? " without repeats" : "",
                         with_commas(result.settings().least_steps()));
    case MonitorReason::kTooManyDropped:
      return fmt::format("{} of the rows lack a value, enough to hide a change", percent(result.scan.dropped_share()));
    case MonitorReason::kOftenOutside:
      return fmt::format(
          "{} of the steps are outside the rules, against {} promised, but that could be chance; record more",
          percent(share_of(result.outside_steps.value_or(0), result.scan.steps)),
          percent(result.detector.outside_share()));
    case MonitorReason::kEndsNearAlarm:
      return fmt::format("the log ends with the evidence of a change at {:.0f}% of the limit; record more",
                         std::floor(100 * result.last_evidence));
    case MonitorReason::kHarmed:
    case MonitorReason::kHarmUnknown:
    case MonitorReason::kUnharmed: return harm_verdict(result, result.harm.value_or(Harm()));
    case MonitorReason::kUnchanged: break;
  }
  std::string quiet = "no change in " + counted(result.scan.steps, "step");
  if (!result.harm || result.harm->verdict != Harm::Verdict::kHarmed) return quiet;
  return fmt::format("{}, but the estimated return is {}; gate that with --max-return-loss", quiet,
                     loss_text(*result.harm));
}

std::string place_text(const MonitorResult& result, const StepPlace& place) {
  const std::optional<std::string>& label = result.episodes[place.episode].label;
  return fmt::format("step {}{}", place.step, label ? " of episode " + printable(*label) : "");
}

std::string_view describe(ChangeKind kind) {
  switch (kind) {
    case ChangeKind::kJump: return "a sudden jump";
    case ChangeKind::kShift: return "a lasting shift";
    case ChangeKind::kDrift: return "a slow drift";
    case ChangeKind::kFrozen: return "a frozen log";
    case ChangeKind::kNotFinite: break;
  }
  return "values too large to score";
}

std::string harm_sentence(const Harm& harm) {
  std::string_view answer = harm.verdict == Harm::Verdict::kHarmed ? "yes" : "unknown";
  if (harm.verdict == Harm::Verdict::kUnharmed) answer = "no";
  if (harm.measure == Harm::Measure::kRecorded)
    return fmt::format("{}: the recorded return is {}", answer, loss_text(harm));
  if (harm.measure == Harm::Measure::kChangedSteps)
    return fmt::format("{}: the estimated return is {:.4g}; it is {}", answer, harm.estimated_return, loss_text(harm));
  return fmt::format("{}: the estimated return is {:.4g}, {}", answer, harm.estimated_return, loss_text(harm));
}

std::string bound_text(const MonitorResult& result, const BriefFormulas& brief, std::uint32_t bound) {
  const auto& [rule, atom] = result.detector.rules().bounds()[bound];
  // A chain's first link, `0 <= x`, reads better alone as `x >= 0`.
  const Atom shown = atom.left.terms.empty() ? Atom{atom.right, mirrored(atom.relation), atom.left} : atom;
  return fmt::format("{}: {}", print(result.file.program, rule), brief(comparison(shown)));
}

std::string describe(const Suspect& suspect) {
  if (suspect.kind == Suspect::Kind::kNeuron) return "is dead: its response does not move";
  if (const std::optional<MovedState>& move = suspect.move) {
    if (!move->is_steady) return fmt::format("is {:.1f} times as far from what is expected as it was", move->ratio);
    return fmt::format("is {:.2g} standard deviations {} than expected", std::abs(move->shift),
                       move->shift > 0 ? "higher" : "lower");
  }
  const std::string error =
      suspect.offset ? fmt::format("{:.3g} too {}", std::abs(*suspect.offset), *suspect.offset > 0 ? "high" : "low")
                     : "with a varying error";
  return fmt::format("reaches the network {}, which explains {:.0f}% of the change in responses", error,
                     100 * suspect.share.value_or(0));
}

std::string forecast_sentence(const MonitorResult& result) {
  const EventForecast& forecast = *result.forecast;
  const std::string name = print_name(*result.event);
  if (forecast.events == 0) return name + " is 0 throughout, so there is nothing to predict";
  if (!forecast.auc) return fmt::format("no AUC: it needs steps where {} is 0, both near its onset and not", name);
  const std::string lead =
      forecast.median_lead ? fmt::format(", a median of {} steps ahead", *forecast.median_lead) : "";
  return fmt::format("{} within {}: AUC {:.3f}; {} of {} came during an alarm{}", name, counted(result.horizon, "step"),
                     *forecast.auc, forecast.warned, forecast.events, lead);
}

std::string alarm_line(const MonitorResult& run, const BriefFormulas& brief, const MonitoredStep& step) {
  const std::optional<std::string>& label = run.episodes[step.place.episode].label;
  const std::string what =
      run.is_calibrated() ? fmt::format("{} since {}", describe(step.change->kind), place_text(run, step.change->since))
                          : fmt::format("{} {:.3g}", run.has_states ? "score" : "conflicting pairs", step.score);
  const bool by_rules = step.broken_bound && !run.detector.reference();
  return fmt::format("Alarm{} at step {}: {}{}\n", label ? " in episode " + printable(*label) : "", step.place.step,
                     what, by_rules ? ", outside " + bound_text(run, brief, *step.broken_bound) : "");
}

std::string to_text(const MonitorResult& result, bool verbose) {
  const std::size_t most = verbose ? SIZE_MAX : 3;
  std::string text = run_figures(result);
  if (result.is_calibrated()) {
    text += listing("Changes", TextTable("llll"), result.changes, most, [&](const Change& change) {
      return std::vector{std::string(describe(change.kind)), "since " + place_text(result, change.since),
                         "alarm at " + place_text(result, change.alarm),
                         change.until ? "until " + place_text(result, *change.until) : "to the end"};
    });
  }
  text += listing("Suspects", TextTable("lll"), result.suspects, most, [](const Suspect& suspect) {
    return std::vector{std::string(suspect.kind_name()), print_name(suspect.name), describe(suspect)};
  });
  text +=
      listing("Modes that moved most", TextTable("lll"), result.modes, verbose ? most : 2, [](const MovedMode& mode) {
        return std::vector{
            mode.name, fmt::format("from {} to {}", percent(mode.calibration_share), percent(mode.share)), mode.rule};
      });
  if (!verbose && (result.status() == Status::kPass || !result.modes.empty())) return text;
  const BriefFormulas brief(result.file.program);
  return text +
         listing("Bounds most often broken", TextTable("rl"), result.broken_bounds, most, [&](const BrokenBound& one) {
           return std::vector{counted(one.steps, "step"), bound_text(result, brief, one.bound)};
         });
}

}  // namespace lpcheck
