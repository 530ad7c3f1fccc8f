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

std::string judged_episodes_text(const MonitorResult& result) {
  return counted(result.judged_episodes, result.block_steps ? "block" : "episode");
}

std::string strays_text(const StrayComparison& strays) {
  return fmt::format("{} of the median episode's steps, against {} in calibration (p = {:.2g})", percent(strays.share),
                     percent(strays.calibration_share), strays.chance);
}

std::string run_figures(const MonitorResult& result) {
  TextTable table("ll");
  const auto alarmed = std::ranges::count_if(result.episodes, [](const auto& episode) { return episode.alarms > 0; });
  const auto seen = std::ranges::count_if(result.episodes, [](const auto& episode) { return episode.steps > 0; });
  table.add({result.has_states ? "alarms" : "conflicts",
             fmt::format("{} of {} ({}), in {} of {}", with_commas(result.alarms), counted(result.scan.steps, "step"),
                         percent(share_of(result.alarms, result.scan.steps)), alarmed,
                         counted(static_cast<std::uint64_t>(seen), "episode"))});
  if (result.strays) table.add({"strays", strays_text(*result.strays)});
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

std::string alarmed_episodes_text(const MonitorResult& result, std::size_t most) {
  std::vector<MonitoredEpisode> alarmed;
  std::ranges::copy_if(result.episodes, std::back_inserter(alarmed), [](const auto& one) { return one.alarms > 0; });
  std::ranges::stable_sort(alarmed, std::greater(), [](const auto& one) { return share_of(one.alarms, one.steps); });
  return listing("Episodes with most alarms", TextTable("lrl"), alarmed, most, [](const MonitoredEpisode& episode) {
    return std::vector{printable(episode.label.value_or("all")), percent(share_of(episode.alarms, episode.steps)),
                       fmt::format("first at step {}", *episode.first_alarm)};
  });
}

}  // namespace

std::string verdict_sentence(const MonitorResult& result) {
  const std::string rate = fmt::format("{} of an episode's steps {}", percent(result.episode_alarm_rate),
                                       result.has_states ? "alarm" : "conflict");
  if (result.outcome == MonitorOutcome::kFaultInReplay)
    return fmt::format("replay finds a fault in {}; {}", print_name(result.suspects.front().name), rate);
  if (result.outcome == MonitorOutcome::kNotCalibrated)
    return rate + ", but the program promises no rate; make one that does with extract --coverage";
  const std::string against = fmt::format("{}, against {} promised", rate, percent(result.promise->rate));
  switch (result.outcome) {
    case MonitorOutcome::kNoStates:
      return rate + ", but responses alone cannot show that the state is within the rules; add the states' columns";
    case MonitorOutcome::kRulesSayNothing:
      return "at most steps the rules say nothing about the state, so they could not have alarmed";
    case MonitorOutcome::kTooFewEpisodes:
      return fmt::format("{}, but chance is not ruled out in {}; record more, or cut long runs with --blocks", against,
                         judged_episodes_text(result));
    case MonitorOutcome::kTooManyDropped:
      return fmt::format("{}, but {} of the rows lack a value, enough to hide a failure", against,
                         percent(result.scan.dropped_share()));
    case MonitorOutcome::kStraysBeyondChance:
      return "episodes stray from the fitted rules more than chance allows; " + against;
    case MonitorOutcome::kFaultInReplay:
    case MonitorOutcome::kNotCalibrated:
    case MonitorOutcome::kWithinChance:
    case MonitorOutcome::kBeyondChance: break;
  }
  return fmt::format("{}; chance allows {} in {}", against, percent(result.alarm_limit), judged_episodes_text(result));
}

std::string bound_text(const MonitorResult& result, const BriefFormulas& brief, std::uint32_t bound) {
  const auto& [rule, atom] = result.scorer.bounds()[bound];
  // A chain's first link, `0 <= x`, reads better alone as `x >= 0`.
  const Atom shown = atom.left.terms.empty() ? Atom{atom.right, mirrored(atom.relation), atom.left} : atom;
  return fmt::format("{}: {}", print(result.file.program, rule), brief(comparison(shown)));
}

std::string describe(const Suspect& suspect) {
  if (suspect.kind == Suspect::Kind::kNeuron) return "is dead: its response does not move";
  if (suspect.kind == Suspect::Kind::kState) return fmt::format("leads {} of the alarms", percent(suspect.share));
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
  const std::string episode = step.episode.label ? " in episode " + printable(*step.episode.label) : "";
  const std::string cause = step.score.bound ? ", outside " + bound_text(run, brief, *step.score.bound) : "";
  return fmt::format("Alarm{} at step {}: {} {:.3g}{}\n", episode, step.step,
                     run.has_states ? "score" : "conflicting pairs", step.score.value, cause);
}

std::string to_text(const MonitorResult& result, bool verbose) {
  const BriefFormulas brief(result.file.program);
  const std::size_t most = verbose ? SIZE_MAX : 3;
  std::string text = run_figures(result);
  text += listing("Suspects", TextTable("lll"), result.suspects, most, [](const Suspect& suspect) {
    return std::vector{std::string(suspect.kind_name()), print_name(suspect.name), describe(suspect)};
  });
  text += listing("Bounds most often broken", TextTable("rl"), result.broken_bounds, most, [&](const BrokenBound& one) {
    return std::vector{counted(one.steps, "step"), bound_text(result, brief, one.bound)};
  });
  text += alarmed_episodes_text(result, most);
  if (result.status() == Status::kFail) text += "\nAn alarm means change since the calibration, not harm.\n";
  return text;
}

}  // namespace lpcheck
