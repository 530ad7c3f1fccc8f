// Trajectories and tubes, for JSON, for the page and as a trace.
#include <fmt/format.h>

#include "frontends/formats/traces/csv_writer.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/loop_scope.hpp"
#include "frontends/report/verify/closed_loop.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string_view obstacle_name(reach::Ending obstacle) {
  switch (obstacle) {
    case reach::Ending::kUndecided: return "too_wide";
    case reach::Ending::kBlownUp: return "blown_up";
    case reach::Ending::kUndefined: return "undefined";
    case reach::Ending::kTooManyBranches: return "too_many_branches";
    case reach::Ending::kOutOfPeriods: return "unsettled";
    case reach::Ending::kHolds:
    case reach::Ending::kStopped: break;
  }
  return "stopped";
}

/// A few of the shown values: those of the formula, then the states and actions.
class TubeWriter {
 public:
  explicit TubeWriter(const LoopClaim& claim) : names_(variables(claim.over_shown)) {
    constexpr std::size_t kMostNames = 16;
    const std::vector<std::string>& shown = claim.property.shown;
    for (const std::string& name : shown) {
      if (names_.size() < kMostNames && std::ranges::count(names_, name) == 0) names_.push_back(name);
    }
    for (const std::string& name : names_) places_.push_back(std::ranges::find(shown, name) - shown.begin());
  }

  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// As `satisfied` in plots.js takes it, but with one variable in each comparison. It must be flattened.
  [[nodiscard]] Json formula(const Formula& written) const {
    if (written.kind == Formula::Kind::kAtom) {
      const Threshold bound = as_threshold(written.atom).value();
      return Json::array({std::ranges::find(names_, bound.variable) - names_.begin(), bound.value.to_double(),
                          holds(bound.relation, -1), holds(bound.relation, 1)});
    }
    Json list =
        Json::array({written.kind == Formula::Kind::kAnd || written.kind == Formula::Kind::kTrue ? "and" : "or"});
    for (const Formula& operand : written.operands) list.push_back(formula(operand));
    return list;
  }

  /// A row of text for each moment: its time, then its values.
  [[nodiscard]] Json rows(const reach::Trajectory& trajectory) const {
    Json all = Json::array();
    const std::size_t stride = trajectory.size() / kMostRows + 1;
    for (std::size_t m = 0; m < trajectory.size(); ++m) {
      if (m % stride != 0 && m + 1 < trajectory.size()) continue;
      std::string row = fmt::format("{:.6g}", trajectory[m].time);
      for (const std::size_t place : places_) row += fmt::format(" {:.5g}", trajectory[m].shown[place]);
      all.push_back(row);
    }
    return all;
  }

  /// A row for each slice: its first and last time, then both ends of each range.
  [[nodiscard]] Json rows(const reach::Tube& fine) const {
    const std::size_t stride = fine.slices.size() / kMostRows + 1;
    reach::Tube tube{fine.width * static_cast<double>(stride)};
    for (std::size_t s = 0; s < fine.slices.size(); ++s)
      tube.include(fine.width * static_cast<double>(s), fine.width * static_cast<double>(s), fine.slices[s]);
    Json all = Json::array();
    for (std::size_t s = 0; s < tube.slices.size(); ++s) {
      if (tube.slices[s].empty()) continue;
      std::string row =
          fmt::format("{:.6g} {:.6g}", tube.width * static_cast<double>(s), tube.width * static_cast<double>(s + 1));
      for (const std::size_t place : places_) {
        const Enclosure range = tube.slices[s][place].within({-kLargestValue, kLargestValue});
        row += fmt::format(" {:.5g} {:.5g}", range.low, range.high);
      }
      all.push_back(row);
    }
    return all;
  }

 private:
  static constexpr std::size_t kMostRows = 1000;

  std::vector<std::string> names_;
  std::vector<std::size_t> places_;
};

}  // namespace

