#include <algorithm>

#include "frontends/commands/explain/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"

namespace lpcheck {
namespace {

Json driver_json(const ExplainResult& result, const DrivenAction::Driver& driver) {
  const auto view = std::ranges::find_if(result.neurons, [&](const auto& one) { return one.neuron == driver.neuron; });
  const std::optional<std::size_t> rule = view != result.neurons.end() ? view->inferred : std::nullopt;
  return {{"neuron", driver.name},
          {"response", driver.response},
          {"rule", rule ? Json(result.file.program.rule({view->neuron, *rule}).label) : Json()},
          {"effect", driver.effect},
          {"shifts", driver.shifts}};
}

}  // namespace

Json to_json(const ExplainResult& result) {
  const Program& program = result.file.program;
  const Explanation& found = result.explanation;
  const Interpreter numbering(program);
  const Json neurons = json::each(result.neurons, [&](const ExplainResult::NeuronView& view) {
    const std::vector<std::string> labels = program.neurons[view.neuron].labels();
    return Json{
        {"name", program.neurons[view.neuron].name},
        {"response", json::nearest_double(view.response)},
        {"rule", view.inferred ? Json(labels[*view.inferred]) : Json()},
        {"formula",
         view.inferred ? json::formula(result.reduced[numbering.first_rule(view.neuron) + *view.inferred]) : Json()},
        {"holding", result.state ? json::each(view.holding, [&](std::size_t rule) { return labels[rule]; }) : Json()}};
  });
  const auto driver = [&](const DrivenAction::Driver& one) { return driver_json(result, one); };
  return Json{{"verdict", found.word()},
              {"neurons", neurons},
              {"joint", found.joint ? Json(found.joint->text) : Json()},
              {"conflict", json::rules(program, found.clash ? found.clash->rules : RuleSet())},
              {"core", found.clash ? json::core(program, found.clash->core) : Json()},
              {"dropped", json::rules(program, found.joint ? found.joint->dropped : RuleSet())},
              {"proved_best", json::or_null(found.proved_best())},
              {"culprits", result.state ? json::rules(program, result.culprits) : Json()},
              {"broken", result.state ? json::rules(program, result.broken) : Json()},
              {"binding", result.binding ? binding_json(*result.binding) : Json()},
              {"action", result.driven ? Json(result.driven->action) : Json()},
              {"output", result.driven ? Json(result.driven->output) : Json()},
              {"drivers", result.driven ? json::each(result.driven->drivers, driver) : Json()}};
}

Json to_json(const ExplainSummary& summary) {
  return Json{{"steps", summary.steps},
              {"conflicting_steps", summary.conflicts},
              {"unknown_steps", summary.undecided},
              {"steps_not_proved_best", summary.not_proved_best},
              {"dropped_rows", summary.dropped_rows},
              {"binding", summary.binding ? binding_json(*summary.binding) : Json()}};
}

}  // namespace lpcheck
