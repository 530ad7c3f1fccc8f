#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/jobs/repair/assessment.hpp"
#include "frontends/jobs/repair/requirement_goal.hpp"
#include "frontends/render/document.hpp"

namespace lpcheck {

inline constexpr std::size_t kRepairRounds = 24;

/// What a repaired policy must meet. At least one of the first two is needed.
struct RepairGoals {
  std::optional<ProgramFile> specification;
  std::optional<double> max_conflict_rate;
  std::optional<double> min_return;
};

struct RepairRequest {
  NetworkRequest network;
  /// One of these two.
  std::optional<Simulator> simulator;
  TraceSource trace;
  RepairGoals goals;
  std::string output;

  ExtractionOptions extraction;
  std::size_t rounds = kRepairRounds;
  std::optional<std::size_t> episodes;
  std::optional<double> learning_rate;
  std::uint64_t seed = 0;
  /// For the last proof of each requirement.
  double timeout = kSecondsForNetwork;
  std::function<void(const std::string& line)> note;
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

struct RepairResult {
  Status status = Status::kFail;
  Binding binding;
  /// The task or the trace.
  std::string source;
  bool discrete = false;
  PolicyReport before;
  /// If there is one, nothing was trained or written.
  std::optional<Contradiction> contradiction;
  /// Of the file as it was saved, on episodes that neither training nor the choice among its rounds has seen.
  std::optional<PolicyReport> after;
  std::string output;
  std::size_t rounds = 0;
  std::vector<GoalCheck> goals;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

/// Each round that does better than those before it is saved at once, so an interrupted repair leaves its best.
RepairResult repair(RepairRequest request);

/// The rules' r2 and number of informative neurons are held against those of `before`.
std::vector<GoalCheck> check_goals(const RepairGoals& goals, const PolicyReport& report,
                                   const PolicyAssessment& before);

double share_of_return_lost(const PolicyAssessment& now, const PolicyAssessment& before);

Document document_of(const std::shared_ptr<const RepairResult>& found);

}  // namespace lpcheck
