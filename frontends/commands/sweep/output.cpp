#include "frontends/commands/sweep/output.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "frontends/report/summary.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::string ranking_text(const SweepResult& result, const SweepResult::Ranking& ranking) {
  if (!ranking.holds) return "undefined";
  if (!*ranking.holds) return "changes with the settings";
  std::vector<std::string> names;
  for (const std::size_t group : std::ranges::max(ranking.orders, {}, &std::vector<std::size_t>::size))
    names.push_back(result.groups[group].name);
  return fmt::format("holds{}: {}", ranking.beyond_spread ? "" : ", but within the spread", join(names, " > "));
}

}  // namespace

std::string to_text(const SweepResult& result) {
  std::string text = result.refits == 0
                         ? "One fit on each trace.\n"
                         : fmt::format("Mean ± standard deviation over {} of each trace on resampled episodes.\n",
                                       counted(result.refits, "refit"));
  for (const SweepResult::Group& group : result.groups) {
    TextTable table(std::string(2 + kSummaryMeasures.size(), 'r'));
    std::vector<std::string> header{"alpha", "leaf"};
    for (const SummaryMeasure& measure : kSummaryMeasures) header.emplace_back(measure.title);
    table.add(header);
    for (std::size_t s = 0; s < result.settings.size(); ++s) {
      std::vector<std::string> row{fmt::format("{}", result.settings[s].alpha),
                                   fmt::format("{:g}%", 100 * result.settings[s].min_leaf)};
      for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
        row.push_back(spread_text(group.by_setting[s].measures.at(m), kSummaryMeasures.at(m).key == "size" ? 0 : 3));
      }
      table.add(row);
    }
    text +=
        fmt::format("\n{}{}\n{}", group.name,
                    group.traces.size() > 1 ? " (" + counted(group.traces.size(), "trace") + ")" : "", table.text());
  }
  if (result.groups.size() < 2) return text;
  TextTable rankings("ll");
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    rankings.add({std::string(kSummaryMeasures.at(m).title), ranking_text(result, result.rankings.at(m))});
  }
  return text + "\nRanking, best first\n" + rankings.text();
}

Json to_json(const SweepResult& result) {
  Json rankings = Json::object();
  for (std::size_t m = 0; m < kSummaryMeasures.size(); ++m) {
    const SweepResult::Ranking& ranking = result.rankings.at(m);
    const auto names = [&](const auto& order) {
      return json::each(order, [&](std::size_t group) { return result.groups[group].name; });
    };
    rankings[std::string(kSummaryMeasures.at(m).key)] = {{"holds", json::or_null(ranking.holds)},
                                                         {"beyond_spread", ranking.beyond_spread},
                                                         {"orders", json::each(ranking.orders, names)}};
  }
  return Json{{"refits", result.refits},
              {"settings", json::each(result.settings,
                                      [](const SweepResult::Setting& setting) {
                                        return Json{{"ccp_alpha", setting.alpha}, {"min_leaf", setting.min_leaf}};
                                      })},
              {"groups", json::each(result.groups,
                                    [](const SweepResult::Group& group) {
                                      return Json{{"name", group.name},
                                                  {"traces", group.traces},
                                                  {"by_setting", json::each(group.by_setting, summary_json)}};
                                    })},
              {"rankings", rankings}};
}

}  // namespace lpcheck
