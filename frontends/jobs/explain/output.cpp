#include "frontends/jobs/explain/output.hpp"

#include <fmt/format.h>

#include "frontends/render/json_values.hpp"
#include "frontends/render/layout.hpp"
#include "frontends/render/phrases.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string named_rules(const Program& program, const RuleSet& rules) {
  const std::vector<RuleRef> refs = program.rule_refs();
  std::vector<RuleRef> chosen;
  for (const RuleNumber rule : rules) chosen.push_back(refs[rule]);
  return rule_list(program, chosen);
}

std::string neurons_text(const ExplainResult& result, const ReadableThresholds& readable) {
  const Program& program = result.file.program;
  const Interpreter numbering(program);
  TextTable inferred("llll");
  TextTable holding("ll");
  for (const ExplainResult::NeuronView& view : result.neurons) {
    const auto formula = [&](std::size_t rule) {
      return print(readable(result.reduced[numbering.first_rule(view.neuron) + rule].value_or(
          program.rule({view.neuron, rule}).formula)));
    };
    const std::string name = print_name(program.neurons[view.neuron].name);
    if (view.response) {
      inferred.add({name + " = " + view.response->to_string(),
                    view.inferred ? print(program, {view.neuron, *view.inferred}) : "-",
                    view.inferred ? formula(*view.inferred) : "uncovered: no \"when\" line has this response"});
    }
    for (const std::size_t rule : view.holding) holding.add({print(program, {view.neuron, rule}), formula(rule)});
    if (view.holding.empty()) holding.add({name, "no rule holds"});
  }
  const std::string first = inferred.text().empty() ? "" : "Inferred rules\n" + inferred.text() + '\n';
  return first + (result.state ? "Rules that hold at " + print(*result.state) + '\n' + holding.text() + '\n' : "");
}

}  // namespace

std::string to_text(const ExplainResult& result) {
  const Program& program = result.file.program;
  const ReadableThresholds readable(program);
  const Explanation& found = result.explanation;
  std::string text = neurons_text(result, readable);
  if (found.verdict == Verdict::kUnsat) text += "Conflict: these cannot all hold\n";
  if (found.clash) text += core_table(program, found.clash->core, readable);
  if (!result.culprits.empty()) text += "  The state breaks " + named_rules(program, result.culprits) + ".\n";
  if (!result.in_domain) text += "The state is outside the domain.\n";
  if (found.joint && !found.joint->dropped.empty()) {
    text += fmt::format("\nResolved by dropping {} ({})\n", named_rules(program, found.joint->dropped),
                        result.weighted_by_precision ? "the least stored precision"
                                                     : "the fewest rules; the program stores no precision");
  } else if (found.joint) {
    text += "Joint program\n";
  }
  if (found.joint) text += "  " + print(readable(found.joint->formula)) + '\n';
  if (found.status == Status::kFail) text += "\n--resolve drops the least trustworthy rules.\n";
  if (found.status == Status::kUndecided) text += "UNDECIDED: the solver ran out of time (raise --timeout)\n";
  return text;
}

std::string to_text(const ExplainSummary& summary, bool resolved) {
  std::string text = fmt::format("{}, {} in conflict", counted(summary.steps, "step"), with_commas(summary.conflicts));
  if (summary.undecided > 0) text += fmt::format(", {} undecided", with_commas(summary.undecided));
  if (summary.dropped_rows > 0)
    text += fmt::format(", {} left out for a missing value", counted(summary.dropped_rows, "row"));
  if (summary.has_states) {
    text += "; the joint program contains the state at " + percent(share_of(summary.containing_before, summary.steps));
    if (resolved)
      text += " before resolving and " + percent(share_of(summary.containing_after, summary.steps)) + " after";
  }
  return text + '\n';
}

std::string json_text(const ExplainResult& result) {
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
  return json::document(found.status,
                        {{"verdict", found.word()},
                         {"neurons", neurons},
                         {"joint", found.joint ? Json(found.joint->text) : Json()},
                         {"conflict", json::rules(program, found.clash ? found.clash->rules : RuleSet())},
                         {"core", found.clash ? json::core(program, found.clash->core) : Json()},
                         {"dropped", json::rules(program, found.joint ? found.joint->dropped : RuleSet())},
                         {"culprits", result.state ? json::rules(program, result.culprits) : Json()}});
}

std::string json_text(const ExplainSummary& summary) {
  return json::document(summary.status, {{"steps", summary.steps},
                                         {"conflicting_steps", summary.conflicts},
                                         {"unknown_steps", summary.undecided},
                                         {"dropped_rows", summary.dropped_rows}});
}

}  // namespace lpcheck
