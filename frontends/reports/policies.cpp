#include "frontends/reports/policies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "frontends/reports/binding.hpp"
#include "frontends/reports/escaping.hpp"
#include "frontends/reports/json_values.hpp"
#include "frontends/reports/layout.hpp"
#include "grammar/printer.hpp"
#include "lib/logic/rounding.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

using json_values::document;
using json_values::each;
using json_values::Json;
using json_values::or_null;

std::string with_interval(const Estimate& mean_return) {
  const int places = return_places(mean_return.value, 1);
  return decimals(mean_return.value, places) +
         (mean_return.interval ? " (95% interval " + interval_text(mean_return, places) + ")" : "");
}

const std::vector<Rule>& rules_named(const Program& program, const std::string& neuron) {
  return std::ranges::find(program.neurons, neuron, &Neuron::name)->rules;
}

}  // namespace

void CsvSink::begin(const std::vector<std::string>& columns) {
  file_.write(kEpisodeColumn + ',' + kStepColumn + ',' + csv_line(columns));
}

void CsvSink::add(std::string_view episode, double step, std::span<const double> values,
                  std::span<const std::string> texts) {
  std::string line;
  append_csv_cell(line, episode);
  fmt::format_to(std::back_inserter(line), ",{}", step);
  for (const double value : values) fmt::format_to(std::back_inserter(line), ",{}", value);
  file_.write(line + (texts.empty() ? "\n" : ',' + csv_line(texts)));
}

std::string to_text(const TrainedPolicy& trained) {
  return fmt::format("Wrote {}\n{}Mean return over {}: {}\n", printable(trained.path), binding_text(trained.binding),
                     counted(trained.episodes, "fresh episode"), with_interval(trained.mean_return));
}

std::string json_text(const TrainedPolicy& trained) {
  return document({{"output", trained.path},
                   {"environment", trained.policy.environment},
                   {"binding", json_values::binding(trained.binding)},
                   {"settings", trained.policy.provenance},
                   {"episodes", trained.episodes},
                   {"return", or_null(trained.mean_return.value)},
                   {"return_interval", json_values::range(trained.mean_return.interval)}});
}

std::string layers_text(const PolicyFile& file) {
  const Policy& policy = file.policy;
  TextTable table("lrl");
  for (const Layer& layer : policy.layers)
    table.add({printable(layer.name), counted(layer.neurons.size(), "neuron"),
               &layer == &policy.layer() ? "interpreted" : ""});
  return fmt::format("{}: {}, {}, {}\n{}Hidden layers on the way to the action\n{}", file.name,
                     counted(policy.graph.inputs(), "input"), counted(policy.graph.width(policy.action), "output"),
                     policy.graph.is_recurrent() ? "recurrent" : "feed-forward", binding_text(file.binding),
                     table.text());
}

std::string layers_json(const PolicyFile& file) {
  const Policy& policy = file.policy;
  return document({{"inputs", policy.graph.inputs()},
                   {"outputs", policy.graph.width(policy.action)},
                   {"recurrent", policy.graph.is_recurrent()},
                   {"layer", policy.layer().name},
                   {"layers", each(policy.layers,
                                   [](const Layer& layer) {
                                     return Json{{"name", layer.name}, {"neurons", layer.neurons.size()}};
                                   })},
                   {"settings", policy.provenance},
                   {"binding", json_values::binding(file.binding)}});
}

std::string to_text(const RecordSummary& summary, const std::string& path) {
  std::string text = fmt::format("Wrote {} to {}", counted(summary.steps, "step"), printable(path));
  if (!summary.returns.empty())
    text += fmt::format("; mean return over {}: {}", counted(summary.returns.size(), "episode"),
                        with_interval(mean_of(summary.returns, 0)));
  if (summary.dropped_rows > 0)
    text += fmt::format("; {} left out for a missing value", counted(summary.dropped_rows, "row"));
  return text + '\n' + binding_text(summary.binding);
}

