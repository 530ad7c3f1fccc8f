// The result as JSON, and the page that draws that JSON with the timeline.
#include <cmath>
#include <map>

#include "frontends/commands/monitor/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostBoundsListed = 100;

/// Steps are whole numbers, unless a trace gives times.
Json step_json(std::optional<double> step) {
  if (step && *step == std::floor(*step) && std::abs(*step) < 0x1p53) return static_cast<std::int64_t>(*step);
  return json::or_null(step);
}

Json monitored_episodes_json(const MonitorResult& result) {
  Json episodes = Json::array();
  for (const MonitoredEpisode& episode : result.episodes) {
    if (episode.steps == 0) continue;
    episodes.push_back({{"episode", json::or_null(episode.label)},
                        {"steps", episode.steps},
                        {"alarms", episode.alarms},
                        {"first_alarm", step_json(episode.first_alarm)},
                        {"peak_score", episode.peak.value}});
  }
  return episodes;
}

Json broken_bounds_json(const MonitorResult& result) {
  const auto listed = std::span(result.broken_bounds).first(std::min(result.broken_bounds.size(), kMostBoundsListed));
  return json::each(listed, [&](const BrokenBound& broken) {
    const auto& [rule, atom] = result.scorer.bounds()[broken.bound];
    return Json{{"rule", json::rule(result.file.program, rule)},
                {"bound", print(comparison(atom))},
                {"steps", broken.steps},
                {"peak_score", broken.peak_score}};
  });
}

Json forecast_json(const MonitorResult& result) {
  if (!result.forecast) return {};
  return {{"column", *result.event},
          {"horizon", result.horizon},
          {"events", result.forecast->events},
          {"warned", result.forecast->warned},
          {"median_lead", json::or_null(result.forecast->median_lead)}};
}

Json strays_json(const std::optional<StrayComparison>& strays) {
  if (!strays) return {};
  return {{"episodes", strays->episodes},
          {"median_share", strays->share},
          {"calibration_median_share", strays->calibration_share},
          {"p_value", strays->chance}};
}

/// A row for each stretch: its peak's score, episode, step and bound, then its alarms and whether it has the event.
Json timeline_json(const MonitorResult& result, const BriefFormulas& brief) {
  std::map<std::string, std::string> bounds;
  std::map<std::string, Json> labels;
  const Json rows = json::each(result.timeline.stretches(), [&](const Timeline::Stretch& stretch) {
    const std::optional<std::uint32_t> bound = stretch.alarms > 0 ? stretch.peak.bound : std::nullopt;
    if (bound && !bounds.contains(std::to_string(*bound)))
      bounds[std::to_string(*bound)] = bound_text(result, brief, *bound);
    labels[std::to_string(stretch.episode)] = json::or_null(result.episodes[stretch.episode].label);
    return Json{std::round(stretch.peak.value * 1e4) / 1e4,
                stretch.episode,
                step_json(stretch.step),
                json::or_null(bound),
                stretch.alarms,
                stretch.has_event ? 1 : 0};
  });
  return {{"stride", result.timeline.stride()}, {"rows", rows}, {"bounds", bounds}, {"labels", labels}};
}

Json monitor_json(const MonitorResult& result) {
  const auto suspect_json = [](const Suspect& suspect) {
    return Json{{"kind", suspect.kind_name()},
                {"name", suspect.name},
                {"offset", json::or_null(suspect.offset)},
                {"share", json::or_null(suspect.share)}};
  };
  return {{"verdict", verdict_sentence(result)},
          {"program", result.file.name},
          {"trace", result.trace_name},
          {"score", result.has_states ? "distance" : "conflicting_pairs"},
          {"steps", result.scan.steps},
          {"dropped_rows", result.scan.dropped_rows},
          {"alarms", result.alarms},
          {"alarm_rate", json::or_null(share_of(result.alarms, result.scan.steps))},
          {"expected_alarm_rate", result.promise ? Json(result.promise->rate) : Json()},
          {"episode_alarm_rate", result.episode_alarm_rate},
          {"alarm_limit", json::or_null(result.alarm_limit)},
          {"strays", strays_json(result.strays)},
          {"blocks", json::or_null(result.block_steps)},
          {"mean_conflicting_pairs", json::or_null(result.mean_conflicting_pairs)},
          {"event_auc", result.forecast ? json::or_null(result.forecast->auc) : Json()},
          {"event", forecast_json(result)},
          {"suspects", json::each(result.suspects, suspect_json)},
          {"broken_bounds", broken_bounds_json(result)},
          {"episodes", monitored_episodes_json(result)},
          {"binding", result.binding ? binding_json(*result.binding) : Json()},
          {"notes", result.notes}};
}

}  // namespace

Json to_json(const MonitorResult& result) { return monitor_json(result); }

Json page_data(const MonitorResult& result) {
  const BriefFormulas brief(result.file.program);
  Json data = monitor_json(result);
  for (std::size_t i = 0; i < result.suspects.size(); ++i) data["suspects"][i]["text"] = describe(result.suspects[i]);
  for (std::size_t i = 0; i < data["broken_bounds"].size(); ++i)
    data["broken_bounds"][i]["bound"] = bound_text(result, brief, result.broken_bounds[i].bound);
  if (result.forecast) data["event"]["text"] = forecast_sentence(result);
  if (result.binding) data["binding"] = binding_text(*result.binding);
  data["timeline"] = timeline_json(result, brief);
  return data;
}

}  // namespace lpcheck
