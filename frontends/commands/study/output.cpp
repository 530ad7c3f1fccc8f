#include "frontends/commands/study/output.hpp"

#include <fmt/format.h>

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/summary.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {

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
  for (std::size_t c = 0; c < result.conditions.size(); ++c) {
    const bool is_all = c > 0 && c + 1 == result.conditions.size();
    add_row("  with " + (is_all ? "all those" : result.conditions[c]),
            [&](const StudyResult::Row& row) { return spread_text(row.harder_returns[c], 3); });
  }
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    add_row(kSummaryMeasures.at(m).title, [&](const StudyResult::Row& row) {
      return spread_text(row.summary.measures.at(m), kSummaryMeasures.at(m).key == "size" ? 0 : 3);
    });
  }
  for (std::size_t s = 0; s < kStudiedShapes.size(); ++s) {
    add_row(fmt::format("joint share, {}", kStudiedShapes.at(s).second),
            [&](const StudyResult::Row& row) { return spread_text(row.calibrated.at(s).joint_share, 3); });
    add_row("  at containment",
            [&](const StudyResult::Row& row) { return spread_text(row.calibrated.at(s).containment, 3); });
  }
  return fmt::format(
      "{}: mean ± standard deviation over {}, each fitted on {} and scored on as many others\n\n{}\n"
      "Joint shares are of rules calibrated to {} on {}. At equal containment, a lower share says more.\n",
      result.task, counted(result.seeds, "seed"), counted(result.episodes, "episode"), table.text(), result.coverage,
      counted(result.calibration_episodes, "episode"));
}

Json to_json(const StudyResult& result) {
  const auto entry = [&](const StudyResult::Row& row) {
    Json measures{{"architecture", row.architecture}, {"return", spread_json(row.returns)}};
    measures.update(summary_json(row.summary));
    for (std::size_t s = 0; s < kStudiedShapes.size(); ++s) {
      measures[std::string(kStudiedShapes.at(s).second)] = {
          {"joint_share", spread_json(row.calibrated.at(s).joint_share)},
          {"containment", spread_json(row.calibrated.at(s).containment)}};
    }
    Json& harder = measures["return_under_conditions"] = Json::object();
    for (std::size_t c = 0; c < result.conditions.size(); ++c)
      harder[result.conditions[c]] = spread_json(row.harder_returns[c]);
    return measures;
  };
  return Json{{"environment", result.task},
              {"seeds", result.seeds},
              {"first_seed", result.first_seed},
              {"episodes", result.episodes},
              {"coverage", result.coverage},
              {"calibration_episodes", result.calibration_episodes},
              {"architectures", json::each(result.rows, entry)}};
}

}  // namespace lpcheck
