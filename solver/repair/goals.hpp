#pragma once

#include <optional>
#include <string>
#include <vector>

#include "solver/repair/assessment.hpp"
#include "solver/verify/verify.hpp"

namespace lpcheck {

/// What a repaired policy must meet. At least one of the first two is needed.
struct RepairGoals {
  std::optional<ProgramFile> specification;
  std::optional<double> max_conflict_rate;
  std::optional<double> min_return;
};

/// What is known of the policy before a repair, or after it.
struct PolicyReport {
  PolicyAssessment measured;
  std::optional<VerifyResult> verified;
  /// What `certify` proves of the task's box: the share in which the refitted rules conflict.
  std::optional<Enclosure> conflict_volume;
};

struct GoalCheck {
  std::string name;
  Status status = Status::kUndecided;
  /// As `conflict rate 0.004, at most 0.01`.
  std::string text;
};

/// The rules' r2 and number of informative neurons are held against those of `before`.
std::vector<GoalCheck> check_goals(const RepairGoals& goals, const PolicyReport& report,
                                   const PolicyAssessment& before);

double share_of_return_lost(const PolicyAssessment& now, const PolicyAssessment& before);

}  // namespace lpcheck
