#include <fmt/format.h>

#include <algorithm>

#include "frontends/commands/repair/output.hpp"
#include "frontends/report/binding.hpp"
#include "frontends/report/json_values.hpp"
#include "frontends/report/scope.hpp"
#include "frontends/report/verify/output.hpp"
#include "frontends/report/verify/wording.hpp"
#include "grammar/names.hpp"
#include "grammar/printer.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

constexpr std::size_t kMostRepairedShown = 10;

std::vector<const RequirementResult*> contradicting(const RepairResult& result) {
  std::vector<const RequirementResult*> core;
  if (!result.contradiction || !result.before.verified) return core;
  for (const std::size_t r : result.contradiction->core) core.push_back(&result.before.verified->requirements[r]);
  return core;
}

std::string contradiction_text(const RepairResult& result, const Contradiction& contradiction) {
  constexpr std::size_t kMostStatesShown = 8;
  TextTable table("lll");
  for (const RequirementResult* requirement : contradicting(result))
    table.add({print_name(requirement->name), fmt::format("line {}", requirement->line), printable(requirement->text)});
  return fmt::format(
      "\nAt {}, no action meets {}:\n{}", abridge(split_list(print(contradiction.state)), kMostStatesShown),
      contradiction.core.size() > 1 ? "all of these" : "this one within the action's limits", table.text());
}

void add_requirement_rows(TextTable& table, const VerifyResult& before, const VerifyResult& after) {
  std::size_t shown = 0;
  for (const bool proved : {false, true}) {
    for (std::size_t r = 0; r < after.requirements.size(); ++r) {
      const RequirementResult& found = after.requirements[r];
      if ((found.verdict == RequirementVerdict::kProved) != proved || shown++ >= kMostRepairedShown) continue;
      table.add({print_name(found.name), std::string(verdict_name(before.requirements[r].verdict)),
                 std::string(verdict_name(found.verdict))});
    }
  }
  if (shown > kMostRepairedShown) table.add({fmt::format("and {} more", shown - kMostRepairedShown)});
}

std::string before_and_after(const RepairResult& result, const PolicyReport& after) {
  const PolicyReport& before = result.before;
  TextTable table("lrr");
  table.add({"", "before", "after"});
  if (before.verified && after.verified) add_requirement_rows(table, *before.verified, *after.verified);
  const auto add = [&](const std::string& name, const auto& shown) { table.add({name, shown(before), shown(after)}); };
  if (!after.measured.returns.empty()) {
    add("return", [](const PolicyReport& report) { return decimals(report.measured.mean_return(), 1); });
    add("median return", [](const PolicyReport& report) { return decimals(median_of(report.measured.returns), 1); });
  }
  if (result.tells_failures)
    add("episodes that fail", [](const PolicyReport& report) { return with_commas(report.measured.failures()); });
  if (after.measured.steps == 0) return table.text();
  if (result.shield && result.shield->activity)
    table.add({"steps at which the shield acts", "", percent(result.shield->activity->share)});
  const auto rules = [](const PolicyReport& report) { return report.measured.rules.value_or(RuleAssessment()); };
  if (after.measured.rules)
    add("conflict rate", [&](const PolicyReport& report) { return decimals(rules(report).conflict_rate.value); });
  if (std::ranges::count(result.goals, "r2", &GoalCheck::name) > 0) {
    add("containment", [&](const PolicyReport& report) { return decimals(rules(report).containment); });
    add("r2", [&](const PolicyReport& report) { return decimals(rules(report).r2); });
    add("informative neurons", [&](const PolicyReport& report) { return std::to_string(rules(report).informative); });
  }
  if (after.conflict_volume)
    add("conflicts in the box, proved", [](const PolicyReport& report) {
      return bracket_text(report.conflict_volume.value_or(Enclosure{0, 1}));
    });
  if (result.discrete) {
    table.add({"choices that differ", "", percent(after.measured.mean_gap)});
  } else {
    table.add({"mean action gap", "", decimals(after.measured.mean_gap)});
    table.add({"largest action gap", "", decimals(after.measured.largest_gap)});
  }
  return table.text();
}

Json policy_report_json(const PolicyReport& report, bool tells_failures) {
  const PolicyAssessment& measured = report.measured;
  const Estimate earned = mean_of(measured.returns, 0);
  const std::optional<RuleAssessment>& rules = measured.rules;
  return {{"return", json::or_null(earned.value)},
          {"return_interval", json::range(earned.interval)},
          {"median_return", json::or_null(median_of(measured.returns))},
          {"conflict_rate", rules ? json::or_null(rules->conflict_rate.value) : Json()},
          {"containment", rules ? json::or_null(rules->containment) : Json()},
          {"r2", rules ? Json(rules->r2) : Json()},
          {"informative_neurons", rules ? Json(rules->informative) : Json()},
          {"conflict_volume", report.conflict_volume ? Json{{"lower", report.conflict_volume->low},
                                                            {"upper", report.conflict_volume->high}}
                                                     : Json()},
          {"action_gap",
           measured.steps > 0 ? Json{{"largest", measured.largest_gap}, {"mean", measured.mean_gap}} : Json()},
          {"episodes", measured.returns.size()},
          {"failures", tells_failures ? Json(measured.failures()) : Json()},
          {"steps", measured.steps}};
}

