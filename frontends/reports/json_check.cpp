// The JSON of check and metrics.
#include <cmath>

#include "frontends/reports/json.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/layout.hpp"
#include "frontends/reports/phrases.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

using json_values::each;
using json_values::Json;
using json_values::or_null;

std::string name_of_state(const State& state) { return state.name; }

Json checked_neurons(const CheckResult& result) {
  const Program& program = result.file.program;
  Json neurons = Json::array();
  std::size_t number = 0;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const std::vector<std::string> labels = program.neurons[n].labels();
    const Partition& partition = result.partitions[n];
    Json reduced = Json::object();
    for (const std::string& label : labels) reduced[label] = json_values::formula(result.reduced[number++]);
    neurons.push_back({
        {"name", program.neurons[n].name},
        {"rules", labels.size()},
        {"unsatisfiable",
         each(partition.unsatisfiable, [&](const Partition::Empty& empty) { return labels[empty.rule]; })},
        {"overlaps", each(partition.overlaps,
                          [&](const Partition::Overlap& pair) {
                            return Json::array({labels[pair.first], labels[pair.second]});
                          })},
        {"exhaustive",
         partition.gap.verdict == Verdict::kUnknown ? Json() : Json(partition.gap.verdict == Verdict::kUnsat)},
        {"undecided", partition.undecided},
        {"reduced", reduced},
    });
  }
  return neurons;
}

Json conflict_json(const Program& program, const Conflict& conflict) {
  Json rules = Json::array();
  for (std::size_t i = 0; i < conflict.rules.size(); ++i) {
    rules.push_back(json_values::rule(program, conflict.rules[i]));
    rules.back()["culprit_share"] =
        conflict.tally.broken.empty() ? Json() : or_null(share_of(conflict.tally.broken[i], conflict.tally.steps));
  }
  return {{"steps", conflict.tally.steps}, {"rules", rules}, {"core", json_values::core(program, conflict.core)}};
}

void add_measurement(Json& body, const Measurement& found) {
  const Score& score = found.score;
  body["trace"] = {
      {"name", found.trace_name},
      {"where", or_null(found.where)},
      {"steps", score.total.steps},
      {"conflicting_steps", score.total.conflicting},
      {"unknown_steps", score.total.unknown},
      {"uncovered_steps", score.total.uncovered},
      {"out_of_domain_steps", score.out_of_domain.steps},
      {"dropped_rows", score.scan.dropped_rows},
      {"empty_rows", score.scan.empty_rows},
      {"dropped_share", score.scan.dropped_share()},
      {"unused_responses", found.unused.columns},
      {"conflict_rate", or_null(found.rates.conflict_rate.value)},
      {"pair_conflict_rate", or_null(found.rates.pair_conflict_rate.value)},
      {"informative_neurons", found.informative_count()},
      {"never_inferred_rules", found.never_inferred_count()},
      {"resampled", score.resamples_episodes() ? "episodes" : "blocks"},
      {"stale", found.stale},
  };
  Json values;
  Json intervals;
  for (const MeasureRow& row : measure_rows(found)) {
    values[row.key] = or_null(row.estimate.value);
    intervals[row.key] = json_values::range(row.estimate.interval);
  }
  body["metrics"] = values;
  body["intervals"] = intervals;
}

Json gate_json(const GateResult& gate) {
  return {{"name", info(gate.gate).name},
          {"limit", gate.limit},
          {"value", or_null(gate.measured.value)},
          {"interval", json_values::range(gate.measured.interval)},
          {"within_noise", or_null(gate.within_noise)},
          {"status", status_name(gate.status)},
          {"message", gate.message}};
}

Json measured_neurons(const Program& program, const Measurement& found) {
  const Score& score = found.score;
  const std::vector<Rational> accuracies = path_accuracies(program, score);
  Json neurons = Json::array();
  std::size_t number = 0;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const NeuronMeasures own = found.fit ? found.fit->neurons[n] : NeuronMeasures();
    Json rules = Json::array();
    Json never_inferred = Json::array();
    for (const Rule& rule : program.neurons[n].rules) {
      const RuleTally& tally = score.rules[number++];
      rules.push_back({{"label", rule.label},
                       {"steps", tally.holds},
                       {"support", or_null(share_of(tally.holds, score.total.steps))},
                       {"inferred_steps", tally.inferred},
                       {"precision", or_null(share_of(tally.correct, tally.inferred))}});
      if (tally.inferred == 0) never_inferred.push_back(rule.label);
    }
    neurons.push_back(
        {{"name", program.neurons[n].name},
         {"informative", static_cast<bool>(found.informative[n])},
         {"conflict_rate", or_null(share_of(score.neurons[n].conflicting_steps, score.total.steps))},
         {"pair_conflict_rate",
          share_of(score.neurons[n].conflicting_pairs, score.total.steps * (program.neurons.size() - 1)).value_or(0)},
         {"path_accuracy", accuracies[n].to_double()},
         {"r2", or_null(own.r2)},
         {"variance", or_null(own.variance)},
         {"mig", or_null(own.mig)},
         {"modularity", or_null(own.modularity)},
         {"never_inferred", never_inferred},
         {"rules", rules}});
  }
  return neurons;
}

Json measured_episodes(const Score& score) {
  Json episodes = Json::array();
  for (std::size_t e = 0; e < score.episodes.size(); ++e) {
    const Rates rates = rates_of(score, score.episodes[e]);
    const Episode& episode = score.scan.episodes[e];
    episodes.push_back({{"episode", episode.label},
                        {"steps", score.episodes[e].steps},
                        {"conflicting_steps", score.episodes[e].conflicting},
                        {"conflict_rate", or_null(rates.conflict_rate.value)},
                        {"pair_conflict_rate", or_null(rates.pair_conflict_rate.value)},
                        {"path_accuracy", or_null(rates.path_accuracy.value)},
                        {"containment", or_null(rates.containment.value)},
                        {"return", std::isnan(episode.total_reward) ? Json() : Json(episode.total_reward)}});
  }
  return episodes;
}

}  // namespace

Json json_values::check_result(const CheckResult& result) {
  const Program& program = result.file.program;
  Json body{{"status", status_name(result.status)},
            {"program", result.file.name},
            {"declared_states", each(program.states, name_of_state)},
            {"size", program.size()},
            {"neurons", checked_neurons(result)},
            {"pairs",
             {{"total", result.pairs.total},
              {"conflicting", result.pairs.conflicting.size()},
              {"unknown", result.pairs.unknown.size()}}},
            {"trace", nullptr},
            {"metrics", nullptr},
            {"intervals", nullptr},
            {"conflicts", Json::array()}};
  if (result.measurement) {
    add_measurement(body, *result.measurement);
    body["conflicts"] =
        each(result.measurement->commonest, [&](const Conflict& conflict) { return conflict_json(program, conflict); });
  }
  body["findings"] = json_values::findings(program, result.findings);
  body["gates"] = each(result.gates, gate_json);
  body["notes"] = result.notes;
  return body;
}

std::string json_text(const CheckResult& result) { return json_values::document(json_values::check_result(result)); }

std::string json_text(const MetricsResult& result) {
  Json body{{"program", result.file.name}, {"declared_states", each(result.file.program.states, name_of_state)}};
  add_measurement(body, result.measurement);
  body["metrics"]["size"] = result.file.program.size();
  body["neurons"] = measured_neurons(result.file.program, result.measurement);
  body["episodes"] = measured_episodes(result.measurement.score);
  body["notes"] = result.measurement.notes;
  return json_values::document(body);
}

}  // namespace lpcheck
