// The JSON of the commands that make, question, rewrite or compare programs.
#include <array>

#include "frontends/reports/json.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/layout.hpp"
#include "grammar/printer.hpp"
#include "lib/support/numbers.hpp"

namespace lpcheck {
namespace {

using json_values::document;
using json_values::each;
using json_values::Json;
using json_values::or_null;

void add_region(Json& body, const std::vector<std::string>& variables, const Region& region) {
  body["region"] = json_values::formula(region.formula);
  if (region.boxes) {
    body["boxes"] = each(*region.boxes, [&](const Box& box) {
      Json sides = Json::object();
      for (const auto& [variable, side] : box.sides()) sides[variable] = json_values::interval(side);
      return sides;
    });
  }
  body["ranges"] = Json::object();
  for (std::size_t v = 0; v < variables.size(); ++v)
    body["ranges"][variables[v]] = json_values::interval(region.ranges[v]);
  if (!region.volume_share) return;
  body["volume_share"] = region.volume_share->to_double();
  body["volume_share_exact"] = region.volume_share->to_fraction();
}

Json matches_json(const Matches& matches) {
  Json responses = Json::object();
  for (const auto& [neuron, range] : matches.responses) responses[neuron] = json_values::range(range);
  return {{"name", matches.trace_name},
          {"steps", matches.steps},
          {"dropped_rows", matches.dropped_rows},
          {"violating_steps", matches.violating},
          {"first_violation", or_null(matches.first_violation)},
          {"out_of_domain_steps", matches.out_of_domain},
          {"episodes", each(matches.episodes,
                            [](const auto& entry) {
                              return Json{{"episode", entry.first}, {"matching_steps", entry.second}};
                            })},
          {"violating_episodes", each(matches.violating_episodes,
                                      [](const auto& entry) {
                                        return Json{{"episode", entry.first}, {"violating_steps", entry.second}};
                                      })},
          {"responses", responses}};
}

Json nearest_double(const std::optional<Rational>& value) { return value ? Json(value->to_double()) : Json(); }

Json match_json(const DiffResult& result, const NeuronMatch& match) {
  static constexpr std::array kRegions{"unknown", "equivalent", "different"};
  static constexpr std::array kResponses{"other", "same", "sign_flipped"};
  const Neuron* before = match.old_neuron ? &result.before.program.neurons[*match.old_neuron] : nullptr;
  const Neuron* after = match.new_neuron ? &result.after.program.neurons[*match.new_neuron] : nullptr;
  const auto label = [](const Neuron* neuron, std::optional<std::size_t> rule) {
    return neuron != nullptr && rule ? Json(neuron->rules[*rule].label) : Json();
  };
  Json entry{{"old", before != nullptr ? Json(before->name) : Json()},
             {"new", after != nullptr ? Json(after->name) : Json()},
             {"verdict", before == nullptr  ? "added"
                         : after == nullptr ? "removed"
                                            : kRegions.at(static_cast<std::size_t>(match.regions))},
             {"responses", match.regions == NeuronMatch::Regions::kEquivalent
                               ? Json(kResponses.at(static_cast<std::size_t>(match.responses)))
                               : Json()},
             {"thresholds", each(match.thresholds,
                                 [](const ThresholdChange& change) {
                                   return Json{{"variable", change.variable},
                                               {"old", nearest_double(change.before)},
                                               {"new", nearest_double(change.after)}};
                                 })},
             {"old_rule", label(before, match.difference ? match.difference->old_rule : std::nullopt)},
             {"new_rule", label(after, match.difference ? match.difference->new_rule : std::nullopt)}};
  json_values::add_point(entry, "witness", match.difference ? std::optional(match.difference->state) : std::nullopt);
  return entry;
}

}  // namespace

std::string json_text(const ExtractResult& result) {
  static constexpr std::array kKinds{"explained", "dead", "unexplained"};
  const Program& program = result.extraction.program;
  Json neurons = Json::array();
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const NeuronFit& fit = result.extraction.neurons[n];
    Json rules = Json::array();
    for (std::size_t r = 0; r < fit.rules.size(); ++r) {
      const RuleFit& rule = fit.rules[r];
      rules.push_back({{"label", program.rule({n, r}).label},
                       {"formula", print(program.rule({n, r}).formula)},
                       {"reduced", print(result.reduced[n][r])},
                       {"steps", rule.steps},
                       {"support", or_null(share_of(rule.steps, result.extraction.steps))},
                       {"precision", or_null(share_of(rule.correct, rule.inferred))},
                       {"mean_response", rule.mean_response}});
    }
    neurons.push_back({{"name", program.neurons[n].name},
                       {"kind", kKinds.at(static_cast<std::size_t>(fit.kind))},
                       {"variance", fit.variance},
                       {"r2", or_null(fit.r2)},
                       {"rules", rules}});
  }
  return document({{"trace", result.trace_name},
                   {"steps", result.extraction.steps},
                   {"dropped_rows", result.dropped_rows},
                   {"states", program.variables()},
                   {"size", program.size()},
                   {"neurons", neurons},
                   {"warnings", result.warnings}});
}

std::string json_text(const ConvertResult& result) {
  const Program& program = result.file.program;
  return document({{"status", status_name(result.status)},
                   {"input", result.file.name},
                   {"output", result.output},
                   {"neurons", program.neurons.size()},
                   {"rules", program.rule_refs().size()},
                   {"obligations", result.obligations},
                   {"warnings", result.warnings}});
}

std::string json_text(const ReportResult& result) {
  Json body = json_values::check_result(result.check);
  if (result.binding) body["binding"] = json_values::binding(*result.binding);
  return document(body);
}

