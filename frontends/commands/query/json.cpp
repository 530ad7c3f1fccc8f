#include <array>
#include <map>

#include "frontends/commands/query/output.hpp"
#include "frontends/commands/query/reachable.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/history.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/scope.hpp"

namespace lpcheck {
namespace {

const char* verdict_word(QueryResult::Outcome outcome) {
  using enum QueryResult::Outcome;
  switch (outcome) {
    case kSat: return "sat";
    case kUnsat: return "unsat";
    case kProved: return "proved";
    case kRefuted: return "refuted";
    case kVacuous: return "vacuous";
    case kContradicted: return "contradicted";
    case kUnknown: break;
  }
  return "unknown";
}

void add_region(Json& body, const std::vector<std::string>& variables, const Region& region) {
  body["region"] = json::formula(region.formula);
  if (region.boxes) {
    body["boxes"] = json::each(*region.boxes, [&](const Box& box) {
      Json sides = Json::object();
      for (const auto& [variable, side] : box.sides()) sides[variable] = json::interval(side);
      return sides;
    });
  }
  body["ranges"] = Json::object();
  for (std::size_t v = 0; v < variables.size(); ++v) body["ranges"][variables[v]] = json::interval(region.ranges[v]);
  if (!region.volume_share) return;
  body["volume_share"] = region.volume_share->to_double();
  body["volume_share_exact"] = region.volume_share->to_fraction();
}

Json matching_steps_json(const StepSummary& summary) {
  Json ranges = Json::object();
  Json example = Json::object();
  for (std::size_t s = 0; s < summary.states.size(); ++s) {
    ranges[summary.states[s]] = json::range(summary.ranges[s]);
    example[summary.states[s]] = summary.example[s];
  }
  return {{"rule", json::formula(summary.box)},
          {"precision", summary.precision},
          {"recall", summary.recall},
          {"ranges", ranges},
          {"example", example},
          {"example_at", summary.example_place}};
}

Json matches_json(const Matches& matches) {
  Json responses = Json::object();
  for (const auto& [neuron, range] : matches.responses) responses[neuron] = json::range(range);
  return {{"name", matches.trace_name},
          {"steps", matches.steps},
          {"dropped_rows", matches.dropped_rows},
          {"violating_steps", matches.violating},
          {"first_violation", json::or_null(matches.first_violation)},
          {"out_of_domain_steps", matches.out_of_domain},
          {"episodes", json::each(matches.episodes,
                                  [](const auto& entry) {
                                    return Json{{"episode", entry.first}, {"matching_steps", entry.second}};
                                  })},
          {"violating_episodes", json::each(matches.violating_episodes,
                                            [](const auto& entry) {
                                              return Json{{"episode", entry.first}, {"violating_steps", entry.second}};
                                            })},
          {"responses", responses}};
}

}  // namespace

Json to_json(const QueryResult& result) {
  const Program& program = result.file.program;
  Json body{{"verdict", verdict_word(result.outcome)}};
  json::add_point(body, "witness", result.witnesses.empty() ? std::nullopt : std::optional(result.witnesses.front()));
  body["witnesses"] = json::each(result.witnesses, [](const Point& witness) {
    Json entry;
    json::add_point(entry, "witness", witness);
    return entry;
  });
  for (const char* key : {"region", "boxes", "ranges", "volume_share", "volume_share_exact"}) body[key] = nullptr;
  if (result.region) add_region(body, program.variables(), *result.region);
  body["core"] = json::core(program, result.core);
  body["matching_steps"] = result.matches ? Json(result.matches->matching) : Json();
  body["trace"] = result.matches ? matches_json(*result.matches) : Json();
  body["summary"] = result.matches && result.matches->summary ? matching_steps_json(*result.matches->summary) : Json();
  if (!result.recorded_at.empty()) body["witnesses"][0]["recorded_at"] = result.recorded_at.front();
  body["breaking_steps_outside_box"] = result.breaking_outside;
  body["binding"] = result.scope ? binding_json(result.scope->binding) : Json();
  body["network"] = result.scope ? scope_json(*result.scope) : Json();
  for (std::size_t w = 0; w < result.outputs.size(); ++w) {
    body["witnesses"][w]["outputs"] = std::map(result.outputs[w].begin(), result.outputs[w].end());
    body["witnesses"][w]["recorded_at"] = w < result.recorded_at.size() ? Json(result.recorded_at[w]) : Json();
  }
  body["plant"] = body["trajectory"] = body["steps_cleared"] = nullptr;
  if (result.history && !result.history->states.empty())
    body["trajectory"] = history_json(result.scope.value().states, result.history->states, result.history->values);
  if (result.history && result.outcome == QueryOutcome::kUnknown) body["steps_cleared"] = result.history->steps_cleared;
  if (result.reachable) add_reachable_keys(body, *result.reachable);
  return body;
}

}  // namespace lpcheck
