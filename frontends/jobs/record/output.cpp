#include "frontends/jobs/record/output.hpp"

#include <fmt/format.h>

#include "frontends/render/binding.hpp"
#include "frontends/render/escaping.hpp"
#include "frontends/render/json_values.hpp"
#include "frontends/render/layout.hpp"
#include "frontends/render/phrases.hpp"
#include "frontends/render/scope.hpp"
#include "lib/support/number_lists.hpp"
#include "lib/support/parallel.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void CsvSink::begin(const std::vector<std::string>& columns) {
  std::vector<std::string> all = columns;
  for (const Assumption& open : open_among(AssumptionLog::so_far())) {
    if (assumptions_ == Assumptions::kLeftOut || std::ranges::count(all, stored_name(open.kind)) > 0) continue;
    all.push_back(stored_name(open.kind));
    marks_.emplace_back("1");
  }
  file_.write(kEpisodeColumn + ',' + kStepColumn + ',' + csv_line(all));
}

void CsvSink::add(std::span<const RecordedRow> rows) {
  constexpr std::size_t kRowsPerTask = 128;
  std::vector<std::string> pieces((rows.size() + kRowsPerTask - 1) / kRowsPerTask);
  parallel_for(pieces.size(), [&](std::size_t p) {
    std::string& text = pieces[p];
    const std::size_t first = p * kRowsPerTask;
    for (const RecordedRow& row : rows.subspan(first, std::min(kRowsPerTask, rows.size() - first))) {
      append_csv_cell(text, row.episode);
      append_each_after_comma(text, std::span(&row.step, 1));
      append_each_after_comma(text, row.given);
      append_each_after_comma(text, row.computed);
      for (const std::string& cell : row.texts) append_csv_cell(text += ',', cell);
      for (const std::string& mark : marks_) text += ',' + mark;
      text += '\n';
    }
  });
  for (const std::string& text : pieces) file_.write(text);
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

Json layers_json(const PolicyFile& file) {
  const Policy& policy = file.policy;
  return Json{{"inputs", policy.graph.inputs()},
              {"outputs", policy.graph.width(policy.action)},
              {"recurrent", policy.graph.is_recurrent()},
              {"layer", policy.layer().name},
              {"layers", json::each(policy.layers,
                                    [](const Layer& layer) {
                                      return Json{{"name", layer.name}, {"neurons", layer.neurons.size()}};
                                    })},
              {"settings", policy.provenance},
              {"binding", binding_json(file.binding)}};
}

std::string to_text(const RecordSummary& summary, const std::string& path) {
  std::string text =
      fmt::format("Wrote {} to {}", counted(summary.steps, "step"), path == "-" ? "standard output" : printable(path));
  if (!summary.returns.empty())
    text += fmt::format("; mean return over {}: {}", counted(summary.returns.size(), "episode"),
                        with_interval(mean_of(summary.returns, 0)));
  if (summary.dropped_rows > 0)
    text += fmt::format("; {} left out for a missing value", counted(summary.dropped_rows, "row"));
  return text + '\n' + binding_text(summary.binding);
}

Json to_json(const RecordSummary& summary, const std::string& path) {
  return Json{{"output", path},
              {"binding", binding_json(summary.binding)},
              {"layer", summary.binding.layer},
              {"neurons", summary.binding.neurons},
              {"states", summary.states},
              {"steps", summary.steps},
              {"dropped_rows", summary.dropped_rows},
              {"return", json::or_null(mean_of(summary.returns, std::nullopt).value)},
              {"recorded_actions", recorded_actions_json(summary.reproduction)},
              {"warnings", summary.binding.warnings()}};
}

}  // namespace lpcheck