void add_trajectory_keys(Json& entry, const LoopScope& scope, const RequirementResult& requirement) {
  const LoopResult& found = *requirement.loop;
  if (!found.claim) return;
  const reach::Decision& decision = found.decision;
  const reach::Property& property = found.claim->property;
  const bool is_unknown = !decision.is_proved && !decision.counterexample;
  entry["box"] = json::box_sides(scope.states, found.claim->loop.start.exact());
  entry["proved_share"] = is_unknown ? Json(decision.progress.proved_share) : Json();
  if (decision.counterexample) entry["trajectory"] = trajectory_json(scope, property, *decision.counterexample);
  Json& loop =
      entry["closed_loop"] = {{"kind", property.kind == reach::Property::Kind::kAlways ? "always" : "eventually"},
                              {"from", property.from.to_double()},
                              {"to", json::nearest_double(property.to)},
                              {"pieces", decision.progress.pieces},
                              {"simulations", decision.progress.simulations}};
  loop["time_reached"] = is_unknown ? Json(decision.progress.reached) : Json();
  loop["obstacle"] = is_unknown ? Json(obstacle_name(decision.obstacle)) : Json();
  loop["interrupted"] = requirement.stop == Stop::kInterrupted;
  loop["invariant"] = nullptr;
  for (std::size_t i = 0; decision.invariant && i < scope.states.size(); ++i)
    loop["invariant"][scope.states[i]] = {(*decision.invariant)[i].low, (*decision.invariant)[i].high};
}

Json tube_picture(const LoopScope& scope, const LoopResult& found) {
  if (!found.claim) return {};
  const reach::Decision& decision = found.decision;
  const reach::Property& property = found.claim->property;
  const TubeWriter writer(*found.claim);
  const auto rows = [&](const auto& drawn) { return writer.rows(drawn); };
  const auto is_state = [&](const std::string& name) { return std::ranges::count(scope.states, name) > 0; };
  return {{"names", json::each(writer.names(), printable)},
          {"is_state", json::each(writer.names(), is_state)},
          {"named", variables(found.claim->over_shown).size()},
          {"in_steps", !scope.period},
          {"is_always", property.kind == reach::Property::Kind::kAlways},
          {"window", Json::array({property.from.to_double(), json::nearest_double(property.to)})},
          {"formula", writer.formula(flattened(found.claim->over_shown))},
          {"proved_share", decision.progress.proved_share},
          {"tubes", json::each(decision.picture.tubes, rows)},
          {"samples", json::each(decision.picture.samples, rows)},
          {"counterexample", decision.counterexample ? rows(decision.counterexample->trajectory) : Json()}};
}

std::string trajectories_csv(const VerifyResult& result) {
  const LoopScope& scope = result.loop_scope.value();
  std::vector<std::string> header{kEpisodeColumn, kStepColumn};
  for (const auto* names : {&scope.states, &scope.responses, &scope.actions, &scope.noises})
    header.insert(header.end(), names->begin(), names->end());
  const bool has_time = scope.period && std::ranges::count(header, "time") == 0;
  if (has_time) header.emplace_back("time");
  std::string text = csv_line(header);
  std::size_t episode = 0;
  for (const RequirementResult& requirement : result.requirements) {
    if (!requirement.loop || !requirement.loop->decision.counterexample) continue;
    const reach::Counterexample& counterexample = *requirement.loop->decision.counterexample;
    std::size_t step = 0;
    for (const reach::Moment& moment : counterexample.trajectory) {
      if (!moment.is_control_instant) continue;
      const std::span<const double> shown = moment.shown;
      std::vector<std::string> row{std::to_string(episode), std::to_string(step)};
      for (const auto values : {shown.first(scope.states.size()), std::span(moment.recorded),
                                shown.subspan(scope.states.size(), scope.actions.size())}) {
        for (const double value : values) row.push_back(fmt::format("{:.15g}", value));
      }
      for (const Rational& value : counterexample.noise_in(step++)) row.push_back(fmt::format("{}", value.to_double()));
      if (has_time) row.push_back(fmt::format("{:.12g}", moment.time));
      text += csv_line(row);
    }
    ++episode;
  }
  return text;
}

}  // namespace lpcheck
