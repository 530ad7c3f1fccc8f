#include "frontends/report/verify/recurrent.hpp"

#include <fmt/format.h>

#include "frontends/formats/traces/csv_writer.hpp"
#include "frontends/report/history.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

void add_history_lines(const VerifyResult& result, const RequirementResult& requirement, bool verbose,
                       std::vector<LabelledLine>& lines) {
  const HistoryEvidence& evidence = *requirement.history;
  const std::vector<std::string> steps = history_lines(result.states, evidence.states, verbose);
  for (const std::string& step : steps) lines.push_back({&step == steps.data() ? "history" : "", step});
  if (requirement.verdict == RequirementVerdict::kUnknown)
    lines.push_back({"reached", steps_cleared_text(result.scope.value().memory.value(), evidence.steps_cleared)});
}

std::string histories_csv(const VerifyResult& result) {
  std::vector<std::string> columns = result.states;
  std::string rows;
  std::size_t episode = 0;
  for (const RequirementResult& requirement : result.requirements) {
    if (!requirement.history || requirement.history->states.empty()) continue;
    const std::vector<std::map<std::string, double>>& steps = requirement.history->values;
    if (episode == 0) {
      std::vector<std::string> outputs;
      for (const auto& entry : steps.front()) {
        if (std::ranges::count(columns, entry.first) == 0) outputs.push_back(entry.first);
      }
      // As record writes them: z2 before z10, and the actions last.
      std::ranges::sort(outputs, {},
                        [](const std::string& name) { return std::tuple(name.starts_with('a'), name.size(), name); });
      columns.insert(columns.end(), outputs.begin(), outputs.end());
    }
    for (std::size_t step = 0; step < steps.size(); ++step) {
      std::vector<std::string> row{std::to_string(episode), std::to_string(step)};
      for (const std::string& name : columns) row.push_back(fmt::format("{}", steps[step].at(name)));
      rows += csv_line(row);
    }
    ++episode;
  }
  columns.insert(columns.begin(), {kEpisodeColumn, kStepColumn});
  return csv_line(columns) + rows;
}

}  // namespace lpcheck