std::string json_text(const RecordSummary& summary, const std::string& path) {
  return document({{"output", path},
                   {"binding", json_values::binding(summary.binding)},
                   {"layer", summary.binding.layer},
                   {"neurons", summary.binding.neurons},
                   {"states", summary.states},
                   {"steps", summary.steps},
                   {"dropped_rows", summary.dropped_rows},
                   {"return", or_null(mean_of(summary.returns, std::nullopt).value)},
                   {"warnings", summary.binding.warnings()}});
}

std::string to_text(const AblateResult& result) {
  const ReadableThresholds readable(result.program);
  TextTable table("lrrrl");
  const int places = return_places(result.intact_return.value, 1);
  table.add({"silenced", "return", "change", "95% interval", "rules"});
  for (const AblateResult::Ablation& ablation : result.ablations) {
    std::vector<std::string> row{join(ablation.neurons, ","), decimals(ablation.mean_return.value, places),
                                 fmt::format("{:+.{}f}", ablation.change.value.value_or(0), places),
                                 interval_text(ablation.change, places)};
    for (const std::string& neuron : ablation.neurons) {
      for (const Rule& rule : rules_named(result.program, neuron)) {
        row.push_back(fmt::format("{}[{}]: {}", neuron, printable(rule.label), print(readable(rule.formula))));
        table.add(std::exchange(row, std::vector<std::string>(4)));
      }
    }
    if (!row.front().empty()) table.add(row);
  }
  return fmt::format(
      "{} in {}, {}: mean return {}\n{}With neurons held at {}, from the same starts\n\n{}\nSimple rules do not make a "
      "neuron removable; only the change in return does.\n",
      result.binding.policy, result.task, counted(result.episodes, "episode"), with_interval(result.intact_return),
      binding_text(result.binding), result.at_mean ? "their mean" : "zero", table.text());
}

std::string json_text(const AblateResult& result) {
  const auto entry = [&](const AblateResult::Ablation& ablation) {
    Json rules = Json::object();
    for (const std::string& neuron : ablation.neurons) {
      for (const Rule& rule : rules_named(result.program, neuron)) rules[neuron][rule.label] = print(rule.formula);
    }
    return Json{{"neurons", ablation.neurons},
                {"held_at", ablation.held_at},
                {"return", or_null(ablation.mean_return.value)},
                {"change", or_null(ablation.change.value)},
                {"change_interval", json_values::range(ablation.change.interval)},
                {"rules", rules}};
  };
  return document({{"environment", result.task},
                   {"binding", json_values::binding(result.binding)},
                   {"episodes", result.episodes},
                   {"return", or_null(result.intact_return.value)},
                   {"return_interval", json_values::range(result.intact_return.interval)},
                   {"ablations", each(result.ablations, entry)}});
}

std::string to_text(const StudyResult& result) {
  TextTable table("l" + std::string(result.rows.size(), 'r'));
  const auto add_row = [&](std::string_view title, const auto& cell) {
    std::vector<std::string> cells{std::string(title)};
    for (const StudyResult::Row& row : result.rows) cells.push_back(cell(row));
    table.add(cells);
  };
  add_row("", [](const StudyResult::Row& row) { return row.architecture; });
  add_row("return",
          [](const StudyResult::Row& row) { return spread_text(row.returns, return_places(row.returns.mean(), 0)); });
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    add_row(kSummaryMeasures.at(m).title, [&](const StudyResult::Row& row) {
      return spread_text(row.summary.measures.at(m), kSummaryMeasures.at(m).key == "size" ? 0 : 3);
    });
  }
  return fmt::format("{}: mean ± standard deviation over {}, each fitted on {} and scored on as many others\n\n{}",
                     result.task, counted(result.seeds, "seed"), counted(result.episodes, "episode"), table.text());
}

std::string json_text(const StudyResult& result) {
  const auto entry = [](const StudyResult::Row& row) {
    Json measures{{"architecture", row.architecture}, {"return", json_values::spread(row.returns)}};
    measures.update(json_values::summary(row.summary));
    return measures;
  };
  return document({{"environment", result.task},
                   {"seeds", result.seeds},
                   {"episodes", result.episodes},
                   {"architectures", each(result.rows, entry)}});
}

}  // namespace lpcheck
