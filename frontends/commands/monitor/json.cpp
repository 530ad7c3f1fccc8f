// The result as JSON, and the page that draws that JSON with the timeline.
#include <algorithm>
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
                        {"peak_score", episode.peak_score}});
  }
  return episodes;
}

Json broken_bounds_json(const MonitorResult& result) {
  const auto listed = std::span(result.broken_bounds).first(std::min(result.broken_bounds.size(), kMostBoundsListed));
  return json::each(listed, [&](const BrokenBound& broken) {
    const auto& [rule, atom] = result.detector.rules().bounds()[broken.bound];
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

Json changes_json(const MonitorResult& result) {
  const auto label = [&](const StepPlace& place) { return json::or_null(result.episodes[place.episode].label); };
  return json::each(result.changes, [&](const Change& change) {
    return Json{
        {"kind", name_of(change.kind)},          {"episode", label(change.alarm)},
        {"step", step_json(change.alarm.step)},  {"row", change.alarm.row},
        {"since", step_json(change.since.step)}, {"since_episode", label(change.since)},
        {"since_row", change.since.row},         {"until_row", change.until ? Json(change.until->row) : Json()}};
  });
}

Json harm_json(const MonitorResult& result) {
  const Harm harm = result.harm.value_or(Harm());
  const auto if_estimated = [&](double value) { return result.harm ? Json(value) : Json(); };
  const bool is_harmed = harm.verdict == Harm::Verdict::kHarmed;
  const bool is_known = result.harm && (is_harmed || harm.verdict == Harm::Verdict::kUnharmed);
  return {{"harmed", is_known ? Json(is_harmed) : Json()},
          {"estimated_return", if_estimated(harm.estimated_return)},
          {"expected_return", if_estimated(harm.expected_return)},
          {"return_loss", if_estimated(harm.loss)},
          {"max_return_loss", result.gates_harm ? Json(harm.limit) : Json()},
          {"reward_r2", if_estimated(harm.r2)}};
}

Json alarms_json(const MonitorResult& result) {
  double shares = 0;
  double episodes = 0;
  double longest = 0;
  for (const MonitoredEpisode& episode : result.episodes) {
    shares += share_of(episode.alarms, episode.steps).value_or(0);
    episodes += episode.steps > 0 ? 1 : 0;
    longest = std::max(longest, static_cast<double>(episode.steps));
  }
  return {{"alarms", result.alarms},
          {"alarm_rate", json::or_null(share_of(result.alarms, result.scan.steps))},
          {"episode_alarm_rate", shares / episodes},
          {"alarm_limit", result.is_calibrated() ? Json(1 / longest / episodes) : Json()},
          {"outside_steps", json::or_null(result.outside_steps)},
          {"expected_alarm_rate", json::or_null(result.detector.outside_share())},
          {"strays", nullptr},
          {"blocks", json::or_null(result.blocks)},
          {"mean_conflicting_pairs", json::or_null(result.mean_conflicting_pairs)}};
}

Json causes_json(const MonitorResult& result) {
  const auto suspect_json = [](const Suspect& suspect) {
    return Json{{"kind", suspect.kind_name()},
                {"name", suspect.name},
                {"offset", json::or_null(suspect.offset)},
                {"share", json::or_null(suspect.share)},
                {"shift", suspect.move ? Json(suspect.move->shift) : Json()},
                {"ratio", suspect.move ? Json(suspect.move->ratio) : Json()}};
  };
  const auto mode_json = [](const MovedMode& mode) {
    return Json{
        {"name", mode.name}, {"rule", mode.rule}, {"share", mode.share}, {"calibration_share", mode.calibration_share}};
  };
  return {{"suspects", json::each(result.suspects, suspect_json)},
          {"modes", json::each(result.modes, mode_json)},
          {"commands", result.commands},
          {"broken_bounds", broken_bounds_json(result)}};
}

/// A row for each stretch: its peak's score, episode, step and bound, then its alarms and whether it has the event.
Json timeline_json(const MonitorResult& result, const BriefFormulas& brief) {
  std::map<std::string, std::string> bounds;
  std::map<std::string, Json> labels;
  const Json rows = json::each(result.timeline.stretches(), [&](const Timeline::Stretch& stretch) {
    const std::optional<std::uint32_t> bound = stretch.peak.bound;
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
  const Detector& detector = result.detector;
  const char* by_rules = result.has_states ? "distance" : "conflicting_pairs";
  const bool knows_change = result.has_changed() || result.status() == Status::kPass ||
                            result.reason == MonitorReason::kHarmed || result.reason == MonitorReason::kHarmUnknown;
  Json all{{"verdict", verdict_sentence(result)},
           {"program", result.file.name},
           {"trace", result.trace_name},
           {"score", detector.reference() ? "mahalanobis" : by_rules},
           {"has_states", result.has_states},
           {"steps", result.scan.steps},
           {"dropped_rows", result.scan.dropped_rows},
           {"period", detector.rate().period},
           {"false_alarms_per_hour", detector.rate().false_alarms_per_hour},
           {"supported_false_alarms_per_hour", json::or_null(detector.supported_rate())},
           {"changed", knows_change ? Json(result.has_changed()) : Json()},
           {"change_count", result.change_count},
           {"changes", changes_json(result)},
           {"peak_evidence", result.peak_evidence}};
  for (const Json& part : {harm_json(result), causes_json(result), alarms_json(result)}) all.update(part);
  all.update({{"event_auc", result.forecast ? json::or_null(result.forecast->auc) : Json()},
              {"event", forecast_json(result)},
              {"episodes", monitored_episodes_json(result)},
              {"binding", result.binding ? binding_json(*result.binding) : Json()},
              {"notes", result.notes},
              {"warnings", result.warnings}});
  return all;
}

}  // namespace

Json to_json(const MonitorResult& result) { return monitor_json(result); }

Json page_data(const MonitorResult& result) {
  const BriefFormulas brief(result.file.program);
  Json data = monitor_json(result);
  for (std::size_t i = 0; i < result.suspects.size(); ++i) data["suspects"][i]["text"] = describe(result.suspects[i]);
  for (std::size_t i = 0; i < data["broken_bounds"].size(); ++i)
    data["broken_bounds"][i]["bound"] = bound_text(result, brief, result.broken_bounds[i].bound);
  for (std::size_t i = 0; i < result.changes.size(); ++i) {
    const Change& change = result.changes[i];
    data["changes"][i]["cells"] = {describe(change.kind), place_text(result, change.since),
                                   place_text(result, change.alarm),
                                   change.until ? place_text(result, *change.until) : "the end"};
  }
  if (result.harm) data["harm"] = harm_sentence(*result.harm);
  if (result.forecast) data["event"]["text"] = forecast_sentence(result);
  if (result.binding) data["binding"] = binding_text(*result.binding);
  data["timeline"] = timeline_json(result, brief);
  return data;
}

}  // namespace lpcheck
