#include "frontends/report/loop_scope.hpp"

#include <fmt/format.h>

#include "frontends/report/json_values.hpp"
#include "grammar/printer.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void add_loop_rows(TextTable& table, const LoopScope& scope) {
  constexpr std::size_t kMostBounds = 12;
  const auto source = [](const std::optional<std::string>& environment) {
    return environment ? fmt::format(" (from --env {})", *environment) : "";
  };
  table.add(
      {"plant", fmt::format("{}{}, {}{}", abridge(scope.states),
                            scope.noises.empty() ? "" : " with noise " + abridge(scope.noises),
                            scope.period ? fmt::format("with a period of {} s", scope.period->to_string()) : "in steps",
                            source(scope.plant_from))});
  const std::size_t bounds = size(scope.start);
  table.add({"start",
             (bounds <= kMostBounds ? print(scope.start) : counted(bounds, "comparison")) + source(scope.start_from)});
}

Json loop_scope_json(const LoopScope& scope) {
  return {{"states", scope.states},
          {"noises", scope.noises},
          {"inputs", scope.binding ? Json(scope.inputs) : Json()},
          {"memory", scope.memory},
          {"period", json::nearest_double(scope.period)},
          {"start", print(scope.start)},
          {"plant_from", json::or_null(scope.plant_from)},
          {"start_from", json::or_null(scope.start_from)}};
}

std::string time_text(const LoopScope& scope, double time) {
  return scope.period ? fmt::format("{:.6g} s", time) : "step " + with_commas(static_cast<std::uint64_t>(time));
}

std::string horizon_text(const LoopScope& scope, const std::optional<Rational>& horizon) {
  return horizon ? "by " + time_text(scope, horizon->to_double()) : "at any time";
}

Json trajectory_json(const LoopScope& scope, const reach::Property& property,
                     const reach::Counterexample& counterexample) {
  Json moments = Json::array();
  std::size_t instants = 0;
  for (const reach::Moment& moment : counterexample.trajectory) {
    instants += moment.is_control_instant ? 1 : 0;
    Json entry{{"time", moment.time}, {"control_instant", moment.is_control_instant}};
    for (const char* group : {"state", "actions", "noise", "values"}) entry[group] = Json::object();
    for (std::size_t i = 0; i < property.shown.size(); ++i) {
      const std::size_t states = scope.states.size();
      entry[i < states                          ? "state"
            : i < states + scope.actions.size() ? "actions"
                                                : "values"][property.shown[i]] = moment.shown[i];
    }
    for (std::size_t n = 0; n < scope.noises.size(); ++n)
      entry["noise"][scope.noises[n]] = counterexample.noise_in(instants - 1)[n].to_double();
    moments.push_back(std::move(entry));
  }
  return moments;
}

}  // namespace lpcheck
