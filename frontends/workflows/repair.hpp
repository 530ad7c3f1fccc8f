#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/workflows/learning.hpp"
#include "solver/repair/rounds.hpp"

namespace lpcheck {

inline constexpr std::size_t kRepairRounds = 24;

struct RepairRequest : LearningRequest {
  RepairGoals goals;
  std::string output;

  ExtractionOptions extraction;
  std::size_t rounds = kRepairRounds;
  std::optional<double> learning_rate;
  /// For the last proof of each requirement.
  double timeout = kSecondsForNetwork;
  std::function<void(const std::string& line)> note;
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

}  // namespace lpcheck
