#include "frontends/report/extraction.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/metrics/wide_layer.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/numbers.hpp"
#include "lib/support/text.hpp"
#include "solver/programs/stored_modes.hpp"

namespace lpcheck {
namespace {

std::string fit_heading(const Neuron& neuron, const NeuronFit& fit, bool calibrated) {
  const std::string name = print_name(neuron.name);
  if (fit.kind == NeuronFit::Kind::kDead)
    return fmt::format("{}: dead; its response is always {:.6g}\n", name, fit.rules.front().mean_response);
  if (calibrated) return fmt::format("{}: {}\n", name, counted(neuron.rules.size(), "rule"));
  if (fit.kind == NeuronFit::Kind::kUnexplained) {
    return fmt::format(
        "{}: not explained by the state; its response varies (variance {:.3g}), but no split survives pruning\n", name,
        fit.variance);
  }
  return fmt::format("{}: {}, r2 {}\n", name, counted(neuron.rules.size(), "rule"), decimals(fit.r2, 2));
}

std::string every_rule(const ExtractResult& result) {
  const Program& program = result.extraction.program;
  const ReadableThresholds readable(program);
  std::string text;
  for (std::size_t n = 0; n < program.neurons.size(); ++n) {
    const Neuron& neuron = program.neurons[n];
    const NeuronFit& fit = result.extraction.neurons[n];
    text += '\n' + fit_heading(neuron, fit, result.calibration.has_value());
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
         (result.calibration ? "\nSteps are those whose state meets the rule."
                             : "\nr2 is the share of a neuron's variance that its rules explain.") +
         " Precision is how often a rule holds\nwhen the response alone points to it.\n";
}

std::string calibration_text(const Calibration& calibration) {
  const CalibrationOptions& options = calibration.options;
  const std::string_view unit = options.block_length ? "block" : "episode";
  std::string text = fmt::format(
      "Calibrated rules, each of which bounds {}.\n"
      "On average over new episodes like these, the true state meets them at {:g}% of steps or more.\n",
      options.shape == RuleShape::kSlabs ? "one weighted sum of the states" : "a few states", 100 * options.coverage);
  if (options.conflict_rate) {
    text = fmt::format(
        "Calibrated for conflicts: on average over new episodes like these, the rules conflict at {:g}% of "
        "steps or fewer.\n",
        100 * *options.conflict_rate);
  }
  text += fmt::format("{} fitted the rules, and {} calibrated them.\n", counted(calibration.fitting_episodes, unit),
                      with_commas(calibration.calibration_episodes));
  if (options.block_length)
    text += fmt::format(
        "The promise is approximate: blocks of {} stand in for episodes, and neighbours are not independent.\n",
        counted(*options.block_length, "step"));
  return text;
}

std::string reference_text(const Reference& reference) {
  const AlarmRate usual;
  std::string text =
      fmt::format("For monitor, these steps support a rate of false alarms down to {:.2g} an hour at {:g} Hz.\n",
                  usual.supported_by(reference.steps), 1 / usual.period);
  if (const std::optional<RewardModel>& reward = reference.with_states.reward)
    text += fmt::format("It can estimate a log's return: the states explain {} of the reward.\n", percent(reward->r2));
  return text;
}

Json reference_json(const std::optional<Reference>& reference) {
  if (!reference) return nullptr;
  const std::optional<RewardModel>& reward = reference->with_states.reward;
  return {{"supported_false_alarms_per_hour", AlarmRate().supported_by(reference->steps)},
          {"reward_r2", reward ? Json(reward->r2) : Json()}};
}

/// The share of the states that the neuron's inferred rule excludes, on average.
double excluded_share(const NeuronFit& fit, std::uint64_t steps) {
  double held = 0;
  for (const RuleFit& rule : fit.rules)
    held += share_of(rule.inferred, steps).value_or(0) * share_of(rule.steps, steps).value_or(0);
  return std::max(0.0, 1 - held);
}

std::string next_step(const Program& program) {
  if (const std::optional<double> rate = promised_conflict_rate(program))
    return fmt::format("Next, run lpcheck check on other episodes, with a gate such as --max-conflict-rate {:g}.",
                       std::min(3 * *rate, 1.0));
  if (promised_coverage(program))
    return "Next, run lpcheck check on other episodes, to see how often the true state meets the rules (containment).";
  return "On a layer this wide, such rules tend to conflict at most steps. --conflict-rate 0.05 writes rules that "
         "seldom do.";
}

std::string fit_summary(const ExtractResult& result) {
  const Extraction& found = result.extraction;
  const Program& program = found.program;
  std::string text =
      fmt::format("{} with {}.\n", counted(program.rule_refs().size(), "rule"), counted(program.size(), "condition"));
  for (const auto& [kind, title] : {std::pair(NeuronFit::Kind::kDead, "Dead"),
                                    std::pair(NeuronFit::Kind::kUnexplained, "Not explained by the state")}) {
    std::vector<std::string> names;
    for (std::size_t n = 0; n < found.neurons.size(); ++n) {
      if (found.neurons[n].kind == kind) names.push_back(print_name(program.neurons[n].name));
    }
    if (!names.empty()) text += fmt::format("{}: {}\n", title, abridge(names, 8));
  }
  std::vector<double> merits;
  merits.reserve(found.neurons.size());
  for (const NeuronFit& fit : found.neurons)
    merits.push_back(result.calibration ? excluded_share(fit, found.steps) : fit.r2.value_or(0));
  TextTable table("lrrl");
  table.add({"neuron", "rules", result.calibration ? "states excluded" : "r2", "its rules use"});
  for (const std::size_t n : greatest(merits, kMostRowsShown)) {
    std::vector<std::string> used;
    for (const Rule& rule : program.neurons[n].rules) add_variables(rule.formula, used);
    table.add({print_name(program.neurons[n].name), with_commas(program.neurons[n].rules.size()),
               result.calibration ? percent(merits[n]) : decimals(found.neurons[n].r2, 2), abridge(used, 4)});
  }
  return fmt::format("{}\nNeurons whose rules say the most (--verbose lists every rule)\n{}\n{}\n", text, table.text(),
                     next_step(program));
}

std::string modes_text(const Program& program, double accuracy) {
  TextTable table("lrl");
  for (const std::vector<std::string>& row : stored_mode_rows(program)) {
    table.add({row[0], row[1], row[2]});
    table.add(
        {"", "", row[3] + (row[4].empty() ? "" : "; drives " + row[4]) + (row[5].empty() ? "" : "; then " + row[5])});
  }
  return fmt::format("\nModes, which the responses alone identify at {} of steps (query can name them)\n{}\n",
                     percent(accuracy), table.text());
}

Json modes_json(const std::optional<Modes>& modes) {
  Json all = Json::array();
  const auto name = [](const Modes::Shift& shift) { return shift.name; };
  if (!modes) return all;
  for (const Modes::Mode& mode : modes->all) {
    Json shifts = Json::object();
    for (const auto* part : {&mode.neurons, &mode.actions}) {
      for (const Modes::Shift& shift : *part) shifts[shift.name] = shift.deviations;
    }
    all.push_back({{"name", mode_name(all.size())},
                   {"rule", print(mode.rule)},
                   {"share", mode.share},
                   {"neurons", json::each(mode.neurons, name)},
                   {"actions", json::each(mode.actions, name)},
                   {"shifts", shifts},
                   {"next", json::or_null(mode.next)}});
  }
  return all;
}

Json calibration_json(const std::optional<Calibration>& calibration) {
  if (!calibration) return nullptr;
  const CalibrationOptions& options = calibration->options;
  return {{"coverage", options.conflict_rate ? Json() : Json(options.coverage)},
          {"conflict_rate", json::or_null(options.conflict_rate)},
          {"shape", options.shape == RuleShape::kSlabs ? "slabs" : "boxes"},
          {"fitting_episodes", calibration->fitting_episodes},
          {"calibration_episodes", calibration->calibration_episodes},
          {"block_length", json::or_null(options.block_length)},
          {"margin", calibration->margin}};
}

}  // namespace

std::string to_text(const ExtractResult& result, bool verbose) {
  const Program& program = result.extraction.program;
  std::string text = fmt::format(
      "{}: {}, {} over {}{}\n", result.trace_name, counted(result.extraction.steps, "step"),
      counted(program.neurons.size(), "neuron"), abridge(program.variables(), 6),
      result.dropped_rows > 0 ? fmt::format("; {} left out for a missing value", counted(result.dropped_rows, "row"))
                              : "");
  if (result.modes) text += modes_text(program, result.modes->accuracy);
  if (result.calibration) text += calibration_text(*result.calibration);
  if (result.reference) text += reference_text(*result.reference);
  return text + (is_summarised(program, verbose) ? fit_summary(result) : every_rule(result));
}

Json to_json(const ExtractResult& result) {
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
  return Json{{"trace", result.trace_name},
              {"steps", result.extraction.steps},
              {"dropped_rows", result.dropped_rows},
              {"states", program.variables()},
              {"size", program.size()},
              {"calibration", calibration_json(result.calibration)},
              {"monitor", reference_json(result.reference)},
              {"modes", modes_json(result.modes)},
              {"mode_accuracy", result.modes ? Json(result.modes->accuracy) : Json()},
              {"neurons", neurons},
              {"warnings", result.warnings}};
}

}  // namespace lpcheck
