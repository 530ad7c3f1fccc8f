#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "frontends/workflows/learning.hpp"
#include "frontends/workflows/round_file.hpp"
#include "lib/repair/shield.hpp"
#include "solver/repair/rounds.hpp"

namespace lpcheck {

inline constexpr std::size_t kRepairRounds = 24;

struct RepairRequest : LearningRequest {
  RepairGoals goals;
  std::string output;
  /// Appends a projection, in place of training. It needs neither a simulator nor a trace.
  bool shields = false;

  ExtractionOptions extraction;
  std::size_t rounds = kRepairRounds;
  std::optional<double> learning_rate;
  /// For the last proof of each requirement.
  double timeout = kSecondsForNetwork;
  std::function<void(const std::string& line)> note;
};

struct ShieldReport {
  /// The names of those that it enforces.
  std::vector<std::string> requirements;
  /// On the steps that the shielded policy is measured on, if there are any.
  std::optional<ShieldActivity> activity;
};

struct RepairResult {
  Status status = Status::kFail;
  Binding binding;
  /// The task or the trace, if there is either.
  std::string source;
  bool discrete = false;
  /// Whether the simulator is of a robot that can fail.
  bool tells_failures = false;
  PolicyReport before;
  /// If there is one, nothing was trained or written.
  std::optional<Contradiction> contradiction;
  /// Of the file as it was saved, on episodes that neither training nor the choice among its rounds has seen.
  std::optional<PolicyReport> after;
  std::string output;
  std::size_t rounds = 0;
  std::optional<ShieldReport> shield;
  std::vector<GoalCheck> goals;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

/// Each round that does better than those before it is saved at once, so an interrupted repair leaves its best.
RepairResult repair(RepairRequest request);

// What fine-tuning and shielding share.

/// An ONNX model does not say its task, so `verify` will see its outputs unclipped, and so must a repair's proofs.
NetworkRequest as_verify_will_see(const RepairRequest& request);
/// No repair could make up for a wrong guess, and its proofs would all be withheld. So that is an InputError.
void require_settled_for_repair();
/// Sets the goals and the status by the reports before and after. A file that passes gets the output's name.
void judge_repair(const RepairGoals& goals, RoundFile& output, RepairResult& result);

}  // namespace lpcheck
