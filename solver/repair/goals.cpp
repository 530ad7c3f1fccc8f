#include "solver/repair/goals.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lib/comparison/behaviour.hpp"
#include "lib/comparison/trial.hpp"
#include "lib/scenario/rate.hpp"
#include "lib/support/figures.hpp"
#include "lib/support/statistics.hpp"
#include "lib/support/text.hpp"

namespace lpcheck {
namespace {

/// The share of its return that a policy may lose, unless the user gives a least return.
constexpr double kMostReturnLost = 0.1;
/// A share of the episodes. It decides where they are too few for a test to show anything.
constexpr double kMostFailuresAdded = 0.1;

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

/// Of the mean or of the median, whichever is more: a few falls of the original can hide a slower gait in the mean.
double share_of_return_lost(const PolicyAssessment& now, const PolicyAssessment& before) {
  const auto lost = [](std::optional<double> earned, std::optional<double> earlier) {
    return share_lost(earlier.value_or(0), earned.value_or(0));
  };
  return std::max(lost(now.mean_return(), before.mean_return()),
                  lost(median_of(now.returns), median_of(before.returns)));
}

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
  } else if (share_of_return_lost(report.measured, before) > kMostReturnLost) {
    checks.push_back(
        {"return", Status::kFail,
         fmt::format("the mean return has fallen from {} to {}, and the median from {} to {}; "
                     "--min-return {} allows that",
                     decimals(before.mean_return(), 1), decimals(report.measured.mean_return(), 1),
                     decimals(median_of(before.returns), 1), decimals(median_of(report.measured.returns), 1),
                     std::floor(report.measured.mean_return().value_or(0)))});
  }
  if (!before.lengths.empty() && !report.measured.lengths.empty()) {
    const auto [earlier, now] =
        std::pair(EpisodeLengths::of(before.lengths), EpisodeLengths::of(report.measured.lengths));
    if (before.mean_return() < 0 && now.mean < (1 - kMostReturnLost) * earlier.mean &&
        may_owe_to_length(before.mean_return().value_or(0), report.measured.mean_return().value_or(0), earlier, now,
                          kMostReturnLost)) {
      checks.push_back(
          {"failures", Status::kFail,
           fmt::format("an episode now ends after {:.0f} steps, against {:.0f} before, which saves its costs", now.mean,
                       earlier.mean)});
      return checks;
    }
  }
  // A late fall costs little of the return, so no --min-return allows more falls.
  const auto failures = TrialResult::Failures::of(before.endings, report.measured.endings);
  const auto episodes = static_cast<double>(before.endings.size());
  if (failures.chance() <= 1 - kRateConfidence ||
      static_cast<double>(failures.now) > static_cast<double>(failures.accepted) + kMostFailuresAdded * episodes) {
    checks.push_back({"failures", Status::kFail,
                      fmt::format("the robot now fails in {} of {}, against {} before", failures.now,
                                  counted(before.endings.size(), "episode"), failures.accepted)});
  }
  return checks;
}

}  // namespace lpcheck
