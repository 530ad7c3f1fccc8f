#include <cmath>

#include "frontends/report/json_values.hpp"
#include "frontends/report/metrics/output.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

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
                       {"support", json::or_null(share_of(tally.holds, score.total.steps))},
                       {"inferred_steps", tally.inferred},
                       {"precision", json::or_null(share_of(tally.correct, tally.inferred))}});
      if (tally.inferred == 0) never_inferred.push_back(rule.label);
    }
    neurons.push_back(
        {{"name", program.neurons[n].name},
         {"informative", static_cast<bool>(found.informative[n])},
         {"conflict_rate", json::or_null(share_of(score.neurons[n].conflicting_steps, score.total.steps))},
         {"pair_conflict_rate",
          share_of(score.neurons[n].conflicting_pairs, score.total.steps * (program.neurons.size() - 1)).value_or(0)},
         {"path_accuracy", accuracies[n].to_double()},
         {"r2", json::or_null(own.r2)},
         {"variance", json::or_null(own.variance)},
         {"mig", json::or_null(own.mig)},
         {"modularity", json::or_null(own.modularity)},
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
                        {"conflict_rate", json::or_null(rates.conflict_rate.value)},
                        {"pair_conflict_rate", json::or_null(rates.pair_conflict_rate.value)},
                        {"path_accuracy", json::or_null(rates.path_accuracy.value)},
                        {"containment", json::or_null(rates.containment.value)},
                        {"return", std::isnan(episode.total_reward) ? Json() : Json(episode.total_reward)}});
  }
  return episodes;
}

}  // namespace

Json declared_states(const Program& program) {
  return json::each(program.states, [](const State& state) { return state.name; });
}

void add_measurement(Json& body, const Measurement& found) {
  const Score& score = found.score;
  body["trace"] = {
      {"name", found.trace_name},
      {"where", json::or_null(found.where)},
      {"steps", score.total.steps},
      {"conflicting_steps", score.total.conflicting},
      {"unknown_steps", score.total.unknown},
      {"uncovered_steps", score.total.uncovered},
      {"out_of_domain_steps", score.out_of_domain.steps},
      {"dropped_rows", score.scan.dropped_rows},
      {"empty_rows", score.scan.empty_rows},
      {"dropped_share", score.scan.dropped_share()},
      {"unused_responses", found.unused.columns},
      {"conflict_rate", json::or_null(found.rates.conflict_rate.value)},
      {"pair_conflict_rate", json::or_null(found.rates.pair_conflict_rate.value)},
      {"informative_neurons", found.informative_count()},
      {"never_inferred_rules", found.never_inferred_count()},
      {"resampled", score.resamples_episodes() ? "episodes" : "blocks"},
      {"stale", found.stale},
      {"saturated", found.saturated},
  };
  Json values;
  Json intervals;
  for (const MeasureRow& row : measure_rows(found)) {
    values[row.key] = json::or_null(row.estimate.value);
    intervals[row.key] = json::range(row.estimate.interval);
  }
  // Readers may take every entry for a pair, and joint share never has one.
  intervals.erase("joint_share");
  body["metrics"] = values;
  body["intervals"] = intervals;
}

Json to_json(const MetricsResult& result) {
  Json body{{"program", result.file.name}, {"declared_states", declared_states(result.file.program)}};
  add_measurement(body, result.measurement);
  body["metrics"]["size"] = result.file.program.size();
  body["neurons"] = measured_neurons(result.file.program, result.measurement);
  body["episodes"] = measured_episodes(result.measurement.score);
  body["notes"] = result.measurement.notes;
  return body;
}

}  // namespace lpcheck