Json repaired_requirements_json(const RepairResult& result) {
  Json list = Json::array();
  if (!result.before.verified) return list;
  const VerifyResult& last = result.after && result.after->verified ? *result.after->verified : *result.before.verified;
  for (std::size_t r = 0; r < last.requirements.size(); ++r) {
    list.push_back(requirement_json(last, last.requirements[r]));
    list.back()["verdict_before"] = verdict_name(result.before.verified->requirements[r].verdict);
  }
  return list;
}

std::string repair_verdict(const RepairResult& result) {
  if (!result.after) return "no policy can meet these requirements, so nothing was trained or written";
  std::vector<std::string> decisive;
  for (const GoalCheck& goal : result.goals) {
    if (goal.status != Status::kPass || result.status == Status::kPass) decisive.push_back(goal.text);
  }
  const std::optional<VerifyResult>& verified = result.after->verified;
  return join(decisive, "; ") + (verified && verified->scope ? extent_caveat(*verified->scope) : "");
}

std::string shield_text(const RepairResult& result, const PolicyReport& after) {
  const PolicyAssessment& measured = after.measured;
  const std::string steps =
      measured.returns.empty() ? counted(measured.steps, "step") : counted(measured.returns.size(), "episode");
  std::vector<std::string> names;
  for (const std::string& name : result.shield.value().requirements) names.push_back(print_name(name));
  return fmt::format("\n{}\n{}Wrote {}, with a shield for {}.\n\n{}", before_and_after(result, after),
                     measured.steps == 0 ? "" : fmt::format("Measured on {} of {}.\n", steps, result.source),
                     result.output, abridge(names), subject_text(after.verified.value(), false));
}

Json shield_json(const RepairResult& result) {
  if (!result.shield || !result.after) return {};
  const std::optional<ShieldActivity>& activity = result.shield->activity;
  return {{"requirements", result.shield->requirements},
          {"steps", result.after->measured.steps},
          {"acting_share", activity ? Json(activity->share) : Json()},
          {"by_action", activity.value_or(ShieldActivity()).by_action}};
}

std::string repair_text(const RepairResult& result) {
  if (!result.after) return contradiction_text(result, result.contradiction.value_or(Contradiction()));
  const PolicyReport& after = *result.after;
  if (result.shield) return shield_text(result, after);
  const std::string steps =
      after.measured.returns.empty()
          ? fmt::format("{} of {} that were held out", counted(after.measured.steps, "step"), result.source)
          : fmt::format("{} of {}", counted(after.measured.returns.size(), "fresh episode"), result.source);
  const char* advice =
      result.status == Status::kPass ? ""
      : result.status == Status::kFail
          ? "It is the best of those rounds, and does not meet the goals. More --rounds or another --seed may.\n"
          : "No counterexample is known, but a proof is lacking. Raise --timeout, or shrink the box.\n";
  return fmt::format("\n{}\nMeasured on {}.\nWrote {}, {}.\n{}\n{}", before_and_after(result, after), steps,
                     result.output,
                     result.rounds == 0 ? "with the weights unchanged" : "after " + counted(result.rounds, "round"),
                     advice, after.verified ? subject_text(*after.verified, false) : binding_text(result.binding));
}

Json repair_json(const RepairResult& result) {
  Json contradiction;
  if (result.contradiction) {
    contradiction["core"] =
        json::each(contradicting(result), [](const RequirementResult* requirement) { return requirement->name; });
    json::add_point(contradiction, "witness", result.contradiction->state);
  }
  const auto goal = [](const GoalCheck& check) {
    return Json{{"name", check.name}, {"status", status_name(check.status)}, {"text", check.text}};
  };
  return Json{{"policy", result.binding.policy},
              {"output", result.after ? Json(result.output) : Json()},
              {"source", result.source.empty() ? Json() : Json(result.source)},
              {"shield", shield_json(result)},
              {"rounds", result.rounds},
              {"goals", json::each(result.goals, goal)},
              {"before", policy_report_json(result.before, result.tells_failures)},
              {"after", result.after ? policy_report_json(*result.after, result.tells_failures) : Json()},
              {"requirements", repaired_requirements_json(result)},
              {"contradiction", contradiction},
              {"binding", binding_json(result.binding)},
              {"warnings", result.warnings},
              {"notes", result.notes}};
}

}  // namespace

Document document_of(const std::shared_ptr<const RepairResult>& found) {
  Document document{.status = found->status,
                    .subject = found->binding.policy,
                    .verdict = repair_verdict(*found),
                    .notes = found->notes,
                    .warnings = found->warnings,
                    .text = [found](TextStyle /*style*/) { return repair_text(*found); },
                    .json = [found] { return repair_json(*found); }};
  for (const GoalCheck& goal : found->goals)
    document.checks.push_back({goal.name, goal.status, goal.text, {document.subject}});
  return document;
}

}  // namespace lpcheck
