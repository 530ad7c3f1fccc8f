#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/declaration/job.hpp"
#include "frontends/commands/distill/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/layout.hpp"
#include "lib/distill/teacher.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

std::optional<double> mean_earned(const std::vector<double>& returns) { return mean_of(returns, std::nullopt).value; }

std::size_t falls_among(const std::vector<double>& returns, std::optional<double> limit) {
  return static_cast<std::size_t>(std::ranges::count_if(returns, [&](double earned) { return earned < limit; }));
}

std::string distilled_verdict(const DistillResult& result) {
  const std::string rules = counted(result.leaves, "rule");
  const char* ending = result.leaves == 1 ? "s" : "";
  if (result.returns.empty()) {
    return result.discrete ? fmt::format("{} choose{} another action than the network at {} of steps", rules, ending,
                                         percent(result.mean_gap))
                           : fmt::format("{} differ{} from the network's actions by {} on average", rules, ending,
                                         decimals(result.mean_gap));
  }
  std::string earned =
      fmt::format("{} get{} a mean return of {}, and the network {}", rules, ending,
                  decimals(mean_earned(result.returns), 1), decimals(mean_earned(result.teacher_returns), 1));
  if (!result.min_return) return earned;
  return fmt::format("{}; --min-return {} is {}", earned, *result.min_return,
                     result.status == Status::kPass ? "met" : "not met");
}

std::string distilled_table(const DistillResult& result) {
  TextTable table("lrr");
  table.add({"", "network", "rules"});
  const auto add = [&](const std::string& name, const auto& shown) {
    table.add({name, shown(result.teacher_returns), shown(result.returns)});
  };
  if (const std::optional<double> fall = return_of_fall(result.teacher_returns)) {
    add("return", [](const auto& returns) { return decimals(mean_earned(returns), 1); });
    add("median return", [](const auto& returns) { return decimals(median_of(returns), 1); });
    add("least return", [](const auto& returns) { return decimals(std::ranges::min(returns), 1); });
    add("falls (below " + decimals(fall, 1) + ")",
        [&](const auto& returns) { return std::to_string(falls_among(returns, fall)); });
  }
  if (result.failures)
    table.add({"episodes that fail", with_commas(result.failures->front()), with_commas(result.failures->back())});
  if (result.discrete) {
    table.add({"choices that differ", "", percent(result.mean_gap)});
  } else {
    table.add({"mean action gap", "", decimals(result.mean_gap)});
    table.add({"largest action gap", "", decimals(result.largest_gap)});
  }
  return table.text();
}

std::string distilled_text(const DistillResult& result) {
  const std::string measured =
      result.returns.empty()
          ? fmt::format("{} of {} that were held out", counted(result.steps, "step"), result.source)
          : fmt::format("{} of {}, with the rules of round {} of {}", counted(result.returns.size(), "fresh episode"),
                        result.source, result.best_round, result.rounds);
  return fmt::format("{}\n{}\nMeasured on {}.\n{}\n{}", result.min_return ? "" : distilled_verdict(result) + '\n',
                     distilled_table(result), measured, wrote_line(result.output), binding_text(result.binding));
}

Json distilled_json(const DistillResult& result) {
  const std::optional<double> fall = return_of_fall(result.teacher_returns);
  const auto falls = [&](const std::vector<double>& returns) {
    return fall ? Json(falls_among(returns, fall)) : Json();
  };
  return Json{{"policy", result.binding.policy},
              {"output", result.output ? Json(printable(*result.output)) : Json()},
              {"source", result.source},
              {"leaves", result.leaves},
              {"return", json::or_null(mean_earned(result.returns))},
              {"teacher_return", json::or_null(mean_earned(result.teacher_returns))},
              {"median_return", json::or_null(median_of(result.returns))},
              {"teacher_median_return", json::or_null(median_of(result.teacher_returns))},
              {"falls", falls(result.returns)},
              {"teacher_falls", falls(result.teacher_returns)},
              {"fall_below", json::or_null(fall)},
              {"failures", result.failures ? Json(result.failures->back()) : Json()},
              {"teacher_failures", result.failures ? Json(result.failures->front()) : Json()},
              {"returns", result.returns},
              {"action_gap", {{"largest", result.largest_gap}, {"mean", result.mean_gap}}},
              {"steps", result.steps},
              {"rounds", result.rounds},
              {"best_round", result.best_round},
              {"binding", binding_json(result.binding)},
              {"warnings", result.warnings},
              {"notes", result.notes}};
}

}  // namespace

Document document_of(const std::shared_ptr<const DistillResult>& found) {
  Document document{.status = found->status,
                    .judges = found->min_return.has_value(),
                    .subject = found->binding.policy,
                    .verdict = distilled_verdict(*found),
                    .notes = found->notes,
                    .warnings = found->warnings,
                    .text = [found](TextStyle /*style*/) { return distilled_text(*found); },
                    .json = [found] { return distilled_json(*found); }};
  if (document.judges) document.checks.push_back({"min-return", found->status, document.verdict, {document.subject}});
  return document;
}

}  // namespace lpcheck
