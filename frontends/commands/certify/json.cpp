#include <algorithm>
#include <array>

#include "frontends/commands/certify/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/check/output.hpp"
#include "frontends/report/history.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/workflows/reachable_conflicts.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

Json neuron_bounds(const Neuron& neuron, const NeuronBounds& bounds, const Scope& scope) {
  Json body{{"name", neuron.name}, {"rules", Json::array()}, {"whens", Json::array()}};
  for (std::size_t r = 0; r < neuron.rules.size(); ++r)
    body["rules"].push_back({{"label", neuron.rules[r].label}, {"response", json::interval(bounds.responses[r])}});
  for (std::size_t w = 0; w < neuron.whens.size(); ++w) {
    const std::optional<Box>& box = bounds.preimages[w];
    body["whens"].push_back({{"response", json::interval(neuron.whens[w].response)},
                             {"label", neuron.rules[neuron.whens[w].rule].label},
                             {"box", box ? json::box_sides(scope.states, *box) : Json()}});
  }
  return body;
}

void add_pairs(Json& body, const CertifyResult& result, std::size_t most) {
  static constexpr std::array kWords{"unknown", "sat", "unsat"};
  body["pair_counts"] = {{"total", result.clashes.size()}};
  for (std::size_t v = 0; v < kWords.size(); ++v)
    body["pair_counts"][kWords.at(v)] =
        std::ranges::count(result.clashes, static_cast<Verdict>(v), &RuleInference::verdict);
  body["pairs"] = json::each(result.leading_clashes(most), [&](const RuleInference* clash) {
    Json entry{{"rules", json::rules(result.file.program, clash->rules)},
               {"verdict", kWords.at(static_cast<std::size_t>(clash->verdict))}};
    json::add_point(entry, "witness", clash->witness ? std::optional(*clash->witness) : std::nullopt);
    if (const auto history = result.histories.clashes.find(clash->rules); history != result.histories.clashes.end())
      entry["trajectory"] = history_json(result.scope.states, *history->second);
    return entry;
  });
}

}  // namespace

Json to_json(const CertifyResult& result, std::optional<std::size_t> pairs) {
  const Program& program = result.file.program;
  Json body{
      {"program", result.file.name},
      {"binding", binding_json(result.scope.binding)},
      {"network", scope_json(result.scope)},
      {"conflict_volume",
       {{"lower", result.volume ? Json(result.volume->low) : Json()},
        {"upper", result.volume ? Json(result.volume->high) : Json()},
        {"gap_reached", result.gap_reached},
        {"cells", result.boxes}}},
      {"sampled",
       {{"estimate", json::or_null(share_of(result.conflicting_samples, result.samples))}, {"states", result.samples}}},
      {"conflict_free", json::or_null(result.conflict_free())}};
  json::add_point(body, "witness",
                  result.conflict.verdict == Verdict::kSat ? std::optional(result.conflict.witness) : std::nullopt);
  body["witness_recorded_at"] = json::or_null(result.conflict_recorded_at);
  const recurrent::History& history = result.histories.conflict;
  body["trajectory"] = history.empty() ? Json() : history_json(result.scope.states, history);
  add_pairs(body, result, pairs.value_or(kPairsListed));
  body["neurons"] = Json::array();
  for (std::size_t n = 0; n < result.bounds.size(); ++n)
    body["neurons"].push_back(neuron_bounds(program.neurons[n], result.bounds[n], result.scope));
  body["findings"] = findings_json(program, result.findings);
  for (const auto& [neuron, states] : result.histories.uncovered)
    body["neurons"][neuron]["uncovered_trajectory"] = history_json(result.scope.states, states);
  body["open_questions"] = result.open_questions;
  body["gate"] = result.limit ? Json{{"limit", *result.limit}, {"status", status_name(result.gate)}} : Json();
  body["reachable"] = result.reachable ? reachable_conflicts_json(result, pairs.value_or(kPairsListed)) : Json();
  return body;
}

}  // namespace lpcheck
