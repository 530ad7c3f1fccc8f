#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include <array>
#include "frontends/workflows/learning.hpp"
#include "lib/distill/model_tree.hpp"
#include "lib/support/status.hpp"

namespace lpcheck {

struct DistillRequest : LearningRequest {
  std::optional<std::string> output;

  ModelTreeOptions tree;
  std::size_t rounds = 16;
  std::optional<double> min_return;
  std::function<void(const std::string& line)> note;
};

/// Every figure is of the rules as they are written, on steps that neither the fit nor the choice among rounds has
/// seen.
struct DistillResult {
  Status status = Status::kUndecided;
  ProgramFile file;
  std::optional<std::string> output;
  /// The teacher's.
  Binding binding;
  /// The task or the trace.
  std::string source;
  std::size_t leaves = 0;
  bool discrete = false;
  std::size_t rounds = 0;
  std::size_t best_round = 0;

  /// For each episode, from the same starts. Empty for a trace.
  std::vector<double> returns;
  std::vector<double> teacher_returns;
  /// In those episodes, where the task tells of failures: the teacher's, then the rules'.
  std::optional<std::array<std::size_t, 2>> failures;
  std::optional<double> min_return;
  std::size_t steps = 0;
  /// From the teacher's action. For choices, the mean is the share in which they differ.
  double largest_gap = 0;
  double mean_gap = 0;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;
};

/// Each round that does better than those before it is saved at once, so an interrupted run leaves its best.
DistillResult distill(DistillRequest request);

}  // namespace lpcheck
