#include "frontends/jobs/extract/output.hpp"

#include <fmt/format.h>

#include <array>

#include "frontends/render/json_values.hpp"
#include "frontends/render/layout.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string fit_heading(const Neuron& neuron, const NeuronFit& fit) {
  const std::string name = print_name(neuron.name);
  if (fit.kind == NeuronFit::Kind::kDead)
    return fmt::format("{}: dead; its response is always {:.6g}\n", name, fit.rules.front().mean_response);
  if (fit.kind == NeuronFit::Kind::kUnexplained) {
    return fmt::format(
        "{}: not explained by the state; its response varies (variance {:.3g}), but no split survives pruning\n", name,
        fit.variance);
  }
  return fmt::format("{}: {}, r2 {}\n", name, counted(neuron.rules.size(), "rule"), decimals(fit.r2, 2));
}

}  // namespace

std::string to_text(const ExtractResult& result) {
  const Program& program = result.extraction.program;
  const ReadableThresholds readable(program);
  const std::vector<std::string> variables = program.variables();
  std::string text = fmt::format(
      "{}: {}, {} over {}{}\n", result.trace_name, counted(result.extraction.steps, "step"),
      counted(program.neurons.size(), "neuron"), abridge(variables, 6),
      result.dropped_rows > 0 ? fmt::format("; {} left out for a missing value", counted(result.dropped_rows, "row"))
                              : "");
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    const NeuronFit& fit = result.extraction.neurons[n];
    text += '\n' + fit_heading(neuron, fit);
    if (fit.kind != NeuronFit::Kind::kExplained) continue;
    TextTable table("rrrrl");
    table.add({"rule", "steps", "mean response", "precision", "state"});
    for (std::size_t r = 0; r < neuron.rules.size(); ++r) {
      const RuleFit& rule = fit.rules[r];
      table.add({print_label(neuron.rules[r].label), percent(share_of(rule.steps, result.extraction.steps)),
                 fmt::format("{:.3g}", rule.mean_response),
                 rule.inferred == 0 ? "not inferred" : percent(share_of(rule.correct, rule.inferred)),
                 print(readable(result.reduced[n][r]))});
    }
    text += table.text();
  }
  return text +
         "\nr2 is the share of a neuron's variance that its rules explain. Precision is how often a rule holds\nwhen "
         "the response alone points to it.\n";
}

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
                       {"support", json::or_null(share_of(rule.steps, result.extraction.steps))},
                       {"precision", json::or_null(share_of(rule.correct, rule.inferred))},
                       {"mean_response", rule.mean_response}});
    }
    neurons.push_back({{"name", program.neurons[n].name},
                       {"kind", kKinds.at(static_cast<std::size_t>(fit.kind))},
                       {"variance", fit.variance},
                       {"r2", json::or_null(fit.r2)},
                       {"rules", rules}});
  }
  return json::document(Status::kPass, {{"trace", result.trace_name},
                                        {"steps", result.extraction.steps},
                                        {"dropped_rows", result.dropped_rows},
                                        {"states", program.variables()},
                                        {"size", program.size()},
                                        {"neurons", neurons},
                                        {"warnings", result.warnings}});
}

}  // namespace lpcheck
