#include "frontends/report/check/output.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/output.hpp"
#include "lib/interpret/calibration.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

Json checked_neurons(const CheckResult& result) {
  const Program& program = result.file.program;
  Json neurons = Json::array();
  std::size_t number = 0;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const std::vector<std::string> labels = program.neurons[n].labels();
    const Partition& partition = result.partitions[n];
    Json reduced = Json::object();
    for (const std::string& label : labels) reduced[label] = json::formula(result.reduced[number++]);
    neurons.push_back({
        {"name", program.neurons[n].name},
        {"rules", labels.size()},
        {"unsatisfiable",
         json::each(partition.unsatisfiable, [&](const Partition::Empty& empty) { return labels[empty.rule]; })},
        {"overlaps", json::each(partition.overlaps,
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
    rules.push_back(json::rule(program, conflict.rules[i]));
    rules.back()["culprit_share"] = conflict.tally.broken.empty()
                                        ? Json()
                                        : json::or_null(share_of(conflict.tally.broken[i], conflict.tally.steps));
  }
  return {{"steps", conflict.tally.steps},
          {"depth", json::or_null(conflict.depth)},
          {"rules", rules},
          {"core", json::core(program, conflict.core)}};
}

Json gate_json(const GateResult& gate) {
  return {{"name", gate.gate->name},
          {"limit", gate.limit},
          {"value", json::or_null(gate.measured.value)},
          {"interval", json::range(gate.measured.interval)},
          {"within_noise", json::or_null(gate.within_noise)},
          {"status", status_name(gate.status)},
          {"message", gate.message},
          {"advice", json::or_null(gate.advice)}};
}

}  // namespace

Json findings_json(const Program& program, const std::vector<Finding>& all) {
  return json::each(all, [&](const Finding& finding) {
    Json entry{{"kind", finding.kind},
               {"allowed", finding.allowed},
               {"message", finding.message},
               {"line", json::line(finding.line)},
               {"neuron", json::or_null(finding.neuron)},
               {"labels", finding.labels},
               {"steps", json::or_null(finding.steps)},
               {"core", json::core(program, finding.core)}};
    json::add_point(entry, "witness", finding.witness);
    return entry;
  });
}

Json to_json(const CheckResult& result) {
  const Program& program = result.file.program;
  Json body{{"program", result.file.name},
            {"declared_states", declared_states(program)},
            {"size", program.size()},
            {"coverage", json::or_null(promised_coverage(program))},
            {"promised_conflict_rate", json::or_null(promised_conflict_rate(program))},
            {"suspect", nullptr},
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
    if (const std::optional<NeuronAtFault>& fault = result.measurement->at_fault)
      body["suspect"] = {{"neuron", program.neurons[fault->neuron].name}, {"ratio", fault->ratio}};
    body["conflicts"] = json::each(result.measurement->commonest,
                                   [&](const Conflict& conflict) { return conflict_json(program, conflict); });
  }
  body["findings"] = findings_json(program, result.findings);
  body["gates"] = json::each(result.gates, gate_json);
  body["notes"] = result.notes;
  return body;
}

}  // namespace lpcheck
