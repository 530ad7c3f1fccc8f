#include "frontends/jobs/study/output.hpp"

#include <fmt/format.h>

#include "frontends/jobs/sweep/summary_output.hpp"
#include "frontends/render/json_values.hpp"
#include "frontends/render/layout.hpp"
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
    Json measures{{"architecture", row.architecture}, {"return", spread_json(row.returns)}};
    measures.update(summary_json(row.summary));
    return measures;
  };
  return json::document(result.status, {{"environment", result.task},
                                        {"seeds", result.seeds},
                                        {"episodes", result.episodes},
                                        {"architectures", json::each(result.rows, entry)}});
}

}  // namespace lpcheck
