#include <fmt/format.h>

#include <algorithm>

#include "frontends/jobs/repair/repair.hpp"
#include "frontends/render/layout.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

Status pass_if(bool is_met) { return is_met ? Status::kPass : Status::kFail; }

/// Neurons that say nothing never conflict, so a low rate counts only if they still say as much.
void add_rule_goals(double limit, const RuleAssessment& rules, const RuleAssessment& before,
                    std::vector<GoalCheck>& checks) {
  constexpr double kShareOfR2Kept = 0.95;
  const double rate = rules.conflict_rate.value.value_or(1);
  checks.push_back(
      {"max_conflict_rate", pass_if(rate <= limit),
       fmt::format("conflict rate {}, {} {}", decimals(rate), rate <= limit ? "at most" : "above", limit)});
  checks.push_back({"r2", pass_if(rules.r2 >= kShareOfR2Kept * before.r2),
                    fmt::format("r2 {}, from {}", decimals(rules.r2, 2), decimals(before.r2, 2))});
  // In a wide layer, a refit alone changes the count by a few.
  checks.push_back({"informative_neurons", pass_if(rules.informative >= before.informative - before.informative / 20),
                    fmt::format("{}, from {}", counted(rules.informative, "informative neuron"), before.informative)});
}

}  // namespace

std::vector<GoalCheck> check_goals(const RepairGoals& goals, const PolicyReport& report,
                                   const PolicyAssessment& before) {
  std::vector<GoalCheck> checks;
  if (report.verified) {
    const std::vector<RequirementResult>& all = report.verified->requirements;
    checks.push_back({"requirements", report.verified->status(),
                      fmt::format("{} of {} proved",
                                  std::ranges::count(all, RequirementVerdict::kProved, &RequirementResult::verdict),
                                  counted(all.size(), "requirement"))});
  }
  if (goals.max_conflict_rate && report.measured.rules && before.rules)
    add_rule_goals(*goals.max_conflict_rate, *report.measured.rules, *before.rules, checks);
  if (goals.min_return) {
    const std::optional<double> earned = report.measured.mean_return();
    checks.push_back({"min_return", pass_if(earned >= goals.min_return),
                      fmt::format("return {}, {} {}", decimals(earned, 1),
                                  earned >= goals.min_return ? "at least" : "below", *goals.min_return)});
  }
  return checks;
}

}  // namespace lpcheck