std::string json_text(const QueryResult& result) {
  static constexpr std::array kOutcomes{"unknown", "sat", "unsat", "proved", "refuted", "vacuous", "contradicted"};
  const Program& program = result.file.program;
  Json body{{"verdict", kOutcomes.at(static_cast<std::size_t>(result.outcome))}};
  json_values::add_point(body, "witness",
                         result.witnesses.empty() ? std::nullopt : std::optional(result.witnesses.front()));
  body["witnesses"] = each(result.witnesses, [](const Point& witness) {
    Json entry;
    json_values::add_point(entry, "witness", witness);
    return entry;
  });
  for (const char* key : {"region", "boxes", "ranges", "volume_share", "volume_share_exact"}) body[key] = nullptr;
  if (result.region) add_region(body, program.variables(), *result.region);
  body["core"] = json_values::core(program, result.core);
  body["matching_steps"] = result.matches ? Json(result.matches->matching) : Json();
  body["trace"] = result.matches ? matches_json(*result.matches) : Json();
  body["breaking_steps_outside_box"] = result.breaking_outside;
  body["binding"] = result.scope ? json_values::binding(result.scope->binding) : Json();
  body["network"] = result.scope ? json_values::network_scope(*result.scope) : Json();
  for (std::size_t w = 0; w < result.outputs.size(); ++w) {
    body["witnesses"][w]["outputs"] = std::map(result.outputs[w].begin(), result.outputs[w].end());
    body["witnesses"][w]["recorded_at"] = w < result.recorded_at.size() ? Json(result.recorded_at[w]) : Json();
  }
  return document(body);
}

std::string json_text(const ExplainResult& result) {
  const Program& program = result.file.program;
  const Explanation& found = result.explanation;
  const Interpreter numbering(program);
  const Json neurons = each(result.neurons, [&](const ExplainResult::NeuronView& view) {
    const std::vector<std::string> labels = program.neurons[view.neuron].labels();
    return Json{
        {"name", program.neurons[view.neuron].name},
        {"response", nearest_double(view.response)},
        {"rule", view.inferred ? Json(labels[*view.inferred]) : Json()},
        {"formula", view.inferred
                        ? json_values::formula(result.reduced[numbering.first_rule(view.neuron) + *view.inferred])
                        : Json()},
        {"holding", result.state ? each(view.holding, [&](std::size_t rule) { return labels[rule]; }) : Json()}};
  });
  return document({{"verdict", found.word()},
                   {"neurons", neurons},
                   {"joint", found.joint ? Json(found.joint->text) : Json()},
                   {"conflict", json_values::rules(program, found.clash ? found.clash->rules : RuleSet())},
                   {"core", found.clash ? json_values::core(program, found.clash->core) : Json()},
                   {"dropped", json_values::rules(program, found.joint ? found.joint->dropped : RuleSet())},
                   {"culprits", result.state ? json_values::rules(program, result.culprits) : Json()}});
}

std::string json_text(const ReduceResult& result) {
  const bool done = result.status == Status::kPass;
  const Program& original = result.original.program;
  return document(
      {{"status", status_name(result.status)},
       {"size_before", original.size()},
       {"size_after", done ? Json(result.program.size()) : Json()},
       {"digits", or_null(result.digits)},
       {"digits_needed", or_null(result.digits_needed)},
       {"losses", each(result.losses,
                       [&](const ReduceResult::Loss& loss) {
                         return Json{{"rules", each(loss.rules,
                                                    [&](RuleRef rule) { return json_values::rule(original, rule); })},
                                     {"message", loss.effect}};
                       })},
       {"program", done ? Json(print(result.program)) : Json()}});
}

std::string json_text(const DiffResult& result) {
  const Answer& domains = result.comparison.domains_differ;
  Json body{{"status", status_name(result.status)},
            {"equivalent", result.status == Status::kUndecided ? Json() : Json(result.status == Status::kPass)},
            {"old", result.before.name},
            {"new", result.after.name},
            {"same_domain", domains.verdict == Verdict::kUnknown ? Json() : Json(domains.verdict == Verdict::kUnsat)}};
  json_values::add_point(body, "domain_witness",
                         domains.verdict == Verdict::kSat ? std::optional(domains.witness) : std::nullopt);
  body["neurons"] =
      each(result.comparison.matches, [&](const NeuronMatch& match) { return match_json(result, match); });
  return document(body);
}

std::string json_text(const SweepResult& result) {
  Json rankings = Json::object();
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    const SweepResult::Ranking& ranking = result.rankings.at(m);
    const auto names = [&](const auto& order) {
      return each(order, [&](std::size_t group) { return result.groups[group].name; });
    };
    rankings[std::string(kSummaryMeasures.at(m).key)] = {{"holds", or_null(ranking.holds)},
                                                         {"beyond_spread", ranking.beyond_spread},
                                                         {"orders", each(ranking.orders, names)}};
  }
  return document({{"refits", result.refits},
                   {"settings", each(result.settings,
                                     [](const SweepResult::Setting& setting) {
                                       return Json{{"ccp_alpha", setting.alpha}, {"min_leaf", setting.min_leaf}};
                                     })},
                   {"groups", each(result.groups,
                                   [](const SweepResult::Group& group) {
                                     return Json{{"name", group.name},
                                                 {"traces", group.traces},
                                                 {"by_setting", each(group.by_setting, json_values::summary)}};
                                   })},
                   {"rankings", rankings}});
}

}  // namespace lpcheck
