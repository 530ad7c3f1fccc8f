#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "solver/repair/goals.hpp"
#include "solver/repair/requirement_goal.hpp"

namespace lpcheck {

struct RoundsRequest {
  const RepairGoals& goals;
  /// For each of the policy's weights.
  const std::vector<bool>& trainable;
  std::size_t rounds = 0;
  std::optional<double> learning_rate;
  std::uint64_t seed = 0;
  /// The policy with these weights, as its file would load.
  std::function<PolicyFile(std::span<const double> weights)> as_stored;
  /// Takes the weights of each round that does better than those before it.
  std::function<void(std::span<const double> weights)> save;
  /// Only with requirements.
  std::function<VerifyResult(const PolicyFile& candidate)> verify;
  /// It may be unset.
  std::function<void(const std::string& line)> note;
};

/// Gives the number of rounds. With requirements, `verified` is what is known of the original; otherwise they are null.
std::size_t train_in_rounds(const RoundsRequest& request, const StepSource& source, const Assessor& assessor,
                            const RequirementGoal* requirements, const std::optional<VerifyResult>& verified);

}  // namespace lpcheck
