#include "frontends/jobs/verify/recurrent.hpp"

#include <fmt/format.h>

#include "frontends/render/escaping.hpp"
#include "frontends/render/history.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

RecordedSteps steps_by_network(const recurrent::RecordedHistories& recorded, const std::vector<std::string>& states) {
  RecordedSteps steps{true, recorded.meeting, recorded.sought, recorded.sought_outside};
  if (recorded.sought == 0) return steps;
  Counterexample& first = steps.examples.emplace_back(Counterexample{.recorded_at = recorded.first_place});
  for (const auto& [name, value] : recorded.first_values) {
    if (std::ranges::count(states, name) > 0) {
      first.state[name] = Rational::of_decimal(value);
    } else {
      first.outputs.emplace_back(name, value);
    }
  }
  return steps;
}

}  // namespace

void decide_after_any_history(const recurrent::HistorySearch& search, const Trace* trace, const Deadline& deadline,
                              RequirementResult& found) {
  RecurrentAnswer answer = answer_after_any_history(search, found.claim, trace, deadline);
  found.verdict = requirement_verdict(answer.outcome);
  const HistoryEvidence& evidence = *(found.history = std::make_shared<HistoryEvidence>(std::move(answer.evidence)));
  if (!evidence.states.empty())
    found.witness = {evidence.states.back(), evidence.outputs_in(found.claim.sought()), evidence.recorded_at};
  // The check of the recorded values knows nothing of what came before a step, or of how long ago the reset was.
  const bool is_broken_as_recorded = found.recorded && found.recorded->breaking > 0 && !search.most_steps();
  if (answer.recorded && (answer.recorded->sought > 0 || !is_broken_as_recorded))
    found.recorded = steps_by_network(*answer.recorded, search.problem().box.names());
}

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
