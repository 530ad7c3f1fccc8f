#include "frontends/reports/certificate.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/layout.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace json_values {
namespace {

Json box_sides(const std::vector<std::string>& states, const Box& box) {
  Json sides = Json::object();
  for (const std::string& name : states) sides[name] = interval(box.side(name));
  return sides;
}

Json neuron_bounds(const Neuron& neuron, const NeuronBounds& bounds, const Scope& scope) {
  Json body{{"name", neuron.name}, {"rules", Json::array()}, {"whens", Json::array()}};
  for (std::size_t r = 0; r < neuron.rules.size(); ++r)
    body["rules"].push_back({{"label", neuron.rules[r].label}, {"response", interval(bounds.responses[r])}});
  for (std::size_t w = 0; w < neuron.whens.size(); ++w) {
    const std::optional<Box>& box = bounds.preimages[w];
    body["whens"].push_back({{"response", interval(neuron.whens[w].response)},
                             {"label", neuron.rules[neuron.whens[w].rule].label},
                             {"box", box ? box_sides(scope.states, *box) : Json()}});
  }
  return body;
}

Json recorded_actions(const ActionComparison& actions) {
  const auto mismatch = [](const ActionComparison::Mismatch& found) {
    return Json{{"action", found.action},
                {"steps", found.steps},
                {"place", found.place},
                {"recorded", found.recorded},
                {"computed", found.computed}};
  };
  return {{"match", actions.mismatches.empty()},
          {"compared", actions.compared},
          {"clipped", actions.clipped},
          {"as_choice", actions.as_choice},
          {"mismatches", each(actions.mismatches, mismatch)}};
}

void add_pairs(Json& body, const CertifyResult& result, std::size_t most) {
  static constexpr std::array kWords{"unknown", "sat", "unsat"};
  body["pair_counts"] = {{"total", result.clashes.size()}};
  for (std::size_t v = 0; v < kWords.size(); ++v)
    body["pair_counts"][kWords.at(v)] =
        std::ranges::count(result.clashes, static_cast<Verdict>(v), &RuleInference::verdict);
  body["pairs"] = each(result.leading_clashes(most), [&](const RuleInference* clash) {
    Json entry{{"rules", rules(result.file.program, clash->rules)},
               {"verdict", kWords.at(static_cast<std::size_t>(clash->verdict))}};
    add_point(entry, "witness", clash->witness ? std::optional(*clash->witness) : std::nullopt);
    return entry;
  });
}

}  // namespace

Json network_scope(const Scope& scope) {
  std::vector<std::string> notes = scope.warnings();
  notes.insert(notes.end(), scope.notes.begin(), scope.notes.end());
  const std::optional<Reproduction>& trace = scope.reproduction;
  return {{"policy", scope.binding.policy},
          {"layer", scope.binding.layer},
          {"inputs", scope.inputs},
          {"box", box_sides(scope.states, scope.box)},
          {"ranges_from_trace", scope.ranges_from_trace},
          {"reproduced_steps", trace && !trace->compared.empty() ? Json(trace->steps) : Json()},
          {"recorded_actions", trace && !trace->actions.compared.empty() ? recorded_actions(trace->actions) : Json()},
          {"arithmetic", "real"},
          {"notes", notes}};
}

}  // namespace json_values

std::string json_text(const CertifyResult& result, std::optional<std::size_t> pairs) {
  using json_values::Json;
  using json_values::or_null;
  const Program& program = result.file.program;
  Json body{{"program", result.file.name},
            {"binding", json_values::binding(result.scope.binding)},
            {"network", json_values::network_scope(result.scope)},
            {"conflict_volume",
             {{"lower", result.volume ? Json(result.volume->low) : Json()},
              {"upper", result.volume ? Json(result.volume->high) : Json()},
              {"gap_reached", result.gap_reached},
              {"cells", result.cells}}},
            {"sampled",
             {{"estimate", or_null(share_of(result.conflicting_samples, result.samples))}, {"states", result.samples}}},
            {"conflict_free", or_null(result.conflict_free())}};
  json_values::add_point(
      body, "witness",
      result.conflict.verdict == Verdict::kSat ? std::optional(result.conflict.witness) : std::nullopt);
  body["witness_recorded_at"] = or_null(result.conflict_recorded_at);
  json_values::add_pairs(body, result, pairs.value_or(kPairsListed));
  body["neurons"] = Json::array();
  for (std::size_t n = 0; n < result.bounds.size(); ++n)
    body["neurons"].push_back(json_values::neuron_bounds(program.neurons[n], result.bounds[n], result.scope));
  body["findings"] = json_values::findings(program, result.findings);
  body["open_questions"] = result.open_questions;
  body["gate"] = result.limit ? Json{{"limit", *result.limit}, {"status", status_name(result.gate)}} : Json();
  body["status"] = status_name(result.status);
  return json_values::document(body);
}

}  // namespace lpcheck
